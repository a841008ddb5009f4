"""A job's state machine, as pure functions."""

from itertools import pairwise
from typing import NamedTuple

from vaultkit.schedule.config import Job
from vaultkit.schedule.tasks import TaskResult
from vaultkit.schedule.timing import NEVER, Every, backoff, stagger

POSTPONEMENT = 60.0
CORRECTION = 3 * 3600  # a clock that goes back further than this was wrong before


class JobState(NamedTuple):
    """A job's stored state. A change to its fields needs a new format. An instant of 0 means none."""

    origin: float = 0.0  # when the job was first seen
    served: float = 0.0  # every time up to here has been run or skipped
    again: float = 0.0  # when a run that is owed is due: a retry, or one that was put off
    attempts: int = 0  # the failed ones of the run that is owed
    running: bool = False
    paused: bool = False
    failures: int = 0  # failed runs in a row
    opened: float = 0.0  # when the circuit opened
    last_run: float = 0.0
    last_success: float = 0.0
    last_outcome: str = ""
    key: str = ""
    watermark: str = ""
    content_hash: str = ""


class RunOutcome(NamedTuple):
    """How one run of a job ended."""

    kind: str  # succeeded, failed, timed-out, interrupted, postponed or stopped
    done: TaskResult


FAILURES = ("failed", "timed-out", "interrupted")


def offset(job: Job) -> int:
    """Return a job's delay after its scheduled time, so that jobs with one schedule don't start at once."""
    return stagger(job.id, min(job.stagger, job.when.seconds) if isinstance(job.when, Every) else job.stagger)


def with_valid_origin(state: JobState, now: float) -> JobState:
    """Restart the state's timing from now, if the job is new or last ran while the clock was far ahead."""
    if state.origin and max(state.origin, state.served, state.last_run) <= now + CORRECTION:
        return state
    return state._replace(
        origin=now, served=0.0, again=min(state.again, now), last_run=min(state.last_run, now)
    )


def due(job: Job, state: JobState) -> float:
    """Return when the job is next due. Any number of missed runs counts as one."""
    if state.paused:
        return NEVER
    wanted = state.again or NEVER
    if job.when and not state.again:
        since = state.served - offset(job) if state.served else state.origin - 1
        wanted = job.when.after(since, state.origin) + offset(job)
    return max(wanted, _next_trial(job, state))


def _next_trial(job: Job, state: JobState) -> float:
    """Return when an open circuit breaker lets one run through."""
    return state.opened and state.last_run + job.cooldown


def held_back(job: Job, state: JobState, now: float) -> tuple[JobState, str, str] | None:
    """If the job may not start now, return its next state, the event to log, and the reason."""
    if state.paused:
        return state, "skipped", "it is paused"
    if now < _next_trial(job, state):
        return state, "skipped", "its circuit is open"
    if not job.quiet or not job.quiet.cover(now) or job.when_quiet == "silent-run":
        return None
    if job.when_quiet == "skip" and not state.again:  # a run that is already owed is never dropped
        return state._replace(served=now), "skipped", "these are quiet hours"
    return state._replace(again=job.quiet.over(now) + offset(job)), "deferred", "these are quiet hours"


def started(job: Job, state: JobState, now: float) -> JobState:
    """Return the state once a run has started."""
    key = state.key or f"{job.id}@{now:.6f}"
    return state._replace(running=True, served=now, again=0.0, last_run=now, key=key)


def ended(job: Job, state: JobState, outcome: RunOutcome, now: float) -> JobState:
    """Return the state after a run, with a retry scheduled or the circuit opened if it failed."""
    state = state._replace(running=False, last_outcome=outcome.kind)
    if outcome.kind == "succeeded":
        return closed(state)._replace(
            last_success=now, key="", watermark=outcome.done.watermark, content_hash=outcome.done.content_hash
        )
    if outcome.kind not in FAILURES:
        return state._replace(again=now + (POSTPONEMENT if outcome.kind == "postponed" else 0))
    if state.attempts < job.retries and not state.opened:
        attempts = state.attempts + 1
        return state._replace(attempts=attempts, again=now + backoff(job.backoff, attempts))
    failures = state.failures + 1
    opened = state.opened or (now if failures >= job.circuit else 0.0)
    return state._replace(attempts=0, failures=failures, opened=opened)


def closed(state: JobState) -> JobState:
    """Return the state with its circuit closed and its failures forgotten."""
    return state._replace(attempts=0, failures=0, opened=0.0)


def period(job: Job, now: float) -> float | None:
    """Return the longest gap between a job's next runs. A job that is silent much longer is stuck."""
    if job.when is None:
        return None
    times = [job.when.after(now, now)]
    while len(times) < 32 and times[-1] < NEVER:
        times.append(job.when.after(times[-1] + 0.5, now))
    gaps = [later - earlier for earlier, later in pairwise(times) if later < NEVER]
    return round(max(gaps), 3) if gaps else None
