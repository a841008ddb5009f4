"""The full-text index: each page as a whole, and each of its sections, in FTS5."""

import hashlib
import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from vaultkit.disk.files import blob_id
from vaultkit.index.database import PARSER, Database, code_version, columns
from vaultkit.markdown import fields
from vaultkit.markdown.editing.redacting import Hides, blank_hidden_links, targets_in
from vaultkit.markdown.model import Page
from vaultkit.markdown.names import name_key
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import fold, in_private_folder, stem_of
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.resolve import link_name
from vaultkit.search.query import Term
from vaultkit.search.sections import (
    BLANK,
    LABEL_LENGTH,
    SearchableText,
    TextSection,
    quotable,
    split_by_markup,
    split_sections,
)
from vaultkit.search.stems import STEMMER_VERSION, PageStemmer
from vaultkit.search.words import TOKENIZER, indexed, tokens

DIGEST_BYTES = 12
SHIFT = 21  # a section's row is its page's, and then its number in this many bits
MAX_SYNONYMS = 20

SCHEMA = f"""
CREATE TABLE IF NOT EXISTS pages (id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB UNIQUE, key TEXT);
CREATE TABLE IF NOT EXISTS cuts (id INTEGER PRIMARY KEY, digests BLOB, sections TEXT);
CREATE TABLE IF NOT EXISTS targets (id INTEGER, name BLOB, target BLOB, PRIMARY KEY (id, name, target))
    WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_name ON targets (name);
CREATE TABLE IF NOT EXISTS synonyms (id INTEGER, phrase TEXT, other TEXT, PRIMARY KEY (id, phrase, other))
    WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_phrase ON synonyms (phrase);
CREATE TABLE IF NOT EXISTS languages (id INTEGER, label TEXT, PRIMARY KEY (id, label)) WITHOUT ROWID;
CREATE VIRTUAL TABLE IF NOT EXISTS wholes USING fts5(names, text, tokenize = "{TOKENIZER}");
CREATE VIRTUAL TABLE IF NOT EXISTS sections USING fts5(title, heading, text, tokenize = "{TOKENIZER}");
"""

_LABELLED_LINK = lazy_pattern(r"\[\[(?<!!\[\[)([^\[\]|#\n]++)\|([^\[\]|\n]++)\]\]")
_LISTED = "(SELECT value FROM json_each(?))"
_PRIVATE_PATH = "/"  # stands for the name in a link that may lead into a private folder

HiddenLinks: TypeAlias = dict[str, list[str]]  # what the file is called that each link target means


class PageSource(NamedTuple):
    """A page's path, parse and bytes."""

    path: str
    page: Page
    data: bytes

    @classmethod
    def of(cls, path: str, page: Page, data: bytes) -> "PageSource":
        """Return a picklable copy for a worker process. A parse's read-only mappings can't be pickled."""
        return cls(path, page._replace(properties=dict(page.properties), property_lines={}), data)


def searchable_text(source: PageSource, hidden: HiddenLinks) -> tuple[Page, SearchableText]:
    """Return a page's parse and its searchable text, both without its hidden links."""
    if not hidden:
        return source.page, split_sections(*source)
    page, data = redacted(source.data, lambda target: hidden.get(target, ()))
    return page, split_sections(source.path, page, data.replace(BLANK, b" "))


def redacted(data: bytes, hides: Hides) -> tuple[Page, bytes]:
    """Redact hidden links and generated text. Return the parse, and bytes that keep their offsets."""
    data = blank_hidden_links(quotable(data), hides, BLANK)
    return parse(data.replace(BLANK, b"")), data


def key_with(blob: str, hidden: HiddenLinks) -> str:
    """Return the cache key of a blob from which these links are redacted."""
    return f"{blob} {digest(json.dumps(hidden, sort_keys=True)).hex()}" if hidden else blob


class IndexEntry(NamedTuple):
    """The rows that the index stores for one page."""

    path: str
    key: str
    digests: bytes
    cuts: str
    targets: set[tuple[bytes, bytes]]  # of all that may be a link, each after a name that it may mean
    whole: tuple[str, str]  # its names, and its text
    sections: list[tuple[str, str, str]]  # each one's title, heading and text
    synonyms: set[tuple[str, str]]
    languages: set[str]  # the labels of its stems


def entry_of(job: tuple[PageSource, HiddenLinks]) -> IndexEntry:
    """Build a page's index entry. This needs no database, so worker processes can do it."""
    source, hidden = job
    page, searchable = searchable_text(source, hidden)
    stemmer = PageStemmer([searchable.names, *searchable.texts])
    title = f"{indexed(searchable.title)} {stemmer.tokens(searchable.title)}"
    rows, stems = [], dict[str, None]()
    for section, text in zip(searchable.sections, searchable.texts, strict=True):
        heading, own = stemmer.tokens(section.heading), stemmer.tokens(text)
        rows.append((title, f"{indexed(section.heading)} {heading}", f"{indexed(text)} {own}"))
        stems |= dict.fromkeys([heading, own])  # a heading counts once
    names = f"{indexed(searchable.names)} {stemmer.tokens(searchable.names)}"
    return IndexEntry(
        source.path,
        key_with(blob_id(source.data), hidden),
        b"".join(map(digest, searchable.passages())),
        json.dumps(searchable.sections),
        set(_targets(source.data)),
        (names, " ".join([indexed(searchable.whole), *split_by_markup(searchable.whole), *stems])),
        rows,
        _synonyms(page, searchable),
        stemmer.labels,
    )


def _targets(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    for target in targets_in(quotable(data), BLANK):
        for name in {link_name(target), fold(target)}:
            yield _raw(name_key(name)), _raw(target)
        if in_private_folder(target.lstrip(".")):
            yield _raw(_PRIVATE_PATH), _raw(target)


def digest(passage: str) -> bytes:
    """Return the short hash under which a text's vector is stored."""
    return hashlib.blake2b(passage.encode(errors="replace"), digest_size=DIGEST_BYTES).digest()


class TextIndex:
    """The FTS5 index. Pages are identified by number, and a page that changes gets a new one."""

    def __init__(self, file: Path) -> None:
        sources = (f"search/{name}.py" for name in ("index", "languages", "sections", "stems", "words"))
        version = code_version(PARSER, *sources) + int.from_bytes(digest(STEMMER_VERSION)[:3])
        self.database = Database(file, SCHEMA, version)

    def state(self) -> object:
        """Return a token that changes whenever another process changes the index."""
        with self.database.opened() as db:
            return db, db.execute("PRAGMA data_version").fetchone()

    def seed_from(self, other: "TextIndex") -> None:
        """If this index is empty, make it a copy of the other."""
        with self.database.opened() as db:
            if other.database.file.exists() and not db.execute("SELECT 1 FROM pages LIMIT 1").fetchone():
                with other.database.opened() as source:
                    source.backup(db)

    def indexed_pages(self) -> tuple[dict[str, int], dict[str, str]]:
        """Return each page's number, and the key of each one's content as it was indexed."""
        with self.database.opened() as db:
            paths, numbers, keys = columns(db, "pages", "path", "id", "key")
            return dict(zip(paths, map(int, numbers), strict=True)), dict(zip(paths, keys, strict=True))

    def add(self, entries: Collection[IndexEntry]) -> dict[str, tuple[int, str]]:
        """Index pages, and return each one's number and key."""
        with self.database.opened(writing=True) as db:
            return {entry.path: (_insert(db, entry), entry.key) for entry in entries}

    def remove(self, paths: Iterable[str]) -> None:
        with self.database.opened(writing=True) as db:
            for path in paths:
                _remove(db, path)

    def languages(self) -> list[str]:
        """Return the labels of the stems in the index."""
        with self.database.opened() as db:
            return [label for (label,) in db.execute("SELECT DISTINCT label FROM languages ORDER BY 1")]

    def matching(self, terms: Collection[Term]) -> set[int]:
        """Return the pages that contain any of the terms."""
        return {page for (page,) in self._match("SELECT rowid FROM wholes(?)", terms)}

    def matching_all(self, terms: Collection[Term]) -> set[int]:
        return {page for (page,) in self._match("SELECT rowid FROM wholes(?)", terms, joint="AND")}

    def count(self, *terms: Term) -> int:
        """Return the number of pages that contain any of the terms."""
        return sum(count for (count,) in self._match("SELECT count(*) FROM wholes(?)", terms))

    def rough_scores(self, terms: Collection[Term]) -> dict[int, float]:
        """Return the BM25 score of every matching page, ignoring the terms' weights."""
        return dict(self._match("SELECT rowid, -bm25(wholes, 5, 1) FROM wholes(?)", terms))

    def page_scores(self, terms: Collection[Term], pages: Collection[int]) -> dict[int, float]:
        # The plus keeps SQLite from running the whole query again for each page.
        select = f"SELECT rowid, -bm25(wholes, 5, 1) FROM wholes(?) WHERE +rowid IN {_LISTED}"
        return dict(self._match(select, terms, json.dumps(list(pages))))

    def section_scores(self, terms: Collection[Term], pages: Collection[int]) -> dict[int, dict[int, float]]:
        """Return, for each page, the BM25 scores of its matching sections by section number."""
        found: dict[int, dict[int, float]] = {}
        select = (
            f"SELECT rowid, -bm25(sections, 5, 2, 1) FROM sections(?) WHERE rowid >> {SHIFT} IN {_LISTED}"
        )
        for row, score in self._match(select, terms, json.dumps(list(pages))):
            page, number = divmod(row, 1 << SHIFT)
            found.setdefault(page, {})[number] = score
        return found

    def _match(self, select: str, terms: Collection[Term], *more: str, joint: str = "OR") -> list[Any]:
        with self.database.opened() as db:
            return db.execute(select, [f" {joint} ".join(map(str, terms)), *more]).fetchall() if terms else []

    def section_count(self) -> int:
        with self.database.opened() as db:
            return int(db.execute("SELECT total(length(digests)) FROM cuts").fetchone()[0]) // DIGEST_BYTES

    def sections(self, page: int) -> list[TextSection]:
        with self.database.opened() as db:
            rows = db.execute("SELECT sections FROM cuts WHERE id = ?", [page])
            return [TextSection(*section) for (sections,) in rows for section in json.loads(sections)]

    def links_named(self, names: Collection[str]) -> list[tuple[str, str]]:
        """Return (page, target) for each link with one of these `name_key`s, or a private path."""
        select = "SELECT path, target FROM targets JOIN pages USING (id) WHERE name = ?"
        with self.database.opened() as db:
            rows = [row for name in (*names, _PRIVATE_PATH) for row in db.execute(select, [_raw(name)])]
        return [(_text(path), _text(target)) for path, target in rows]

    def digests(self, pages: Collection[int]) -> dict[int, list[bytes]]:
        """Return, for each page, the keys of its sections' vectors."""
        with self.database.opened() as db:
            rows = db.execute(
                f"SELECT id, digests FROM cuts WHERE id IN {_LISTED}", [json.dumps(list(pages))]
            )
            return {page: _digests(joined) for page, joined in rows}

    def all_digests(self) -> set[bytes]:
        with self.database.opened() as db:
            return {one for (joined,) in db.execute("SELECT digests FROM cuts") for one in _digests(joined)}

    def openings(self, pages: Collection[int], length: int) -> Mapping[int, str]:
        """Return the first `length` characters of each page's indexed text."""
        with self.database.opened() as db:
            select = f"SELECT rowid, substr(text, 1, ?) FROM wholes WHERE rowid IN {_LISTED}"
            return dict(db.execute(select, [length, json.dumps(list(pages))]))

    def synonyms(self, phrases: Collection[str]) -> list[tuple[str, str]]:
        """Return (phrase, synonym) pairs from aliases and link labels, the longest phrase first."""
        with self.database.opened() as db:
            select = f"""SELECT phrase, other FROM synonyms WHERE phrase IN {_LISTED}
                GROUP BY 1, 2 ORDER BY length(phrase) DESC, count(*) DESC, 1, 2 LIMIT {MAX_SYNONYMS}"""
            return db.execute(select, [json.dumps(list(phrases))]).fetchall()


def _digests(joined: bytes) -> list[bytes]:
    return [joined[at : at + DIGEST_BYTES] for at in range(0, len(joined), DIGEST_BYTES)]


def _remove(db: sqlite3.Connection, path: str) -> None:
    for (page,) in db.execute("SELECT id FROM pages WHERE path = ?", [_raw(path)]).fetchall():
        for table in ("pages", "cuts", "targets", "synonyms", "languages"):
            db.execute(f"DELETE FROM {table} WHERE id = ?", [page])
        db.execute("DELETE FROM wholes WHERE rowid = ?", [page])
        db.execute("DELETE FROM sections WHERE rowid >= ? AND rowid < ?", [page << SHIFT, page + 1 << SHIFT])


def _insert(db: sqlite3.Connection, entry: IndexEntry) -> int:
    _remove(db, entry.path)
    page = db.execute("INSERT INTO pages VALUES (NULL, ?, ?)", [_raw(entry.path), entry.key]).lastrowid or 0
    db.execute("INSERT INTO cuts VALUES (?, ?, ?)", [page, entry.digests, entry.cuts])
    db.executemany("INSERT INTO targets VALUES (?, ?, ?)", [(page, *pair) for pair in entry.targets])
    db.execute("INSERT INTO wholes (rowid, names, text) VALUES (?, ?, ?)", [page, *entry.whole])
    rows = ((row, *section) for row, section in enumerate(entry.sections, page << SHIFT))
    db.executemany("INSERT INTO sections (rowid, title, heading, text) VALUES (?, ?, ?, ?)", rows)
    db.executemany("INSERT INTO synonyms VALUES (?, ?, ?)", [(page, *pair) for pair in entry.synonyms])
    db.executemany("INSERT INTO languages VALUES (?, ?)", [(page, label) for label in entry.languages])
    return page


def _synonyms(page: Page, searchable: SearchableText) -> set[tuple[str, str]]:
    """Return synonym pairs: alias and title in both directions, and a link's label for its target."""
    pairs = [
        pair
        for alias in fields.aliases(page)
        for pair in ((alias, searchable.title), (searchable.title, alias))
    ]
    pairs += [(label, stem_of(target)) for target, label in _LABELLED_LINK.findall(searchable.whole)]
    phrases = {name: " ".join(tokens(name[:LABEL_LENGTH])) for name in set(chain.from_iterable(pairs))}
    found = {(phrases[one], phrases[other]) for one, other in pairs}
    return {(phrase, other) for phrase, other in found if phrase and other and phrase != other}


def _raw(path: str) -> bytes:
    """File names need not be valid Unicode, which SQLite's text must be."""
    return path.encode(errors="surrogatepass")


def _text(raw: bytes) -> str:
    return raw.decode(errors="surrogatepass")
