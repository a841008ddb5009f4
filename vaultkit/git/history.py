"""What was committed in a vault, by vaultkit or by anyone else."""

import os
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from functools import cache, partial
from typing import IO, NamedTuple

from vaultkit.errors import VaultError
from vaultkit.git import LOG, Repository, git_environment, run_git, split_paths
from vaultkit.git.conversion import Converter, git_config
from vaultkit.git.edits import DamagedRecordError, Edit, kept, kept_file, kept_folder
from vaultkit.git.identity import checksum, identified, identify
from vaultkit.git.messages import FOLDER, OPERATION, parse, path_digest, quoted

_FORMAT = "--format=%H%x00%cI%x00%at%x00%an%x00%B"
_RAW = (_FORMAT, "--raw", "--no-abbrev", "--no-renames", "--relative", "--root")


class Commit(NamedTuple):
    id: str
    time: datetime
    author: str
    subject: str
    trailers: Mapping[str, str]
    paths: tuple[str, ...]  # with the ignored ones, if the commit was made in this work tree
    identity: str  # what a rebase keeps; see identity.py
    kept_as: str  # the name of its record in kept/, if it has one


class DiffEntry(NamedTuple):
    """A line of git's raw diff."""

    old_mode: str
    new_mode: str
    old: str
    new: str
    status: str


class _Record(NamedTuple):
    commit: Commit
    changes: dict[str, DiffEntry]
    moved: dict[str, str]  # each origin that the message states, by paths in the work tree
    kept: list[Edit]


def log(
    repo: Repository, path: str | None = None, since: datetime | None = None, saying: str = ""
) -> Iterator[Commit]:
    """The vault's commits, newest first. With a path, that file's, under each name that it has had.

    Without one, `saying` is ASCII text that their messages must hold, in any letter case.
    """
    if not has_commits(repo):
        return
    limit = [f"--max-age={max(0, int(since.timestamp()))}"] if since else []
    if saying and path is None:
        limit += ["--fixed-strings", "--regexp-ignore-case", f"--grep={saying}"]
    for record in _records(repo, *limit, "HEAD"):
        if path is None:
            if record.commit.paths or _is_empty_transaction(repo, record.commit):
                yield record.commit
        elif path in record.commit.paths:
            yield record.commit
            path = _origins(repo, record).get(path, path)


def find(repo: Repository, revision: str) -> Commit:
    """The commit that an id, or anything else git understands, names."""
    return _record(repo, revision).commit


def changes_of(repo: Repository, commit_id: str) -> dict[str, DiffEntry]:
    """What a commit changes in git, by path."""
    return _record(repo, commit_id).changes


def checksum_of(repo: Repository, changes: Mapping[str, DiffEntry]) -> str:
    """The `Vault-Checksum` that a commit with these changes would have."""
    from vaultkit.git.plumbing import open_objects

    blobs = [
        (path, one.old if int(one.old_mode) else None, one.new if int(one.new_mode) else None)
        for path, one in changes.items()
    ]
    with open_objects(repo, git_config(repo)) as objects:
        return checksum(blobs, objects.blob)


def edits_of(repo: Repository, commit_id: str) -> list[Edit]:
    """What a commit did to the vault's files. A merge is compared with its first parent."""
    from vaultkit.git.plumbing import open_objects

    record = _record(repo, commit_id)
    _refuse_shallow(repo, record.commit.id)
    edits = {edit.path: edit for edit in record.kept}
    origins, config = _origins(repo, record), git_config(repo)
    with open_objects(repo, config) as objects:
        converter = Converter(repo, objects, config, record.changes)

        def content(path: str, mode: str, blob: str) -> bytes | None:
            if int(mode) and not mode.startswith("100"):
                raise VaultError(f"{path} is a symbolic link or a submodule in that commit; use git for it")
            return converter.from_blob(path, blob) if int(mode) else None

        for path, change in record.changes.items():
            if path not in edits:
                before = content(path, change.old_mode, change.old)
                after = content(path, change.new_mode, change.new)
                edits[path] = Edit(path, before, after, origins.get(path))
    return [edit for _, edit in sorted(edits.items()) if edit.before != edit.after]


def moves_back_to(repo: Repository, commit_id: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Each commit from HEAD back to this one, with the origin of each path that it moved."""
    for record in _records(repo, "--topo-order", "HEAD", "--not", f"{commit_id}^@"):
        yield record.commit.id, _origins(repo, record)


def is_in_history(repo: Repository, commit_id: str) -> bool:
    return run_git(repo.root, "merge-base", "HEAD", commit_id, ok=(0, 1, 128)).decode().strip() == commit_id


def has_commits(repo: Repository) -> bool:
    return bool(commit_named(repo, "HEAD"))


def is_first(repo: Repository, commit_id: str) -> bool:
    return not commit_named(repo, f"{commit_id}^")


def committed_paths(repo: Repository) -> set[str]:
    return set(split_paths(run_git(repo.root, "ls-tree", "-r", "-z", "--name-only", "HEAD")))


def _refuse_shallow(repo: Repository, commit: str) -> None:
    """Git shows the oldest commit of a shallow clone as if it had added every file."""
    shallow = repo.common_dir / "shallow"
    if shallow.exists() and commit in shallow.read_text().split():
        raise VaultError(f"this clone lacks what came before {commit[:12]}; run `git fetch --unshallow`")


def _is_empty_transaction(repo: Repository, commit: Commit) -> bool:
    if repo.prefix:
        return commit.trailers.get(FOLDER) == quoted(repo.prefix)
    return OPERATION in commit.trailers


def _origins(repo: Repository, record: _Record) -> dict[str, str]:
    """Where each moved path came from: as the commit states or, in a person's commit, as git guesses."""
    names = {repo.prefix + path: path for path in record.commit.paths}
    if record.moved:  # a private page's paths are stated as digests
        names |= {path_digest(name): path for name, path in names.items()}
    origins = {names[new]: names[old] for new, old in record.moved.items() if new in names and old in names}
    statuses = {change.status for change in record.changes.values()}
    if OPERATION not in record.commit.trailers and statuses >= {"A", "D"}:
        origins |= guessed_origins(repo, f"{record.commit.id}^", record.commit.id)
    return origins | {edit.path: edit.origin for edit in record.kept if edit.origin}


def guessed_origins(repo: Repository, *commits: str) -> dict[str, str]:
    """The old path of each file that git takes as moved, in one commit or between two."""
    options = ("-r", "-z", "-M", "--relative", "--no-commit-id", "--name-status", "--diff-filter=R")
    fields = split_paths(run_git(repo.root, "diff-tree", *options, *commits))
    return dict(zip(fields[2::3], fields[1::3], strict=True))


def commit_named(repo: Repository, revision: str) -> str:
    """Empty if there is no such commit."""
    if not revision.isprintable() or revision.startswith(("-", "^")) or len(revision) > 1000:
        return ""
    options = ("rev-parse", "--verify", "--quiet")
    return run_git(repo.root, *options, f"{revision}^{{commit}}", ok=(0, 1, 128)).decode().strip()


def _record(repo: Repository, revision: str) -> _Record:
    commit = commit_named(repo, revision)
    if not commit or not commit.isalnum():
        raise VaultError(f"no single commit is named {revision[:80]!r}; `vault log` lists the commits")
    [record] = _records(repo, "-1", "-m", "--first-parent", commit)
    return record


def _records(repo: Repository, *args: str) -> Iterator[_Record]:
    fields = stream(repo, *LOG, *_RAW, *args, "--")
    field = next(fields, None)
    old_names = cache(partial(_kept_by_commit_id, repo))
    while field is not None:
        id = field.decode().strip()
        time, author_time, author, message = (next(fields).decode(errors="replace") for _ in range(4))
        changes = {}
        while (field := next(fields, None)) is not None and field.lstrip().startswith(b":"):
            changes[os.fsdecode(next(fields))] = DiffEntry(*field.decode().lstrip("\n:").split())
        subject, trailers, moved = parse(message)
        _, identity, is_unique, _ = identify(id, author_time, message)
        name, edits = identity if is_unique else id, []
        if OPERATION in trailers:
            if not (is_unique or kept_file(repo, id).exists()):
                name = old_names().get(identity, id)
            with suppress(DamagedRecordError):  # the log is still of use; undo reads it again, and refuses
                edits = kept(repo, name)
        paths = tuple(sorted({*changes, *(edit.path for edit in edits)}))
        when = datetime.fromisoformat(time or "1970-01-01T00:00Z")
        commit = Commit(id, when, author, subject, trailers, paths, identity, name)
        yield _Record(commit, changes, moved, edits)


def kept_names(repo: Repository) -> list[str]:
    folder = kept_folder(repo)
    return [name for name in os.listdir(folder) if name.isalnum()] if folder.is_dir() else []


def _kept_by_commit_id(repo: Repository) -> dict[str, str]:
    """The records that are named after a commit which was rebased since, by that commit's identity."""
    names = [name for name in kept_names(repo) if len(name) >= 40]
    rebased = run_git(
        repo.root, "rev-list", "--ignore-missing", "--stdin", stdin="\n".join([*names, "^HEAD", ""]).encode()
    )
    found = identified(repo, [*set(names).intersection(rebased.decode().split())], walk=False)
    counts = Counter(one.identity for one in found)
    return {one.identity: one.commit for one in found if counts[one.identity] == 1}


def stream(repo: Repository, *args: str) -> Iterator[bytes]:
    """The fields of git's `-z` output as they come. Git is stopped when the reader stops."""
    command, env = ["git", *args], git_environment(repo.root)
    with (
        tempfile.TemporaryFile() as complaints,
        subprocess.Popen(command, cwd=repo.root, env=env, stdout=subprocess.PIPE, stderr=complaints) as git,
    ):
        assert git.stdout
        try:
            yield from _fields(git.stdout)
            if git.wait():
                complaints.seek(0)
                raise VaultError(f"git log failed in {repo.root}: {os.fsdecode(complaints.read()).strip()}")
        finally:
            git.kill()


def _fields(stream: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    while chunk := os.read(stream.fileno(), 1 << 16):
        *whole, rest = (rest + chunk).split(b"\0")
        yield from whole
