"""Queries on a vault's commits: their trailers, changed files, edits and moves."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache, partial
from itertools import dropwhile, islice
from typing import NamedTuple

from vaultkit.errors import VaultError
from vaultkit.git import Repository, run_git, split_paths
from vaultkit.git.conversion import Converter, git_config
from vaultkit.git.edits import DamagedRecordError, Edit, kept, kept_file, kept_folder
from vaultkit.git.log import WITH_CHANGES, DiffEntry, existing_commits, read_diff, read_log
from vaultkit.git.messages import FOLDER, OPERATION, checksum, parse, path_digest, quoted
from vaultkit.git.plumbing import open_objects

LONG_HISTORY = 1000  # commits; fewer are read quickly without a commit-graph
_MOST_RECORDS = 500  # undo records that are worth reading to spare a walk of every commit's diff


class Commit(NamedTuple):
    """A commit with its parsed message, and with what vaultkit kept of it outside git."""

    id: str
    time: datetime
    author: str
    subject: str
    trailers: Mapping[str, str]
    paths: tuple[str, ...]  # with the ignored ones, if the commit was made in this work tree
    identity: str  # what a rebase keeps; see `messages.identify`
    changes: Mapping[str, DiffEntry]  # what it changes in git, by path
    moved: Mapping[str, str]  # each origin that the message states, by paths in the work tree
    kept_as: str  # the name of its record in kept/, if it has one
    kept: Sequence[Edit]


def log(
    repo: Repository, path: str | None = None, since: datetime | None = None, containing: str = ""
) -> Iterator[Commit]:
    """Yield the vault's commits, newest first. With a path, yield that file's, following renames.

    Without a path, `containing` is ASCII text that the messages must have, in any letter case.
    """
    if not (head := commit_named(repo, "HEAD")):
        return
    limit = [f"--max-age={max(0, int(since.timestamp()))}"] if since else []
    if path is not None:
        yield from _following(repo, path, *limit, head)
        return
    if containing:
        limit += ["--fixed-strings", "--regexp-ignore-case", f"--grep={containing}"]
    for commit in _commits(repo, *limit, head):
        if commit.paths or _is_empty_transaction(repo, commit):
            yield commit


def _following(repo: Repository, path: str, *args: str) -> Iterator[Commit]:
    """Yield a file's commits. At a move, go on from that commit among those of the old path."""
    commits = _touching(repo, path, *args)
    while commit := next(commits, None):
        yield commit
        if (origin := _origins(repo, commit).get(path, path)) != path:
            path, commits = origin, _after(commit, _touching(repo, origin, *args))


def _after(last: Commit, commits: Iterator[Commit]) -> Iterator[Commit]:
    return islice(dropwhile(lambda commit: commit.id != last.id, commits), 1, None)


def _touching(repo: Repository, path: str, *args: str) -> Iterator[Commit]:
    """Yield the commits that changed a path. Git picks them out, unless some may have done it outside git."""
    only = None if _may_be_kept(repo, path) else path
    commits = _commits(repo, "--full-history", "--full-diff", *args, path=only)
    return (commit for commit in commits if path in commit.paths)


def _may_be_kept(repo: Repository, path: str) -> bool:
    names = kept_names(repo)
    paths = (edit.path for name in names for edit in kept(repo, name))
    try:
        return len(names) > _MOST_RECORDS or path in paths
    except VaultError:
        return True


def write_commit_graph(repo: Repository) -> None:
    """Update git's own index of a long history, with the filters that let a file's log skip most commits."""
    if any((repo.common_dir / "objects" / "pack").glob("*.promisor")):
        return  # a partial clone would download each commit's missing trees, one request at a time
    with suppress(VaultError):  # it only saves time
        wanted = run_git(repo.root, "config", "--type=bool", "--default=true", "gc.writeCommitGraph")
        if b"true" in wanted and run_git(repo.root, "rev-list", "-1", f"--skip={LONG_HISTORY}", "HEAD", "--"):
            run_git(repo.root, "commit-graph", "write", "--reachable", "--changed-paths", "--no-progress")


def find(repo: Repository, revision: str) -> Commit:
    """Return the commit that a revision names. A merge is compared with its first parent."""
    id = commit_named(repo, revision)
    if not id.isalnum():
        raise VaultError(f"no single commit is named {revision[:80]!r}; `vault log` lists the commits")
    [commit] = _commits(repo, "-1", "-m", "--first-parent", id)
    return commit


def checksum_of(repo: Repository, changes: Mapping[str, DiffEntry]) -> str:
    """Return the `Vault-Checksum` that a commit with these changes would have."""
    blobs = [
        (path, one.old if int(one.old_mode) else None, one.new if int(one.new_mode) else None)
        for path, one in changes.items()
    ]
    with open_objects(repo, git_config(repo)) as objects:
        return checksum(blobs, objects.blob)


def edits_of(repo: Repository, commit_id: str) -> list[Edit]:
    """Return a commit's edits, ignored files included. A merge is compared with its first parent."""
    commit = find(repo, commit_id)
    _refuse_shallow(repo, commit.id)
    edits = {edit.path: edit for edit in commit.kept}
    origins, config = _origins(repo, commit), git_config(repo)
    with open_objects(repo, config) as objects:
        converter = Converter(repo, objects, config, commit.changes)

        def content(path: str, mode: str, blob: str) -> bytes | None:
            if int(mode) and not mode.startswith("100"):
                raise VaultError(f"{path} is a symbolic link or a submodule in that commit; use git for it")
            return converter.from_blob(path, blob) if int(mode) else None

        for path, change in commit.changes.items():
            if path not in edits:
                before = content(path, change.old_mode, change.old)
                after = content(path, change.new_mode, change.new)
                edits[path] = Edit(path, before, after, origins.get(path))
    return [edit for _, edit in sorted(edits.items()) if edit.before != edit.after]


def moves_back_to(repo: Repository, commit_id: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each commit id from HEAD back to this one, with the old path of each file that it moved."""
    for commit, origins in with_moves(repo, "--topo-order", "HEAD", "--not", f"{commit_id}^@"):
        yield commit.id, origins


def with_moves(repo: Repository, *args: str) -> Iterator[tuple[Commit, dict[str, str]]]:
    """Yield the commits that `git log ARGS` lists, each with the old path of each file that it moved."""
    return ((commit, _origins(repo, commit)) for commit in _commits(repo, *args))


def is_in_history(repo: Repository, commit_id: str) -> bool:
    """Whether a commit is HEAD or one of its ancestors."""
    return run_git(repo.root, "merge-base", "HEAD", commit_id, ok=(0, 1, 128)).decode().strip() == commit_id


def has_commits(repo: Repository) -> bool:
    return bool(commit_named(repo, "HEAD"))


def is_first(repo: Repository, commit_id: str) -> bool:
    """Whether a commit has no parent."""
    return not commit_named(repo, f"{commit_id}^")


def committed_paths(repo: Repository) -> set[str]:
    return set(split_paths(run_git(repo.root, "ls-tree", "-r", "-z", "--name-only", "HEAD")))


def _refuse_shallow(repo: Repository, commit: str) -> None:
    """Raise for the oldest commit of a shallow clone, which git shows as adding every file."""
    shallow = repo.common_dir / "shallow"
    if shallow.exists() and commit in shallow.read_text().split():
        raise VaultError(f"this clone lacks what came before {commit[:12]}; run `git fetch --unshallow`")


def _is_empty_transaction(repo: Repository, commit: Commit) -> bool:
    if repo.prefix:
        return commit.trailers.get(FOLDER) == quoted(repo.prefix)
    return OPERATION in commit.trailers


def _origins(repo: Repository, commit: Commit) -> dict[str, str]:
    """Map each moved file to its old path, from the trailers or, in a person's commit, by git's guess."""
    names = {repo.prefix + path: path for path in commit.paths}
    if commit.moved:  # a private page's paths are stated as digests
        names |= {path_digest(name): path for name, path in names.items()}
    origins = {names[new]: names[old] for new, old in commit.moved.items() if new in names and old in names}
    statuses = {change.status for change in commit.changes.values()}
    if OPERATION not in commit.trailers and statuses >= {"A", "D"}:
        origins |= guessed_origins(repo, f"{commit.id}^", commit.id)
    return origins | {edit.path: edit.origin for edit in commit.kept if edit.origin}


def guessed_origins(repo: Repository, *commits: str) -> dict[str, str]:
    """Map each file that git detects as renamed, in one commit or between two, to its old path."""
    renames = read_diff(repo, "diff-tree", "-r", "-M", "--no-commit-id", "--diff-filter=R", *commits)
    return {one.path: one.origin for one in renames if one.origin}


def commit_named(repo: Repository, revision: str) -> str:
    """Resolve a revision to a commit id, or to an empty string if there is no such commit."""
    if not revision.isprintable() or revision.startswith(("-", "^")) or len(revision) > 1000:
        return ""
    options = ("rev-parse", "--verify", "--quiet")
    return run_git(repo.root, *options, f"{revision}^{{commit}}", ok=(0, 1, 128)).decode().strip()


def _commits(repo: Repository, *args: str, path: str | None = None) -> Iterator[Commit]:
    old_names = cache(partial(_kept_by_commit_id, repo))
    for record in read_log(repo, *WITH_CHANGES, *args, path=path):
        id, changes = record.id, {change.path: change for change in record.changes}
        subject, trailers, moved = parse(record.message)
        identity, is_unique = record.identify()
        name, edits = identity if is_unique else id, []
        if OPERATION in trailers:
            if not (is_unique or kept_file(repo, id).exists()):
                name = old_names().get(identity, id)
            with suppress(DamagedRecordError):  # the log is still of use; undo reads it again, and refuses
                edits = kept(repo, name)
        paths = tuple(sorted({*changes, *(edit.path for edit in edits)}))
        when = datetime.fromisoformat(record.iso_time or "1970-01-01T00:00Z")
        yield Commit(id, when, record.author, subject, trailers, paths, identity, changes, moved, name, edits)


def kept_names(repo: Repository) -> list[str]:
    folder = kept_folder(repo)
    return [name for name in os.listdir(folder) if name.isalnum()] if folder.is_dir() else []


def _kept_by_commit_id(repo: Repository) -> dict[str, str]:
    """Map identities to the undo records that are named after a commit which was since rebased."""
    names = [name for name in kept_names(repo) if len(name) >= 40]
    rebased = run_git(
        repo.root, "rev-list", "--ignore-missing", "--stdin", stdin="\n".join([*names, "^HEAD", ""]).encode()
    )
    records = existing_commits(repo, [*set(names).intersection(rebased.decode().split())])
    identities = {record.id: record.identify()[0] for record in records}
    counts = Counter(identities.values())
    return {identity: id for id, identity in identities.items() if counts[identity] == 1}
