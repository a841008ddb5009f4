"""The exported form of the shareable pages, cached so that an export's cost follows what changed."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

from vaultkit.checks.overlay import Overlay
from vaultkit.checks.view import View
from vaultkit.disk.progress import with_progress
from vaultkit.disk.workers import in_parallel
from vaultkit.errors import VaultError
from vaultkit.features.export.text import assembled, with_strings, without_broken_links, without_comments
from vaultkit.index.parses import serialized, unpack
from vaultkit.markdown import fields
from vaultkit.markdown.editing.redacting import Hides, redact_hidden_links
from vaultkit.markdown.model import Link, Page, Value
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import is_hub, is_index, name_of
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.privacy.redaction import private_names
from vaultkit.writer.hubs.updating import has_hubs, hub_texts

T = TypeVar("T")
Entry: TypeAlias = tuple[str, list[Any], Any]  # the digest of the bytes, the lookups, and the result

MAX_BYTES = 1024 * 1024

PRIVATE, SENSITIVE = "private", "may hold a secret or personal data"


class Cache:
    """Cache of results, each valid while a page's bytes and the lookups that it used are unchanged."""

    def __init__(self, last: dict[str, Any]) -> None:
        self._last = dict(last)
        self.used: dict[str, Any] = {}

    def recall(self, name: str, data: bytes, make: Callable[..., T], **lookups: Callable[..., Any]) -> T:
        """Return `make(data, **lookups)`, cached. It must return JSON, and read only through lookups."""
        entry = self._last.get(name) if self.has(name, data) else None
        if not (entry and all(lookups[kind](*of) == answer for answer, kind, *of in entry[1])):
            entry = _entry(data, make, **lookups)
        self.used[name] = entry
        result: T = entry[2]
        return result

    def has(self, name: str, data: bytes) -> bool:
        """Whether there is a result for these bytes, though its lookups may give other answers now."""
        entry = self._last.get(name)
        return bool(entry and entry[0] == hashlib.sha256(data).hexdigest())

    def offer(self, name: str, entry: Entry) -> None:
        """Add a result that was made elsewhere. Like any other, it is used only if its lookups hold."""
        self._last[name] = entry


def _entry(data: bytes, make: Callable[..., Any], **lookups: Callable[..., Any]) -> Entry:
    """Call `make(data, **lookups)`, and record what it looked up."""
    answers: dict[tuple[str, ...], Any] = {}

    def ask(kind: str, *of: str) -> Any:
        return answers.setdefault((kind, *of), lookups[kind](*of))

    result = make(data, **{kind: partial(ask, kind) for kind in lookups})
    asked = [(answer, *lookup) for lookup, answer in answers.items()]
    return hashlib.sha256(data).hexdigest(), asked, result


@contextmanager
def cache_in(file: Path, settings: object = None) -> Iterator[Cache]:
    """Load a cache and save it afterwards. Its key covers vaultkit's source, so upgrades apply at once."""
    digest = hashlib.sha256(ascii(settings).encode())
    for source in sorted(Path(__file__).parents[2].rglob("*.py")):
        digest.update(source.read_bytes())
    last: dict[str, Any] = {}
    with suppress(OSError, ValueError, TypeError), file.open("rb") as rows:
        if json.loads(rows.readline()) == digest.hexdigest():
            last = dict(map(json.loads, rows))
    cache = Cache(last)
    yield cache
    if cache.used != last:
        with suppress(OSError), file.open("w", encoding="ascii") as out:
            out.writelines(json.dumps(row) + "\n" for row in (digest.hexdigest(), *cache.used.items()))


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
    originals = {
        path: _Original(contents[path], fields.source_url(view.page(path)), _adopted_as(view, path), allowed)
        for path in sorted(chosen)
    }
    new = {path: one for path, one in originals.items() if not results.has(f"cleaned {path}", one.data)}
    with closing(in_parallel(_likely_entry, new.values(), lambda one: len(one.data))) as likely:
        for path, original in with_progress("Preparing pages", originals.items()):
            if path in new:
                results.offer(f"cleaned {path}", next(likely))
            objection, text, packed = results.recall(
                f"cleaned {path}",
                original.data,
                partial(_cleaned, original.url, allowed),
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


class _Original(NamedTuple):
    """What a worker process, which has no view, needs to clean a page."""

    data: bytes
    url: str | None
    adopted_as: str
    allowed: Collection[str]


def _likely_entry(page: _Original) -> Entry:
    """Clean a page as if all that it links to were exported, which is so for most."""
    make = partial(_cleaned, page.url, page.allowed)
    return _entry(
        page.data, make, adopted_as=lambda: page.adopted_as, keeps=lambda _: True, hides=lambda _: []
    )


def _cleaned(
    url: str | None,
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
    if url:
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
    return "", data.decode(), serialized(page)


def _without_outside_links(
    page: Page, data: bytes, is_present: Callable[[str], bool], has_anchor: Callable[[str, str], bool]
) -> str | None:
    """Return the text without links that leave the export, if any. An anchor may quote a private link."""

    def has_page(link: Link) -> bool:
        return is_present(link.target)

    def has_place(link: Link) -> bool:
        return not link.anchor or has_anchor(link.target, link.anchor)

    close = partial(without_broken_links, has_page=has_page, has_place=has_place)
    is_sound = all(has_page(link) and has_place(link) for link in page.links)
    if is_sound and with_strings(page.properties, close) == page.properties:
        return None
    frontmatter = read_frontmatter(data)  # unlike a stored parse, it knows which strings were unquoted
    body = data[frontmatter.body_start :]
    return assembled(with_strings(frontmatter.properties, close), body if is_sound else close(body)).decode()
