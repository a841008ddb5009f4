"""The index: a SQLite cache of parsed pages, keyed by git blob id. Deleting it loses nothing."""

import json
import sqlite3
from collections.abc import Callable, Collection, Generator, Iterable
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from vaultkit.checks.index_terms import terms
from vaultkit.disk.workers import in_parallel
from vaultkit.index.database import Database, cache_file, code_version, columns
from vaultkit.markdown.labels import Labels, labels_of
from vaultkit.markdown.model import Checkbox, CitedClaim, Heading, Link, Location, Page, SourceCoverage
from vaultkit.markdown.parse import parse

T = TypeVar("T")

# The code that a row depends on. import-linter keeps the rest of markdown/ out of a parse.
_SOURCES = (
    "markdown/*.py",
    "markdown/reading/*.py",
    "checks/index_terms.py",
    "index/parses.py",
)

BATCH = 500
RECENT_PAGES = 256  # each check of a page asks for its parse again
SPARE_PARSES = 2000  # those of recent versions, which the hook may need for HEAD

SCHEMA = """
CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stamp INTEGER, key TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS parses (id INTEGER PRIMARY KEY, key TEXT UNIQUE, labels TEXT, page TEXT);
CREATE TABLE IF NOT EXISTS terms (term BLOB, parse INTEGER, PRIMARY KEY (term, parse)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT);
"""


class Seen(NamedTuple):
    """Each file's last recorded stamp, and its key. An object for each file would slow every command."""

    stamps: dict[str, int]
    keys: dict[str, str]

    def of(self, path: str) -> tuple[int | None, str | None]:
        return self.stamps.get(path), self.keys.get(path)


class StoredParse(NamedTuple):
    """A parsed page, serialized as a row of the index."""

    key: str
    labels: str
    page: str
    terms: list[bytes]


def pack(key: str, page: Page) -> StoredParse:
    """Serialize a parsed page for the index."""
    return StoredParse(key, _json(labels_of(page)), serialized(page), list(map(_raw, terms(page))))


def serialized(page: Page) -> str:
    """Return a parsed page as text for `unpack`."""
    return _json(page)


class Unparsed(NamedTuple):
    """A file's content, waiting to be parsed."""

    key: str
    data: bytes
    canvas: bool


def parse_all(files: Iterable[Unparsed]) -> Generator[StoredParse, None, None]:
    """Parse files for the index, in parallel if there are many. Close the result to end any workers."""
    return in_parallel(_parsed, files, lambda file: len(file.data))


def _parsed(file: Unparsed) -> StoredParse:
    return pack(file.key, parse(file.data, file.canvas))


class Index(Database):
    """One vault's cache of parsed pages, of file stamps and of small named values."""

    def __init__(self, root: Path) -> None:
        super().__init__(cache_file(root, ".sqlite"), SCHEMA, code_version(*_SOURCES))
        self.added = 0  # counts the parses that this process has stored
        self.page = lru_cache(RECENT_PAGES)(self._read_page)
        self._seen: Seen | None = None

    def close(self) -> None:
        super().close()
        self._seen = None

    def seen(self) -> Seen:
        """Return each file's last recorded stamp and key."""
        if self._seen is None:
            with self.opened() as db:
                paths, stamps, keys = columns(db, "files", "path", "stamp", "key")
                self._seen = Seen(
                    dict(zip(paths, map(int, stamps), strict=True)), dict(zip(paths, keys, strict=True))
                )
        return self._seen

    def record(self, now: Seen, paths: Iterable[str]) -> None:
        """Replace what `seen` gives. Only these files may differ from it."""
        last = self.seen()
        rows = [(_raw(path), *now.of(path)) for path in paths if now.of(path) != last.of(path)]
        if rows:
            with self.opened() as db:
                db.executemany("REPLACE INTO files VALUES (?, ?, ?)", [row for row in rows if row[2]])
                db.executemany("DELETE FROM files WHERE path = ?", [row[:1] for row in rows if not row[2]])
        self._seen = now

    def lacking(self, keys: Collection[str]) -> set[str]:
        """Return those of the keys that have no stored parse."""
        with self.opened() as db:  # one row is read much sooner than thousands
            (held,) = db.execute("SELECT group_concat(key, char(10)) FROM parses").fetchone()
        return set(keys).difference((held or "").split("\n"))

    def holds(self, key: str) -> bool:
        with self.opened() as db:
            return db.execute("SELECT 1 FROM parses WHERE key = ?", [key]).fetchone() is not None

    def add(self, parses: Iterable[StoredParse]) -> None:
        """Store parses. Batches bound the memory, and let an interrupted first index resume."""
        rest = iter(parses)
        while batch := list(islice(rest, BATCH)):
            with self.opened() as db:
                for *values, its_terms in batch:
                    row = db.execute("INSERT OR IGNORE INTO parses VALUES (NULL, ?, ?, ?)", values)
                    if row.rowcount:
                        self.added += 1
                        rows = [(term, row.lastrowid) for term in its_terms]
                        db.executemany("INSERT INTO terms VALUES (?, ?)", rows)

    def _read_page(self, key: str) -> Page:
        with self.opened() as db:
            if row := db.execute("SELECT page FROM parses WHERE key = ?", [key]).fetchone():
                return unpack(row[0])
            raise sqlite3.DatabaseError("a parse is missing")

    def pages(self, keys: Collection[str]) -> dict[str, Page]:
        return self._column("page", keys, unpack)

    def labels(self, keys: Collection[str]) -> dict[str, Labels]:
        """Return the pages' labels by key, which is cheaper than loading the pages."""
        return self._column("labels", keys, lambda text: Labels(*json.loads(text)))

    def _column(self, name: str, keys: Collection[str], read: Callable[[str], T]) -> dict[str, T]:
        with self.opened() as db:
            query = f"SELECT key, {name} FROM parses WHERE key IN (SELECT value FROM json_each(?))"
            found = {key: read(text) for key, text in db.execute(query, [json.dumps(list(keys))])}
            if len(found) < len(keys):
                raise sqlite3.DatabaseError("a parse is missing")
        return found

    def having(self, term: str) -> list[str]:
        """Return the keys of the pages that have a term."""
        with self.opened() as db:
            query = "SELECT key FROM terms JOIN parses ON id = parse WHERE term = ?"
            return [key for (key,) in db.execute(query, [_raw(term)])]

    def terms_from(self, prefix: str) -> list[str]:
        """Return the terms that start with a prefix."""
        with self.opened() as db:
            query = "SELECT DISTINCT term FROM terms WHERE term BETWEEN ? AND ?"
            rows = db.execute(query, [_raw(prefix), _raw(prefix) + b"\xff"])
            return [term.decode(errors="surrogatepass") for (term,) in rows]

    def note(self, name: str) -> Any:
        """Return a cached JSON value, or None."""
        with self.opened() as db:
            row = db.execute("SELECT value FROM notes WHERE name = ?", [name]).fetchone()
            return row and json.loads(row[0])

    def set_note(self, name: str, value: object) -> None:
        with self.opened() as db:
            db.execute("REPLACE INTO notes VALUES (?, ?)", (name, json.dumps(value)))

    def prune(self) -> None:
        """Delete the parses of old page versions, once there are many."""
        with self.opened() as db:
            (count,) = db.execute("SELECT count(*) FROM parses").fetchone()
            if count > len(self.seen().keys) + 2 * SPARE_PARSES:
                unused = "SELECT id FROM parses WHERE key NOT IN (SELECT key FROM files) ORDER BY id DESC"
                db.execute(f"DELETE FROM parses WHERE id IN ({unused} LIMIT -1 OFFSET {SPARE_PARSES})")
                db.execute("DELETE FROM terms WHERE parse NOT IN (SELECT id FROM parses)")


def _raw(text: str) -> bytes:
    """Encode text for a BLOB column. File names need not be valid Unicode, but SQLite's text must be."""
    return text.encode(errors="surrogatepass")


_json = json.JSONEncoder(separators=(",", ":"), default=dict).encode

# As `_make`, without its call into Python: a check makes some ten of these for each page.
_link: Callable[[list[Any]], Link] = partial(tuple.__new__, Link)
_heading: Callable[[list[Any]], Heading] = partial(tuple.__new__, Heading)


def _cited_claim(row: list[Any]) -> CitedClaim:
    return CitedClaim(row[0], tuple(one if isinstance(one, str) else _link(one) for one in row[1]))


def unpack(text: str) -> Page:
    """Return the page that was `serialized`."""
    row: list[Any] = json.loads(text)
    (
        properties,
        lines,
        unreadable,
        heading,
        sentence,
        links,
        headings,
        blocks,
        tags,
        evidence,
        cited_claims,
        tasks,
        conflicts,
        query_words,
        secrecy,
        *locations,
    ) = row
    return Page(
        properties,
        lines,
        unreadable and Location(*unreadable),
        heading,
        sentence,
        tuple(map(_link, links)),
        tuple(map(_heading, headings)),
        tuple(blocks),
        tuple(tags),
        SourceCoverage._make(evidence),
        tuple(map(_cited_claim, cited_claims)) if cited_claims else (),
        tuple(map(Checkbox._make, tasks)) if tasks else (),
        tuple(conflicts),
        tuple(query_words),
        secrecy,
        *[tuple(map(Location._make, group)) if group else () for group in locations],
    )
