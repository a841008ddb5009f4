"""The watch loop. File events only prompt a scan, and work starts when a change has settled."""

import os
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from watchdog import events
from watchdog.observers import Observer

from vaultkit.config import SETTINGS_FILE
from vaultkit.disk.files import read_file
from vaultkit.disk.machine import load_grants
from vaultkit.errors import VaultError, explain
from vaultkit.git import Repository
from vaultkit.watch.quiet import GONE, EditTracker, wait_for_quiet
from vaultkit.writer.manager import TransactionManager

RESCAN_SECONDS = 60.0  # an observer can go silent, as when the folder is replaced or the machine sleeps
ROUND_SECONDS = 600.0  # the steps run this often anyway, for what no file shows, such as a `git reset`
RETRY_SECONDS = 1.0  # after a failure; it doubles up to the time between rescans
GATHER_SECONDS = 0.1  # a flood of events becomes one scan

Step = Callable[[], None]

# Reading a file raises events too, and we read what we watch.
_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]


class Watcher:
    """Watches a vault and the agents' outboxes. Its manager writes to no page that is being edited."""

    def __init__(self, manager: TransactionManager, settle: float, report: Callable[[str], None]) -> None:
        self._manager, self._root, self._settle, self._report = manager, manager.storage.root, settle, report
        self._pages = EditTracker(settle)
        self._others = EditTracker(settle)  # the settings, and the files in agents' outboxes
        wait_for_quiet(manager, self._pages)
        self._wake = threading.Event()
        self._outboxes = [grant.outbox for grant in load_grants(self._root).values() if grant.outbox]
        self._due_at = 0.0  # so what happened while it was off is caught up on
        self._retry = RETRY_SECONDS
        self._errors: set[str] = set()

    def is_ready(self, file: Path) -> bool:
        """Whether a page in an outbox has settled."""
        status = file.stat()
        self._others.see(str(file), f"{status.st_size} {status.st_mtime_ns}")
        return not self._others.is_unsettled(str(file))

    def unsettled(self) -> set[str]:
        """Return the files that are still being edited."""
        return self._pages.unsettled() | self._others.unsettled()

    def is_needed(self) -> bool:
        """Whether a file has just changed or settled, so that a long step should give way."""
        return self._wake.is_set() or not (self._pages.wait() and self._others.wait())

    def run_again(self) -> None:
        """Have the steps run once more after this round, for a step that has left work undone."""
        self._due_at = 0.0
        self._wake.set()

    def run(self, steps: Iterable[Step], timers: Iterable[Callable[[], float]]) -> None:
        """Run the steps whenever a change has settled, until the process is interrupted.

        Each timer is called on every iteration, and returns the seconds until it wants the next call.
        """
        with (
            _only_watcher(self._manager.storage.require_repository()),
            self._observing(),
            _lost_interrupts() as lost,
        ):
            self._report(f"Watching {self._root}, for pages that are quiet for {self._settle:g} s.")
            scan_at = 0.0
            while True:
                if self._wake.is_set() or time.monotonic() >= scan_at:
                    self._wake.clear()
                    wait = self._poll(steps)
                    scan_at = time.monotonic() + wait
                waits = [timer() for timer in timers]
                if lost:
                    raise KeyboardInterrupt
                if self._wake.wait(max(min([scan_at - time.monotonic(), *waits]), 0)):
                    time.sleep(GATHER_SECONDS)

    def _poll(self, steps: Iterable[Step]) -> float:
        """Scan, run the steps if a change has settled, and return the seconds until the next scan."""
        trackers = (self._pages, self._others)
        errors = set(self._failures([self._scan]))
        if sum(tracker.take_settled() for tracker in trackers):
            self._due_at = 0.0
            self._manager.busy = self._pages.unsettled()  # without those that settled since the scan
        if time.monotonic() >= self._due_at and not errors:
            self._due_at = time.monotonic() + ROUND_SECONDS
            if errors := set(self._failures(steps)):
                self._due_at = 0.0
        for message in sorted(errors - self._errors):
            self._report(message)
        self._errors = errors
        self._retry = min(self._retry * 2, RESCAN_SECONDS) if errors else RETRY_SECONDS / 2
        return min(self._retry if errors else RESCAN_SECONDS, *(tracker.wait() for tracker in trackers))

    def _scan(self) -> None:
        self._manager.view()
        self._others.see(SETTINGS_FILE, repr(read_file(self._root, SETTINGS_FILE)))
        waiting = {str(file) for outbox in self._outboxes for file in outbox.glob("*.[mM][dD]")}
        for name in self._others.names() - waiting - {SETTINGS_FILE}:
            self._others.see(name, GONE, settled=True)
        for name in waiting:
            self.is_ready(Path(name))

    def _failures(self, steps: Iterable[Step]) -> Iterator[str]:
        for step in steps:
            try:
                step()
            except (VaultError, OSError) as error:
                yield explain(error)
            except Exception as error:  # a fault of ours on one page must not end the watch
                yield f"unexpected {type(error).__name__}; the watch goes on, and `vault triage` shows more"

    @contextmanager
    def _observing(self) -> Iterator[None]:
        observer = Observer()
        observer.start()
        try:
            for folder in (self._root, *self._outboxes):
                try:
                    observer.schedule(
                        _WakeOnChange(folder, self._wake), str(folder), recursive=True, event_filter=_CHANGES
                    )
                except OSError as error:
                    self._report(
                        f"no events come from {folder} ({error.strerror}); it is scanned every minute"
                    )
            yield
        finally:
            observer.stop()
            observer.join()


class _WakeOnChange(events.FileSystemEventHandler):
    """Wakes the loop, except for what happens in hidden places such as .git."""

    def __init__(self, folder: Path, wake: threading.Event) -> None:
        self._folder, self._wake = str(folder), wake

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = (os.fsdecode(path).removeprefix(self._folder) for path in (event.src_path, event.dest_path))
        if any(path and f"{os.sep}." not in path for path in paths):
            self._wake.set()


@contextmanager
def _lost_interrupts() -> Iterator[list[object]]:
    """Collect each Ctrl-C or SIGTERM that arrives during a finalizer, where Python would discard it."""
    lost: list[object] = []
    usual = sys.unraisablehook
    sys.unraisablehook = lambda one: (
        lost.append(one.exc_type) if one.exc_type is KeyboardInterrupt else usual(one)
    )
    try:
        yield lost
    finally:
        sys.unraisablehook = usual


@contextmanager
def _only_watcher(repo: Repository) -> Iterator[None]:
    repo.state_dir.mkdir(exist_ok=True)
    lock, holder = FileLock(repo.state_dir / "watcher.lock"), repo.state_dir / "watcher"
    try:
        lock.acquire(blocking=False)
    except Timeout:
        who = (read_file(holder.parent, holder.name) or b"another process").decode()
        raise VaultError(f"{repo.root} is watched already, by {who}; stop that one first") from None
    try:
        since = time.strftime("%Y-%m-%d %H:%M")
        holder.write_bytes(f"process {os.getpid()} on {socket.gethostname()}, since {since}".encode())
        yield
    finally:
        lock.release()
