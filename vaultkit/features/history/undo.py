"""`vault undo`: revert transactions in a new commit, and keep what was written since."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple

from vaultkit.checks.overlay import Overlay
from vaultkit.checks.ratchet import introduced
from vaultkit.checks.runner import findings
from vaultkit.config import PRIVATE_FOLDER
from vaultkit.errors import Finding, RefusedError, VaultError
from vaultkit.features.history.later_links import Reverted, keep_later_links
from vaultkit.features.history.log import LogEntry, entries, entry_for
from vaultkit.features.history.preconditions import old_modes, require_undoable
from vaultkit.git import Repository, history
from vaultkit.git.commit import committed
from vaultkit.git.edits import DamagedRecordError, Edit
from vaultkit.git.filters import Filters
from vaultkit.git.undone import INPUT, UNDOES, UNDOES_IDS, read_undos
from vaultkit.index.snapshots import parse_file
from vaultkit.markdown.merging.threeway import OverlapError, three_way_merge
from vaultkit.markdown.paths import fold, folder_of, in_private_folder
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.manager import TransactionManager

ONLY_BY_ID = {"checkpoint", "undo", "review", "init"}


class Undo(NamedTuple):
    """The result of an undo."""

    commit: str | None
    changed: tuple[str, ...]
    findings: tuple[Finding, ...]  # what the undo leaves wrong, as warnings
    undone: tuple[LogEntry, ...]


class _Change(NamedTuple):
    """What a commit did to one file: its path and bytes before and after. None means that it is absent."""

    old_path: str
    old: bytes | None
    new_path: str
    new: bytes | None


def undo(
    manager: TransactionManager, commit: str | None, *, agent: str | None, since: str | datetime | None
) -> Undo:
    """Revert one commit, all transactions by an agent or since a time, or else the latest transaction."""
    if commit is not None and (agent is not None or since is not None):
        raise VaultError("name either a commit, or an agent and a time; not both")
    repo = manager.storage.require_repository()
    with manager.begin("undo", verbatim=True) as changeset:
        chosen = _latest(repo, agent, since) if commit is None else [_named(repo, commit)]
        link_warnings = _Reverter(changeset, repo).revert_all(chosen)
        _describe(changeset, repo, chosen)
        tier = changeset.view.settings.tier  # the review pages are made anew by themselves
        left = findings(
            one
            for one in introduced(changeset.base, changeset.view, changeset.origins)
            if tier(one.path) != "review"
        )
    warnings = tuple(finding._replace(severity="warning") for finding in sorted({*left, *link_warnings}))
    return Undo(changeset.result.commit, changeset.result.changed, warnings, tuple(chosen))


def _latest(repo: Repository, agent: str | None, since: str | datetime | None) -> list[LogEntry]:
    standing = (
        entry
        for entry in entries(repo, agent=agent, since=since)
        if entry.operations and ONLY_BY_ID.isdisjoint(entry.operations) and not entry.undone_by
    )
    if chosen := list(islice(standing, 1 if agent is None and since is None else None)):
        return chosen
    whose = ("" if agent is None else f" by {agent}") + ("" if since is None else " in that time")
    raise RefusedError(f"no transaction{whose} is left to undo; `vault log` shows what was done")


def _named(repo: Repository, revision: str) -> LogEntry:
    entry = entry_for(history.find(repo, revision), read_undos(repo))
    id = entry.commit[:10]
    if entry.undone_by:
        raise RefusedError(f"{id} is undone already; to redo it, run `vault undo {entry.undone_by[:10]}`")
    if not history.is_in_history(repo, entry.commit):
        raise RefusedError(f"{id} is not in this branch's history; `vault log` lists the commits")
    if entry.operations in ((), ("init",)) and history.is_first(repo, entry.commit):
        raise RefusedError(f"{id} is the first commit, and undoing it would empty the vault; name another")
    return entry


def _describe(changeset: Changeset, repo: Repository, chosen: Sequence[LogEntry]) -> None:
    subjects = [f'Undo "{entry.subject}"' for entry in chosen]
    changeset.message = "\n".join([f"Undo {len(chosen)} transactions", *subjects] if chosen[1:] else subjects)
    changeset.trailers[UNDOES] = " ".join(entry.commit for entry in chosen)
    commits = [history.find(repo, entry.commit) for entry in chosen]
    changeset.trailers[UNDOES_IDS] = " ".join(commit.identity for commit in commits)
    # An undo's own inputs stop counting when it is undone.
    made = (commit for commit in commits if UNDOES not in commit.trailers)
    if inputs := [commit.trailers[INPUT] for commit in made if INPUT in commit.trailers]:
        changeset.trailers[INPUT] = " ".join(inputs)


class _Reverter:
    """Reverts commits, newest first, and tracks where each file of that time is now."""

    def __init__(self, changeset: Changeset, repo: Repository) -> None:
        self._changeset = changeset
        self._repo = repo
        self._now: dict[str, str] = {}
        self._warnings: list[Finding] = []
        self._review = changeset.view.settings.folders.review_page

    def revert_all(self, chosen: Sequence[LogEntry]) -> list[Finding]:
        """Revert the commits in the changeset, and return warnings about links."""
        waiting = {entry.commit: entry for entry in chosen}
        while waiting:  # more than once only if they lie on branches that were merged
            self._now = {}
            for id, origins in history.moves_back_to(self._repo, [*waiting][-1]):
                if entry := waiting.pop(id, None):
                    self._revert(entry)
                else:
                    self._now |= {old: self._now.pop(new, new) for new, old in origins.items()}
        self._remove_empty_folders()
        return self._warnings

    def _revert(self, entry: LogEntry) -> None:
        try:
            edits, commit = history.edits_of(self._repo, entry.commit), history.find(self._repo, entry.commit)
            require_undoable(self._repo, commit)
            self._apply(entry, list(_changes(edits)))
            for path, mode in old_modes(self._repo, commit).items():
                self._changeset.modes[self._now.get(path, path)] = mode
        except (RefusedError, DamagedRecordError) as error:
            raise RefusedError(f'cannot undo {entry.commit[:10]} "{entry.subject}": {error}') from None

    def _apply(self, entry: LogEntry, changes: Sequence[_Change]) -> None:
        changeset, before = self._changeset, self._changeset.view
        present = [(change, self._locate(change)) for change in changes if change.new is not None]
        contents = {path: self._reverted(change, path) for change, path in present}
        moves = {
            path: change.old_path
            for change, path in present
            if change.old_path not in (change.new_path, path) and contents[path] is not None
        }
        for path, data in contents.items():
            if data != changeset.read(path):
                changeset.write(path, data)
        missing = {
            change.old_path: change.old
            for change in changes
            if change.new is None
            and (change.old_path in moves or changeset.read(change.old_path) != change.old)
        }
        self._require_free([path for path in moves.values() if path not in moves])
        changeset.vacated += self._recased_folders(moves)
        changeset.rename(moves)
        if changeset.read(self._review) is not None:
            missing.pop(self._review, None)
        self._require_free(list(missing))
        for path, data in missing.items():
            changeset.write(path, data)
        restored = {path: change.old for change, path in present}
        reverted = Reverted(entry, before, moves, restored, {now: then for then, now in self._now.items()})
        gone = {path for path, data in contents.items() if data is None}
        self._warnings += keep_later_links(changeset, self._repo, reverted, {*gone, *missing})
        for change in changes:
            self._now.pop(change.new_path, None)
        self._now |= {old.old_path: moves.get(path, path) for old, path in present if old.old is not None}

    def _recased_folders(self, moves: Mapping[str, str]) -> list[str]:
        """Return the folders that the moves empty, and that come back in another letter case."""
        folders = {
            str(old)
            for path, target in moves.items()
            for old, new in zip(
                *(reversed(PurePosixPath(one).parents) for one in (path, target)), strict=False
            )
            if old != new and fold(str(old)) == fold(str(new))
        }
        return [folder for folder in sorted(folders) if moves.keys() >= set(self._changeset.under(folder))]

    def _require_free(self, paths: Sequence[str]) -> None:
        for path in paths:
            if self._changeset.read(path) is not None or self._changeset.under(path):
                raise RefusedError(f"another {path} was made since; move it out of the way first")

    def _locate(self, change: _Change) -> str:
        """Return a file's current path. It may have been moved, even without a commit."""
        changeset, path = self._changeset, self._now.get(change.new_path, change.new_path)
        if changeset.read(path) is not None or changeset.original(path) is not None:
            return path
        if not self._uncommitted:
            return path
        in_head = committed(self._repo, [path])[path]
        found = [
            other for other in self._uncommitted if changeset.read(other) == (in_head or change.new) != b""
        ]
        # Without the same bytes, only the name speaks for it: too little to delete a file by.
        if not found and in_head and change.old is not None:
            namesakes = changeset.view.resolver.namesakes(path)
            found = [
                other for other in namesakes if other in self._uncommitted and not in_private_folder(other)
            ]
        return found[0] if len(found) == 1 else path

    @cached_property
    def _uncommitted(self) -> set[str]:
        base = self._changeset.base
        return set(filter(base.is_editable, set(base.files) - history.committed_paths(self._repo)))

    def _reverted(self, change: _Change, path: str) -> bytes | None:
        current = self._changeset.read(path)
        try:
            reverted = _without(change, path, current)
        except RefusedError:
            if path not in (self._review, self._changeset.view.settings.folders.suggestions_page):
                raise
            return current  # the next triage writes it anew
        if current is not None and reverted is not None and (path, current) != (change.new_path, change.new):
            destination = path if change.old_path == change.new_path else change.old_path
            self._keep_hidden(path, current, destination, reverted)
        return reverted

    def _keep_hidden(self, path: str, current: bytes, destination: str, reverted: bytes) -> None:
        """Refuse to expose text that was written while a page was private, ignored or encrypted."""

        view, paths = self._changeset.view, [path, destination]
        if view.is_private(path):
            after = Overlay(view, {path: None} | {destination: parse_file(destination, reverted)})
            if not after.is_private(destination):
                command = "vault set" if path == destination else "vault mv"
                raise RefusedError(f"{path} changed while it was private; to share it again, use `{command}`")
        if path != destination:
            hidden = {*self._repo.ignored(paths), *Filters(self._repo).drivers(paths)}
            if hidden == {path}:
                raise RefusedError(f"{path} changed while git ignored or filtered it; use `vault mv`")

    def _remove_empty_folders(self) -> None:
        """Remove the folders that are left empty, except those that the settings name."""
        changeset, settings = self._changeset, self._changeset.view.settings
        atlas = (f"{settings.folders.atlas}/{folder}" for folder in settings.types.values())
        named = {"", PRIVATE_FOLDER, settings.folders.observations, *settings.folders, *atlas}
        for folder in {folder_of(edit.path) for edit in changeset.edits() if edit.after is None}:
            while folder not in named and settings.tier(f"{folder}/") == settings.tier(folder):
                if changeset.under(folder):
                    break
                changeset.vacated.append(folder)
                folder = folder_of(folder)


def _changes(edits: Sequence[Edit]) -> Iterator[_Change]:
    before: Mapping[str, bytes] = {edit.path: edit.before for edit in edits if edit.before is not None}
    origins = {edit.path: edit.origin for edit in edits if edit.origin and edit.origin in before}
    moved = set(origins.values())
    for path, old, new, _ in edits:
        old = None if path in moved else old
        if path in origins:
            yield _Change(origins[path], before[origins[path]], path, new)
            new = None
        if old is not None or new is not None:
            yield _Change(path, old, path, new)


def _without(change: _Change, path: str, current: bytes | None) -> bytes | None:
    """Return a file's content with a commit's change reverted, by a three-way merge if need be."""
    if current in (change.new, change.old):
        return change.old
    if current is None:
        raise RefusedError(f"{path} was deleted since; bring it back first, or commit its move")
    if change.old is None or change.new is None:
        raise RefusedError(f"it made {path}, which was edited since; undo those edits, or delete the page")
    try:
        result = three_way_merge(change.new, current, change.old)
    except OverlapError as overlap:
        raise RefusedError(
            f"later edits to {path} overlap it at {overlap.where}; undo those first, or edit by hand"
        ) from None
    problem = parse_file(path, result).unreadable
    if problem and not any(parse_file(path, side).unreadable for side in (current, change.old)):
        raise RefusedError(
            f"with its later edits, {path} would be unreadable at line {problem.line}; edit by hand"
        )
    return result
