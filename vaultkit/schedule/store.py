"""The state of the scheduler and of the notice outbox: records, locks and the event log."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple, TypeVar

from filelock import BaseFileLock, FileLock, Timeout

from vaultkit.disk.atomic import explain_write_errors
from vaultkit.disk.formats import encode_record
from vaultkit.errors import VaultError, explain
from vaultkit.git import Repository
from vaultkit.markdown.secrets import redact
from vaultkit.state.store import MAX_NUMBER, StateFile

R = TypeVar("R", bound=NamedTuple)

LOG_BYTES = 256 * 1024  # for each of the log's two files
MAX_DETAIL = 500
LOCK_TIMEOUT = 5.0


class Event(NamedTuple):
    """One line of the scheduler's log."""

    time: datetime | None
    job: str  # empty for what concerns no single job
    event: str
    detail: str


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]


def local_time(instant: float) -> datetime | None:
    """Convert a timestamp to local time, or to None if it is unset or out of range."""
    return datetime.fromtimestamp(int(instant), UTC).astimezone() if 0 < instant < MAX_NUMBER else None


class ScheduleStore:
    """The `schedule/` folder in the git directory, shared by all processes."""

    def __init__(self, repo: Repository, clock: Callable[[], float]) -> None:
        self.folder = repo.own_state("schedule")
        self._clock = clock
        # One for the whole process, since the scheduler posts notices while it holds this.
        self._guard = FileLock(self.folder / "ledger.lock", timeout=LOCK_TIMEOUT, is_singleton=True)
        self._logs = StateFile(self.folder / "events.1.jsonl"), StateFile(self.folder / "events.jsonl")

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Hold the folder's lock. It is reentrant, and must be held only briefly."""
        with explain_write_errors(f"in {self.folder}"):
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
        """Take a named lock that ends with this process. Return None if another has it."""
        try:
            return FileLock(self.folder / "locks" / name, thread_local=False).acquire(blocking=False).lock
        except Timeout:
            return None

    def read(self, name: str, blank: R, remedy: str) -> R | None:
        """Return a record, if there is one. It must have the fields and types of `blank`."""
        return StateFile(self.folder / name).read_as(blank, remedy)

    def write(self, name: str, record: NamedTuple) -> None:
        with self.guard():
            StateFile(self.folder / name).write(record._asdict())

    def log(self, job: str, event: str, detail: str = "") -> Event:
        """Append an event, with secrets redacted. A full log is rotated first."""
        now, detail = self._clock(), " ".join(redact(detail).split())[:MAX_DETAIL]
        fields, (older, newer) = {"at": now, "job": job, "event": event, "detail": detail}, self._logs
        with self.guard():
            size = newer.path.stat().st_size if newer.path.exists() else 0
            if size + len(encode_record(newer.format, fields)) > LOG_BYTES:
                newer.path.replace(older.path)
            newer.append(fields)
        return _event(fields)

    def events(self) -> list[Event]:
        with self.guard():
            return [_event(fields) for log in self._logs for fields in log.read_lines()]


def _event(fields: dict[str, Any]) -> Event:
    try:
        return Event(local_time(fields["at"]), *(str(fields[key]) for key in Event._fields[1:]))
    except (ValueError, LookupError, TypeError):
        return Event(None, "", "damaged", "a line of the log cannot be read")


class ErrorReporter:
    """Catches the errors that a long-running process must survive, and reports each only once."""

    def __init__(self, ledger: ScheduleStore, report: Callable[[str], None]) -> None:
        self._ledger, self._report = ledger, report
        self._reported: dict[str, str] = {}

    @contextmanager
    def caught(self, subject: str, job: str = "") -> Iterator[None]:
        """Catch and report an error in the block, unless it repeats the subject's last one."""
        try:
            yield
        except Exception as error:
            message = f"{subject}: unexpected {type(error).__name__}"  # its message might quote a URL
            if isinstance(error, VaultError | OSError):
                message = redact(explain(error))
            if self._reported.get(subject) != message:
                self._reported[subject] = message
                self._report(message)
                with suppress(VaultError):  # the error may be that nothing can be written
                    self._ledger.log(job, "trouble", message)
        else:
            self._reported.pop(subject, None)
