"""The vault's write lock, which ends with its process, and git's lock files, which outlive a crash."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from vaultkit.disk.atomic import duplicate, explain_write_errors, place, remove, write_new
from vaultkit.errors import VaultError
from vaultkit.git import Repository
from vaultkit.git.running import running_git

WRITER_TIMEOUT = 120.0  # seconds
GIT_TIMEOUT = 10.0
NEW_GIT_TIMEOUT = 1.0
_POLL_SECONDS = 0.01

_held: set[tuple[int, Path]] = set()


def holding(repo: Repository) -> bool:
    """Whether this thread has the vault's lock."""
    return (threading.get_ident(), repo.state_dir) in _held


@contextmanager
def vault_lock(repo: Repository, timeout: float = WRITER_TIMEOUT) -> Iterator[None]:
    from filelock import FileLock, Timeout

    if holding(repo):
        raise VaultError(f"a transaction is already open in {repo.root}; finish it before starting another")
    lock = FileLock(repo.state_dir / "lock")
    with explain_write_errors(str(repo.state_dir)):
        repo.state_dir.mkdir(exist_ok=True)
        try:
            lock.acquire(timeout=timeout, poll_interval=0.01)
        except Timeout:
            raise VaultError(
                f"another vaultkit process is still writing to {repo.root}; let it finish, then try again"
            ) from None
    holder = (threading.get_ident(), repo.state_dir)
    try:
        _held.add(holder)
        yield
    finally:
        _held.discard(holder)
        lock.release()


class GitLock:
    """One of git's `.lock` files. It is created with a token in it that identifies its owner."""

    def __init__(self, file: Path, proof: bytes) -> None:
        self.file, self._proof = file.with_name(f"{file.name}.lock"), proof

    def try_take(self, proof_file: Path) -> bool:
        """Create the lock file atomically. Return False if another process has it."""
        draft = proof_file.with_name("lock")
        if not draft.exists():
            duplicate(proof_file, draft)
        self.file.parent.mkdir(parents=True, exist_ok=True)
        try:
            return place(draft, self.file)
        except FileNotFoundError:  # packing refs removes their empty folders
            return False

    def is_ours(self) -> bool:
        """Whether the lock file exists and has this writer's token."""
        try:
            return self.file.read_bytes() == self._proof
        except (FileNotFoundError, NotADirectoryError):
            return False

    def release(self) -> None:
        """Delete the lock file, unless another process owns it."""
        if self.is_ours():
            remove(self.file)


class GitLocks:
    """The locks that keep git out during a commit. They are taken together, and only while no git runs."""

    def __init__(self, repo: Repository, ref_file: Path, token: str) -> None:
        self._repo, self._token, self._proof = repo, token, f"vaultkit {token}\n".encode()
        # A merge that meets the lock on ORIG_HEAD ends cleanly. One that meets the index's leaves a
        # MERGE_HEAD with nothing merged, so that lock is taken last and released first.
        self.orig_head = GitLock(repo.git_dir / "ORIG_HEAD", self._proof)
        self.ref, self.index = GitLock(ref_file, self._proof), GitLock(repo.git_dir / "index", self._proof)
        head = [] if ref_file == repo.git_dir / "HEAD" else [GitLock(repo.git_dir / "HEAD", self._proof)]
        self._all = [self.orig_head, *head, self.ref, self.index]

    def take(self, scratch: Path) -> None:
        """Wait until no git is running, and take all the locks."""
        write_new(scratch / self._token, self._proof)
        _wait_while(lambda: _busy_git(self._repo) or self._try_take(scratch / self._token))

    def _try_take(self, proof_file: Path) -> str | None:
        """Take all the locks, or take none and return the reason."""
        for lock in self._all:
            if not lock.try_take(proof_file):
                self.release()
                return f"{lock.file} exists; let git finish and try again, or delete that file if no git runs"
            if lock is self.orig_head and (obstacle := _busy_git(self._repo)):  # it got past just now
                self.release()
                return obstacle
        return None

    def are_ours(self) -> bool:
        return all(lock.is_ours() for lock in self._all)

    def outlast_new_git(self) -> None:
        """Keep the locks while a git that started just before HEAD moved fails on them.

        Otherwise it would go on with the old HEAD and index that it has read.
        """
        deadline = time.monotonic() + NEW_GIT_TIMEOUT
        while self.orig_head.is_ours() and running_git(self._repo) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)

    def release(self) -> None:
        """Release the locks, in reverse order."""
        for lock in reversed(self._all):
            lock.release()


def await_git(repo: Repository) -> None:
    """Wait until no git command is changing the repository."""
    _wait_while(lambda: _busy_git(repo))


def _busy_git(repo: Repository) -> str | None:
    git = running_git(repo)
    if git and git.is_ancestor:
        raise VaultError(
            f"a write now would upset the `git {git.command}` that started vaultkit; "
            "run it afterwards, or from a post-commit or post-merge hook"
        )
    return git and f"`git {git.command}` is running in {repo.top} (process {git.pid}); let it finish first"


def _wait_while(obstacle: Callable[[], str | None]) -> None:
    deadline = time.monotonic() + GIT_TIMEOUT
    while cause := obstacle():
        if time.monotonic() > deadline:
            raise VaultError(f"git is busy: {cause}")
        time.sleep(_POLL_SECONDS)
