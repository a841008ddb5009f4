"""One search, from the files as they are now to the pages in order."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from datetime import date
from functools import cached_property, partial
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

from vaultkit.checks.scores import confidence
from vaultkit.pages.model import Page
from vaultkit.pages.parse import parse
from vaultkit.privacy.redaction import redact_text
from vaultkit.search import keywords
from vaultkit.search.candidates import Candidates, Reader, Request
from vaultkit.search.embedder import Embedder
from vaultkit.search.index import Source, TextIndex, digest, entry_of
from vaultkit.search.keywords import Match
from vaultkit.search.results import Found
from vaultkit.search.scope import Scope, searchable
from vaultkit.search.screenings import Screenings
from vaultkit.search.sections import cut
from vaultkit.search.sight import NarrowSight, Sight
from vaultkit.store.database import IndexLostError
from vaultkit.store.files import blob_id, read_page
from vaultkit.store.progress import tell
from vaultkit.store.snapshots import Disk
from vaultkit.store.storage import Storage
from vaultkit.store.workers import in_parallel

if TYPE_CHECKING:
    from vaultkit.search.vectors import Vectors

T = TypeVar("T")

BATCH = 50  # pages indexed at a time, which bounds the memory and lets an interrupted run resume


class Finder:
    def __init__(self, storage: Storage, embedder: Callable[[], Embedder]) -> None:
        self._root, self._embedder = storage.root, embedder
        self._vector_file = storage.index.file.with_suffix(".vectors.sqlite")
        self._index = TextIndex(storage.index.file.with_suffix(".words.sqlite"))
        self._numbers: dict[str, int] = {}
        self._paths: dict[int, str] = {}  # the same, the other way round
        self._scoped: tuple[object, set[int]] | None = None
        self._listed: tuple[Disk, dict[str, str]] | None = None  # a look, and its searchable pages' keys
        self._screenings: dict[str, Screenings] = defaultdict(Screenings)  # by the reader's name
        self._sights: dict[str, Sight] = {}  # likewise
        self._sighted: object = None  # the look and the numbers for which they hold
        self._embedded: object = None  # the numbers by which the vectors are arranged
        self._last: object = None  # the contents, and the state of the index, for which those numbers hold

    @cached_property
    def _vectors(self) -> "Vectors":
        embedder = self._embedder()  # first, as it says what to install
        from vaultkit.search.vectors import Vectors

        return Vectors(self._vector_file, embedder)

    def close(self) -> None:
        self._index.database.close()
        self._sights.clear()
        while self._screenings:
            self._screenings.popitem()[1].close()
        if "_vectors" in vars(self):
            self._vectors.close()

    def empty(self, *, vectors: bool) -> None:
        self._index.database.empty()
        if vectors:
            self._vectors.empty()

    def embed(self, disk: Disk) -> int:
        """Give every section a vector, and say how many lacked one."""
        return _retried(lambda: self._embed(disk, self._refresh(disk)))

    def find(self, disk: Disk, request: Request) -> list[Found]:
        return _retried(lambda: self._find(disk, request))

    def _embed(self, disk: Disk, numbers: Mapping[str, int]) -> int:
        if self._vectors.hosted:
            disk.load(numbers)
            numbers = {path: page for path, page in numbers.items() if disk.is_shared(path)}
        pages = {(path, disk.key(path)): page for path, page in numbers.items()}
        return self._vectors.update(pages, self._index.digests, partial(self._passages, disk))

    def _passages(self, disk: Disk, path: str) -> dict[bytes, str]:
        """What the model is shown of a page, by the digests that its vectors are kept under."""
        source = self._source(disk, path, disk.page(path))
        passages = {digest(text): text for text in cut(*source).passages()}
        if not self._vectors.hosted:
            return passages
        if blob_id(source.data) != disk.key(path):  # it was saved just now, perhaps as a private page
            return {}
        data = self._read(path)
        return {one: redact_text(disk, path, text, data) for one, text in passages.items()}

    def _find(self, disk: Disk, request: Request) -> list[Found]:
        numbers = self._refresh(disk)
        sight = self._sight(disk, request.reader)
        allowed = keywords.with_phrases(self._index, request.query, self._in_scope(disk, request.scope))
        is_excluded = sight.holding(request.query.excluded)
        candidates = Candidates(self._root, disk, request, self._paths, numbers, sight, allowed, is_excluded)
        if request.mode == "keyword":
            ranked = keywords.rank(self._index, candidates)
        else:
            if self._embedded is not numbers or len(self._vectors.space.pages) != len(numbers):
                self._embed(disk, numbers)
                self._embedded = numbers
            from vaultkit.search import meaning

            ranked = meaning.rank(self._index, self._vectors, candidates)
        best = islice(_retired_last(candidates, ranked).items(), request.limit)
        return [self._found(candidates, *pair) for pair in best]

    def _sight(self, disk: Disk, reader: Reader | None) -> Sight:
        whole = Sight(self._index, disk, self._paths, self._read)
        if reader is None:
            return whole
        if self._sighted != (disk, self._numbers):
            self._sighted, self._sights = (disk, self._numbers), {}
        if reader.name not in self._sights:
            self._sights[reader.name] = NarrowSight(whole, reader.sees, self._screenings[reader.name])
        return self._sights[reader.name]

    def _in_scope(self, disk: Disk, scope: Scope) -> set[int]:
        """The pages in the collection and the folder. The next search is likely to ask the same."""
        asked = disk, self._numbers, scope.collection, scope.folder
        if self._scoped is None or self._scoped[0] != asked:
            self._scoped = asked, {self._numbers[path] for path in scope.paths(disk, list(self._numbers))}
        return self._scoped[1]

    def _refresh(self, disk: Disk) -> dict[str, int]:
        """Index what has changed, and return each page's number, in the order of their paths."""
        if self._listed is None or self._listed[0] is not disk:
            self._listed = disk, {path: disk.key(path) for path in searchable(disk)}
        keys = self._listed[1]
        if self._last == (keys, self._index.state()):
            return self._numbers
        self._last, state, held = None, self._index.state(), self._index.held()
        if gone := held.keys() - keys:
            self._index.remove(gone)
        stale = sorted(path for path, key in keys.items() if path not in held or held[path][1] != key)
        held |= self._add(disk, stale)
        if (now := self._index.state()) != state:
            state, held = now, self._index.held()
        self._numbers = {path: held[path][0] for path in sorted(keys) if path in held}
        self._paths = {page: path for path, page in self._numbers.items()}
        indexed = {path: key for path, (_, key) in held.items() if path in keys}
        self._last = keys if keys == indexed else indexed, state  # a dict is soonest compared with itself
        return self._numbers

    def _add(self, disk: Disk, paths: Sequence[str]) -> dict[str, tuple[int, str]]:
        sources = self._sources(disk, paths)
        added: dict[str, tuple[int, str]] = {}
        with closing(in_parallel(entry_of, sources, lambda source: len(source.data))) as entries:
            for at in range(0, len(paths), BATCH):
                added |= self._index.add(batch := list(islice(entries, BATCH)))
                tell("Indexing pages", at + len(batch), len(paths))
        return added

    def _sources(self, disk: Disk, paths: Sequence[str]) -> Iterator[Source]:
        for at in range(0, len(paths), BATCH):
            yield from (self._source(disk, *pair) for pair in disk.glance(paths[at : at + BATCH]).items())

    def _source(self, disk: Disk, path: str, known: Page) -> Source:
        data = self._read(path)
        page = known if blob_id(data) == disk.key(path) else parse(data)  # it was saved just now
        return Source.of(path, page._replace(links=(), headings=()), data)  # less to send

    def _read(self, path: str) -> bytes:
        try:
            return read_page(self._root, path)
        except OSError:
            return b""  # it is still found by its name

    def _found(self, candidates: Candidates, number: int, match: Match) -> Found:
        path = candidates.paths[number]
        sections, trust = self._index.sections(number), confidence(candidates.view, path, date.today())
        return Found(path, *candidates.sight.shown(number), match.score, sections, match.sections, trust)


def _retired_last(candidates: Candidates, ranked: Mapping[int, Match]) -> dict[int, Match]:
    """Superseded and archived pages after all others, and with no higher score."""
    current = {page: match for page, match in ranked.items() if not candidates.is_retired(page)}
    retired = {page: match for page, match in ranked.items() if page not in current}
    lowest = min((match.score for match in current.values()), default=math.inf)
    return current | {page: match._replace(score=min(match.score, lowest)) for page, match in retired.items()}


def _retried(work: Callable[[], T]) -> T:
    """Each of the two databases may turn out to be damaged, and is then empty."""
    for _ in range(2):
        with suppress(IndexLostError):
            return work()
    return work()
