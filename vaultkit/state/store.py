"""The store of local state: versioned JSON records, and append-only logs of them.

A record is replaced atomically, and only its owner can read it. A file that a newer release wrote raises
`UnreadableStateError`. Damage reads as an empty record or, for state that can't be rebuilt, raises too.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from vaultkit.disk.formats import UnreadableStateError, decode_record, encode_record
from vaultkit.git import Repository

R = TypeVar("R", bound=NamedTuple)

MAX_NUMBER = 1e11  # as a time in seconds, later than any date that can be shown


class StateFile(NamedTuple):
    """A file that holds one record or, if it is a log, one record a line."""

    path: Path
    format: int = 1

    def read(self) -> dict[str, Any] | None:
        """Return the record's fields: None if the file is missing, and no fields if it is damaged."""
        try:
            return decode_record(self.path.read_bytes(), self.format, self.path)
        except FileNotFoundError:
            return None

    def read_as(self, blank: R, remedy: str) -> R | None:
        """Return the record, or None if it is missing. It must have the fields and types of `blank`."""
        if (fields := self.read()) is None:
            return None
        if not all(_fits(fields.get(key), like) for key, like in blank._asdict().items()):
            raise UnreadableStateError(f"{self.path} is damaged; {remedy}")
        return blank._make(fields[key] for key in blank._fields)

    def write(self, fields: Mapping[str, object]) -> None:
        """Replace the record. Read it first, so that a newer release's is never overwritten."""
        from vaultkit.disk.atomic import overwrite, sync_folder  # here, since the hook imports this module

        overwrite(self.path, encode_record(self.format, fields), 0o600)
        sync_folder(self.path.parent)

    def create(self, fields: Mapping[str, object] | None) -> None:
        """Write a new record or an empty marker, in a private folder. Raise ConflictError if it exists."""
        from vaultkit.disk.atomic import create_file

        data = b"" if fields is None else encode_record(self.format, fields)
        self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        create_file(self.path.parent, self.path.name, data)

    def read_lines(self) -> list[dict[str, Any]]:
        """Return the log's records, oldest first. A damaged line has no fields."""
        lines = self.path.read_bytes().splitlines() if self.path.exists() else []
        return [decode_record(line, self.format, self.path) for line in lines]

    def append(self, *records: Mapping[str, object]) -> None:
        """Add records to the log in one write, so that concurrent processes lose none of each other's."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a+b", buffering=0) as log:
            log.seek(max(0, log.tell() - 1))
            is_torn = log.read(1) not in (b"", b"\n")  # a crash cut the last line short
            log.write(b"\n" * is_torn + b"".join(encode_record(self.format, one) for one in records))


def state_file(repo: Repository, name: str) -> StateFile:
    """Return a vault's state file with a name such as `advice.json`, in the git directory."""
    return StateFile(repo.own_state(Path(name).stem).with_suffix(Path(name).suffix))


def _fits(value: object, like: object) -> bool:
    if type(like) in (int, float):
        return isinstance(value, int | float) and type(value) in (int, type(like)) and 0 <= value < MAX_NUMBER
    return type(value) is type(like)
