"""The job scheduler. The watcher calls `tick`, or the system's cron calls `run`; they share its state.

A run holds its job's lock and one of the numbered concurrency slots. Both change hands only under
`ScheduleStore.guard`, so a state that says `running` beside a free lock means that a scheduler has died.
"""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from datetime import datetime
from typing import NamedTuple

from vaultkit.disk.atomic import sync_folder
from vaultkit.disk.formats import UnreadableStateError
from vaultkit.disk.machine import machine_file
from vaultkit.errors import VaultError
from vaultkit.git import Repository
from vaultkit.git.commit import recover
from vaultkit.schedule import rules
from vaultkit.schedule.config import Job, ReloadingConfig, ScheduleConfig, load_schedule
from vaultkit.schedule.notices import Notices
from vaultkit.schedule.process import GRACE, JobOrder, Process
from vaultkit.schedule.rules import JobState, RunOutcome
from vaultkit.schedule.store import ErrorReporter, Event, ScheduleStore, local_time
from vaultkit.schedule.tasks import TaskInput, TaskResult
from vaultkit.schedule.timing import NEVER, format_duration

POLL = 0.1  # seconds between polls of a running job
CROWDED = 1.0  # between polls of a job or a slot that another process has
LONGEST_WAIT = 60.0  # a laptop sleeps, clocks are set, and other processes pause and resume jobs


class JobStatus(NamedTuple):
    """A job as `vault schedule` lists it."""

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


class Run(NamedTuple):
    """A job that is running, with the locks that it holds."""

    job: Job
    process: Process
    locks: ExitStack


class Scheduler:
    """Starts jobs when they are due, and records how they end."""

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
        self._repo, self._command, self._notices, self._clock = repo, command, notices, clock
        self._config = ReloadingConfig(lambda: load_schedule(repo.root, tasks))
        self._schedule = ScheduleConfig()
        self._ledger = ScheduleStore(repo, clock)
        self._errors = ErrorReporter(self._ledger, lambda text: self.report(text))
        self._running: dict[str, Run] = {}

    def tick(self) -> float:
        """Reap and start jobs without waiting for any. Return the seconds until the next tick."""
        self._reap()
        with self._errors.caught("schedule"):  # while it is wrong, the last good one holds
            self._schedule = self._config()
        idle = [job for job in self._schedule.jobs.values() if job.id not in self._running]
        # Whichever has waited longest goes first, so that none starves behind the cap.
        waits = [self._start_if_due(job) for job in sorted(idle, key=self._last_run)]
        return POLL if self._running else min(waits, default=NEVER)

    def _last_run(self, job: Job) -> float:
        try:
            return self._read_state(job).last_run
        except (VaultError, OSError):
            return 0

    def _start_if_due(self, job: Job) -> float:
        with self._errors.caught(f"start {job.id}", job.id), self._ledger.guard():
            state = self._current_state(job)
            if state.running:
                return CROWDED
            if (wait := rules.due(job, state) - self._clock()) > 0:
                return min(wait, LONGEST_WAIT)
            if not self._skip_or_defer(job, state):
                self._start(job, state, self.busy())
            return CROWDED
        return LONGEST_WAIT

    def _reap(self) -> None:
        for name, run in list(self._running.items()):
            if outcome := run.process.poll():
                del self._running[name]
                with self._errors.caught(f"end {name}", name), run.locks:
                    self._finish(run, outcome)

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

        With `force` it is tried once, despite quiet hours, a pause or an open circuit breaker.
        """
        job = self._job(name)
        if force:
            job = job._replace(retries=0)
        try:
            event = self._attempt(job, force)
            while event.event in rules.FAILURES and (again := self._read_state(job).again):
                time.sleep(max(0, again - self._clock()))
                if self._read_state(job).again != again:  # a watcher has taken the retry
                    break
                event = self._attempt(job, force)
            return event
        finally:
            self.stop()

    def _attempt(self, job: Job, force: bool) -> Event:
        deadline = time.monotonic() + job.timeout
        while True:
            with self._ledger.guard():
                state = self._current_state(job)
                if state.running:
                    return self._ledger.log(job.id, "skipped", "it is running already")
                if not force and (held := self._skip_or_defer(job, state)):
                    return held
                if run := self._start(job, state, None):
                    break
                if time.monotonic() > deadline:
                    return self._ledger.log(job.id, "skipped", "other jobs kept every slot")
            time.sleep(POLL)
        while not (outcome := run.process.poll()):
            time.sleep(0.02)
        with self._running.pop(job.id).locks:
            return self._finish(run, outcome)

    def pause(self, name: str) -> Event:
        """Start no more runs of a job. One that has begun goes on."""
        job = self._job(name)
        with self._ledger.guard():
            self._save_state(job, self._current_state(job)._replace(paused=True))
            return self._ledger.log(job.id, "paused")

    def resume(self, name: str, *, reset: bool = False) -> Event:
        """End a pause and close the circuit breaker. With `reset`, archive the state and start afresh."""
        job = self._job(name)
        with self._ledger.guard():
            if reset:
                self._archive_state(job)
            self._save_state(job, rules.closed(self._current_state(job))._replace(paused=False))
            return self._ledger.log(job.id, "resumed")

    def events(self, name: str | None = None) -> list[Event]:
        """Return the log, oldest first. It includes jobs that have left the config."""
        found = [event for event in self._ledger.events() if name is None or event.job == name.lower()]
        if name is not None and not found:
            self._job(name)
        return found

    def statuses(self) -> list[JobStatus]:
        """Return the status of every job in the config."""
        return [self._status(job) for job in self._config().jobs.values()]

    def _status(self, job: Job) -> JobStatus:
        now, problem = self._clock(), None
        try:
            with self._ledger.guard():
                state = rules.with_valid_origin(self._read_state(job), now)
                if self._is_abandoned(job, state):
                    state = state._replace(running=False, last_outcome="interrupted", again=now)
        except UnreadableStateError as error:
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
            next_run=None if problem else local_time(rules.due(job, state)),
            last_run=local_time(state.last_run),
            last_outcome=state.last_outcome or None,
            last_success=local_time(state.last_success),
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
            f"{self._repo.root} has no job named {name!r}; {known}add it under `schedule` in {machine_file()}"
        )

    def _read_state(self, job: Job) -> JobState:
        remedy = f"restore it, or start afresh with `vault schedule resume {job.id} --reset`"
        return self._ledger.read(_file(job), JobState(), remedy) or JobState()

    def _save_state(self, job: Job, state: JobState) -> JobState:
        self._ledger.write(_file(job), state)
        return state

    def _archive_state(self, job: Job) -> None:
        file = self._ledger.folder / _file(job)
        if file.exists():
            kept = file.replace(file.with_suffix(f".{time.time_ns()}.old"))
            sync_folder(file.parent)
            self._ledger.log(job.id, "reset", f"its state is kept as {kept}")

    def _is_abandoned(self, job: Job, state: JobState) -> bool:
        if lock := state.running and self._ledger.claim(f"{job.id}.job"):
            lock.release()
        return bool(lock)

    def _current_state(self, job: Job) -> JobState:
        """Return a job's state, after recording an abandoned run. Call this under the guard."""
        try:
            stored = self._read_state(job)
        except UnreadableStateError as error:
            key = f"damaged {job.id} {(self._ledger.folder / _file(job)).stat().st_mtime_ns}"
            self._notices.post(key, f"{self._repo.root.name}: the job {job.id} cannot run", str(error))
            raise
        if self._is_abandoned(job, stored):
            self._record(job, RunOutcome("interrupted", TaskResult("its scheduler died in mid-run")))
            stored = self._read_state(job)
        state = rules.with_valid_origin(stored, self._clock())
        return state if state == stored else self._save_state(job, state)

    def _skip_or_defer(self, job: Job, state: JobState) -> Event | None:
        """Skip or defer a run that may not start now."""
        if not (held := rules.held_back(job, state, self._clock())):
            return None
        self._save_state(job, held[0])
        return self._ledger.log(job.id, *held[1:])

    def _start(self, job: Job, state: JobState, busy: Collection[str] | None) -> Run | None:
        """Start a run, unless every slot is taken. `busy` is None where there is no watcher."""
        with ExitStack() as locks:
            for names in (
                [f"{job.id}.job"],
                [f"{number}.slot" for number in range(self._schedule.max_concurrent)],
            ):
                if not (lock := next(filter(None, map(self._ledger.claim, names)), None)):
                    return None
                locks.callback(lock.release)
            issued = time.time()
            state = self._save_state(job, rules.started(job, state, self._clock()))
            self._ledger.log(job.id, "started", f"retry {state.attempts}" if state.attempts else "")
            order = JobOrder(
                root=str(self._repo.root),
                task=job.run,
                input=TaskInput(state.key, state.watermark, state.content_hash, watched=busy is not None),
                timeout=job.timeout,
                lock=str(self._ledger.folder / "locks" / f"{job.id}.process"),
                busy=sorted(busy or ()),
                issued=issued,
            )
            self._running[job.id] = Run(job, Process(self._command, order), locks.pop_all())
            return self._running[job.id]

    def _finish(self, run: Run, outcome: RunOutcome) -> Event:
        with self._ledger.guard(), run.locks:
            return self._record(run.job, outcome)

    def _record(self, job: Job, outcome: RunOutcome) -> Event:
        """Store and log a run's outcome.

        Notices go first: after a crash here the run is repeated, and their keys prevent duplicates.
        """
        now, before = self._clock(), self._read_state(job)
        state, detail = rules.ended(job, before, outcome, now), outcome.done.summary
        if outcome.done.notice:
            self._notify(job, f"run {before.key}", job.id, outcome.done.notice)
        if has_opened := state.opened and not before.opened:
            advice = (
                f"It is now tried only every {format_duration(job.cooldown)}. "
                f"`vault schedule tail {job.id}` says why, and `vault schedule resume {job.id}` restarts it."
            )
            self._notify(
                job, f"circuit {job.id} {before.last_run}", f"the job {job.id} keeps failing", advice
            )
        self._save_state(job, state)
        if outcome.kind in rules.FAILURES and state.again:
            detail += f"; it is tried again in {format_duration(round(state.again - now, 3))}"
        event = self._ledger.log(job.id, outcome.kind, detail)
        if outcome.kind in rules.FAILURES:
            self.report(f"job {job.id} {event.event}: {event.detail}")
        if outcome.kind != "succeeded":
            recover(self._repo)  # a write that was killed leaves git locked
        if has_opened:
            self.report(f"job {job.id}: {self._ledger.log(job.id, 'circuit-opened', advice).detail}")
        elif before.opened and not state.opened:
            self._ledger.log(job.id, "circuit-closed")
        return event

    def _notify(self, job: Job, key: str, title: str, body: str) -> None:
        not_before = job.quiet.over(self._clock()) if job.quiet else 0.0
        self._notices.post(key, f"{self._repo.root.name}: {title}", body, not_before=not_before)


def _file(job: Job) -> str:
    return f"jobs/{job.id}.json"
