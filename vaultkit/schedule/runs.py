"""Starting and ending runs, on the state that the watcher and the system's cron share.

A run holds its job's lock and one of the numbered slots. Both are taken and given back only under the
ledger's guard, so a state that says `running` beside a free lock means that a scheduler has died.
"""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from vaultkit.disk.atomic import sync_folder
from vaultkit.git import Repository
from vaultkit.git.commit import recover
from vaultkit.schedule import rules
from vaultkit.schedule.config import Job
from vaultkit.schedule.ledger import DamagedError, Event, Ledger
from vaultkit.schedule.notices import Notices
from vaultkit.schedule.process import JobOrder, Process
from vaultkit.schedule.rules import JobState, RunOutcome
from vaultkit.schedule.tasks import TaskInput, TaskResult
from vaultkit.schedule.timing import spelled


class Run(NamedTuple):
    job: Job
    process: Process
    locks: ExitStack


class Runs:
    def __init__(
        self,
        repo: Repository,
        ledger: Ledger,
        command: Sequence[str],
        notices: Notices,
        clock: Callable[[], float],
        report: Callable[[str], None],
    ) -> None:
        self._repo, self._ledger, self._command = repo, ledger, command
        self._notices, self._clock, self._report = notices, clock, report

    def stored(self, job: Job) -> JobState:
        remedy = f"restore it, or start afresh with `vault schedule resume {job.id} --reset`"
        return self._ledger.read(_file(job), JobState(), remedy) or JobState()

    def save(self, job: Job, state: JobState) -> JobState:
        self._ledger.write(_file(job), state)
        return state

    def set_aside(self, job: Job) -> None:
        file = self._ledger.folder / _file(job)
        if file.exists():
            kept = file.replace(file.with_suffix(f".{time.time_ns()}.old"))
            sync_folder(file.parent)
            self._ledger.log(job.id, "reset", f"its state is kept as {kept}")

    def is_abandoned(self, job: Job, state: JobState) -> bool:
        if lock := state.running and self._ledger.claim(f"{job.id}.job"):
            lock.release()
        return bool(lock)

    def state(self, job: Job) -> JobState:
        """The job's state, brought up to date. Call this, and act on it, under the guard."""
        try:
            stored = self.stored(job)
        except DamagedError as error:
            key = f"damaged {job.id} {(self._ledger.folder / _file(job)).stat().st_mtime_ns}"
            self._notices.post(key, f"{self._repo.root.name}: the job {job.id} cannot run", str(error))
            raise
        if self.is_abandoned(job, stored):
            self._record(job, RunOutcome("interrupted", TaskResult("its scheduler died in mid-run")))
            stored = self.stored(job)
        state = rules.oriented(stored, self._clock())
        return state if state == stored else self.save(job, state)

    def hold_back(self, job: Job, state: JobState) -> Event | None:
        """Skip or defer a run that may not start now."""
        if not (held := rules.held_back(job, state, self._clock())):
            return None
        self.save(job, held[0])
        return self._ledger.log(job.id, *held[1:])

    def start(self, job: Job, state: JobState, slots: int, busy: Collection[str] | None) -> Run | None:
        """Start a run, unless every slot is taken. `busy` is None where there is no watcher."""
        with ExitStack() as locks:
            for names in ([f"{job.id}.job"], [f"{number}.slot" for number in range(slots)]):
                if not (lock := next(filter(None, map(self._ledger.claim, names)), None)):
                    return None
                locks.callback(lock.release)
            issued = time.time()
            state = self.save(job, rules.started(job, state, self._clock()))
            self._ledger.log(job.id, "started", f"retry {state.attempts}" if state.attempts else "")
            order = JobOrder(
                root=str(self._repo.root),
                task=job.run,
                turn=TaskInput(state.key, state.watermark, state.content_hash, watched=busy is not None),
                timeout=job.timeout,
                lock=str(self._ledger.folder / "locks" / f"{job.id}.process"),
                busy=sorted(busy or ()),
                issued=issued,
            )
            return Run(job, Process(self._command, order), locks.pop_all())

    def finish(self, run: Run, outcome: RunOutcome) -> Event:
        with self._ledger.guard(), run.locks:
            return self._record(run.job, outcome)

    def _record(self, job: Job, outcome: RunOutcome) -> Event:
        """Notices go first: after a crash here the run is repeated, and their keys keep them single."""
        now, before = self._clock(), self.stored(job)
        state, detail = rules.ended(job, before, outcome, now), outcome.done.summary
        if outcome.done.notice:
            self._tell(job, f"run {before.key}", job.id, outcome.done.notice)
        if has_opened := state.opened and not before.opened:
            advice = (
                f"It is now tried only every {spelled(job.cooldown)}. "
                f"`vault schedule tail {job.id}` says why, and `vault schedule resume {job.id}` restarts it."
            )
            self._tell(job, f"circuit {job.id} {before.last_run}", f"the job {job.id} keeps failing", advice)
        self.save(job, state)
        if outcome.kind in rules.FAILURES and state.again:
            detail += f"; it is tried again in {spelled(round(state.again - now, 3))}"
        event = self._ledger.log(job.id, outcome.kind, detail)
        if outcome.kind in rules.FAILURES:
            self._report(f"job {job.id} {event.event}: {event.detail}")
        if outcome.kind != "succeeded":
            recover(self._repo)  # a write that was killed leaves git locked
        if has_opened:
            self._report(f"job {job.id}: {self._ledger.log(job.id, 'circuit-opened', advice).detail}")
        elif before.opened and not state.opened:
            self._ledger.log(job.id, "circuit-closed")
        return event

    def _tell(self, job: Job, key: str, title: str, body: str) -> None:
        not_before = job.quiet.over(self._clock()) if job.quiet else 0.0
        self._notices.post(key, f"{self._repo.root.name}: {title}", body, not_before=not_before)


def _file(job: Job) -> str:
    return f"jobs/{job.id}.json"
