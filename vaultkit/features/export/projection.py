"""The exported form of the shareable pages, cached so that an export's cost follows what changed."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from vaultkit.checks.view import Overlay, View
from vaultkit.disk.progress import with_progress
from vaultkit.errors import VaultError
from vaultkit.features.export.text import assembled, with_strings, without_broken_links, without_comments
from vaultkit.index.parses import pack, unpack
from vaultkit.markdown import fields
from vaultkit.markdown.editing.redacting import Hides, redact_hidden_links
from vaultkit.markdown.model import Link, Page, Value
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import is_hub, is_index, name_of
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.privacy.redaction import private_names
from vaultkit.writer.hubs.updating import has_hubs, hub_texts

T = TypeVar("T")

MAX_BYTES = 1024 * 1024

PRIVATE, SENSITIVE = "private", "may hold a secret or personal data"


class Cache:
    """Cache of results, each valid while a page's bytes and the lookups that it used are unchanged."""

    def __init__(self, last: dict[str, Any]) -> None:
        self._last = last
        self.used: dict[str, Any] = {}

    def recall(self, name: str, data: bytes, make: Callable[..., T], **lookups: Callable[..., Any]) -> T:
        """Return `make(data, **lookups)`, cached. It must return JSON, and read only through lookups."""
        digest, last = hashlib.sha256(data).hexdigest(), self._last.get(name)
        if last and last[0] == digest and all(lookups[kind](*of) == answer for answer, kind, *of in last[1]):
            self.used[name] = last
            result: T = last[2]
            return result
        answers: dict[tuple[str, ...], Any] = {}

        def ask(kind: str, *of: str) -> Any:
            return answers.setdefault((kind, *of), lookups[kind](*of))

        result = make(data, **{kind: partial(ask, kind) for kind in lookups})
        self.used[name] = digest, [(answer, *lookup) for lookup, answer in answers.items()], result
        return result


@contextmanager
def cache_in(file: Path, settings: object = None) -> Iterator[Cache]:
    """Load a cache and save it afterwards. Its key covers vaultkit's source, so upgrades apply at once."""
    digest = hashlib.sha256(ascii(settings).encode())
    for source in sorted(Path(__file__).parents[2].rglob("*.py")):
        digest.update(source.read_bytes())
    last: dict[str, Any] = {}
    with suppress(OSError, ValueError):
        match json.loads(file.read_bytes()):
            case [key, dict(entries)] if key == digest.hexdigest():
                last = entries
    cache = Cache(last)
    yield cache
    if cache.used != last:
        with suppress(OSError):
            file.write_text(json.dumps([digest.hexdigest(), cache.used]), "ascii")


class Projection(NamedTuple):
    """The files to export, and the pages that are left out."""

    files: dict[str, bytes]
    withheld: dict[str, str]  # the durable pages that are left out, each with the reason
    pages: list[str]  # all that the vault has


def project(
    view: View, contents: Mapping[str, bytes], allowed: Collection[str], results: Cache
) -> Projection:
    """Compute the export of the durable pages in `contents`. Hubs are rebuilt, as they may be stale."""

    @cache
    def sees(path: str) -> bool:
        return not (view.is_private(path) or _is_part(path))

    withheld = {
        path: reason
        for path, data in contents.items()
        if not _is_part(path) and (reason := _why_withheld(view, path, data) if sees(path) else PRIVATE)
    }
    chosen = {path for path in contents if sees(path) and path not in withheld}

    def is_chosen(path: str, target: str) -> bool:
        return view.resolver.resolve(target, path) in chosen

    files, pages = {}, {}
    for path in with_progress("Preparing pages", sorted(chosen)):
        objection, text, packed = results.recall(
            f"cleaned {path}",
            contents[path],
            partial(_cleaned, view.page(path), allowed),
            adopted_as=partial(_adopted_as, view, path),
            keeps=partial(is_chosen, path),
            hides=partial(private_names, view, path, sees=sees),
        )
        if objection:
            withheld[path] = objection
        elif text.strip() or not is_index(path):
            files[path], pages[path] = text.encode(), unpack(packed)
    shown = Overlay(view, {**dict.fromkeys(view.files), **pages})
    hubs = hub_texts(shown) if has_hubs(view) else {}
    present = {*files, *hubs}

    def is_present(path: str, target: str) -> bool:
        return view.resolver.resolve(target, path) in present

    def has_anchor(path: str, target: str, anchor: str) -> bool:
        found = view.resolver.resolve(target, path)
        return found in shown.files and shown.anchor_ok(Link(target, anchor, 0), found)

    for path, data in files.items():
        asked = {"is_present": partial(is_present, path), "has_anchor": partial(has_anchor, path)}
        if closed := results.recall(
            f"closed {path}", data, partial(_without_outside_links, pages[path]), **asked
        ):
            files[path] = closed.encode()
    for path, text in hubs.items():
        files[path] = (files.get(path, b"") + b"\n").lstrip(b"\n") + f"{text}\n".encode()
    return Projection(dict(sorted(files.items())), withheld, view.pages())


def _is_part(path: str) -> bool:
    """Return whether it is part of a split hub. Its name reveals how page names start, so it is omitted."""
    return is_index(path) and "--" in name_of(path)


def _why_withheld(view: View, path: str, data: bytes) -> str:
    page = view.page(path)
    reasons = {
        SENSITIVE: page.secrets or page.personal_data,
        "over 1 MB": len(data) > MAX_BYTES,
        "a conflict copy": view.original_of(path),
        "holds git's conflict markers": page.conflict_marker,
        "a plugin's data": fields.is_plugin_data(path, page),
    }
    return next((reason for reason, holds in reasons.items() if holds), "")


def _adopted_as(view: View, path: str) -> str:
    adopted = view.adoption(path)
    return adopted.type if adopted and not is_hub(path) else ""


def _cleaned(
    page: Page,
    allowed: Collection[str],
    data: bytes,
    adopted_as: Callable[[], str],
    keeps: Callable[[str], bool],
    hides: Hides,
) -> tuple[str, str, str]:
    """Return a reason to withhold the page, or else its redacted text and the packed parse of that."""
    frontmatter = read_frontmatter(data)
    body = data[frontmatter.body_start :].replace(b"\r\n", b"\n")
    properties: dict[str, Value] = {key.lower(): value for key, value in frontmatter.properties.items()}
    if url := fields.source_url(page):
        properties["source_url"] = url
    if kind := adopted_as():
        properties |= {"type": kind, "status": "final"}
    properties = {key: value for key, value in properties.items() if key in allowed}
    body = without_comments(body, lambda link: keeps(link.target))
    try:
        data = redact_hidden_links(assembled(with_strings(properties, without_comments), body), hides)
    except VaultError:  # YAML's aliases can stand for more than a page may hold
        return "its properties are too large", "", ""
    page = parse(data)
    if page.secrets or page.personal_data or page.unreadable:  # what a waiver or a comment had covered
        return SENSITIVE, "", ""
    return "", data.decode(), pack("", page).page


def _without_outside_links(
    page: Page, data: bytes, is_present: Callable[[str], bool], has_anchor: Callable[[str, str], bool]
) -> str | None:
    """Return the text without links that leave the export, if any. An anchor may quote a private link."""

    def has_page(link: Link) -> bool:
        return is_present(link.target)

    def has_place(link: Link) -> bool:
        return not link.anchor or has_anchor(link.target, link.anchor)

    close = partial(without_broken_links, has_page=has_page, has_place=has_place)
    frontmatter = read_frontmatter(data)
    body = data[frontmatter.body_start :]
    is_sound = all(has_page(link) and has_place(link) for link in page.links)
    properties = with_strings(frontmatter.properties, close)
    if is_sound and properties == frontmatter.properties:
        return None
    return assembled(properties, body if is_sound else close(body)).decode()
