"""Import the folder that `vault export` wrote from another vault."""

import codecs
import hashlib
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

from vaultkit.checks.view import View
from vaultkit.config import EXPORT_FORMAT, EXPORT_MANIFEST
from vaultkit.errors import VaultError, explain
from vaultkit.features.imports import files
from vaultkit.features.imports.document import UNTRUSTED, ImportedDocument
from vaultkit.features.imports.importer import Format, Importer
from vaultkit.markdown import fields
from vaultkit.markdown.editing.layout import layout
from vaultkit.markdown.editing.regions import with_region
from vaultkit.markdown.editing.relink import relink
from vaultkit.markdown.model import Link, Value
from vaultkit.markdown.names import title_name
from vaultkit.markdown.origins import key_of
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import fold, is_hidden, is_hub, is_markdown, stem_of
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.markdown.resolve import LinkResolver
from vaultkit.markdown.secrets import redact

VAULT, PATH = "source_vault", "source_path"  # properties


class VaultExport(NamedTuple):
    """The pages of another vault's export, verified against its manifest."""

    vault: str
    pages: Mapping[str, bytes]  # by path, without generated text
    skipped: Mapping[str, str]  # why each of the other pages could not be read

    def key(self, path: str) -> str:
        """Return a page's import key. It covers the content, so a page that changed is new."""
        return key_of("vault", self.vault, path, self.pages[path])

    def outlines(self) -> list[ImportedDocument]:
        """Return a stub document for each page, titled by its path, to check whether it is new."""
        return [ImportedDocument([self.key(path)], path, self.vault) for path in self.pages]


def _read(folder: Path, importer: Importer) -> None:
    export = _read_export(folder)
    new, old = importer.partition(export.outlines(), again=importer.options.again)
    found, skipped = _documents(export, [one.title for one in new], importer.known.view)
    importer.items += old
    for path, reason in {**export.skipped, **skipped}.items():
        importer.skip(path, reason)
    importer.items += importer.submit(importer.with_privacy(folder, found))


FORMAT = Format(
    "a vault export",
    lambda path: EXPORT_MANIFEST in files.names_in(path),
    _read,
    marker=f"{EXPORT_MANIFEST} from `vault export`",
)


def _read_export(folder: Path) -> VaultExport:
    manifest = files.parse_json(files.read(files.inside(folder, EXPORT_MANIFEST), files.MAX_JSON_MB))
    with files.expecting("a vault's export"):
        if manifest["format"] != EXPORT_FORMAT:
            raise VaultError("its format is not one that this vaultkit reads; upgrade")
        vault, listed = manifest["vault"].strip(), sorted(manifest["files"].items())
    pages, skipped = {}, {}
    for path, digest in listed:
        try:
            if not is_hub(path):
                pages[path] = _page(folder, path, f"{digest}".lower())
        except (VaultError, OSError) as error:
            skipped[path] = explain(error)
    return VaultExport(vault, pages, skipped)


def _page(folder: Path, path: str, digest: str) -> bytes:
    if is_hidden(path) or not is_markdown(path):
        raise VaultError("only pages are imported")
    found = files.read(files.inside(folder, path), 5)
    data = found.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")  # as git on Windows leaves them
    if all(hashlib.sha256(form).hexdigest() != digest for form in (found, data)):
        raise VaultError("it is not what the manifest lists; export it again, or wait for the copy to finish")
    for name in layout(data).regions if b"<!-- /vault:" in data else ():
        data = with_region(data, name, "")
    return data.rstrip() + b"\n"


def _documents(
    export: VaultExport, new: Sequence[str], view: View
) -> tuple[list[ImportedDocument], dict[str, str]]:
    """Convert the new pages, giving each an unused file name and updating links to match."""
    names = _earlier(export.vault, view) | _unused(new, view)
    resolver = LinkResolver(export.pages)

    def follow(origin: str, link: Link) -> Link:
        """Retarget a link. One to a discarded page keeps its name, since a local duplicate may have it."""
        target = link.target and resolver.resolve(link.target, origin)
        if not target:
            return link
        name = names.get(target, stem_of(target))
        name = f"{name}.md" if is_markdown(link.target) else name
        return link if fold(name) == fold(link.target) else link._replace(target=name)

    found, skipped = [], {}
    for path in new:
        try:
            data = relink(export.pages[path], partial(follow, path))
            found.append(_document(export, path, data, names[path], view))
        except VaultError as error:
            skipped[path] = str(error)
    return found, skipped


def _earlier(vault: str, view: View) -> dict[str, str]:
    """Map the source path of each page imported earlier to its current link target."""
    ours = (path for path in view.pages() if fields.text(view.page(path), VAULT) == vault)
    return {
        fields.text(view.page(path), PATH): path[:-3] if view.resolver.namesakes(path)[1:] else stem_of(path)
        for path in ours
        if not view.is_private(path)
    }


def _unused(paths: Sequence[str], view: View) -> dict[str, str]:
    names: dict[str, str] = {}
    taken: set[str] = set()
    for path in paths:
        stem = title_name(redact(stem_of(path)))
        tried = (stem if number == 1 else f"{stem[:60].rstrip()}-{number}" for number in count(1))
        names[path] = next(
            name for name in tried if fold(name) not in taken and not view.resolver.namesakes(f"{name}.md")
        )
        taken.add(fold(names[path]))
    return names


def _document(export: VaultExport, path: str, data: bytes, name: str, view: View) -> ImportedDocument:
    page = parse(data)
    if page.unreadable:
        raise VaultError(f"line {page.unreadable.line}: {page.unreadable.what}; fix it in its own vault")
    own = read_frontmatter(data)
    properties: dict[str, Value] = {}
    for key, value in own.properties.items():
        if key.lower() in ("source", "status"):
            if fields.word(page, key) not in ("", "final"):
                properties[f"original_{key.lower()}"] = value
        elif key.lower().removeprefix("merged_") not in UNTRUSTED:
            properties[key.lower() if key.lower() in ("type", "description") else key] = value
    if (title := fields.title(path, page)) == stem_of(path) != name:
        properties["title"] = title  # by which triage finds its duplicate
    return ImportedDocument(
        [export.key(path)],
        title,
        f"vault {export.vault}",
        data[own.body_start :].decode(),
        url="" if fields.texts(page, "source_url") else fields.source_url(page) or "",
        private=view.is_private(path, page),
        name=name,
        properties=properties | {VAULT: export.vault, PATH: path},
    )
