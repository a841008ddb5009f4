"""Running a job in a child process, from both sides: one line of JSON in, and one out.

The child leads a process group, so whatever it starts ends with it. Its standard input stays open as a
lifeline: if the scheduler is killed, the job sees that and ends too.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from filelock import FileLock

from vaultkit.errors import ConflictError, VaultError, explain
from vaultkit.schedule.rules import RunOutcome
from vaultkit.schedule.tasks import TaskInput, TaskResult
from vaultkit.schedule.timing import format_duration

GRACE = 2.0  # seconds between asking a job to end and killing it


class JobOrder(NamedTuple):
    """What the scheduler sends to a job's process."""

    root: str
    task: str
    input: TaskInput
    timeout: float
    lock: str  # held by the process itself, in case it outlives its scheduler for a moment
    busy: Sequence[str]  # the pages that a watcher sees being edited
    issued: float


class Process:
    """The scheduler's handle on a job's process."""

    def __init__(self, command: Sequence[str], order: JobOrder) -> None:
        # Files never fill up as pipes do, so nobody has to keep reading.
        self._answer, self._errors = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
        self._child = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=self._answer, stderr=self._errors, start_new_session=True
        )
        self._timeout = order.timeout
        self._deadline = time.monotonic() + order.timeout
        self._ending: RunOutcome | None = None
        self._outcome: RunOutcome | None = None
        threading.Thread(target=self._send, args=(order,), daemon=True).start()

    def _send(self, order: JobOrder) -> None:
        assert self._child.stdin
        with suppress(OSError, ValueError):  # it has ended already, which `poll` will report
            self._child.stdin.write(json.dumps(order).encode() + b"\n")
            self._child.stdin.flush()

    def stop(self) -> None:
        """Ask the process to end. `poll` kills it if it does not."""
        self._end(RunOutcome("stopped", TaskResult("the scheduler was stopped")))

    def _end(self, why: RunOutcome) -> None:
        if not self._ending and not self._outcome:
            self._ending, self._deadline = why, time.monotonic() + GRACE
            _signal_group(self._child.pid, kill=False)

    def poll(self) -> RunOutcome | None:
        """Return the outcome if the process has ended. An overdue one is terminated, and then killed."""
        if self._outcome is None and self._child.poll() is not None:
            _signal_group(self._child.pid, kill=True)
            self._outcome = self._collect()
        elif self._outcome is None and time.monotonic() >= self._deadline:
            if self._ending:
                _signal_group(self._child.pid, kill=True)
            self._end(RunOutcome("timed-out", TaskResult(f"it took over {format_duration(self._timeout)}")))
        return self._outcome

    def _collect(self) -> RunOutcome:
        assert self._child.stdin
        with suppress(OSError):
            self._child.stdin.close()
        with self._answer as answer, self._errors as errors:
            answer.seek(0)
            with suppress(ValueError):
                kind, done = json.loads(answer.read())
                return RunOutcome(kind, TaskResult(*done))
            errors.seek(max(0, errors.seek(0, os.SEEK_END) - 4096))
            last_words = errors.read().decode(errors="replace").strip().splitlines()[-1:]
        code = self._child.returncode
        how = f"it was killed by signal {-code}" if code < 0 else f"it ended with status {code}"
        return self._ending or RunOutcome("failed", TaskResult(": ".join([how, *last_words])))


def _signal_group(leader: int, *, kill: bool) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(leader)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies
            os.killpg(leader, signal.SIGKILL if kill else signal.SIGTERM)


def serve(work: Callable[[JobOrder], TaskResult]) -> None:
    """Run in the job's process: read the order, do the work and write the outcome."""
    order = JobOrder(*json.loads(sys.stdin.buffer.readline()))
    lifeline, answer = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a write in progress is rolled back
    if sys.platform != "win32":  # work that never lets another thread run is ended by the system
        signal.alarm(int(order.timeout + 3 * GRACE))
    orphaned = threading.Event()
    threading.Thread(target=_end_with_scheduler, args=(lifeline, orphaned), daemon=True).start()
    try:
        with FileLock(order.lock):
            outcome = _attempt(work, order._replace(input=TaskInput(*order.input)))
        with open(answer, "w") as stream:
            json.dump(outcome, stream)
    finally:
        if orphaned.is_set():
            _signal_group(os.getpid(), kill=True)


def _attempt(work: Callable[[JobOrder], TaskResult], order: JobOrder) -> RunOutcome:
    try:
        return RunOutcome("succeeded", work(order))
    except ConflictError as error:
        return RunOutcome("postponed", TaskResult(str(error)))
    except (VaultError, OSError) as error:
        return RunOutcome("failed", TaskResult(explain(error)))


def _end_with_scheduler(lifeline: int, orphaned: threading.Event) -> None:
    os.read(lifeline, 1)
    orphaned.set()
    _signal_group(os.getpid(), kill=False)
    time.sleep(GRACE)
    _signal_group(os.getpid(), kill=True)
