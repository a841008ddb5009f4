"""Working through pages on several cores, when there are many.

The workers are plain child processes. `multiprocessing` would either fork a caller that may have
threads, or run the caller's main script again.
"""

import gc
import os
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Generic, TypeVar

SHARE_BYTES = 128 * 1024  # what a worker is given at a time
SHARES_WORTH_WORKERS = 8  # fewer are done before workers could start
MAX_WORKERS = 4  # each takes memory, and one process must store all that they make

Item = TypeVar("Item")
Made = TypeVar("Made")


def in_parallel(
    work: Callable[[Item], Made], items: Iterable[Item], size: Callable[[Item], int]
) -> Generator[Made, None, None]:
    """As `map`, with only a few items in memory at a time. Closing this ends the workers.

    `work` is a pure function at the top of a module. `size` is the bytes of text that an item holds.
    """
    shares = _shares(items, size)
    first = list(islice(shares, SHARES_WORTH_WORKERS))
    count = _worker_count() if len(first) == SHARES_WORTH_WORKERS else 0
    with ExitStack() as stack:
        workers: deque[_Worker[Item, Made]] = deque()
        with suppress(OSError):
            workers.extend(stack.enter_context(closing(_Worker(work))) for _ in range(count))
        for share in chain(first, shares, [[]] * len(workers)):  # the empty ones fetch the last results
            workers.rotate()
            yield from workers[0].trade(share) if workers else map(work, share)


def _shares(items: Iterable[Item], size: Callable[[Item], int]) -> Iterator[list[Item]]:
    share, total = [], 0
    for item in items:
        share.append(item)
        total += size(item) + 1024  # even an empty page takes time
        if total >= SHARE_BYTES:
            yield share
            share, total = [], 0
    if share:
        yield share


def _worker_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # In a frozen or embedded Python, the executable is the caller's own program.
    is_python = Path(sys.executable or "").name.lower().startswith("python") and not hasattr(sys, "frozen")
    return min(cores, MAX_WORKERS) if cores > 1 and is_python else 0


class _Worker(Generic[Item, Made]):
    """A child process that does one share at a time. If it fails, its shares are done here."""

    def __init__(self, work: Callable[[Item], Made]) -> None:
        self._work = work
        self._share: list[Item] = []
        self._process = subprocess.Popen(
            # It imports from where this process does and, with -P, never from the current folder.
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # Ctrl-C reaches it too
        )

    def trade(self, share: list[Item]) -> list[Made]:
        """Hand it a new share, in return for the results of its last."""
        import pickle  # here, as a commit of a few pages starts no worker

        orders, results = self._process.stdin, self._process.stdout
        assert orders and results
        last, self._share = self._share, share
        try:
            done: list[Made] = pickle.load(results) if last else []
            pickle.dump((self._work, share), orders)
            orders.flush()
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self.close()
            return list(map(self._work, last))
        return done

    def close(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()
        self._process.wait()


def serve() -> None:
    """What a worker runs. It ends with an error when its parent is gone."""
    import pickle

    gc.set_threshold(100_000)  # a parse makes many objects and next to no cycles
    while True:
        work, share = pickle.load(sys.stdin.buffer)
        pickle.dump(list(map(work, share)), sys.stdout.buffer)
        sys.stdout.buffer.flush()
