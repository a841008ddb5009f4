"""The queue of agents' requests that await approval, and the audit log, in the git directory."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from vaultkit.agents.request import Decided, Request, new_request
from vaultkit.errors import ConflictError, VaultError
from vaultkit.git import Repository
from vaultkit.state.store import StateFile


class ApprovalQueue:
    """Pending requests, one file each, named by fingerprint. In a dry run it writes nothing."""

    def __init__(self, repo: Repository, *, dry_run: bool) -> None:
        self._folder, self._dry_run = repo.own_state("requests"), dry_run
        self._taken: set[str] = set()  # in a dry run
        self._decided = StateFile(self._folder / "decided.jsonl")

    def put(self, request: Request) -> None:
        """Add a request that is not yet waiting. A damaged file of it is replaced."""
        if (file := self._folder / f"{request.fingerprint}.json") in self.damaged():
            StateFile(file).read()  # raises if it is of a newer format, and so must stay
            self.take(request)
        self._create(file.name, request._asdict())

    def take(self, request: Request) -> None:
        """Remove a request from the queue."""
        if self._dry_run:
            self._taken.add(request.fingerprint)
        else:
            (self._folder / f"{request.fingerprint}.json").unlink(missing_ok=True)

    def reject(self, request: Request) -> None:
        """Remove a request and keep its fingerprint, so that asking again does not bring it back."""
        self._create(f"{request.fingerprint}.rejected", None)
        self.take(request)

    def holds(self, request: Request) -> bool:
        """Whether a request is in the queue."""
        return (self._folder / f"{request.fingerprint}.json").exists()

    def queued_at(self, request: Request) -> datetime:
        """Return when a request joined the queue, or the present time if it has not."""
        with suppress(FileNotFoundError):
            return datetime.fromtimestamp((self._folder / f"{request.fingerprint}.json").stat().st_mtime)
        return datetime.now()

    def is_rejected(self, request: Request) -> bool:
        """Whether the same request was rejected before."""
        return (self._folder / f"{request.fingerprint}.rejected").exists()

    def waiting(self) -> list[Request]:
        """Return the pending requests, oldest first. Skip rejected ones whose files a crash left."""
        found = filter(None, self._read().values())
        return [one for one in found if one.fingerprint not in self._taken and not self.is_rejected(one)]

    def damaged(self) -> list[Path]:
        """Return the request files that can't be read."""
        return [file for file, request in self._read().items() if request is None]

    def record(
        self,
        request: Request,
        status: str,
        pages: Iterable[str],
        *,
        commit: str | None = None,
        reason: str = "",
    ) -> None:
        """Keep what became of a waiting request, for its sender to read, and audit it."""
        self.audit(request, "approve", "done" if status == "approved" else status, commit)
        if not self._dry_run:
            time = datetime.now().astimezone().isoformat(timespec="seconds")
            sent = request.fingerprint, request.agent, request.action
            self._decided.append(Decided(*sent, status, reason, time, commit, (*sorted(pages),))._asdict())

    def decided(self) -> list[Decided]:
        """Return the recorded outcomes, oldest first. Skip a damaged line."""
        lines = (line for line in self._decided.read_lines() if line.keys() >= {*Decided._fields})
        return [Decided._make(line[key] for key in Decided._fields) for line in lines]

    def audit(self, request: Request, decision: str, outcome: str, commit: str | None = None) -> None:
        """Append a decision to the month's audit log, without the request's payload."""
        if self._dry_run:
            return
        now, fields = datetime.now().astimezone(), request._asdict()
        del fields["payload"]
        entry = {"time": now.isoformat(timespec="seconds"), **fields}
        entry |= {"decision": decision, "outcome": outcome, "commit": commit}
        self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        StateFile(self._folder / f"audit-{now:%Y-%m}.jsonl").append(entry)

    def _create(self, name: str, fields: dict[str, object] | None) -> None:
        if not self._dry_run:
            with suppress(ConflictError):  # another process has just done the same
                StateFile(self._folder / name).create(fields)

    def _read(self) -> dict[Path, Request | None]:
        found = {}
        for file in self._folder.glob("*.json"):
            with suppress(FileNotFoundError):  # another process has just removed it
                found[file.stat().st_mtime_ns, file] = _read_request(file)
        return {file: found[time, file] for time, file in sorted(found)}


def _read_request(file: Path) -> Request | None:
    """Return the request in a file, or None if it is damaged or its fingerprint is not the file's name."""
    from vaultkit.agents.writes import DECISIONS  # slow to import, and most often nothing waits

    with suppress(TypeError, KeyError, AttributeError, PermissionError, VaultError):
        stored = StateFile(file).read() or {}
        request = new_request(stored["agent"], stored["action"], stored["payload"], stored["channel"])
        if request.fingerprint == file.stem and request.action in DECISIONS:
            return request
    return None
