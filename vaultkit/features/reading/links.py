"""`vault links` and `vault backlinks`: the links from a page, and those to it."""

import posixpath
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vaultkit.checks.links import broken_name
from vaultkit.checks.lookup import select_files
from vaultkit.checks.runner import verdicts
from vaultkit.checks.view import View
from vaultkit.features.reading.results import ResultList
from vaultkit.markdown.model import Link
from vaultkit.markdown.paths import fold, folder_of, in_private_folder
from vaultkit.markdown.resolve import is_relative
from vaultkit.markdown.secrets import redact
from vaultkit.wording import counted
from vaultkit.writer.access import Actor


class ResolvedLink(NamedTuple):
    """A link, with the file that it leads to."""

    path: str
    line: int
    target: str  # as written, with its anchor
    resolved: str | None
    anchor_ok: bool  # false only when the page exists and lacks the anchor


class BrokenName(NamedTuple):
    """A missing file or `Page#anchor`, with the number of links to it and the pages that hold them."""

    name: str
    links: int
    pages: list[str]
    new_path: str  # where Obsidian would make the note, on a click on such a link


def _resolved(view: View, path: str, link: Link, target: str | None) -> ResolvedLink:
    return ResolvedLink(path, link.line, redact(str(link)), target, view.anchor_ok(link, target))


def links_from(view: View, paths: Iterable[str]) -> Iterator[ResolvedLink]:
    """Yield the links in some pages, resolved."""
    return (_resolved(view, path, *pair) for path in paths for pair in view.links(path))


def links_in(view: View, name: str | None, *, broken: bool) -> ResultList[ResolvedLink]:
    """Return the links in a page, a folder or the vault. `broken` keeps those that `check` reports."""
    paths = select_files(view, [] if name is None else [name])
    found = list(links_from(view, paths))
    unresolved = [link.path for link in found if not (link.resolved and link.anchor_ok)]
    reported = [
        _resolved(view, path, *pair) for path in dict.fromkeys(unresolved) for pair in _reported(view, path)
    ]
    note = (
        f"not counted as broken: {counted(len(unresolved) - len(reported), 'link')} to nothing in templates, "
        "comments, generated text or conflict copies, or where the rule is off"
    )
    return ResultList(reported if broken else found, [note] * (len(unresolved) > len(reported)))


def broken_names(view: View, name: str | None) -> list[BrokenName]:
    """Return the broken links in a page, a folder or the vault by what they name, the most linked first."""
    found: dict[str, list[tuple[str, str]]] = {}
    for path in select_files(view, [] if name is None else [name]):
        if any(not (target and view.anchor_ok(link, target)) for link, target in view.links(path)):
            for link, _ in _reported(view, path):
                missing = broken_name(view, path, link)
                found.setdefault(fold(missing), []).append((redact(missing), path))
    names = (
        BrokenName(own[0][0], len(own), sorted({path for _, path in own}), _new_path(view, *own[0]))
        for own in found.values()
    )
    return sorted(names, key=lambda one: (-one.links, fold(one.name)))


def _new_path(view: View, name: str, origin: str) -> str:
    """Return a new note's path by Obsidian's settings. The top stands in for a folder with a purpose."""
    if "#" in name:
        return ""
    wanted = view.settings.obsidian.new_note_folder
    folder = folder_of(origin) if wanted == "." else wanted
    if is_relative(name):
        return posixpath.normpath(posixpath.join(folder_of(origin), name))
    is_ordinary = view.settings.tier(path := posixpath.join(folder, name)) in ("other", "journal")
    return path if is_ordinary and "/" not in name and not in_private_folder(path) else name


def _reported(view: View, path: str) -> Iterator[tuple[Link, str | None]]:
    reported = {(one.violation.line, one.violation.rule) for one in verdicts(view, path)}
    for link, target in view.links(path):
        rule = "broken-link" if target is None else "" if view.anchor_ok(link, target) else "broken-anchor"
        if link.place in ("body", "property") and (link.line, rule) in reported:
            yield link, target


def links_to(view: View, name: str) -> list[ResolvedLink]:
    """Return the links that lead to a page."""
    path = Actor().find(view, name)
    return [link for link in links_from(view, sorted(view.referrers(path))) if link.resolved == path]
