"""`vault log`: who changed what."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import NamedTuple

from vaultkit.checks.daily import daily_day, daily_path
from vaultkit.checks.view import View
from vaultkit.errors import VaultError
from vaultkit.git import Repository, history
from vaultkit.git.messages import AGENT, OPERATION
from vaultkit.git.undone import UNDOES, Undos, read_undos
from vaultkit.markdown.paths import fold
from vaultkit.markdown.periods import read_period
from vaultkit.markdown.resolve import LinkResolver, typed_target
from vaultkit.markdown.secrets import redact
from vaultkit.writer.access import Actor
from vaultkit.writer.manager import TransactionManager

UNATTRIBUTED = "unattributed"

_SECONDS = {
    "s|secs?|seconds?": 1,
    "m|mins?|minutes?": 60,
    "h|hrs?|hours?": 3600,
    "d|days?": 86400,
    "w|weeks?": 7 * 86400,
    "mo|months?": 30 * 86400,
    "y|years?": 365 * 86400,
}
_DAYS_AGO = {"": 0, "today": 0, "yesterday": 1}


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
    name = daily_path(view, day) if (day := daily_day(name)) else name
    target = typed_target(name)
    for commit in history.log(repo) if target else ():
        if path := (name if name in commit.paths else LinkResolver(commit.paths).resolve(target, "")):
            return path
    return Actor().find(view, name)  # which fails, and says what may have been meant


def read_time(typed: str, now: datetime | None = None) -> datetime:
    """Parse an absolute or relative time. A day, month or year means its start, and no zone means local."""
    now = now or datetime.now().astimezone()
    text = " ".join(unicodedata.normalize("NFKC", typed[:200]).lower().split())
    with suppress(ValueError, OverflowError, OSError):
        if text and (moment := _ago(text, now) or _on_day(text, now.date())):
            return moment
        return datetime.fromisoformat(text.upper()).astimezone()
    raise VaultError(
        f"{typed[:80]!r} is not a time, or could be read as two; "
        "write it like 2026-02-26, 2026-02-26T14:30, 2h, '3 days' or yesterday"
    )


def _ago(text: str, now: datetime) -> datetime | None:
    for unit, seconds in _SECONDS.items():
        if match := re.fullmatch(rf"(\d+(?:\.\d+)?|an? |last )[ .]?(?:{unit})(?:[ .]ago)?", text):
            return now - timedelta(seconds=seconds * (float(match[1]) if match[1][0].isdecimal() else 1))
    return None


def _on_day(text: str, today: date) -> datetime | None:
    clock = re.search(r"(?:^|,? (?:at )?)(\d\d?):(\d\d)(?::(\d\d))?$", text)
    named = text[: clock.start()] if clock else text
    if re.search(r"[:時]|\dt\d", named):  # read_period would pass over that time of day
        return None
    period = read_period(named)
    day = today - timedelta(days=_DAYS_AGO[named]) if named in _DAYS_AGO else period and period.first
    hour, minute, second = map(int, clock.groups("0")) if clock else (0, 0, 0)
    return datetime.combine(day, time(hour, minute, second)).astimezone() if day else None
