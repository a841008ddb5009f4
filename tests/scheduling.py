"""Helpers for the scheduler's tests. Run as a program, this is a job's process with tasks that misbehave."""

import json
import os
import signal
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path

from vaultkit.errors import ConflictError, VaultError
from vaultkit.schedule.process import serve
from vaultkit.schedule.tasks import TaskResult

TASKS = ("work", "hang", "stubborn")


class Clock:
    def __init__(self, start="2026-06-01T12:00+00:00"):
        self.set(start)

    def set(self, text):
        self.now = datetime.fromisoformat(text).timestamp()

    def __call__(self):
        return self.now


def scheduler_of(root, clock=time.time):
    from vaultkit.git import Repository
    from vaultkit.schedule.notices import Notices
    from vaultkit.schedule.scheduler import Scheduler

    repo = Repository.find(root)
    return Scheduler(repo, TASKS, [sys.executable, __file__], Notices(repo, clock), clock)


def until(condition):
    deadline = time.monotonic() + 60
    while not (answer := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return answer


def settle(scheduler):
    """Tick until no job is running."""
    until(lambda: scheduler.tick() >= 1)


def lines(file):
    return file.read_text().splitlines() if file.exists() else []


def _work(order):
    """Files in the vault say how to behave, and record what happened."""
    root = Path(order.root)
    with (root / "turns").open("a") as turns:
        print(json.dumps([*order.input[:3], order.busy]), file=turns)
    mood = "".join(lines(root / "mood")) or order.task
    if mood == "stubborn":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if mood in ("hang", "stubborn"):
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"])
        with (root / "pids").open("a") as pids:
            print(os.getpid(), child.pid, file=pids)
        time.sleep(100)
    if mood == "crash":
        raise KeyError("oops")
    if mood in ("fail", "busy"):
        raise VaultError("it broke") if mood == "fail" else ConflictError("a page is being edited")
    print("noise on standard output")
    return TaskResult("fine", order.input.watermark + "w", "hash", "news" if mood == "tell" else "")


if __name__ == "__main__":
    if sys.argv[1:]:
        scheduler_of(Path(sys.argv[1])).run(sys.argv[2])
    else:
        serve(_work)
