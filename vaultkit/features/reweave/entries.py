"""The stored format of suggested and dismissed links on the review pages.

A pair is written as two links, which follow renames, and as two marks, which are digests of each page's
title and description. The marks stand in where a link has broken or would name a private page.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import chain
from types import MappingProxyType
from typing import NamedTuple

from vaultkit.checks.view import View
from vaultkit.index.snapshots import parse_file
from vaultkit.markdown import fields
from vaultkit.markdown.paths import fold, is_markdown
from vaultkit.review.ticks import DISMISS, REFUSED, digest, ticked_box, versions_of
from vaultkit.writer.linking import link_or_path

LINK = "Link it"

_PAIR = re.compile(r"<!-- pair (\w+) (\w+) -->")
_REASON = re.compile(r"\s*[-*+] (.*) <!-- why ([\w ]+) -->")
_REFUSAL = re.compile(rf"\s*[-*+] {re.escape(REFUSED)} (.*\S)")

Read = Callable[[str], bytes | None]


class LinkEntry(NamedTuple):
    """One suggested or dismissed link, as a review page lists it."""

    source: str | None  # None: no link leads to it
    target: str | None
    marks: tuple[str, str]
    reason: str = ""  # as markdown
    words: str = ""  # a digest of the mention
    via: tuple[str, ...] = ()  # the marks of the other pages that the reason names
    refusal: str = ""
    ticks: Mapping[str, str] = MappingProxyType({})  # each ticked box's token, and its label

    @property
    def pair(self) -> tuple[str, str]:
        return self.source or self.marks[0], self.target or self.marks[1]

    @property
    def is_unwanted(self) -> bool:
        return set(self.ticks.values()) == {DISMISS}


def _title_mark(view: View, path: str) -> str:
    return digest(fold(fields.title(path, view.page(path))))


def mark(view: View, path: str) -> str:
    """Return a digest of a page's title and description, which identifies it without naming it."""
    return _title_mark(view, path) + digest(fields.description(view.page(path)))


def _marks(view: View, path: str) -> tuple[str, str]:
    """Return the marks that may identify a page. Stored lists also have marks of the title alone."""
    return mark(view, path), _title_mark(view, path)


def pair_mark(view: View, source: str, target: str) -> str:
    """Return a digest that identifies a link by the titles of its two pages."""
    return digest(_title_mark(view, source), _title_mark(view, target))


def dismissed_page(view: View) -> str:
    return f"{view.settings.folders.review}/dismissed-links.md"


def entries_on(view: View, read: Read, page: str) -> Iterator[tuple[str, LinkEntry]]:
    """Yield the entries on a page and in its conflict copies, each with its file's path."""
    for path in versions_of(view, page):
        yield from ((path, entry) for entry in _parsed(view, path, read(path) or b""))


def _parsed(view: View, path: str, data: bytes) -> list[LinkEntry]:
    linked: dict[int, list[str | None]] = {}
    for link in parse_file(path, data).links:
        linked.setdefault(link.line, []).append(view.resolver.resolve(link.target, path))
    found: list[LinkEntry] = []
    for number, line in enumerate(data.decode(errors="replace").split("\n"), 1):
        if pair := _PAIR.search(line):
            source, target = ends[:2] if len(ends := linked.get(number, [])) >= 2 else (None, None)
            found.append(LinkEntry(source, target, (pair[1], pair[2])))
        elif found and (ticked := ticked_box(line, LINK)):
            found[-1] = found[-1]._replace(ticks={**found[-1].ticks, ticked[1]: ticked[0]})
        elif found and (reason := _REASON.match(line)):
            words, *via = reason[2].split(" ")
            found[-1] = found[-1]._replace(reason=reason[1], words=words, via=tuple(via))
        elif found and (refusal := _REFUSAL.match(line)):
            found[-1] = found[-1]._replace(refusal=refusal[1])
    return found


def pair_line(view: View, entry: LinkEntry, page: str) -> str:
    """Format the first line of an entry. A private or missing page is not named."""
    shown = [end for end in (entry.source, entry.target) if end and not view.is_private(end)]
    text = (
        " → ".join(link_or_path(view, end, page) for end in shown)
        if shown[1:]
        else "A private or missing page"
    )
    return f"- {text} <!-- pair {' '.join(entry.marks)} -->"


class Marks:
    """Index of pages by their marks."""

    def __init__(self, view: View) -> None:
        self._view = view

    @cached_property
    def _pages(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._view.pages():
            for its_mark in _marks(self._view, path):
                found.setdefault(its_mark, []).append(path)
        return found

    def has_lost_a_page(self, entry: LinkEntry) -> bool:
        """Return whether one of the entry's two pages no longer exists."""
        ends = zip((entry.source, entry.target), entry.marks, strict=True)
        return any(end is None and its_mark not in self._pages for end, its_mark in ends)

    def are_public(self, entry: LinkEntry) -> bool:
        """Return whether each of an entry's marks is that of a page which is not private."""
        view = self._view
        ends = [end for end in (entry.source, entry.target) if end and end in view.files]
        # Marking every page is slow, and the pages that a reason names are linked with one of the two.
        near = chain(ends, (one for end in ends for one in chain(view.linked(end), view.referrers(end))))
        missing = {*entry.marks, *entry.via}
        for path in filter(is_markdown, near):
            if view.is_shared(path) and not (missing := missing.difference(_marks(view, path))):
                return True
        return all(any(map(view.is_shared, self._pages.get(one, ()))) for one in missing)

    def located(self, entry: LinkEntry) -> LinkEntry:
        """Return the entry with the current paths and marks of its pages."""
        source, target = (
            end or (only[0] if len(only := self._pages.get(its_mark, [])) == 1 else None)
            for end, its_mark in zip((entry.source, entry.target), entry.marks, strict=True)
        )
        first = mark(self._view, source) if source else entry.marks[0]
        second = mark(self._view, target) if target else entry.marks[1]
        return entry._replace(source=source, target=target, marks=(first, second))


class Dismissals:
    """The links that a person has dismissed, including by a tick that is not yet applied."""

    def __init__(self, view: View, read: Read) -> None:
        self._view = view
        entries = [entry for _, entry in entries_on(view, read, dismissed_page(view))]
        listed = entries_on(view, read, view.settings.folders.suggestions_page)
        entries += (entry for _, entry in listed if entry.is_unwanted)
        self._pairs = {entry.pair for entry in entries}
        self._has_marks = not all(entry.source and entry.target for entry in entries)

    def holds(self, source: str, target: str) -> bool:
        """Return whether the link from `source` to `target` was dismissed."""
        sources, targets = (
            (end, *_marks(self._view, end)) if self._has_marks else (end,) for end in (source, target)
        )
        return any((one, other) in self._pairs for one in sources for other in targets)
