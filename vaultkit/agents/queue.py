"""The requests that wait for a person, and the audit of decisions. Both are files in the git directory."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from vaultkit.agents.request import Request, new_request
from vaultkit.disk.atomic import create_file
from vaultkit.disk.formats import load_state, stamped
from vaultkit.errors import ConflictError, VaultError
from vaultkit.git import Repository

FORMAT = 1


class ApprovalQueue:
    """In a dry run it writes nothing."""

    def __init__(self, repo: Repository, *, dry_run: bool) -> None:
        self._folder, self._dry_run = repo.own_state("requests"), dry_run
        self._taken: set[str] = set()  # in a dry run

    def put(self, envelope: Request) -> None:
        """Keep a request that is not among those that wait. A damaged file of it is replaced."""
        if (file := self._folder / f"{envelope.fingerprint}.json") in self.damaged():
            load_state(file, FORMAT)  # raises if it is of a newer format, and so must stay
            self.take(envelope)
        self._create(file.name, stamped(FORMAT, envelope._asdict()))

    def take(self, envelope: Request) -> None:
        if self._dry_run:
            self._taken.add(envelope.fingerprint)
        else:
            (self._folder / f"{envelope.fingerprint}.json").unlink(missing_ok=True)

    def reject(self, envelope: Request) -> None:
        """Only its fingerprint stays, so that asking again does not bring it back."""
        self._create(f"{envelope.fingerprint}.rejected", b"")
        self.take(envelope)

    def holds(self, envelope: Request) -> bool:
        return (self._folder / f"{envelope.fingerprint}.json").exists()

    def is_rejected(self, envelope: Request) -> bool:
        return (self._folder / f"{envelope.fingerprint}.rejected").exists()

    def waiting(self) -> list[Request]:
        """Oldest first. A crash can leave the file of one that was rejected."""
        found = filter(None, self._read().values())
        return [one for one in found if one.fingerprint not in self._taken and not self.is_rejected(one)]

    def damaged(self) -> list[Path]:
        return [file for file, envelope in self._read().items() if envelope is None]

    def audit(self, envelope: Request, decision: str, outcome: str, commit: str | None = None) -> None:
        """One line in the month's file. It holds no word of the request."""
        if self._dry_run:
            return
        now, told = datetime.now().astimezone(), envelope._asdict()
        del told["payload"]
        entry = {"time": now.isoformat(timespec="seconds"), **told}
        entry |= {"decision": decision, "outcome": outcome, "commit": commit}
        self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with (self._folder / f"audit-{now:%Y-%m}.jsonl").open("ab", buffering=0) as file:
            file.write(stamped(FORMAT, entry))

    def _create(self, name: str, data: bytes) -> None:
        if not self._dry_run:
            self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            with suppress(ConflictError):  # another process has just done the same
                create_file(self._folder, name, data)

    def _read(self) -> dict[Path, Request | None]:
        found = {}
        for file in self._folder.glob("*.json"):
            with suppress(FileNotFoundError):  # another process has just settled it
                found[file.stat().st_mtime_ns, file] = _envelope(file)
        return {file: found[time, file] for time, file in sorted(found)}


def _envelope(file: Path) -> Request | None:
    """None unless the file holds the very request that its name is the fingerprint of."""
    with suppress(TypeError, KeyError, AttributeError, PermissionError, VaultError):
        stored = load_state(file, FORMAT)
        envelope = new_request(stored["agent"], stored["action"], stored["payload"], stored["channel"])
        if envelope.fingerprint == file.stem:
            return envelope
    return None
