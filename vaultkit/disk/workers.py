"""A parallel `map` over worker processes, for large numbers of pages.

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

BATCH_BYTES = 128 * 1024  # what a worker is given at a time
BATCHES_WORTH_WORKERS = 8  # fewer are done before workers could start
MAX_WORKERS = 4  # each takes memory, and one process must store all that they make

Item = TypeVar("Item")
Output = TypeVar("Output")


def in_parallel(
    work: Callable[[Item], Output], items: Iterable[Item], size: Callable[[Item], int]
) -> Generator[Output, None, None]:
    """Map `work` over the items, with only a few in memory at a time. Closing this ends the workers.

    `work` is a pure function at the top of a module. `size` is the bytes of text that an item holds.
    """
    batches = _batches(items, size)
    first = list(islice(batches, BATCHES_WORTH_WORKERS))
    count = _worker_count() if len(first) == BATCHES_WORTH_WORKERS else 0
    with ExitStack() as stack:
        workers: deque[_Worker[Item, Output]] = deque()
        with suppress(OSError):
            workers.extend(stack.enter_context(closing(_Worker(work))) for _ in range(count))
        for batch in chain(first, batches, [[]] * len(workers)):  # the empty ones fetch the last results
            workers.rotate()
            yield from workers[0].exchange(batch) if workers else map(work, batch)


def _batches(items: Iterable[Item], size: Callable[[Item], int]) -> Iterator[list[Item]]:
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += size(item) + 1024  # even an empty page takes time
        if total >= BATCH_BYTES:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def _worker_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # In a frozen or embedded Python, the executable is the caller's own program.
    is_python = Path(sys.executable or "").name.lower().startswith("python") and not hasattr(sys, "frozen")
    return min(cores, MAX_WORKERS) if cores > 1 and is_python else 0


class _Worker(Generic[Item, Output]):
    """A child process that handles one batch at a time. If it fails, the parent does its batches."""

    def __init__(self, work: Callable[[Item], Output]) -> None:
        self._work = work
        self._batch: list[Item] = []
        self._process = subprocess.Popen(
            # It imports from where this process does and, with -P, never from the current folder.
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # Ctrl-C reaches it too
        )

    def exchange(self, batch: list[Item]) -> list[Output]:
        """Send the worker a new batch, and return the results of its previous one."""
        import pickle  # here, as a commit of a few pages starts no worker

        requests, results = self._process.stdin, self._process.stdout
        assert requests and results
        last, self._batch = self._batch, batch
        try:
            done: list[Output] = pickle.load(results) if last else []
            pickle.dump((self._work, batch), requests)
            requests.flush()
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self.close()
            return list(map(self._work, last))
        return done

    def close(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()
        self._process.wait()


def serve() -> None:
    """Run a worker's main loop. It ends with an error when its parent is gone."""
    import pickle

    gc.set_threshold(100_000)  # a parse makes many objects and next to no cycles
    while True:
        work, batch = pickle.load(sys.stdin.buffer)
        pickle.dump(list(map(work, batch)), sys.stdout.buffer)
        sys.stdout.buffer.flush()
