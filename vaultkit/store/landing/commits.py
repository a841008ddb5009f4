"""Building a transaction's commit, the checkpoints before it, and the index that goes with it."""

import os
import stat
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from vaultkit.errors import VaultError
from vaultkit.store.edits import Edit, Step
from vaultkit.store.git import Entry, Repository, identity, run_git
from vaultkit.store.git.conversion import Converter, is_off
from vaultkit.store.git.messages import FOLDER, OPERATION, compose, quoted

if TYPE_CHECKING:
    from vaultkit.store.git.objects import Objects

Entries = dict[str, Entry | None]

_FILE, _EXECUTABLE = 0o100644, 0o100755


class Built(NamedTuple):
    commits: list[str]  # one for each step
    reflog: str
    entries: Entries  # the last commit's files, for git's index
    in_head: list[str]  # the paths that needed no checkpoint
    kept: dict[str, list[Edit]]  # by transaction id, what undo could not get from the commit


class Builder:
    """Adds commits on top of a parent, in memory. `edits` is what all their steps come to."""

    def __init__(
        self, repo: Repository, objects: "Objects", config: Mapping[str, str], edits: Sequence[Edit]
    ) -> None:
        self._repo, self._objects, self._config, self._edits = repo, objects, config, edits
        self._author, self._committer = (_identity(repo, config, role) for role in ("AUTHOR", "COMMITTER"))
        self._converter = Converter(repo, objects, config, (edit.path for edit in edits))
        self._tip: str | None = None

    def build(
        self, parent: str | None, steps: Sequence[Step], check_staged: Callable[[Edit], object]
    ) -> Built:
        """Call this while holding git's locks."""
        self._tip = parent
        staged = self._repo.staged(edit.path for edit in self._edits)
        ignored = self._repo.ignored(edit.path for edit in self._edits if edit.path not in staged)
        edits = [edit for edit in self._edits if edit.path not in ignored]
        tree = self._objects.tree_of(parent)
        head = {edit.path: self._objects.lookup(tree, self._repo.prefix + edit.path) for edit in edits}
        known = head | staged
        before = {edit.path: self._entry(edit.path, edit.before, known[edit.path]) for edit in edits}

        only_staged = self._only_staged(staged, head, before)
        for path, entry in only_staged.items():
            check_staged(Edit(path, self._content(path, head[path]), self._content(path, entry)))
        self._checkpoint("Keep staged changes", only_staged)
        unsaved = {path: new for path, new in before.items() if new != only_staged.get(path, head[path])}
        self._checkpoint("Keep uncommitted changes", unsaved)

        entries, commits, reflog, kept = dict(before), list[str](), "", {}
        for step in steps:
            commit, id = self._take(step, entries)
            reflog += self._reflog(commits[-1] if commits else parent, commit, step)
            commits.append(commit)
            kept[id] = [one for one in step.edits if {one.path, one.origin} & ignored or not self._exact(one)]
        return Built(commits, reflog, entries, [path for path in before if before[path] == head[path]], kept)

    def _take(self, step: Step, entries: Entries) -> tuple[str, str]:
        """Commit a step, and bring the entries up to date. Those are of the paths that git doesn't ignore."""
        prefix, trailers = self._repo.prefix, step.trailers
        edits = [edit for edit in step.edits if edit.path in entries]
        after = {edit.path: self._result(edit, entries) for edit in edits}
        for path, mode in step.modes.items():
            if entry := after.get(path):
                after[path] = entry._replace(mode=_EXECUTABLE if mode & stat.S_IXUSR else _FILE)
        blobs = [(path, _id(entries[path]), _id(new)) for path, new in after.items()]
        outside_git = len(edits) < len(step.edits)
        trailers = {**trailers, **identity.new_trailers(blobs, self._objects.blob, outside_git=outside_git)}
        if prefix and after.items() <= entries.items():
            trailers = {**trailers, FOLDER: quoted(prefix)}
        moves = [(prefix + edit.origin, prefix + edit.path) for edit in edits if edit.origin in after]
        entries |= after
        return self._commit(compose(step.message, trailers, moves), after), trailers[identity.ID]

    def _entry(self, path: str, data: bytes | None, previous: Entry | None) -> Entry | None:
        if data is None:
            return None
        mode = previous.mode if previous and stat.S_ISREG(previous.mode) else self._mode_on_disk(path)
        return Entry(mode, self._converter.to_blob(path, data, previous.id if previous else None))

    def _result(self, edit: Edit, before: Entries) -> Entry | None:
        source = edit.origin or edit.path
        entry = self._entry(edit.path, edit.after, before.get(source))
        return entry._replace(mode=self._mode_on_disk(source)) if entry and not before.get(source) else entry

    def _mode_on_disk(self, path: str) -> int:
        file = self._repo.root / path
        trusted = not is_off(self._config.get("core.filemode")) and file.is_file()
        return _EXECUTABLE if trusted and file.stat().st_mode & stat.S_IXUSR else _FILE

    def _only_staged(self, staged: Mapping[str, Entry], head: Entries, before: Entries) -> Entries:
        """The versions that are neither in HEAD nor on disk, and that the new index would drop."""
        placeholder = self._objects.blob_id(b"")  # what `git add --intent-to-add` stages
        return {
            path: entry
            for path, entry in staged.items()
            if entry.id not in [placeholder, *(other.id for other in (head[path], before[path]) if other)]
        }

    def _content(self, path: str, entry: Entry | None) -> bytes | None:
        return self._converter.from_blob(path, entry.id) if entry else None

    def _exact(self, edit: Edit) -> bool:
        return all(self._converter.is_exact(edit.path, data) for data in (edit.before, edit.after))

    def _checkpoint(self, subject: str, entries: Entries) -> None:
        if entries:
            self._commit(compose(subject, {OPERATION: "checkpoint"}), entries)

    def _commit(self, message: str, entries: Entries) -> str:
        changes = {self._repo.prefix + path: entry for path, entry in entries.items()}
        tree = self._objects.add_tree(self._objects.tree_of(self._tip), changes)
        self._tip = self._objects.add_commit(tree, self._tip, self._author, self._committer, message)
        return self._tip

    def _reflog(self, parent: str | None, commit: str, step: Step) -> str:
        if is_off(self._config.get("core.logallrefupdates")):
            return ""
        subject = compose(step.message, {}).partition("\n")[0]
        return f"{parent or self._objects.null_id} {commit} {self._committer}\tcommit: {subject}\n"


def _id(entry: Entry | None) -> str | None:
    return entry.id if entry else None


def update_index(repo: Repository, index: Path, entries: Entries, null_id: str) -> None:
    """Have git set the entries in a copy of its index."""
    rows = [(entry or Entry(0, null_id), repo.prefix + path) for path, entry in entries.items()]
    listing = os.fsencode("".join(f"{entry.mode:o} {entry.id}\t{path}\0" for entry, path in sorted(rows)))
    command = ("update-index", "--force-write-index", "-z", "--index-info")
    run_git(repo.top, *command, stdin=listing, env={"GIT_INDEX_FILE": str(index)})


def _identity(repo: Repository, config: Mapping[str, str], role: str) -> str:
    """Who git would say is the author or the committer, and when."""
    variable = f"GIT_{role}_IDENT"
    if config.get("user.name") and config.get("user.email") and variable in config:
        return config[variable]
    try:  # the listing holds a guess, which git itself may not accept
        return os.fsdecode(run_git(repo.root, "var", variable)).strip()
    except VaultError:
        raise VaultError(
            f"git doesn't know who you are, so it can't commit in {repo.root}; run "
            '`git config --global user.name "Your Name"` and `git config --global user.email you@example.org`'
        ) from None
