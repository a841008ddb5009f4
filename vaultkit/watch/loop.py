"""The watch loop. Events are only hints to look again, and work starts when a change has settled."""

import os
import socket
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
from vaultkit.watch.quiet import GONE, PatientDesk

RESCAN_SECONDS = 60.0  # an observer can go silent, as when the folder is replaced or the machine sleeps
ROUND_SECONDS = 600.0  # the steps run this often anyway, for what no file shows, such as a `git reset`
RETRY_SECONDS = 1.0  # after a failure; it doubles up to the time between rescans
GATHER_SECONDS = 0.1  # a flood of events becomes one look

Step = Callable[[], None]  # runs when a change has settled
Chore = Callable[[], float]  # runs on every turn, and says in how many seconds it wants the next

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
    def __init__(self, manager: PatientDesk, complain: Callable[[str], None]) -> None:
        self._manager, self._root, self._complain = manager, manager.storage.root, complain
        self._wake = threading.Event()
        self._outboxes = [grant.outbox for grant in load_grants(self._root).values() if grant.outbox]
        self._due_at = 0.0  # so what happened while it was off is caught up on
        self._retry = RETRY_SECONDS
        self._troubles: set[str] = set()

    def is_ready(self, file: Path) -> bool:
        """Whether a page in an outbox has settled."""
        status = file.stat()
        self._manager.outside.see(str(file), f"{status.st_size} {status.st_mtime_ns}")
        return not self._manager.outside.is_restless(str(file))

    def run(self, steps: Iterable[Step], chores: Iterable[Chore], started: Step) -> None:
        """Go on until the process is interrupted."""
        with _only_watcher(self._manager.storage.require_repository()), self._observing():
            started()
            look_at = 0.0
            while True:
                if self._wake.is_set() or time.monotonic() >= look_at:
                    self._wake.clear()
                    wait = self._turn(steps)
                    look_at = time.monotonic() + wait
                waits = [chore() for chore in chores]
                if self._wake.wait(max(min([look_at - time.monotonic(), *waits]), 0)):
                    time.sleep(GATHER_SECONDS)

    def _turn(self, steps: Iterable[Step]) -> float:
        """Look, work if something has settled, and say in how many seconds to look again."""
        quiets = (self._manager.quiet, self._manager.outside)
        troubles = set(self._failures([self._look]))
        if sum(quiet.take_settled() for quiet in quiets):
            self._due_at = 0.0
        if time.monotonic() >= self._due_at and not troubles:
            troubles = set(self._failures(steps))
            self._due_at = 0.0 if troubles else time.monotonic() + ROUND_SECONDS
        for trouble in sorted(troubles - self._troubles):
            self._complain(trouble)
        self._troubles = troubles
        self._retry = min(self._retry * 2, RESCAN_SECONDS) if troubles else RETRY_SECONDS / 2
        return min(self._retry if troubles else RESCAN_SECONDS, *(quiet.wait() for quiet in quiets))

    def _look(self) -> None:
        self._manager.view()
        self._manager.outside.see(SETTINGS_FILE, repr(read_file(self._root, SETTINGS_FILE)))
        waiting = {str(file) for outbox in self._outboxes for file in outbox.glob("*.[mM][dD]")}
        for name in self._manager.outside.names() - waiting - {SETTINGS_FILE}:
            self._manager.outside.see(name, GONE, settled=True)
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
                        _Hint(folder, self._wake), str(folder), recursive=True, event_filter=_CHANGES
                    )
                except OSError as error:
                    self._complain(
                        f"no events come from {folder} ({error.strerror}); it is scanned every minute"
                    )
            yield
        finally:
            observer.stop()
            observer.join()


class _Hint(events.FileSystemEventHandler):
    """Wakes the loop, except for what happens in hidden places such as .git."""

    def __init__(self, folder: Path, wake: threading.Event) -> None:
        self._folder, self._wake = str(folder), wake

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = (os.fsdecode(path).removeprefix(self._folder) for path in (event.src_path, event.dest_path))
        if any(path and f"{os.sep}." not in path for path in paths):
            self._wake.set()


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
