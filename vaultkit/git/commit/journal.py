"""The write-ahead journal of a commit, from which any process can complete it or roll it back.

It is a folder in the git directory. The file `plan` is written before anything else exists, and names every
lock and staging file. The file `armed` exists while files may have moved. The new index and the new ref wait
in the folder too, so their absence shows that they were installed.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from vaultkit.disk.atomic import await_writers, duplicate, remove, replace, sync, sync_folder, write_new
from vaultkit.disk.formats import decode_record, encode_record
from vaultkit.errors import ConflictError, VaultError
from vaultkit.git import Repository
from vaultkit.git.commit.locks import GitLocks
from vaultkit.git.commit.swaps import Swap, recase_folders
from vaultkit.git.edits import kept_file

FORMAT = 1  # covers the fields of `PreparedCommit` and `Swap` too


def pending(repo: Repository) -> bool:
    """Whether a commit is in progress, or was interrupted."""
    return repo.journal_folder.exists()


class PreparedCommit(NamedTuple):
    """What recovery needs to know about a built commit. It is stored in the file `armed`."""

    commit: str
    reflog: str  # the line to append, if git keeps reflogs
    had_index: bool
    in_head: list[str]  # the paths whose old content git already holds
    kept: Sequence[str] = ()  # the names of the records that are kept for undo


class Journal:
    """One commit's journal: `begin`, lock, `prepare`, `confirm` and `commit`, and always `resolve`."""

    def __init__(self, repo: Repository, token: str, ref: str, swaps: Sequence[Swap]) -> None:
        self.repo, self.token, self.ref, self.swaps = repo, token, ref, swaps
        self.folder = repo.journal_folder
        self.index, self.old_index = repo.git_dir / "index", self.folder / "old-index"
        # A git that outlives a killed writer must not write into the next one's index.
        self.new_index, self.new_ref = self.folder / f"index-{token}", self.folder / "ref"
        ref_home = repo.git_dir if ref == "HEAD" else repo.common_dir
        self.ref_file, self.ref_log = ref_home / ref, ref_home / "logs" / ref
        self.locks = GitLocks(repo, self.ref_file, token)

    def begin(self) -> None:
        """Record the plan and copy git's index."""
        self.folder.mkdir(exist_ok=True)
        swaps = [swap._asdict() for swap in self.swaps]
        self._record(
            "plan", {"vault": self.repo.prefix, "token": self.token, "ref": self.ref, "swaps": swaps}
        )
        sync_folder(self.repo.state_dir)
        self.copy_index()

    def copy_index(self) -> None:
        """Copy git's index twice: as a backup, and as the start of the new index."""
        remove(self.old_index)
        remove(self.new_index)
        if self.index.exists():  # git tells from its time which entries to distrust, so that is kept
            duplicate(self.index, self.old_index)
            duplicate(self.old_index, self.new_index)

    def index_has_changed(self) -> bool:
        """Whether git has written its index since it was copied."""
        if not (self.index.exists() and self.old_index.exists()):
            return self.index.exists() or self.old_index.exists()
        return (
            not self.index.samefile(self.old_index) and self.index.read_bytes() != self.old_index.read_bytes()
        )

    def prepare(self, prepared: PreparedCommit) -> None:
        """Make the new index and ref durable, and record the commit. After this, files may move."""
        with self.new_index.open("r+b") as index:
            sync(index.fileno(), flush=False)
        write_new(self.new_ref, f"{prepared.commit}\n".encode())
        self._record("armed", prepared._asdict())

    def confirm(self) -> None:
        """Sync the swaps to disk, and raise if a displaced file or a lock was touched meanwhile."""
        for folder in self._vault_folders():
            sync_folder(folder)
        self._await_editors()
        for swap in self.swaps:
            swap.confirm(self.repo.root)
        if not self.locks.are_ours():
            raise ConflictError(f"a lock in {self.repo.git_dir} was deleted while in use; try again")

    def commit(self) -> None:
        """Install the index and then the ref. The other way round, a `git commit` could revert ours."""
        replace(self.new_index, self.index)
        sync_folder(self.repo.git_dir)
        replace(self.new_ref, self.ref_file)

    def resolve(self) -> None:
        """Complete the commit if its ref was installed, or else roll it back. Then clean up."""
        if (self.folder / "armed").exists():
            with _read_record(self.folder / "armed") as fields:
                prepared = PreparedCommit(**fields)
            if self.new_ref.exists():
                self._roll_back(prepared)
            else:
                self._finish(prepared)
            if not self.new_index.exists():
                self.locks.outlast_new_git()
            remove(self.folder / "armed")
            _try_sync(self.folder)
        try:
            for swap in self.swaps:
                swap.clear(self.repo.root)
        finally:  # a file that can't be removed yet must not keep git locked
            self.locks.release()
        _discard(self.folder)

    def _finish(self, prepared: PreparedCommit) -> None:
        _try_sync(self.ref_file.parent)
        for swap in self.swaps:
            swap.rescue(self.repo.root, before_is_safe=True)
        recase_folders(self.repo.root, self.swaps)
        if prepared.reflog and self.locks.ref.is_ours():
            for log in {self.repo.git_dir / "logs/HEAD", self.ref_log}:
                with suppress(OSError):  # a full disk must not keep git locked
                    _append_once(log, os.fsencode(prepared.reflog))

    def _roll_back(self, prepared: PreparedCommit) -> None:
        # Someone who deleted our lock has used git since, so the index is theirs now. If it was
        # ours by then, it describes the new files, and they stay.
        if self.new_index.exists() or self._restore_index(prepared):
            for swap in reversed(self.swaps):
                swap.undo(self.repo.root)
        self._await_editors()
        for swap in self.swaps:
            swap.rescue(self.repo.root, before_is_safe=swap.path in prepared.in_head)
        for name in prepared.kept or [
            prepared.commit
        ]:  # a journal without names has its record under the commit
            remove(kept_file(self.repo, name))
        _try_sync(self.repo.git_dir, *self._vault_folders())

    def _restore_index(self, prepared: PreparedCommit) -> bool:
        if prepared.had_index and not self.old_index.exists():
            return True
        if not self.locks.index.is_ours():
            return False
        if prepared.had_index:
            replace(self.old_index, self.index)
        else:
            remove(self.index)
        return True

    def _record(self, name: str, fields: Mapping[str, object]) -> None:
        write_new(self.folder / "draft", encode_record(FORMAT, fields))
        replace(self.folder / "draft", self.folder / name)
        sync_folder(self.folder)

    def _vault_folders(self) -> set[Path]:
        names = {folder for swap in self.swaps for folder in swap.folders()}
        return set(filter(Path.is_dir, map(self.repo.root.joinpath, names)))

    def _await_editors(self) -> None:
        await_writers(temporary for swap in self.swaps for temporary in swap.temporary_files(self.repo.root))


def resolve_pending(repo: Repository) -> None:
    """Complete or roll back an interrupted commit. The caller holds the vault's lock."""
    plan = repo.journal_folder / "plan"
    if plan.exists():
        with _read_record(plan) as fields:
            prefix, token, ref = fields["vault"], fields["token"], fields["ref"]
            swaps = [Swap(**swap) for swap in fields["swaps"]]
        # Vaults in one work tree share the journal, so it may be another's.
        Journal(repo._replace(root=repo.top / prefix, prefix=prefix), token, ref, swaps).resolve()
    elif pending(repo):
        _discard(repo.journal_folder)


@contextmanager
def _read_record(file: Path) -> Iterator[dict[str, Any]]:
    """Yield a journal record's fields, and report a missing field as damage."""
    try:
        yield decode_record(file.read_bytes(), FORMAT, file)
    except (KeyError, TypeError):
        raise VaultError(
            f"{file} is damaged; check `git status`, then delete {file.parent} and git's .lock files"
        ) from None


def _try_sync(*folders: Path) -> None:
    """Sync folders and ignore errors, since a failing disk must not keep git locked."""
    for folder in folders:
        with suppress(OSError):
            sync_folder(folder)


def _discard(folder: Path) -> None:
    if folder.exists():
        for file in folder.iterdir():
            with suppress(FileNotFoundError):
                remove(file)
        with suppress(OSError):  # a git that outlived its writer may still be writing here
            folder.rmdir()


def _append_once(log: Path, line: bytes) -> None:
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("a+b") as stream:
        stream.seek(max(0, stream.tell() - len(line)))
        if stream.read() != line:
            stream.write(line)
