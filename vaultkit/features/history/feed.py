"""The change feed: everything that happened to the files after a position, in commits and on the disk.

It tracks the version of each file that the reader knows. A change to that version is no news, which keeps an
edit from being told again when it is committed. What still differs from the disk after the last commit is
news, which covers uncommitted edits, reverts, resets and amends.
"""

import os
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from vaultkit.checks.view import in_view
from vaultkit.disk.files import blob_id, change_time
from vaultkit.features.history.cursors import Position, unknown_cursor
from vaultkit.git import Repository, history, run_git, split_paths
from vaultkit.git.log import read_diff, read_log
from vaultkit.git.staged import REGULAR_FILE
from vaultkit.index.snapshots import DiskView
from vaultkit.markdown.paths import holds_links

_PATHS_AT_ONCE = 200  # on git's command line


class Event(NamedTuple):
    """One file's change. Versions are blob ids, and empty where the file is absent."""

    path: str
    old: str
    new: str
    origin: str | None
    time: datetime
    commit: history.Commit | None = None
    resume: Position | None = None  # the position after it, if it is a commit's


class Feed:
    """The `events` after a position, oldest first. `head` must have been read before the disk."""

    def __init__(self, repo: Repository, head: str, disk: DiskView, start: Position) -> None:
        self._repo, self._head, self._disk = repo, head, disk
        if any(one and not history.commit_named(repo, one) for one in (start.commit, start.target)):
            raise unknown_cursor()
        self._trees: dict[str, dict[str, str]] = {"": {}}
        self.texts: dict[str, bytes] = {}  # the versions that git lacks, of ignored pages
        self.events: list[Event] = []
        since = start.since
        if start.target:
            start = self._read_commits(start, start.target)
        self._known = dict(self._read_commits(start, head).files)
        self.ignored: set[str] = set()
        self.on_disk = self._disk_versions()
        self._read_disk(since)

    def position_after(self, count: int) -> Position:
        """Return the position of a reader who was told the first `count` events."""
        told = self.events[:count]
        if count < len(self.events) and told and told[-1].resume:
            return told[-1].resume
        files = dict(self._known)
        for event in (one for one in told if not one.commit):
            files |= {event.origin or event.path: "", event.path: event.new}
        return self._position(self._head, files)

    def _position(self, commit: str, files: Mapping[str, str]) -> Position:
        tree = self._tree(commit)
        return Position(commit, {path: blob for path, blob in files.items() if blob != tree.get(path, "")})

    def _tree(self, commit: str) -> dict[str, str]:
        if commit not in self._trees:
            listing = split_paths(run_git(self._repo.root, "ls-tree", "-r", "-z", commit))
            self._trees[commit] = {
                path: about.split()[2]
                for about, _, path in (line.partition("\t") for line in listing)
                if about.startswith(REGULAR_FILE) and in_view(path, self._disk.settings)
            }
        return self._trees[commit]

    def _read_commits(self, start: Position, target: str) -> Position:
        """Add the events of the commits up to a target, and return the position after them."""
        tree, by_time = self._tree(target), start.since is not None
        known = {**(tree if by_time else self._tree(start.commit)), **start.files}
        events, told = [], set()
        for commit, origins in self._new_commits(start, target):
            versions = self._versions(commit)
            if by_time:
                known |= {path: old for path, (old, _) in versions.items()}
            for change in _advance(known, {path: new for path, (_, new) in versions.items()}, origins):
                resume = start._replace(target=target, last=f"{commit.id}:{change[0]}")
                events.append(Event(*change, commit.time, commit, resume))
                told |= {change[0], change[3]} & commit.changes.keys()
            told -= versions.keys() - commit.changes.keys()
        # Where a merge or a rebase joined two edits, each was told, and the joined text is no news.
        known |= {path: tree[path] for path in told if path in tree and known[path]}
        lasts = [event.resume and event.resume.last for event in events]
        self.events += events[lasts.index(start.last) + 1 if start.last in lasts else 0 :]
        return self._position(target, dict.fromkeys(tree, "") | known)

    def _new_commits(self, start: Position, target: str) -> Iterator[tuple[history.Commit, dict[str, str]]]:
        """Yield the commits that the reader lacks, and their moves. One that was only rebased is not new."""
        if target in ("", start.commit):
            return
        limits, rewritten = [f"--max-age={max(0, start.since or 0):.0f}"], set()
        if start.commit:
            limits = [f"^{start.commit}"]
            rewritten = {one.identify()[0] for one in read_log(self._repo, start.commit, f"^{target}")}
        commits = history.with_moves(self._repo, "--date-order", "--reverse", target, *limits)
        yield from (one for one in commits if one[0].identity not in rewritten)

    def _versions(self, commit: history.Commit) -> dict[str, tuple[str, str]]:
        """Return the old and new version of each file that a commit changed, in git or outside it."""
        found = {
            edit.path: (self._keep(edit.before), self._keep(edit.after))
            for edit in commit.kept
            if holds_links(edit.path) and edit.path not in commit.changes
        }
        for path, one in commit.changes.items():
            found[path] = (
                one.old if one.old_mode.startswith(REGULAR_FILE) else "",
                one.new if one.new_mode.startswith(REGULAR_FILE) else "",
            )
        return {path: pair for path, pair in found.items() if in_view(path, self._disk.settings)}

    def _keep(self, text: bytes | None) -> str:
        if text is None:
            return ""
        self.texts[blob := blob_id(text)] = text
        return blob

    def _disk_versions(self) -> dict[str, str]:
        """Return the blob id that each file would get in git. Ignored attachments are left out."""
        repo, tree = self._repo, self._tree(self._head)
        keys = {path: key.removesuffix(".canvas") for path, key in self._disk.contents().items()}
        touched = {one.path for one in read_diff(repo, "diff-index", self._head)} if self._head else set()
        self.ignored = repo.ignored(keys.keys() - tree.keys())
        versions = {path: tree[path] for path in keys.keys() & tree.keys()}
        versions |= {path: keys[path] for path in self.ignored if keys[path].isalnum()}
        unsure = [
            path
            for path, key in keys.items()
            if (key != tree.get(path) if key else path in touched or path not in tree)
            and path not in self.ignored
            and os.access(repo.root / path, os.R_OK)
        ]
        for first in range(0, len(unsure), _PATHS_AT_ONCE):
            paths = unsure[first : first + _PATHS_AT_ONCE]
            blobs = run_git(repo.root, "hash-object", "--", *paths).decode().split()
            versions.update(zip(paths, blobs, strict=True))
        return versions

    def _read_disk(self, since: float | None) -> None:
        """Add the events that lead from what the reader knows to the disk. Those before `since` are known."""
        known = self._tree(self._head) | self._known
        now = dict.fromkeys(known, "") | self.on_disk
        differing = {path: blob for path, blob in now.items() if blob != known.get(path, "")}
        events = []
        for path, old, new, origin in _advance(known, differing, _guess_origins(known, differing)):
            seconds = _change_time(self._repo.root / path, moved=bool(origin))
            if since is not None and seconds < since:
                self._known |= {origin or path: "", path: new}
                continue
            if since is not None and path in self.ignored:
                old = old or new  # git can't tell whether it is new
            events.append(Event(path, old, new, origin, datetime.fromtimestamp(int(seconds)).astimezone()))
        self.events += sorted(events, key=lambda event: event.time)


def _advance(
    known: dict[str, str], versions: Mapping[str, str], origins: Mapping[str, str]
) -> list[tuple[str, str, str, str | None]]:
    """Add new versions to `known`. Return the path, old version, new version and origin of each change."""
    moves = {new: old for new, old in origins.items() if versions.get(new) and known.get(old)}
    vacated = {old for old in moves.values() if not versions.get(old)}
    changes = [
        (path, known.get(moves.get(path, path), ""), blob, moves.get(path))
        for path, blob in sorted(versions.items())
        if path in moves or (blob != known.get(path, "") and path not in vacated)
    ]
    known.update(versions)
    return changes


def _guess_origins(known: Mapping[str, str], versions: Mapping[str, str]) -> dict[str, str]:
    """Map each new file to one that is gone and had the same bytes or, failing that, the same name."""
    origins: dict[str, str] = {}
    blobs = {path: blob or known[path] for path, blob in versions.items()}
    for marks in (blobs, {path: path.rpartition("/")[2] for path in versions}):
        left = sorted(versions.keys() - origins.keys() - set(origins.values()))
        gone = {marks[path]: path for path in left if not versions[path]}
        for path in left:
            if not known.get(path) and (origin := gone.pop(marks[path], None)):
                origins[path] = origin
    return origins


def _change_time(file: Path, *, moved: bool) -> float:
    """Return when a file was saved or moved or, if it is gone, when its folder last changed."""
    nearest = next(one for one in (file, *file.parents) if os.path.lexists(one))
    return change_time(nearest) if moved else nearest.lstat().st_mtime
