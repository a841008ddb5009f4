"""Repair of the links, queries and sidecars that renames made outside vaultkit left behind."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from typing import NamedTuple

from vaultkit.checks.overlay import Overlay
from vaultkit.config import inside
from vaultkit.errors import Finding
from vaultkit.git import Repository
from vaultkit.git.log import WITH_RENAMES, DiffEntry, read_diff, read_log
from vaultkit.git.staged import read_versions
from vaultkit.index.snapshots import parse_file
from vaultkit.markdown.editing.relink import relink
from vaultkit.markdown.model import Link, Page
from vaultkit.markdown.paths import (
    conflict_original,
    fold,
    folder_of,
    holds_links,
    in_private_folder,
    is_canvas,
    is_markdown,
    name_of,
    stem_of,
)
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.markdown.reading.query_references import (
    ADDRESS,
    LINK,
    UNKNOWN,
    QueryReference,
    address_targets,
    references_in,
)
from vaultkit.markdown.renaming import NameMatcher
from vaultkit.markdown.resolve import LinkResolver, link_name
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.moving.links import moved_link, update_heading_links
from vaultkit.writer.moving.queries import QueryChange, files_with_queries, selected_by, update_queries
from vaultkit.writer.sidecars import move_sidecars, sidecars_of

MAX_COMMITS = 5000
SAME_TEXT = 0.6  # the share of its words that a page must keep through a rename
STAGED = ""


class FileEvent(NamedTuple):
    """A file that was added, deleted or renamed."""

    commit: str
    old: str | None
    new: str | None
    old_blob: str
    new_blob: str


class Departure(NamedTuple):
    """A file that was moved from `path`, or deleted, and where it is `now`."""

    path: str
    now: str | None  # None if it is gone, or if an identical file makes the rename ambiguous
    steps: tuple[FileEvent, ...]  # the renames from there to here


class Renames:
    """Finds what renames in git's history have broken, and repairs it in a changeset."""

    def __init__(self, changeset: Changeset, repo: Repository) -> None:
        self._changeset, self._repo, self._view = changeset, repo, changeset.view
        self._plausible: dict[FileEvent, bool] = {}

    def repair_links(self, pages: Iterable[tuple[str, dict[Link, Link]]]) -> None:
        """Rewrite the links that `links` found."""
        for path, rewritten in pages:
            self._changeset.edit(
                path, partial(relink, change=partial(_looked_up, rewritten), canvas=is_canvas(path))
            )
            update_heading_links(self._changeset, path, self._view.page(path))

    def repair_sidecars(self, moves: Iterable[tuple[str, str]]) -> None:
        """Move the sidecars that `sidecars` found to their pages' new paths."""
        for old, new in moves:
            move_sidecars(self._changeset, old, new, private=self._view.is_private(new))

    def repair_queries(self, paths: Iterable[str]) -> list[Finding]:
        """Rewrite the links in queries, and warn of other references to a name that is gone."""
        view = self._view

        def link(path: str, one: Link) -> Link:
            return one if view.resolver.resolve(one.target, path) else self._rewritten(path, one) or one

        def other(one: QueryReference) -> str | None:
            is_stale = self._gone.first_in(one.text) and (
                one.test == UNKNOWN or not selected_by(view, one.test, one.field, one.text)
            )
            return None if is_stale else one.text

        return list(update_queries(self._changeset, paths, QueryChange(link, other, self._gone)))

    def queries(self) -> list[str]:
        """Return the files whose queries may name something that was renamed."""
        names = [*self._gone.all, *(link_name(one.path) for one in self._renamed)]
        return [path for path in files_with_queries(self._changeset, names) if not conflict_original(path)]

    @cached_property
    def _renamed(self) -> list[Departure]:
        files = self._view.files
        return [one for now, own in self._moves_to.items() if now in files for one in own]

    @cached_property
    def _gone(self) -> NameMatcher:
        """Matcher for the old names of files and folders that nothing has today."""
        present = {fold(name) for path in self._view.files for name in _names(path)}
        old = (name for one in self._renamed for name in _names(one.path))
        return NameMatcher(
            name for name in old if fold(name) not in present and not (self._changeset.root / name).exists()
        )

    def links(self) -> Iterator[tuple[str, dict[Link, Link]]]:
        """Yield each page with broken links that have exactly one repair, and those repairs."""
        view = self._view
        for path in sorted(filter(holds_links, view.files)):
            if conflict_original(path) or any(inside(path, folder) for folder in view.nested):
                continue
            broken = [link for link, target in view.links(path) if not target and link.place != "generated"]
            if rewritten := {link: new for link in broken if (new := self._rewritten(path, link))}:
                yield path, rewritten

    def sidecars(self) -> Iterator[tuple[str, str]]:
        """Yield the old and the current path of each page whose sidecars were left behind."""
        for departures in self._departures.values():
            for old in sorted({one.path for one in departures if is_markdown(one.path)}):
                if old not in self._view.files and any(sidecars_of(self._changeset, old)):
                    own = [one for one in departures if one.path == old]
                    if (now := self._sole_destination(own)) and is_markdown(now):
                        yield old, now

    def _rewritten(self, path: str, link: Link) -> Link | None:
        view, moves = self._view, self._moves_to.get(path, [])
        origins = [path, *(move.path for move in moves)]
        # Either the target left, or the page did and its link is relative.
        leads = [
            (origin, one)
            for origin in origins
            for one in self._departures.get(link_name(link.target), ())
            if LinkResolver([one.path]).resolve(link.target, origin)
        ]
        leads += [
            (move.path, move._replace(path=target, now=target))
            for move in moves
            if (target := view.resolver.resolve(link.target, move.path))
        ]
        now = self._sole_destination([one for _, one in leads])
        if not now or not view.may_name(now, path):
            return None
        for origin, one in leads:
            if self._link_existed(link, origins, one.steps[0].commit):
                return moved_link(
                    Overlay(view, {one.path: Page()}), view, {one.path: now}, origin, path, link
                )
        return None

    def _sole_destination(self, departures: list[Departure]) -> str | None:
        """Return the one file that all these departures lead to, if every rename on the way is plausible."""
        ends = {one.now for one in departures}
        if len(ends) != 1 or (end := ends.pop()) not in self._view.files:
            return None
        return end if all(self._is_plausible(step) for one in departures for step in one.steps) else None

    def _link_existed(self, link: Link, paths: list[str], commit: str) -> bool:
        """Whether the link existed at the time of the rename. A later one may be meant for a future page."""
        if commit == STAGED:
            return True
        if in_private_folder(paths[0]):  # git has no version of it, so it must be older than the rename
            [renamed] = read_log(self._repo, "-1", commit)
            with suppress(OSError):
                if int((self._changeset.root / paths[0]).stat().st_mtime) <= renamed.commit_time:
                    return True
        names = [
            (path, f"{when}:./{path}")
            for path in paths
            for when in (f"{commit}^", commit)
            if "\n" not in path
        ]
        versions = zip(names, read_versions(self._repo, names), strict=True)
        return any(
            fold(link.target) in map(fold, _targets(path, data or b"")) for (path, _), data in versions
        )

    def _is_plausible(self, step: FileEvent) -> bool:
        """Whether the text survived the rename. Git also pairs short pages that share only properties."""
        if step.old_blob == step.new_blob or not is_markdown(step.old or ""):
            return True
        if step not in self._plausible:
            versions = [(step.old or "", step.old_blob), (step.new or "", step.new_blob)]
            old, new = (_words(data or b"") for data in read_versions(self._repo, versions))
            self._plausible[step] = bool(old) and len(old & new) >= SAME_TEXT * len(old)
        return self._plausible[step]

    @cached_property
    def _departures(self) -> dict[str, list[Departure]]:
        """The departures by link name. History is read backwards, so each chain's end is already known."""
        found: dict[str, list[Departure]] = {}
        latest: dict[str, Departure] = {}
        for changes in _history(self._repo):
            left = list(_departures_in(changes, latest))
            latest |= {change.new: Departure(change.new, None, ()) for change in changes if change.new}
            for one in left:
                latest[one.path] = one
                found.setdefault(link_name(one.path), []).append(one)
        return found

    @cached_property
    def _moves_to(self) -> dict[str | None, list[Departure]]:
        found: dict[str | None, list[Departure]] = {}
        for departures in self._departures.values():
            for one in departures:
                found.setdefault(one.now, []).append(one)
        return found


def _names(path: str) -> Iterator[str]:
    """Yield a file's name, its path and the paths of its folders."""
    yield from (stem_of(path), path.removesuffix(".md"))
    while path := folder_of(path):
        yield path


def _targets(path: str, data: bytes) -> Iterator[str]:
    """Yield the targets of a file's links, then of the links in its queries."""
    if holds_links(path):
        yield from (link.target for link in parse_file(path, data).links)
    for one in references_in(path, data):
        if one.test == LINK:
            yield re.split("[|#]", one.text)[0].strip()
        elif one.test == ADDRESS:
            yield from address_targets(one.text)


def _looked_up(rewritten: dict[Link, Link], link: Link) -> Link:
    return rewritten.get(link, link)


def _departures_in(changes: list[FileEvent], latest: dict[str, Departure]) -> Iterator[Departure]:
    sources = Counter(change.old_blob for change in changes)
    copies = Counter(change.new_blob for change in changes)
    for change in changes:
        if change.old is None:
            continue
        has_twin = sources[change.old_blob] > 1 or copies[change.new_blob] > 1
        if change.new is None or (has_twin and name_of(change.old) != name_of(change.new)):
            yield Departure(change.old, None, ())
        else:
            later = latest.get(change.new, Departure(change.new, change.new, ()))
            yield Departure(change.old, later.now, (change, *later.steps))


def _history(repo: Repository) -> Iterator[list[FileEvent]]:
    """Yield the staged changes, then each commit's, newest first."""
    statuses = "--diff-filter=ADR"
    yield _events(STAGED, read_diff(repo, "diff-index", "--cached", "-M", statuses, "HEAD", ok=(0, 128)))
    order = ("--topo-order", f"--max-count={MAX_COMMITS}", "--ignore-missing")
    for record in read_log(repo, *WITH_RENAMES, statuses, *order, "HEAD"):
        yield _events(record.id, record.changes)


def _events(commit: str, changes: Iterable[DiffEntry]) -> list[FileEvent]:
    return [
        FileEvent(
            commit, None if status == "A" else origin or path, None if status == "D" else path, old, new
        )
        for _, _, old, new, status, path, origin in changes
    ]


def _words(data: bytes) -> set[bytes]:
    """Return the body's words, without headings, citations and generated lists."""
    text = re.sub(
        rb"(?s)<!-- vault:(\w+) -->.*?<!-- /vault:\1 -->", b"", data[read_frontmatter(data).body_start :]
    )
    return set(re.sub(rb"(?m)^#+ .*|\[Source: .*", b"", text).split())
