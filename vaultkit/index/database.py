"""SQLite caches. One that is missing, damaged or made by other code is rebuilt."""

import hashlib
import os
import sqlite3
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from glob import glob
from io import FileIO
from pathlib import Path

from platformdirs import user_cache_path

from vaultkit.errors import VaultError

PARSER = "markdown/**/*.py"

_PACKAGE = Path(__file__).parent.parent


class IndexLostError(VaultError):
    """An index was damaged, or lacked an entry, and must be filled again."""


class Database:
    """A versioned SQLite cache file, connected on first use."""

    def __init__(self, file: Path, schema: str, version: int) -> None:
        self.file, self._schema, self._version = file, schema, version
        self.generation = 0  # counts the times that it was emptied
        self._connection: sqlite3.Connection | None = None

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def empty(self) -> None:
        """Delete the cache's files."""
        self.close()
        self.generation += 1
        for suffix in ("", "-wal", "-shm"):
            with suppress(OSError):
                Path(f"{self.file}{suffix}").unlink()

    @contextmanager
    def opened(self, *, writing: bool = False) -> Iterator[sqlite3.Connection]:
        """Run one transaction. Damage empties the cache and raises IndexLostError, so a retry succeeds."""
        try:
            with self._connection or self._connect() as db:
                if writing:
                    db.execute("BEGIN IMMEDIATE")
                yield db
        except (sqlite3.DatabaseError, ValueError, TypeError) as error:  # the last two: a garbled row
            problem = f"cannot use the index {self.file}: {error}"
            if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_BUSY")):
                raise VaultError(f"{problem}; fix that and try again") from None
            self.empty()
            raise IndexLostError(f"{problem}; check that folder's disk, and that SQLite has FTS5") from None

    def _connect(self) -> sqlite3.Connection:
        with suppress(OSError):
            self.file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        keep = os.access(self.file.parent, os.W_OK)  # with nowhere to keep it, each run builds its own
        db = self._connection = sqlite3.connect(self.file if keep else ":memory:", timeout=120)
        db.execute("PRAGMA synchronous = OFF")
        stored = db.execute("PRAGMA user_version").fetchone()[0]
        if stored not in (0, self._version):
            raise sqlite3.DatabaseError("made by another version")
        if not stored:
            with suppress(sqlite3.OperationalError):  # another process is setting it right now
                db.execute("PRAGMA journal_mode = WAL")
            script = f"BEGIN IMMEDIATE; {self._schema} PRAGMA user_version = {self._version}; COMMIT;"
            db.executescript(script)
        return db


def cache_file(source: Path, suffix: str) -> Path:
    """Return where the cache of a vault or a file is kept, outside the vault."""
    name = hashlib.sha256(os.fsencode(source)).hexdigest()[:20]
    return user_cache_path("vaultkit", appauthor=False) / f"{name}{suffix}"


def columns(db: sqlite3.Connection, table: str, *names: str) -> list[list[str]]:
    """Return whole columns as text, several times sooner than row by row. No value may hold `//`."""
    joined = ", ".join(f"CAST(group_concat({name}, '//') AS BLOB)" for name in names)
    row = db.execute(f"SELECT {joined} FROM {table}").fetchone()
    return [[] if one is None else one.decode(errors="surrogatepass").split("//") for one in row]


@cache  # a watcher or a server goes on with its old code when the files are upgraded
def code_version(*patterns: str) -> int:
    """Return a number that changes with the Unicode version and with these source files."""
    code = hashlib.sha256(unicodedata.unidata_version.encode())
    for pattern in patterns:
        for source in sorted(glob(pattern, root_dir=_PACKAGE, recursive=True)):
            with FileIO(os.path.join(_PACKAGE, source)) as file:  # pathlib would take twice as long
                code.update(file.readall())
    return int.from_bytes(code.digest()[:3]) + 1
