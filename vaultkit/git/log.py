"""The reader of `git log` and of git's raw diffs. Every question about history goes through it."""

import os
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from vaultkit.errors import VaultError
from vaultkit.git import Repository, git_environment, run_git
from vaultkit.git.messages import identify, trailer_blocks

# These options overrule user settings that would change the output.
_LOG = ("log", "-z", "--encoding=UTF-8", "--no-show-signature", "--no-color", "--no-notes", "--no-follow")
_FORMAT = "--format=%H%n%P%n%ct%n%at%n%cI%n%an%n%B"
_RAW = ("--raw", "--no-abbrev", "--relative")
# One string stands for each of these modes and ids, since a commit that adds every page repeats them.
_RECURRING = {one: one for one in ("000000", "100644", "0" * 40)}

WITH_CHANGES = (*_RAW, "--root", "--no-renames")  # options that fill in `LogRecord.changes`
WITH_RENAMES = (*_RAW, "--root", "--find-renames")  # likewise, with git's guess at renames


class DiffEntry(NamedTuple):
    """One changed file in a raw diff. Paths are relative to the vault."""

    old_mode: str
    new_mode: str
    old: str  # a blob id, all zeros if the file is absent
    new: str
    status: str  # git's letter: A, D, M, R, T or U
    path: str
    origin: str | None  # the old path, in a rename


class LogRecord(NamedTuple):
    """One commit as `git log` prints it."""

    id: str
    is_root: bool
    commit_time: int
    author_time: str  # seconds as git prints them, since they are hashed into an identity
    iso_time: str  # the commit time, in the committer's zone
    author: str
    message: str
    changes: list[DiffEntry]

    def identify(self) -> tuple[str, bool]:
        return identify(self.author_time, self.message)


def read_log(
    repo: Repository, *args: str, path: str | None = None, revisions: Sequence[str] = ()
) -> Iterator[LogRecord]:
    """Stream the commits that `git log ARGS` lists. Git is stopped when the caller stops reading.

    `revisions` go to git's standard input, so there may be any number of them.
    """
    record = None
    for item in log_items(repo, *args, path=path, revisions=revisions):
        if isinstance(item, LogRecord):
            if record:
                yield record
            record = item
        elif record:
            record.changes.append(item)
    if record:
        yield record


def log_items(
    repo: Repository, *args: str, path: str | None = None, revisions: Sequence[str] = ()
) -> Iterator[LogRecord | DiffEntry]:
    """Stream each commit and then its changes, without waiting for git to find the next commit."""
    command = [*_LOG, _FORMAT, *args, "--stdin", "--", *([] if path is None else [f":(literal){path}"])]
    return _parse(_stream(repo, command, "".join(f"{one}\n" for one in revisions).encode()))


def read_diff(repo: Repository, command: str, *args: str, ok: Iterable[int] = (0,)) -> list[DiffEntry]:
    """Return the changes that `git diff-index` or `git diff-tree` finds."""
    fields = run_git(repo.root, command, "-z", *_RAW, *args, "--", ok=ok).split(b"\0")[:-1]
    return [item for item in _parse(iter(fields)) if isinstance(item, DiffEntry)]


def commits_with(repo: Repository, trailer: str, *revisions: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield the id and trailers of each commit with a trailer, newest first. Skip missing revisions."""
    options = ("--topo-order", "--ignore-missing", "--basic-regexp", f"--grep=^{trailer}: ")
    for record in read_log(repo, *options, *(revisions or ["HEAD"])):
        yield from ((record.id, trailers) for trailers in trailer_blocks(record.message, trailer))


def existing_commits(repo: Repository, ids: Sequence[str]) -> list[LogRecord]:
    """Return those of the commits that the repository has, whether or not a branch reaches them."""
    return list(read_log(repo, "--no-walk", "--ignore-missing", revisions=ids)) if ids else []


def _parse(fields: Iterator[bytes]) -> Iterator[LogRecord | DiffEntry]:
    for field in fields:
        text = field.decode(errors="replace").lstrip("\n")
        if text.startswith(":"):
            old_mode, new_mode, old, new, status = text[1:].split()
            old_mode, new_mode, old = (_RECURRING.get(one, one) for one in (old_mode, new_mode, old))
            origin = os.fsdecode(next(fields)) if status[0] in "RC" else None
            yield DiffEntry(old_mode, new_mode, old, new, status[0], os.fsdecode(next(fields)), origin)
        else:
            id, parents, seconds, author_time, iso_time, author, message = text.split("\n", 6)
            yield LogRecord(id, not parents, int(seconds or 0), author_time, iso_time, author, message, [])


def _stream(repo: Repository, args: Sequence[str], stdin: bytes) -> Iterator[bytes]:
    """Run git, and yield the NUL-terminated fields of its output as they arrive."""
    import tempfile  # here, since the hook imports this module

    pipe, env = subprocess.PIPE, git_environment(repo.root)
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            ["git", *args], cwd=repo.root, env=env, stdin=pipe, stdout=pipe, stderr=errors
        ) as git,
    ):
        assert git.stdin and git.stdout
        try:
            with suppress(OSError), git.stdin:  # git reads all of it before it prints anything
                git.stdin.write(stdin)
            rest = b""
            while chunk := os.read(git.stdout.fileno(), 1 << 16):
                *whole, rest = (rest + chunk).split(b"\0")
                yield from whole
            if git.wait():
                errors.seek(0)
                raise VaultError(f"git log failed in {repo.root}: {os.fsdecode(errors.read()).strip()}")
        finally:
            git.kill()
