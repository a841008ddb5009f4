"""The resolvers' state: spending, cached answers and the call log, in SQLite for its transactions."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from vaultkit.disk.formats import require_format
from vaultkit.errors import VaultError

FORMAT = 1

# Amounts are millionths of a US dollar, and times are seconds since 1970.
_TABLES = (
    "charges (id INTEGER PRIMARY KEY, at REAL, resolver TEXT, entity TEXT, amount INTEGER, settled INTEGER)",
    "answers (request TEXT PRIMARY KEY, expires REAL, resolution TEXT)",
    "calls (at REAL, resolver TEXT, path TEXT, outcome TEXT, seconds REAL)",
    "rests (key TEXT, scope TEXT, until REAL, PRIMARY KEY (key, scope))",
    "notes (name TEXT PRIMARY KEY, value TEXT)",
)
_INDEXES = (("charges", "at"), ("answers", "expires"), ("calls", "at"))


class ResolverState:
    """The resolvers' database, which every process shares."""

    def __init__(self, file: Path) -> None:
        self.file = file

    @contextmanager
    def opened(self, *, durable: bool = False) -> Iterator[sqlite3.Connection]:
        """Run one exclusive transaction. A `durable` one has reached the disk when it ends."""
        self.file.parent.mkdir(parents=True, exist_ok=True)
        if not self.file.exists():
            os.close(os.open(self.file, os.O_CREAT | os.O_RDWR, 0o600))  # it may hold mail and tokens
        try:
            with closing(sqlite3.connect(self.file, timeout=60, isolation_level=None)) as db, db:
                db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                db.execute("PRAGMA journal_mode = TRUNCATE")
                db.execute("BEGIN IMMEDIATE")
                self._prepare(db)
                yield db
        except sqlite3.DatabaseError as error:
            # It is never made anew, as a cache would be: that would forget what was spent today.
            raise VaultError(
                f"cannot use {self.file}: {error}. If it is damaged, move it away; "
                "today's spending then counts from nothing"
            ) from None

    def _prepare(self, db: sqlite3.Connection) -> None:
        (stored,) = db.execute("PRAGMA user_version").fetchone()
        require_format(stored, FORMAT, self.file)
        if not stored:
            for table in _TABLES:
                db.execute(f"CREATE TABLE {table}")
            for table, column in _INDEXES:
                db.execute(f"CREATE INDEX {table}_by_{column} ON {table} ({column})")
            db.execute(f"PRAGMA user_version = {FORMAT}")

    def recall(self, name: str) -> str | None:
        """Return the text that is stored under a name, if any."""
        with self.opened() as db:
            row = db.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        return str(row[0]) if row else None

    def remember(self, name: str, value: str) -> None:
        """Store text durably under a name."""
        with self.opened(durable=True) as db:
            db.execute("REPLACE INTO notes VALUES (?, ?)", (name, value))
