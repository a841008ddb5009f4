"""Detection of git commands that are running in the repository.

Git's locks don't show one: a merge or a commit holds none for most of its life, and yet acts on the HEAD
and the index that it read at its start. A merge that finds them changed resets the work tree.
"""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vaultkit.git import Repository, run_git

# The commands that act on what they read earlier. Others only read, or hold a lock from start to end.
_WRITERS = {
    *("commit", "merge", "pull", "rebase", "stash", "cherry-pick", "revert", "am"),
    *("checkout", "switch", "restore", "reset", "clean", "sparse-checkout", "prune"),
}
_OPTIONS_WITH_VALUE = {"-c", "-C", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source"}


class RunningGit(NamedTuple):
    """A git process that may change the repository."""

    pid: int
    command: str
    is_ancestor: bool  # it started this process, as through a hook, so waiting for it would never end


def running_git(repo: Repository) -> RunningGit | None:
    """Return a running git process that would conflict with a commit made now, if any."""
    processes = dict(_processes(repo.top))
    for pid, arguments in processes.items():
        if command := writing_command(arguments):
            if command == "commit" and _is_in_post_commit_hook(pid, processes):
                continue
            found = RunningGit(pid, command, pid in _ancestors())
            if not (found.is_ancestor and _allows_commit_from_hook(repo, command)):
                return found
    return None


def is_amending(repo: Repository) -> bool:
    """Whether this process runs under `git commit --amend`, which git does not pass on to hooks."""
    commits = ((pid, words) for pid, words in _processes(repo.top) if writing_command(words) == "commit")
    return any("--amend" in words and pid in _ancestors() for pid, words in commits)


def writing_command(arguments: Sequence[str]) -> str | None:
    """Return the git subcommand in a command line, if a commit must wait for it.

    Aliases need no handling, since each runs as a process of its own.
    """
    program, *rest = arguments or [""]
    program = os.path.basename(program).removesuffix(".exe")
    if program.startswith("git-"):
        rest.insert(0, program.removeprefix("git-"))
    elif program != "git":
        return None
    while rest and rest[0].startswith("-"):
        del rest[: 2 if rest[0] in _OPTIONS_WITH_VALUE else 1]
    match rest:
        case ["stash", "list" | "show", *_]:
            return None
        case ["gc", *options] if any(option.startswith("--prune=") for option in options):
            return "gc"  # it would delete the objects of a commit that no ref points to yet
        case [command, *_] if command in _WRITERS:
            return command
    return None


def _is_in_post_commit_hook(git: int, processes: Mapping[int, list[str]]) -> bool:
    """Whether a git process is running its post-commit hook, and so has finished its commit."""
    return any(
        os.path.basename(word) == "post-commit" and _parent(pid) == git
        for pid, arguments in processes.items()
        for word in arguments[:2]  # a script's name comes after its interpreter's
    )


def _allows_commit_from_hook(repo: Repository, command: str) -> bool:
    """Whether a hook of this git command may commit.

    A commit fails cleanly if its hook moves HEAD. A merge is safe only once it has moved HEAD itself.
    """
    if command in ("merge", "pull"):
        names = run_git(repo.top, "rev-parse", "--revs-only", "HEAD", "ORIG_HEAD", ok=(0, 128))
        return len(set(names.split())) == 2
    return command in ("commit", "checkout", "switch")


def _processes(top: Path) -> Iterator[tuple[int, list[str]]]:
    """Yield the id and command line of each process in the work tree's root, where git always moves."""
    return _from_proc(top) if sys.platform == "linux" else _from_psutil(top)


def _from_proc(top: Path) -> Iterator[tuple[int, list[str]]]:
    """List processes from /proc. It is far quicker than psutil, and each write asks several times."""
    folder = str(top)
    for pid in filter(str.isdigit, os.listdir("/proc") if os.path.isdir("/proc") else ()):
        with suppress(OSError):  # it has ended, or is another user's
            if os.readlink(f"/proc/{pid}/cwd") == folder:
                yield int(pid), os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes()).split("\0")[:-1]


def _from_psutil(top: Path) -> Iterator[tuple[int, list[str]]]:
    import psutil

    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process.name().startswith("git") and top.samefile(process.cwd()):
                yield pid, process.cmdline()


def _ancestors() -> set[int]:
    found, pid = set(), os.getppid()
    while pid and pid not in found:  # Windows keeps a dead parent's id, which may be used again
        found.add(pid)
        pid = _parent(pid)
    return found


def _parent(pid: int) -> int:
    """Return the parent's process id, or 0 if there is none or the process has ended."""
    if sys.platform == "linux":
        with suppress(OSError):
            return int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1])
    else:
        import psutil

        with suppress(psutil.Error):
            return int(psutil.Process(pid).ppid())
    return 0
