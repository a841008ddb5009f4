"""Claims: a run of an agent reserves a page or a task for a time, so that other runs pass it over.

A claim is advice, and blocks no write. It is local state, and makes no commit.
"""

import os
import re
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime, timedelta
from typing import NamedTuple

from vaultkit.checks.lookup import require_page
from vaultkit.checks.tasks import Task, best_matches, only_match, open_tasks, refuse_no_match
from vaultkit.checks.view import View
from vaultkit.errors import RefusedError, VaultError
from vaultkit.git.commit.locks import vault_lock
from vaultkit.markdown.paths import fold
from vaultkit.markdown.reading.tasks import description
from vaultkit.serialize import as_json
from vaultkit.state.store import StateFile, state_file
from vaultkit.writer.manager import TransactionManager

MAX_MINUTES = 24 * 60
MAX_CLAIMS = 100  # for one agent


class Claim(NamedTuple):
    """A run's claim on a page, or on one task in it."""

    agent: str
    run: str
    path: str
    task: str | None
    until: datetime

    def overlaps(self, other: "Claim") -> bool:
        return self.path == other.path and (self.task == other.task or not (self.task and other.task))

    def is_of(self, agent: str, run: str | None) -> bool:
        return fold(self.agent) == fold(agent) and self.run == run


def claim(
    manager: TransactionManager, agent: str, page: str, task: str | None, run: str | None, minutes: int
) -> Claim:
    """Make or renew a claim, or refuse if another run has one. Without `run`, it is a new run's."""
    if not 0 < minutes <= MAX_MINUTES:
        raise VaultError(f"a claim lasts from 1 to {MAX_MINUTES} minutes; renew it for longer")
    if run is not None and not re.fullmatch(r"[\w.:@-]{1,64}", run):
        raise VaultError("a run's name has up to 64 letters, digits and hyphens; leave it out to get one")
    name, view = manager.actor(agent).label, manager.view_for(agent)
    path = require_page(view, page)
    words = None if task is None else _task_named(view, path, task)
    with _locked(manager):
        new = Claim(name, run or os.urandom(4).hex(), path, words, _now() + timedelta(minutes=minutes))
        kept = [
            one
            for one in _read(manager)
            if not (one.is_of(name, run) and (one.path, one.task) == (path, words))
        ]
        for held in kept:
            if held.overlaps(new) and not held.is_of(name, run):
                who = "another run of yours" if fold(held.agent) == fold(name) else held.agent
                what = path if held.task is None else f"{'that' if words else 'a'} task in {path}"
                raise RefusedError(
                    f"{who} has claimed {what} until {held.until.astimezone():%H:%M};",
                    code="claimed",
                    hint="pass it over, or give the claim's `run` if it is this run's",
                )
        if sum(fold(one.agent) == fold(name) for one in kept) >= MAX_CLAIMS:
            raise RefusedError(f"{name} has {MAX_CLAIMS} claims already; release some first")
        _write(manager, [*kept, new])
    return new


def release(
    manager: TransactionManager, agent: str | None, page: str | None, task: str | None, run: str | None
) -> list[Claim]:
    """End a run's claims, or those on one page or task, and return them. The owner can end anybody's."""
    if not run and (agent is not None or page is None):
        raise VaultError("say whose claims to release: give the `run` that the claim returned")
    view = manager.view_for(agent)
    with _locked(manager):
        held = _read(manager)
        ended = [one for one in held if one.is_of(agent or one.agent, run or one.run)]
        if page is not None:
            path = page if page in (one.path for one in ended) else require_page(view, page)
            ended = [one for one in ended if one.path == path]
        if task is not None:  # it may be ticked by now, so the words are matched with the claims
            ended = [one for one in ended if one.task and fold(_plain(task)) in fold(one.task)]
        _write(manager, [one for one in held if one not in ended])
    return ended


def live_claims(manager: TransactionManager, agent: str | None = None) -> list[Claim]:
    """Return the claims that have not lapsed. An agent gets those on pages and open tasks that it sees."""
    held = _read(manager) if manager.storage.repository else []
    if agent is None or not held:
        return held
    view = manager.view_for(agent)
    tasks = {(one.path, _plain(one.text)) for one in open_tasks(view, {one.path for one in held})}
    return [one for one in held if ((one.path, one.task) in tasks if one.task else one.path in view.files)]


def with_claims(manager: TransactionManager, tasks: Iterable[Task]) -> list[Task]:
    """Return the tasks, each with the run that has claimed it or its page."""
    runs = {(one.path, one.task): f"{one.agent}/{one.run}" for one in live_claims(manager)}
    pages = {path for path, _ in runs}
    return [
        task._replace(claimed_by=runs.get((task.path, None)) or runs.get((task.path, _plain(task.text))))
        if task.path in pages
        else task
        for task in tasks
    ]


def _task_named(view: View, path: str, words: str) -> str:
    tasks = open_tasks(view, [path])
    if not (matches := best_matches(tasks, words)):
        refuse_no_match(tasks, words, f"open task in {path}")
    return _plain(only_match(matches, words, "claim the page").text)


def _plain(task: str) -> str:
    """Return a task's words without its dates and tags, which may change while it is claimed."""
    return " ".join(description(task).split()) or task


def _now() -> datetime:
    return datetime.now().astimezone().replace(microsecond=0)


def _locked(manager: TransactionManager) -> AbstractContextManager[None]:
    return nullcontext() if manager.dry_run else vault_lock(manager.storage.require_repository())


def _file(manager: TransactionManager) -> StateFile:
    return state_file(manager.storage.require_repository(), "claims.json")


def _read(manager: TransactionManager) -> list[Claim]:
    try:
        rows = (_file(manager).read() or {}).get("claims", ())
        held = [Claim(**row | {"until": datetime.fromisoformat(row["until"])}) for row in rows]
        return [one for one in held if one.until > _now()]
    except (KeyError, TypeError, ValueError):  # damaged claims lapse early
        return []


def _write(manager: TransactionManager, claims: list[Claim]) -> None:
    if not manager.dry_run:
        _file(manager).write({"claims": as_json(claims)})
