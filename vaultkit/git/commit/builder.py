"""Building a transaction's commits, the checkpoint commits before them, and the new index."""

import os
import stat
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from vaultkit.disk.files import read_content
from vaultkit.errors import ConflictError, VaultError
from vaultkit.git import Repository, TreeEntry, run_git
from vaultkit.git.commit.protection import ignored_paths, is_undo, private_paths, rules_after, transfers
from vaultkit.git.conversion import Converter, is_in_git, is_off, without_filters
from vaultkit.git.edits import Edit, Step, followed_by
from vaultkit.git.messages import FOLDER, ID, OPERATION, compose, new_trailers, path_digest, quoted

if TYPE_CHECKING:
    from vaultkit.git.objects import Objects

Entries = dict[str, TreeEntry | None]

_FILE, _EXECUTABLE = 0o100644, 0o100755


class Plan(NamedTuple):
    """What to commit. `commit_steps` describes the fields."""

    steps: Sequence[Step]
    check_staged: Callable[[Edit], object]
    on_disk: bool
    along: Mapping[str, bytes]

    def total(self) -> list[Edit]:
        """Return the net edits of all steps. Each file in `along` is an edit that changes nothing."""
        untouched = {path: Edit(path, data, data) for path, data in self.along.items()}
        changed = reduce(followed_by, (step.edits for step in self.steps), dict[str, Edit]())
        return list((untouched | changed).values())


class BuiltCommits(NamedTuple):
    """Commits that are built in memory, with what is needed to install them."""

    commits: list[str]  # one for each step
    reflog: str
    staged: dict[str, TreeEntry]  # what git's index held for the paths
    entries: Entries  # what it is to hold
    in_head: list[str]  # the paths whose old content HEAD holds
    kept: dict[str, list[Edit]]  # by transaction id, what undo could not get from the commit


def build(
    repo: Repository, objects: "Objects", config: Mapping[str, str], parent: str | None, plan: Plan
) -> BuiltCommits:
    """Build a plan's commits on top of a parent. No ref, index or file changes."""
    with rules_after(repo, plan.total()) as later:
        return _Builder(repo, later, objects, config, parent, plan).build()


class _Builder:
    """Adds the commits in memory. `later` has the ignore rules and attributes that the plan leaves."""

    def __init__(
        self,
        repo: Repository,
        later: Repository,
        objects: "Objects",
        config: Mapping[str, str],
        parent: str | None,
        plan: Plan,
    ) -> None:
        self._repo, self._objects, self._config, self._plan = repo, objects, config, plan
        self._author, self._committer = (_identity(repo, config, role) for role in ("AUTHOR", "COMMITTER"))
        self._tip, self._edits = parent, plan.total()
        paths = {edit.path for edit in self._edits}.union(*(step.merged for step in plan.steps))
        self._old = Converter(repo, objects, config, paths)
        self._new = self._old if later is repo else Converter(later, objects, config, paths)
        self._staged = repo.staged(edit.path for edit in self._edits)
        self._ignored = ignored_paths(repo, later, self._edits, self._staged)
        self._private = private_paths(plan.steps, self._ignored)
        self._entries: Entries = {}  # the last commit's version of each path that git doesn't ignore
        self._withheld: Entries = {}  # files whose text stays out of git, with what the index has for them

    def build(self) -> BuiltCommits:
        parent = self._tip
        in_head = self._save_uncommitted()
        commits, reflog, kept = list[str](), "", {}
        for step in self._plan.steps:
            outside = self._ignored | self._withheld.keys()
            after = self._results(step)
            outside |= self._withheld.keys()
            lost = {edit.path for edit in step.edits if outside & {edit.path, edit.origin}}
            commit, id = self._commit_step(step, after, outside_git=bool(lost))
            reflog += self._reflog(commits[-1] if commits else parent, commit, step)
            commits.append(commit)
            kept[id] = [edit for edit in step.edits if edit.path in lost or not self._exact(edit)]
        entries = {
            path: entry
            for path, entry in (self._entries | self._withheld).items()
            if path not in self._withheld or entry != self._staged.get(path)
        }
        return BuiltCommits(commits, reflog, self._staged, entries, in_head, kept)

    def _save_uncommitted(self) -> list[str]:
        """Add checkpoint commits for uncommitted work. Return the paths that are on disk as in HEAD."""
        tree, staged = self._objects.tree_of(self._tip), self._staged
        edits = [edit for edit in self._edits if edit.path not in self._ignored]
        head = {edit.path: self._objects.lookup(tree, self._repo.prefix + edit.path) for edit in edits}
        self._refuse_stale(edits, head)
        # A checkpoint must not hold the plain text of what is on its way to be encrypted, either.
        sensitive = self._private | {
            source
            for step in self._plan.steps
            for source, target in transfers(step)
            if self._new.filter_of(target) not in (None, self._old.filter_of(source))
        }
        before = dict(head)
        for path, data, _, _ in edits:
            if data is not None and path in sensitive:
                if staged.get(path) != head[path] or not self._old.is_blob(path, data, _id(head[path])):
                    self._withheld[path] = staged.get(path)
            else:
                before[path] = self._entry(self._old, path, data, staged.get(path, head[path]))

        only_staged = self._only_staged(head, before)
        for path, entry in only_staged.items():
            self._plan.check_staged(Edit(path, self._content(path, head[path]), self._content(path, entry)))
        self._checkpoint("Keep staged changes", only_staged)
        unsaved = {path: new for path, new in before.items() if new != only_staged.get(path, head[path])}
        self._checkpoint("Keep uncommitted changes", unsaved)
        self._entries = before
        return [path for path in before if before[path] == head[path] and path not in self._withheld]

    def _refuse_stale(self, edits: Sequence[Edit], head: Entries) -> None:
        """Raise if committing a file without writing it would revert a newer version."""
        for path, before, after, _ in edits:
            if before == after and path in self._plan.along:
                if read_content(self._repo.root, path) != after:
                    raise ConflictError(f"{path} changed after it was read; try again")
            elif self._plan.on_disk and self._content(path, head[path]) != before:
                raise ConflictError(f"{path} was committed by someone else just now; try again")

    def _results(self, step: Step) -> Entries:
        """Return the entries that a step commits. A withheld file keeps its committed version if moved."""
        after: Entries = {}
        withheld: Entries = {}
        for edit in step.edits:
            if edit.path in self._ignored:
                continue
            source = edit.origin or edit.path
            committed = self._entries.get(source)
            if edit.after is not None and self._stays_out(step, edit):
                moved = self._content(source, committed)
                after[edit.path] = self._entry(self._new, edit.path, moved, committed)
                withheld[edit.path] = self._withheld.get(source, after[edit.path])
            elif entry := self._entry(self._new, edit.path, edit.after, committed):
                mode = entry.mode if committed else self._mode_on_disk(source)
                if edit.path in step.modes:
                    mode = _EXECUTABLE if step.modes[edit.path] & stat.S_IXUSR else _FILE
                after[edit.path] = entry._replace(mode=mode)
            else:
                after[edit.path] = None
        self._withheld = {path: one for path, one in self._withheld.items() if path not in after} | withheld
        return after

    def _stays_out(self, step: Step, edit: Edit) -> bool:
        """Whether committing the edit would give git private text that its owner has not committed."""
        sources = [edit.origin or edit.path, *(old for old, new in step.merged.items() if new == edit.path)]
        is_outside = any(path in self._withheld or path in self._ignored for path in sources)
        is_private, is_new = edit.path in self._private, edit.before is None and not edit.origin
        if is_undo(step) and (is_outside or (is_new and self._may_come_from_hidden(step, edit.path))):
            return not is_in_git(self._repo, edit.path, edit.after or b"")
        return is_private and (is_outside or is_new)

    def _may_come_from_hidden(self, undo: Step, path: str) -> bool:
        """Whether a restored file may have been merged, with no checkpoint, into one that git can't read."""
        filters = {self._new.filter_of(edit.path) for edit in undo.edits}
        return bool(self._private or self._ignored or filters - {None, self._new.filter_of(path)})

    def _commit_step(self, step: Step, after: Entries, *, outside_git: bool) -> tuple[str, str]:
        """Add a step's commit. Return its id and the transaction's id."""
        prefix, entries = self._repo.prefix, self._entries
        blobs = [(path, _id(entries[path]), _id(new)) for path, new in after.items()]
        trailers = {
            **step.trailers,
            **new_trailers(blobs, self._objects.blob, outside_git=outside_git),
        }
        if prefix and after.items() <= entries.items():
            trailers[FOLDER] = quoted(prefix)
        moves = []
        for path, _, _, origin in step.edits:
            if origin in after and after.get(path) and entries[origin]:
                name = path_digest if {origin, path} & step.private else str
                moves.append((name(prefix + origin), name(prefix + path)))
        entries |= after
        return self._commit(compose(step.message, trailers, moves), after), trailers[ID]

    def _entry(
        self, converter: Converter, path: str, data: bytes | None, previous: TreeEntry | None
    ) -> TreeEntry | None:
        if data is None:
            return None
        mode = previous.mode if previous and stat.S_ISREG(previous.mode) else self._mode_on_disk(path)
        return TreeEntry(mode, converter.to_blob(path, data, _id(previous)))

    def _mode_on_disk(self, path: str) -> int:
        file = self._repo.root / path
        trusted = not is_off(self._config.get("core.filemode")) and file.is_file()
        return _EXECUTABLE if trusted and file.stat().st_mode & stat.S_IXUSR else _FILE

    def _only_staged(self, head: Entries, before: Entries) -> Entries:
        """Return the staged versions that are neither in HEAD nor on disk, and so would be lost."""
        placeholder = self._objects.blob_id(b"")  # what `git add --intent-to-add` stages
        return {
            path: entry
            for path, entry in self._staged.items()
            if path not in self._withheld
            and entry.id not in [placeholder, *(other.id for other in (head[path], before[path]) if other)]
        }

    def _content(self, path: str, entry: TreeEntry | None) -> bytes | None:
        return self._old.from_blob(path, entry.id) if entry else None

    def _exact(self, edit: Edit) -> bool:
        return self._old.is_exact(edit.path, edit.before) and self._new.is_exact(edit.path, edit.after)

    def _checkpoint(self, subject: str, entries: Entries) -> None:
        if entries:
            self._commit(compose(subject, {OPERATION: "checkpoint"}), entries)

    def _commit(self, message: str, entries: Entries) -> str:
        changes = {self._repo.prefix + path: entry for path, entry in entries.items()}
        tree = self._objects.add_tree(self._objects.tree_of(self._tip), changes)
        if is_off(self._config.get("commit.gpgsign", "false")):
            self._tip = self._objects.add_commit(tree, self._tip, self._author, self._committer, message)
        else:
            self._tip = self._signed_commit(tree, message)
        return self._tip

    def _signed_commit(self, tree: str, message: str) -> str:
        """Have git make a signed commit, since it supports every kind of key."""
        self._objects.save(self._repo, self._repo.journal_folder)
        settings = ("-c", "i18n.commitEncoding=UTF-8", "-c", "core.fsync=loose-object")
        command = ("commit-tree", "-S", *(("-p", self._tip) if self._tip else ()), tree)
        try:
            commit = run_git(self._repo.top, *settings, *command, stdin=message.encode()).decode().strip()
        except VaultError as error:
            raise VaultError(
                f"commit.gpgsign is set and the commit could not be signed, so nothing was written: {error}"
            ) from None
        return self._objects.added_by_git(commit)

    def _reflog(self, parent: str | None, commit: str, step: Step) -> str:
        if is_off(self._config.get("core.logallrefupdates")):
            return ""
        subject = compose(step.message, {}).partition("\n")[0]
        return f"{parent or self._objects.null_id} {commit} {self._committer}\tcommit: {subject}\n"


def _id(entry: TreeEntry | None) -> str | None:
    return entry.id if entry else None


def update_index(
    repo: Repository, config: Mapping[str, str], index: Path, entries: Entries, null_id: str
) -> None:
    """Have git set the entries in a copy of its index. It runs no filter or hook, as git may be locked."""
    rows = [(entry or TreeEntry(0, null_id), repo.prefix + path) for path, entry in entries.items()]
    listing = os.fsencode("".join(f"{entry.mode:o} {entry.id}\t{path}\0" for entry, path in sorted(rows)))
    command = ("update-index", "--force-write-index", "-z", "--index-info")
    # A running `git status` tells by the index's hash that it is not the one that it read.
    settings = ("-c", "index.skipHash=false", "-c", f"core.hooksPath={os.devnull}", *without_filters(config))
    run_git(repo.top, *settings, *command, stdin=listing, env={"GIT_INDEX_FILE": str(index)})


def _identity(repo: Repository, config: Mapping[str, str], role: str) -> str:
    """Return git's author or committer line, with the time."""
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
