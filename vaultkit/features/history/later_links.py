"""Keeping the links that were written after a commit pointed at the same files when it is undone."""

from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from vaultkit.checks.view import View
from vaultkit.config import inside
from vaultkit.errors import Finding, VaultError
from vaultkit.features.history.log import LogEntry
from vaultkit.git import Repository
from vaultkit.git.commit import committed
from vaultkit.git.staged import read_versions
from vaultkit.markdown.editing.relink import relink
from vaultkit.markdown.model import Link
from vaultkit.markdown.paths import folder_of, is_canvas, is_hidden, name_of
from vaultkit.markdown.renaming import Renaming
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.moving.links import (
    affected_pages,
    moved_link,
    update_heading_links,
    update_queries_and_settings,
)
from vaultkit.writer.moving.settings import use_moved_settings

KEPT_EVERY_LINK = {"move", "promote"}


class Reverted(NamedTuple):
    """A commit that was just reverted. Its mappings are keyed by the paths in `before`."""

    entry: LogEntry
    before: View
    moves: Mapping[str, str]
    restored: Mapping[str, bytes | None]  # what the files that it changed held until then
    paths_then: Mapping[str, str]  # of the files that were moved since


def keep_later_links(
    changeset: Changeset, repo: Repository, reverted: Reverted, paths: set[str]
) -> list[Finding]:
    """Rewrite the links that adding or removing these paths would redirect, or else warn of them."""
    moves, after = reverted.moves, changeset.view
    pages = {
        moves.get(path, path): _Page(changeset, repo, reverted, after, path)
        for path in sorted(affected_pages(reverted.before, paths | {*moves, *moves.values()}))
        if moves.get(path, path) in after.files and not any(inside(path, folder) for folder in after.nested)
    }
    warnings = [warning for page in pages.values() for warning in page.keep_links()]
    for path in pages:
        update_heading_links(changeset, path, after.page(path))
    if not moves:
        return warnings
    origins = {new: old for old, new in moves.items()}
    folders = _moved_back(reverted, after) if "move" in reverted.entry.operations and len(moves) > 1 else {}

    with suppress(VaultError):  # the next command names the fault in vault.yaml
        use_moved_settings(changeset, Renaming(moves, folders))

    def text_then(path: str) -> bytes:
        return _text_then(repo, reverted, origins.get(path, path))

    return warnings + update_queries_and_settings(
        changeset, reverted.before, moves, folders, spared=text_then
    )


def _moved_back(reverted: Reverted, after: View) -> dict[str, str]:
    """Map the highest folder that the moves emptied to the folder that they recreated."""
    old, new = max(reverted.moves.items(), key=lambda pair: not is_hidden(pair[0]))
    found: dict[str, str] = {}
    while old and new and name_of(old) == name_of(new):
        old, new = folder_of(old), folder_of(new)
        is_left = old and not any(inside(path, old) for path in after.files)
        if is_left and new and not any(inside(path, new) for path in reverted.before.files):
            found = {old: new}
    return found


def _text_then(repo: Repository, reverted: Reverted, path: str) -> bytes:
    """Return a file's content before the commit."""
    then = reverted.paths_then.get(path, path)
    versions = [(then, f"{reverted.entry.commit}:./{then}")]
    return reverted.restored.get(path) or next(read_versions(repo, versions)) or b""


class _Page:
    """One page whose links the undo may redirect."""

    def __init__(
        self, changeset: Changeset, repo: Repository, reverted: Reverted, after: View, path: str
    ) -> None:
        self._changeset, self._repo, self._reverted, self._after = changeset, repo, reverted, after
        self._old, self._new = path, reverted.moves.get(path, path)

    def keep_links(self) -> Iterator[Finding]:
        """Rewrite the links that would change target, or warn of them. The checks report broken ones."""
        _, before, moves, *_ = self._reverted
        redirected: dict[Link, str | None] = {}
        rewritten: dict[Link, Link] = {}
        for link, now in self._after.links(self._new):
            was = before.resolver.resolve(link.target, self._old)
            if was is None or moves.get(was, was) == now or self._lines[link.line - 1] in self._lines_then:
                continue
            redirected[link] = now
            if moves.get(was, was) in self._after.files and self._is_later(was, now):
                with suppress(VaultError):
                    rewritten[link] = moved_link(before, self._after, moves, self._old, self._new, link)
        if rewritten and not self._rewrite(rewritten):
            rewritten = {}
        for link, now in redirected.items():
            if now and link not in rewritten:
                message = f"{str(link)!r} led to another file, and now leads to {now}"
                yield Finding(self._new, link.line, "warning", "broken-link", message, "check the link")

    def _rewrite(self, links: Mapping[Link, Link]) -> bool:
        with suppress(VaultError):
            canvas = is_canvas(self._new)
            self._changeset.edit(
                self._new, lambda data: relink(data, lambda link: links.get(link, link), canvas)
            )
            return True
        return False

    def _is_later(self, was: str, now: str | None) -> bool:
        """Whether a line that the commit lacks is new. It may only have been uncommitted at the time."""
        entry, _, moves, restored, _ = self._reverted
        # Had the link stood there, the move would have rewritten it.
        was_spared = now is not None and (was in moves or now in moves.values())
        if was_spared and not KEPT_EVERY_LINK.isdisjoint(entry.operations):
            return True
        return self._old in restored or self._is_committed

    @cached_property
    def _is_committed(self) -> bool:
        path = self._changeset.origins.get(self._new, self._new)
        return committed(self._repo, [path])[path] == self._changeset.original(path)

    @cached_property
    def _lines(self) -> list[bytes]:
        return _lines_of(self._changeset.content(self._new))

    @cached_property
    def _lines_then(self) -> set[bytes]:
        return set(_lines_of(_text_then(self._repo, self._reverted, self._old)))


def _lines_of(data: bytes) -> list[bytes]:
    return [line.strip() for line in data.removeprefix(BOM_UTF8).split(b"\n")]
