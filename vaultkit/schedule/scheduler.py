"""The scheduler: ticked by the watcher, or asked for one run by the system's cron."""

import time
from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from vaultkit.disk.machine import machine_file
from vaultkit.errors import VaultError
from vaultkit.git import Repository
from vaultkit.schedule import rules
from vaultkit.schedule.config import Job, ReloadingConfig, ScheduleConfig, load_schedule
from vaultkit.schedule.ledger import DamagedError, ErrorReporter, Event, Ledger, moment
from vaultkit.schedule.notices import Notices
from vaultkit.schedule.process import GRACE
from vaultkit.schedule.rules import JobState
from vaultkit.schedule.runs import Run, Runs
from vaultkit.schedule.timing import NEVER

POLL = 0.1  # seconds between looks at a running job
CROWDED = 1.0  # between looks at a job or a slot that another process has
LONGEST_WAIT = 60.0  # a laptop sleeps, clocks are set, and other processes pause and resume jobs


class JobStatus(NamedTuple):
    id: str
    run: str
    schedule: str | None
    interval: float | None  # seconds; for cron, the longest gap between its next runs
    state: str  # idle, running, retrying, paused, circuit-open or damaged
    next_run: datetime | None
    last_run: datetime | None
    last_outcome: str | None
    last_success: datetime | None
    consecutive_failures: int
    circuit: str  # open or closed
    problem: str | None


class Scheduler:
    def __init__(
        self,
        repo: Repository,
        tasks: Collection[str],
        command: Sequence[str],
        notices: Notices,
        clock: Callable[[], float] = time.time,
    ) -> None:
        """`command` starts a process that serves the named tasks."""
        self.report: Callable[[str], None] = lambda message: None
        self.busy: Callable[[], Collection[str]] = tuple
        self._root, self._clock = repo.root, clock
        self._config = ReloadingConfig(lambda: load_schedule(repo.root, tasks))
        self._schedule = ScheduleConfig()
        self._ledger = Ledger(repo, clock)
        self._runs = Runs(repo, self._ledger, command, notices, clock, lambda text: self.report(text))
        self._troubles = ErrorReporter(self._ledger, lambda text: self.report(text))
        self._running: dict[str, Run] = {}

    def tick(self) -> float:
        """Reap and start jobs without waiting for any. Returns the seconds until the next tick is wanted."""
        self._reap()
        with self._troubles.caught("schedule"):  # while it is wrong, the last good one holds
            self._schedule = self._config()
        idle = [job for job in self._schedule.jobs.values() if job.id not in self._running]
        # Whichever has waited longest goes first, so that none starves behind the cap.
        waits = [self._attend(job) for job in sorted(idle, key=self._last_run)]
        return POLL if self._running else min(waits, default=NEVER)

    def _last_run(self, job: Job) -> float:
        try:
            return self._runs.stored(job).last_run
        except (VaultError, OSError):
            return 0

    def _attend(self, job: Job) -> float:
        with self._troubles.caught(f"start {job.id}", job.id), self._ledger.guard():
            state = self._runs.state(job)
            if state.running:
                return CROWDED
            if (wait := rules.due(job, state) - self._clock()) > 0:
                return min(wait, LONGEST_WAIT)
            if not self._runs.hold_back(job, state):
                self._start(job, state, self.busy())
            return CROWDED
        return LONGEST_WAIT

    def _start(self, job: Job, state: JobState, busy: Collection[str] | None) -> Run | None:
        if run := self._runs.start(job, state, self._schedule.max_concurrent, busy):
            self._running[job.id] = run
        return run

    def _reap(self) -> None:
        for name, run in list(self._running.items()):
            if outcome := run.process.poll():
                del self._running[name]
                with self._troubles.caught(f"end {name}", name), run.locks:
                    self._runs.finish(run, outcome)

    def stop(self) -> None:
        """End the running jobs. That is no failure, and each is run again at the next start."""
        for run in self._running.values():
            run.process.stop()
        deadline = time.monotonic() + 2 * GRACE
        while self._running and time.monotonic() < deadline:
            time.sleep(0.01)
            self._reap()

    def run(self, name: str, *, force: bool = False) -> Event:
        """Run a job now, with its retries, and return its last event.

        Forced, it is tried once, whatever quiet hours, a pause or an open circuit say.
        """
        job = self._job(name)
        if force:
            job = job._replace(retries=0)
        try:
            event = self._attempt(job, force)
            while event.event in rules.FAILURES and (again := self._runs.stored(job).again):
                time.sleep(max(0, again - self._clock()))
                if self._runs.stored(job).again != again:  # a watcher has taken the retry
                    break
                event = self._attempt(job, force)
            return event
        finally:
            self.stop()

    def _attempt(self, job: Job, force: bool) -> Event:
        deadline = time.monotonic() + job.timeout
        while True:
            with self._ledger.guard():
                state = self._runs.state(job)
                if state.running:
                    return self._ledger.log(job.id, "skipped", "it is running already")
                if not force and (held := self._runs.hold_back(job, state)):
                    return held
                if run := self._start(job, state, None):
                    break
                if time.monotonic() > deadline:
                    return self._ledger.log(job.id, "skipped", "other jobs kept every slot")
            time.sleep(POLL)
        while not (outcome := run.process.poll()):
            time.sleep(0.02)
        with self._running.pop(job.id).locks:
            return self._runs.finish(run, outcome)

    def pause(self, name: str) -> Event:
        """Start no more runs of a job. One that has begun goes on."""
        job = self._job(name)
        with self._ledger.guard():
            self._runs.save(job, self._runs.state(job)._replace(paused=True))
            return self._ledger.log(job.id, "paused")

    def resume(self, name: str, *, reset: bool = False) -> Event:
        """End a pause and close the circuit. With `reset`, the state is set aside and starts afresh."""
        job = self._job(name)
        with self._ledger.guard():
            if reset:
                self._runs.set_aside(job)
            self._runs.save(job, rules.closed(self._runs.state(job))._replace(paused=False))
            return self._ledger.log(job.id, "resumed")

    def events(self, name: str | None = None) -> list[Event]:
        """The log, oldest first. It also remembers jobs that have left the config."""
        found = [event for event in self._ledger.events() if name is None or event.job == name.lower()]
        if name is not None and not found:
            self._job(name)
        return found

    def statuses(self) -> list[JobStatus]:
        return [self._status(job) for job in self._config().jobs.values()]

    def _status(self, job: Job) -> JobStatus:
        now, problem = self._clock(), None
        try:
            with self._ledger.guard():
                state = rules.oriented(self._runs.stored(job), now)
                if self._runs.is_abandoned(job, state):
                    state = state._replace(running=False, last_outcome="interrupted", again=now)
        except DamagedError as error:
            state, problem = JobState(), str(error)
        conditions = {
            "damaged": problem,
            "running": state.running,
            "paused": state.paused,
            "circuit-open": state.opened,
            "retrying": state.attempts,
        }
        return JobStatus(
            id=job.id,
            run=job.run,
            schedule=str(job.when) if job.when else None,
            interval=rules.period(job, now),
            state=next((name for name, holds in conditions.items() if holds), "idle"),
            next_run=None if problem else moment(rules.due(job, state)),
            last_run=moment(state.last_run),
            last_outcome=state.last_outcome or None,
            last_success=moment(state.last_success),
            consecutive_failures=state.failures,
            circuit="open" if state.opened else "closed",
            problem=problem,
        )

    def _job(self, name: str) -> Job:
        self._schedule = self._config()
        if job := self._schedule.jobs.get(name.lower()):
            return job
        known = f"use one of: {', '.join(self._schedule.jobs)}; or " if self._schedule.jobs else ""
        raise VaultError(
            f"{self._root} has no job named {name!r}; {known}add it under `schedule` in {machine_file()}"
        )
