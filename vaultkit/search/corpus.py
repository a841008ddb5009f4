"""Keeps a full-text index and its vectors up to date with the pages that a caller may see."""

from collections.abc import Iterator, Sequence, Set
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from vaultkit.disk.files import blob_id
from vaultkit.disk.progress import report_progress
from vaultkit.disk.workers import in_parallel
from vaultkit.index.snapshots import ATTACHMENT, Version, differing
from vaultkit.markdown.model import Page
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import is_markdown
from vaultkit.privacy.redaction import redact_text
from vaultkit.search.filters import SearchFilter
from vaultkit.search.index import HiddenLinks, PageSource, TextIndex, digest, entry_of, searchable_text
from vaultkit.search.scope import Scope, excluded

if TYPE_CHECKING:
    from vaultkit.search.vectors import Vectors

BATCH = 50  # pages indexed at a time, which bounds the memory and lets an interrupted run resume


class _Indexed(NamedTuple):
    """What the index was last brought up to date with."""

    reader: SearchFilter
    pdfs: dict[str, str]  # since a view does not notice an attachment's change
    state: object  # the index's
    version: Version
    doubtful: set[str]  # files whose entries may change while they don't


class Corpus:
    """The text index and vectors for one level of access: the owner's, or that of agents."""

    def __init__(self, file: Path) -> None:
        self.index = TextIndex(file)
        self.vectors: Vectors | None = None
        self.numbers: dict[str, int] = {}  # each page's
        self.paths: dict[int, str] = {}  # the same, the other way round
        self._keys: dict[str, str] = {}  # of the contents that have those numbers
        self._last: _Indexed | None = None
        self._scoped: tuple[object, set[int]] | None = None
        self._is_embedded = False  # whether the vectors are arranged by those numbers
        self._unembedded: int | None = None

    def refresh(self, reader: SearchFilter, other: "Corpus") -> None:
        """Index what has changed. An empty index starts as a copy of the other, which is mostly the same."""
        disk, state, last = reader.disk, self.index.state(), self._last
        if last and (last.reader, last.pdfs, last.state) == (reader, reader.pdfs, state):
            return
        self._last, version = None, disk.version
        if not last or last.state != state:
            self.index.seed_from(other.index)
            last, state = None, self.index.state()
            self._hold(*self.index.indexed_pages())
        reader.find_hidden_links(self.index)
        if last and last.reader.disk.settings == disk.settings:
            paths = disk.changed_since(last.version) | last.doubtful
        else:
            paths = differing(self._keys, version.keys) | excluded(disk, self._keys)
        paths |= reader.exceptions()
        keys = reader.keys(filter(disk.files.__contains__, paths))
        self._remove([path for path in paths if path in self._keys and path not in keys])
        saved = self._update(reader, keys)
        if self.index.state() == state:
            # A page that was saved meanwhile is looked at again by the next search.
            self._last = None if saved else _Indexed(reader, reader.pdfs, state, version, reader.exceptions())
        else:  # another process has written too, perhaps pages that this caller must not see
            numbers, stored = self.index.indexed_pages()
            self._hold({path: numbers[path] for path in self.numbers if path in numbers}, stored)

    def _hold(self, numbers: dict[str, int], keys: dict[str, str]) -> None:
        self.numbers, self._keys = numbers, keys
        self.paths = dict(zip(numbers.values(), numbers, strict=True))
        self._scoped, self._is_embedded, self._unembedded = None, False, None

    def _remove(self, paths: Sequence[str]) -> None:
        if paths:
            self.index.remove(paths)
        for path in paths:
            self._forget(path)

    def _forget(self, path: str) -> None:
        if path in self.numbers:
            del self.paths[self.numbers.pop(path)], self._keys[path]
        self._scoped, self._is_embedded, self._unembedded = None, False, None

    def _update(self, reader: SearchFilter, keys: dict[str, str]) -> bool:
        """Index the pages whose keys are new, and return whether one was saved again meanwhile."""
        if stale := sorted(path for path, key in keys.items() if self._keys.get(path) != key):
            self._add(reader, stale)
            reader.find_hidden_links(self.index)  # only now does the index know these pages' links
            self._add(reader, [path for path in stale if reader.key(path) != keys[path]])
        return any(self._keys[path] != reader.key(path) for path in stale)

    def _add(self, reader: SearchFilter, paths: Sequence[str]) -> None:
        with closing(in_parallel(entry_of, _sources(reader, paths), lambda one: len(one[0].data))) as entries:
            for at in range(0, len(paths), BATCH):
                for path, (number, key) in self.index.add(batch := list(islice(entries, BATCH))).items():
                    self._forget(path)
                    self.numbers[path], self.paths[number], self._keys[path] = number, path, key
                report_progress("Indexing pages", at + len(batch), len(paths))

    def in_scope(self, reader: SearchFilter, scope: Scope) -> Set[int]:
        """Return the pages in the collection and folder. The answer is cached for the next search."""
        if not (scope.collection or scope.folder):
            return self.paths.keys()
        asked = reader, scope.collection, scope.folder
        if self._scoped is None or self._scoped[0] != asked:
            self._scoped = (
                asked,
                {self.numbers[path] for path in scope.paths(reader.disk, list(self.numbers))},
            )
        return self._scoped[1]

    def unembedded(self, vectors: "Vectors") -> int:
        """Count the sections that have no vector."""
        if self._is_embedded:
            return 0
        if self._unembedded is None:
            self._unembedded = vectors.count_missing(self.index.all_digests())
        return self._unembedded

    def embed(self, reader: SearchFilter, vectors: "Vectors", other: "Corpus") -> int:
        """Embed the sections that have no vector, and return their number."""
        if self._is_embedded and len(vectors.space.pages) == len(self.numbers):
            return 0
        shared = filter(reader.disk.is_shared, filter(is_markdown, self.numbers))  # nobody has marked a PDF
        paths = shared if vectors.hosted else self.numbers
        pages = {(path, reader.key(path)): self.numbers[path] for path in paths}
        added = vectors.update(pages, self.index.digests, partial(_passages, reader, hosted=vectors.hosted))
        if added:
            vectors.prune(lambda: self.index.all_digests() | other.index.all_digests())
        self._is_embedded = True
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
