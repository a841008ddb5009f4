"""`vault log`: who changed what."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from vaultkit.checks.view import View
from vaultkit.errors import VaultError
from vaultkit.features.history.times import read_time
from vaultkit.git import Repository, history
from vaultkit.git.messages import AGENT, OPERATION
from vaultkit.git.undone import UNDOES, Undos, read_undos
from vaultkit.markdown.paths import fold
from vaultkit.markdown.resolve import LinkResolver, typed_target
from vaultkit.markdown.secrets import redact
from vaultkit.writer.access import Actor
from vaultkit.writer.manager import TransactionManager

UNATTRIBUTED = "unattributed"


class LogEntry(NamedTuple):
    """One commit as `vault log` reports it."""

    commit: str
    time: datetime
    agent: str  # "manual" is the owner, and "unattributed" a commit that names no agent
    operations: tuple[str, ...]  # none in a commit that vaultkit did not make
    author: str
    subject: str
    changed: tuple[str, ...]
    undoes: tuple[str, ...]
    undone_by: str | None


def log(
    manager: TransactionManager,
    page: str | None,
    *,
    agent: str | None,
    since: str | datetime | None,
    limit: int,
) -> list[LogEntry]:
    """Return the latest commits, optionally only those of a page, by an agent or since a time."""
    if limit < 0:
        raise VaultError("the limit cannot be negative; 0 is no limit")
    repo = manager.storage.require_repository()
    path = None if page is None else _path_named(repo, manager.view(), page)
    return list(islice(entries(repo, path, agent=agent, since=since), limit or None))


def entries(
    repo: Repository, path: str | None = None, *, agent: str | None, since: str | datetime | None
) -> Iterator[LogEntry]:
    """Yield the commits that match, newest first."""
    start = read_time(since) if isinstance(since, str) else since
    undos = read_undos(repo)
    wanted = fold((agent or "").strip())
    is_findable = wanted.isascii() and wanted.isprintable() and wanted != UNATTRIBUTED
    commits = history.log(repo, path, start, containing=wanted if is_findable else "")
    found = (entry_for(commit, undos) for commit in commits)
    return (entry for entry in found if agent is None or fold(entry.agent) == wanted)


def entry_for(commit: history.Commit, undos: Undos) -> LogEntry:
    """Return a commit's log entry."""
    trailers = commit.trailers
    return LogEntry(
        commit.id,
        commit.time,
        trailers.get(AGENT) or UNATTRIBUTED,
        tuple(trailers.get(OPERATION, "").replace(",", " ").split()),
        commit.author,
        redact(commit.subject),
        commit.paths,
        tuple(undos.rebased.get(named, named) for named in trailers.get(UNDOES, "").split()),
        undos.undone_by.get(commit.id),
    )


def _path_named(repo: Repository, view: View, name: str) -> str:
    """Return the path of the file that has a name or, failing that, of the one that had it last."""
    if path := view.find(name):
        return path
    target = typed_target(name)
    for commit in history.log(repo) if target else ():
        if path := (name if name in commit.paths else LinkResolver(commit.paths).resolve(target, "")):
            return path
    return Actor().find(view, name)  # which fails, and says what may have been meant
