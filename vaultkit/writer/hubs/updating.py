"""Updating hubs: which folders get one, what each lists, and which are removed."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

from vaultkit.checks.backlinks import HUB_REGION
from vaultkit.checks.overlay import Overlay
from vaultkit.checks.view import View
from vaultkit.config import inside
from vaultkit.disk.files import read_file
from vaultkit.errors import VaultError
from vaultkit.git.filters import Filters
from vaultkit.markdown import fields
from vaultkit.markdown.editing.escaping import escape_markdown
from vaultkit.markdown.editing.regions import region_text, with_region
from vaultkit.markdown.model import Page
from vaultkit.markdown.names import why_not_portable
from vaultkit.markdown.paths import (
    STRUCTURE,
    fold,
    folder_of,
    hub_path,
    is_hidden,
    is_index,
    name_of,
    stem_of,
)
from vaultkit.markdown.resolve import link_name
from vaultkit.markdown.secrets import redact
from vaultkit.privacy.redaction import Read, names_private
from vaultkit.wording import shortened
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.hubs.parts import HubPart, split
from vaultkit.writer.linking import link_or_path, link_to
from vaultkit.writer.moving.links import update_references

MAX_DESCRIPTION = 300  # characters

_UNLINKABLE = re.compile(r"[#^\[\]|\\\0-\x1f\ud800-\udfff]|(?:^|/)\s|\s\.md\Z", re.IGNORECASE)
_WIKILINK = re.compile(r"!?\[\[([^\[\]|#]*+)[^\[\]|]*+(?:\|([^\[\]]*+))?\]\]")


class _Item(NamedTuple):
    path: str
    label: str = ""  # a page supplies its own


class _Hub(NamedTuple):
    heading: str
    items: list[_Item]


def update_hubs(changeset: Changeset) -> None:
    """Bring every hub up to date, and remove those that have nothing to list. Idempotent."""
    before = changeset.view
    hubs = {path: hub for path, hub in _planned(before) if _may_write(changeset, path)}
    new = [path for path in hubs if path not in before.files]
    for path in _capturing(changeset, new):
        del hubs[path]
    if arrived := {path: path for path in new if path in hubs}:
        for path in arrived:
            changeset.write(path, b"")
        update_references(changeset, before, arrived)
    view = changeset.view
    read, protection = partial(read_file, changeset.root), _protection(changeset)
    texts = {path: _text(_quotable(view, path, protection), path, hub, read) for path, hub in hubs.items()}
    spare = [path for path in view.pages("durable") if is_index(path) and path not in hubs]
    for path, text in texts.items():
        changeset.edit(path, partial(with_region, name=HUB_REGION, text=text))
    for path in spare:
        if _may_write(changeset, path) and region_text(changeset.content(path), HUB_REGION):
            changeset.write(path, _emptied(view, path, changeset.content(path)))


def _protection(changeset: Changeset) -> dict[str, str]:
    """Return the shared durable pages that git filters, with the filter's name, or ignores, with ""."""
    view, repo = changeset.view, changeset.repository
    paths = list(filter(view.is_shared, view.paths("durable")))
    return Filters(repo).drivers(paths) | dict.fromkeys(repo.ignored(paths), "") if repo else {}


def _quotable(view: View, hub: str, protection: Mapping[str, str]) -> View:
    """Return a view in which pages are blank if git would store the hub with less protection than them."""
    own, folder = protection.get(hub), folder_of(hub)
    hidden = [path for path, kind in protection.items() if own not in (kind, "") and inside(path, folder)]
    return Overlay(view, dict.fromkeys(hidden, Page())) if hidden else view


def has_hubs(view: View) -> bool:
    """Whether the vault has a generated hub."""
    indexes = filter(is_index, view.files)
    return any(link.region == HUB_REGION for path in indexes for link in view.page(path).links)


def hub_texts(view: View) -> dict[str, str]:
    """Return the list that each hub should hold, whatever it holds now."""
    hubs = dict(_planned(view))
    whole = Overlay(view, {path: Page() for path in hubs if path not in view.files})
    return {path: _text(whole, path, hub, lambda _: None) for path, hub in hubs.items()}


def _planned(view: View) -> Iterator[tuple[str, _Hub]]:
    for folder, names in sorted(_contents(view).items()):
        yield from _hubs_of(view, folder, split(sorted(names)))


def _contents(view: View) -> dict[str, set[str]]:
    """Return the names that each folder lists. Private pages affect no hub's name or shape."""
    contents: dict[str, set[str]] = {}
    for path in view.pages("durable"):
        if view.is_knowledge(path) and not view.is_private(path):
            folder, name = folder_of(path), name_of(path)
            while _wants_hub(view, folder) and name not in contents.setdefault(folder, set()):
                contents[folder].add(name)
                folder, name = folder_of(folder), f"{name_of(folder)}/"
    return contents


def _wants_hub(view: View, folder: str) -> bool:
    path = hub_path(folder)
    adopted = view.settings.adoption(path)
    return (
        view.settings.tier(path) == "durable"
        and (adopted is None or adopted.backlinks)
        and not (is_hidden(path) or why_not_portable(path))
    )


def _hubs_of(view: View, folder: str, part: HubPart) -> Iterator[tuple[str, _Hub]]:
    items = []
    for item in part.items:
        if isinstance(item, HubPart):
            items.append(_Item(_existing_path(view, hub_path(folder, item.name)), item.label))
            yield from _hubs_of(view, folder, item)
        elif item.endswith("/"):
            items.append(_Item(_existing_path(view, hub_path(f"{folder}/{item[:-1]}")), item))
        else:
            items.append(_Item(f"{folder}/{item}"))
    heading = f"{name_of(folder)}: {part.label}" if part.name else name_of(folder)
    yield _existing_path(view, hub_path(folder, part.name)), _Hub(heading, items)


def _existing_path(view: View, path: str) -> str:
    """Return the file that has this name in any letter case, such as a person's `_Index.md`."""
    if path in view.files:
        return path
    return min((one for one in view.resolver.namesakes(path) if fold(one) == fold(path)), default=path)


def _may_write(changeset: Changeset, path: str) -> bool:
    try:
        if path not in changeset.view.files:
            return changeset.is_free(path)
        return changeset.view.is_editable(path) and changeset.read(path) is not None
    except VaultError:  # a nested repository or a symbolic link
        return False


def _capturing(changeset: Changeset, new: list[str]) -> set[str]:
    """Return the new hubs whose names would redirect a link in a page that can't be rewritten."""
    view = changeset.view
    linking = {path for name in set(map(link_name, new)) for path in view.having(name)}
    fixed = [path for path in linking if not _may_relink(changeset, path)]
    links = [(path, link.target) for path in fixed for link, target in view.links(path) if target]
    left = set(new)
    while links:
        resolver = view.resolver.changed(left, ())
        if not (captors := left & {resolver.resolve(target, path) for path, target in links}):
            break
        left -= captors
    return set(new) - left


def _may_relink(changeset: Changeset, path: str) -> bool:
    try:
        return changeset.read(path) is not None and not changeset.view.page(path).unreadable
    except VaultError:
        return False


def _emptied(view: View, path: str, data: bytes) -> bytes | None:
    """Return what remains of an empty hub: a person's text, a stub for their links, or None."""
    rest = with_region(data, HUB_REGION, "")
    if rest.decode("utf-8-sig").strip():
        return rest
    linking = (link for other in view.referrers(path) for link, to in view.links(other) if to == path)
    if any(link.region != HUB_REGION for link in linking):
        return with_region(data, HUB_REGION, "Nothing is listed here now.")
    return None


def _text(view: View, path: str, hub: _Hub, read: Read) -> str:
    lines = [
        _hub_line(view, path, item) if item.label else _page_line(view, path, item, read)
        for item in hub.items
    ]
    return "\n".join([f"## {escape_markdown(redact(hub.heading))}", "", *(f"- {line}" for line in lines)])


def _hub_line(view: View, origin: str, item: _Item) -> str:
    if item.path not in view.files or view.is_private(item.path):
        return escape_markdown(item.label)
    about = (item.path, _existing_path(view, f"{folder_of(item.path)}/{STRUCTURE}"))
    readable = (one for one in about if one in view.files and not view.is_private(one))
    given = (_shareable(view, one, fields.text(view.page(one), "description")) for one in readable)
    description = next(filter(None, given), "") if item.label.endswith("/") else ""
    return _described(link_or_path(view, item.path, origin, item.label, full=True), description)


def _page_line(view: View, origin: str, item: _Item, read: Read) -> str:
    path, page = item.path, view.page(item.path)
    data = read(path) or b""
    title = _shareable(view, path, fields.title(path, page), data) or stem_of(path)
    name = escape_markdown(title) if _UNLINKABLE.search(path) else link_to(view, path, origin, title)
    return _described(
        name + _status_suffix(view, path, page), _shareable(view, path, fields.description(page), data)
    )


def _status_suffix(view: View, path: str, page: Page) -> str:
    status = fields.word(page, "status")
    if status in fields.RETIRED:
        return f" ({status})"
    return " (superseded)" if fields.has(page, "superseded_by") else ""


def _described(name: str, description: str) -> str:
    return f"{name}: {escape_markdown(description)}" if description else name


def _shareable(view: View, path: str, text: str, data: bytes = b"") -> str:
    """Return text from a page on one line, with links as plain words; "" if it names a private page."""
    if names_private(view, path, text, data=data):
        return ""
    return shortened(redact(_WIKILINK.sub(lambda link: link[2] or link[1], text)), MAX_DESCRIPTION)
