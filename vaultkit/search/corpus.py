"""Keeps a full-text index and its vectors up to date with the pages that a caller may see."""

from collections.abc import Iterator, Sequence, Set
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from vaultkit.disk.files import blob_id
from vaultkit.disk.progress import report_progress
from vaultkit.disk.workers import in_parallel
from vaultkit.index.snapshots import ATTACHMENT
from vaultkit.markdown.model import Page
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import is_markdown
from vaultkit.privacy.redaction import redact_text
from vaultkit.search.filters import SearchFilter
from vaultkit.search.index import HiddenLinks, PageSource, TextIndex, digest, entry_of, searchable_text
from vaultkit.search.scope import Scope

if TYPE_CHECKING:
    from vaultkit.search.vectors import Vectors

BATCH = 50  # pages indexed at a time, which bounds the memory and lets an interrupted run resume


class Corpus:
    """The text index and vectors for one level of access: the owner's, or that of agents."""

    def __init__(self, file: Path) -> None:
        self.index = TextIndex(file)
        self.vectors: Vectors | None = None
        self.numbers: dict[str, int] = {}  # each page's
        self.paths: dict[int, str] = {}  # the same, the other way round
        self._keys: dict[str, str] = {}  # of the contents that have those numbers
        self._last: tuple[SearchFilter, object] | None = None  # the pages and the index's state at that time
        self._pdfs: dict[
            str, str
        ] = {}  # as they were then, since a view does not notice an attachment's change
        self._scoped: tuple[object, set[int]] | None = None
        self._embedded: object = None  # the numbers by which the vectors are arranged
        self._unembedded: tuple[object, int] | None = None  # the numbers, and the count for them

    def refresh(self, reader: SearchFilter, other: "Corpus") -> None:
        """Index what has changed. An empty index starts as a copy of the other, which is mostly the same."""
        state = self.index.state()
        if self._last == (reader, state) and self._pdfs == reader.pdfs:
            return
        is_known, self._last = self._last and self._last[1] == state, None
        self._pdfs = reader.pdfs
        if not is_known:
            self.index.seed_from(other.index)
        reader.find_hidden_links(self.index)
        keys = reader.keys()
        if not is_known or keys != self._keys:
            state = self._update(reader, keys)
        # A page that was saved meanwhile is looked at again by the next search.
        self._last = (reader, state) if keys == self._keys else None

    def _update(self, reader: SearchFilter, keys: dict[str, str]) -> object:
        state, (numbers, stored) = self.index.state(), self.index.indexed_pages()
        if stale := sorted(path for path, key in keys.items() if stored.get(path) != key):
            added = self._add(reader, stale)
            reader.find_hidden_links(self.index)  # only now does the index know these pages' links
            changed = {path: key for path in stale if (key := reader.key(path)) != keys[path]}
            added |= self._add(reader, list(changed))
            keys |= changed
            for path, (number, key) in added.items():
                numbers[path], stored[path] = number, key
        if len(stored) > len(keys):
            self.index.remove(stored.keys() - keys)
        if (now := self.index.state()) != state or len(stored) > len(keys):
            state, (numbers, stored) = now, self.index.indexed_pages()
            for path in stored.keys() - keys:  # another process has added it meanwhile
                del numbers[path], stored[path]
        self.numbers, self._keys = numbers, stored
        self.paths = dict(zip(numbers.values(), numbers, strict=True))
        return state

    def _add(self, reader: SearchFilter, paths: Sequence[str]) -> dict[str, tuple[int, str]]:
        added: dict[str, tuple[int, str]] = {}
        with closing(in_parallel(entry_of, _sources(reader, paths), lambda one: len(one[0].data))) as entries:
            for at in range(0, len(paths), BATCH):
                added |= self.index.add(batch := list(islice(entries, BATCH)))
                report_progress("Indexing pages", at + len(batch), len(paths))
        return added

    def in_scope(self, reader: SearchFilter, scope: Scope) -> Set[int]:
        """Return the pages in the collection and folder. The answer is cached for the next search."""
        if not (scope.collection or scope.folder):
            return self.paths.keys()
        asked = reader, self.numbers, scope.collection, scope.folder
        if self._scoped is None or self._scoped[0] != asked:
            self._scoped = (
                asked,
                {self.numbers[path] for path in scope.paths(reader.disk, list(self.numbers))},
            )
        return self._scoped[1]

    def unembedded(self, vectors: "Vectors") -> int:
        """Count the sections that have no vector."""
        if self._embedded is self.numbers:
            return 0
        if self._unembedded is None or self._unembedded[0] is not self.numbers:
            self._unembedded = self.numbers, vectors.count_missing(self.index.all_digests())
        return self._unembedded[1]

    def embed(self, reader: SearchFilter, vectors: "Vectors", other: "Corpus") -> int:
        """Embed the sections that have no vector, and return their number."""
        if self._embedded is self.numbers and len(vectors.space.pages) == len(self.numbers):
            return 0
        shared = filter(reader.disk.is_shared, filter(is_markdown, self.numbers))  # nobody has marked a PDF
        paths = shared if vectors.hosted else self.numbers
        pages = {(path, reader.key(path)): self.numbers[path] for path in paths}
        added = vectors.update(pages, self.index.digests, partial(_passages, reader, hosted=vectors.hosted))
        if added:
            vectors.prune(lambda: self.index.all_digests() | other.index.all_digests())
        self._embedded = self.numbers
        return added


def _sources(reader: SearchFilter, paths: Sequence[str]) -> Iterator[tuple[PageSource, HiddenLinks]]:
    for at in range(0, len(paths), BATCH):
        pages = reader.disk.pages_uncached(list(filter(is_markdown, batch := paths[at : at + BATCH])))
        yield from (_source(reader, path, pages.get(path, ATTACHMENT)) for path in batch)


def _source(reader: SearchFilter, path: str, known: Page) -> tuple[PageSource, HiddenLinks]:
    data = reader.read(path)
    is_known = path in reader.pdfs or blob_id(data) == reader.disk.key(path)
    page = known if is_known else parse(data)  # it was saved just now
    page = page._replace(links=())  # less to send
    return PageSource.of(path, page, data), reader.hidden_links.get(path, {})


def _passages(reader: SearchFilter, path: str, *, hosted: bool) -> dict[bytes, str]:
    """Return a page's texts to embed, keyed by the digests under which their vectors are stored."""
    disk = reader.disk
    source, hidden = _source(reader, path, disk.page(path))
    passages = {digest(text): text for text in searchable_text(source, hidden)[1].passages()}
    if not hosted:
        return passages
    if blob_id(source.data) != disk.key(path):  # it was saved just now, perhaps as a private page
        return {}
    return {one: redact_text(disk, path, text, source.data) for one, text in passages.items()}
