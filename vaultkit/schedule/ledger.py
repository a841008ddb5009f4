"""What the scheduler and the outbox keep in the git directory: records, locks and the event log."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, TypeVar

from filelock import BaseFileLock, FileLock, Timeout

from vaultkit.disk.atomic import explained, remove, sync_folder, write_new
from vaultkit.disk.formats import fields_in
from vaultkit.errors import VaultError, explain
from vaultkit.git import Repository
from vaultkit.markdown.secrets import redact

R = TypeVar("R", bound=NamedTuple)

FORMAT = 1
LOG_BYTES = 256 * 1024  # for each of the log's two files
MAX_DETAIL = 500
PATIENCE = 5.0
_LARGEST = 1e11  # no date that can be shown lies beyond


class DamagedError(VaultError):
    """A record cannot be read. It is left as it is."""


class Event(NamedTuple):
    time: datetime | None
    job: str  # empty for what concerns no single job
    event: str
    detail: str


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]


def moment(instant: float) -> datetime | None:
    return datetime.fromtimestamp(int(instant), UTC).astimezone() if 0 < instant < _LARGEST else None


class Ledger:
    def __init__(self, repo: Repository, clock: Callable[[], float]) -> None:
        self.folder = repo.own_state("schedule")
        self._clock = clock
        # One for the whole process, since the scheduler posts notices while it holds this.
        self._guard = FileLock(self.folder / "ledger.lock", timeout=PATIENCE, is_singleton=True)
        self._logs = self.folder / "events.1.jsonl", self.folder / "events.jsonl"

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Be the only one to change anything here. It is held for moments only, and may be nested."""
        with explained(f"in {self.folder}"):
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                self._guard.acquire(poll_interval=0.005)
            except Timeout:
                raise VaultError(
                    f"another vaultkit process holds {self._guard.lock_file}; try again"
                ) from None
            try:
                yield
            finally:
                self._guard.release()

    def claim(self, name: str) -> BaseFileLock | None:
        """A lock that dies with this process, unless another has it."""
        try:
            return FileLock(self.folder / "locks" / name, thread_local=False).acquire(blocking=False).lock
        except Timeout:
            return None

    def read(self, name: str, blank: R, remedy: str) -> R | None:
        """The record in a file, which must have the fields and types of a blank one."""
        file = self.folder / name
        try:
            fields = fields_in(file.read_bytes(), FORMAT, file)
        except FileNotFoundError:
            return None
        except VaultError as newer:
            raise DamagedError(str(newer)) from None
        if not all(_fits(fields.get(key), like) for key, like in blank._asdict().items()):
            raise DamagedError(f"{file} is damaged; {remedy}")
        return blank._make(fields[key] for key in blank._fields)

    def write(self, name: str, record: NamedTuple) -> None:
        file, draft = self.folder / name, self.folder / "draft"
        with self.guard():
            file.parent.mkdir(exist_ok=True)
            remove(draft)
            write_new(draft, json.dumps({"format": FORMAT, **record._asdict()}, indent=1).encode() + b"\n")
            os.replace(draft, file)
            sync_folder(file.parent)

    def log(self, job: str, event: str, detail: str = "") -> Event:
        now, detail = self._clock(), " ".join(redact(detail).split())[:MAX_DETAIL]
        line = json.dumps({"format": FORMAT, "at": now, "job": job, "event": event, "detail": detail})
        older, newer = self._logs
        with self.guard():
            if newer.exists() and newer.stat().st_size + len(line) >= LOG_BYTES:
                os.replace(newer, older)
            with newer.open("a+b") as file:
                file.seek(max(0, file.tell() - 1))
                is_torn = file.read() not in (b"", b"\n")
                file.write(b"\n" * is_torn + line.encode() + b"\n")
        return Event(moment(now), job, event, detail)

    def events(self) -> list[Event]:
        with self.guard():
            logs = {file: file.read_bytes() for file in self._logs if file.exists()}
        return [_event(line, file) for file, data in logs.items() for line in data.splitlines()]


def _fits(value: object, like: object) -> bool:
    if type(like) in (int, float):
        return isinstance(value, int | float) and type(value) in (int, type(like)) and 0 <= value < _LARGEST
    return type(value) is type(like)


def _event(line: bytes, file: Path) -> Event:
    fields = fields_in(line, FORMAT, file)
    try:
        return Event(moment(fields["at"]), *(str(fields[key]) for key in Event._fields[1:]))
    except (ValueError, LookupError, TypeError):
        return Event(None, "", "damaged", "a line of the log cannot be read")


class ErrorReporter:
    """Catches what a long-running process must survive, and tells each trouble once while it lasts."""

    def __init__(self, ledger: Ledger, report: Callable[[str], None]) -> None:
        self._ledger, self._report = ledger, report
        self._told: dict[str, str] = {}

    @contextmanager
    def caught(self, subject: str, job: str = "") -> Iterator[None]:
        try:
            yield
        except Exception as error:
            message = f"{subject}: unexpected {type(error).__name__}"  # its own words might quote a URL
            if isinstance(error, VaultError | OSError):
                message = redact(explain(error))
            if self._told.get(subject) != message:
                self._told[subject] = message
                self._report(message)
                with suppress(VaultError):  # the trouble may be that nothing can be written
                    self._ledger.log(job, "trouble", message)
        else:
            self._told.pop(subject, None)
