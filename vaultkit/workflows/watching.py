"""Watching a vault: events are only hints to look again, and a page is left alone until it is quiet."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

from vaultkit.errors import VaultError, explain
from vaultkit.store.machine import load_grants
from vaultkit.workflows.triage import Triage, triage
from vaultkit.writer.brain import Desk

RESCAN_SECONDS = 60.0  # an observer can go silent, as when the folder is replaced
GATHER_SECONDS = 0.1

# Reading a file raises events too, and we read what we watch.
_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirMovedEvent,
]


class Quiet:
    """When each file's present content was first seen. Its mtime may be that of another device."""

    def __init__(self, settle: float) -> None:
        self._settle = settle
        self._seen: dict[str, tuple[object, float]] = {}

    def see(self, name: str, content: object) -> None:
        if name not in self._seen or self._seen[name][0] != content:
            self._seen[name] = content, time.monotonic()

    def waits(self) -> dict[str, float]:
        """The seconds that each restless file has yet to wait."""
        now = time.monotonic()
        return {name: left for name, (_, at) in self._seen.items() if (left := at + self._settle - now) > 0}


class _Hint(events.FileSystemEventHandler):
    def __init__(self, wake: threading.Event) -> None:
        self._wake = wake

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        self._wake.set()


@contextmanager
def _observing(folders: list[Path], wake: threading.Event) -> Iterator[None]:
    observer = Observer()
    for folder in filter(Path.is_dir, folders):
        observer.schedule(_Hint(wake), str(folder), recursive=True, event_filter=_CHANGES)
    observer.start()
    try:
        yield
    finally:
        observer.stop()
        observer.join()


def watch_intake(desk: Desk, settle: float, report: Callable[[Triage], None]) -> None:
    """Triage as pages arrive, until the process is interrupted."""
    root, quiet, wake = desk.storage.root, Quiet(settle), threading.Event()
    desk.storage.require_repository()
    outboxes = [grant.outbox for grant in load_grants(root).values() if grant.outbox]
    intake = root / desk.view().settings.folders.intake
    intake.mkdir(parents=True, exist_ok=True)

    def outbox_ready(file: Path) -> bool:
        quiet.see(str(file), (file.stat().st_size, file.stat().st_mtime_ns))
        return str(file) not in quiet.waits()

    with _observing([intake, *outboxes], wake):
        while True:
            wake.clear()
            try:
                disk = desk.storage.disk()
                for path in disk.pages("intake"):
                    quiet.see(path, disk.key(path))
                desk.busy = set(quiet.waits())
                report(triage(desk, outbox_ready))
            except (VaultError, OSError) as error:
                report(Triage([], [], [explain(error)]))
            wake.wait(
                min(
                    [
                        *quiet.waits().values(),
                        GATHER_SECONDS if desk.busy - quiet.waits().keys() else RESCAN_SECONDS,
                    ]
                )
            )
            time.sleep(GATHER_SECONDS)
