"""The search engine: it refreshes the index, ranks the pages and loads the results."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from vaultkit.checks.scores import confidence
from vaultkit.disk.files import read_page
from vaultkit.disk.machine import load_model_name
from vaultkit.index.attachments import PdfTexts
from vaultkit.index.database import IndexLostError
from vaultkit.index.snapshots import DiskView
from vaultkit.markdown.paths import is_pdf
from vaultkit.privacy.redaction import Sees
from vaultkit.search import keywords
from vaultkit.search.candidates import Candidates, SearchRequest
from vaultkit.search.corpus import Corpus
from vaultkit.search.embedder import Embedder, is_installed
from vaultkit.search.expansion import expanded
from vaultkit.search.filters import SearchFilter, SharedFilter
from vaultkit.search.index import TextIndex
from vaultkit.search.keywords import KeywordMatch
from vaultkit.search.results import RankedPage
from vaultkit.search.scope import not_excluded
from vaultkit.storage import Storage

if TYPE_CHECKING:
    from vaultkit.search.vectors import Vectors

T = TypeVar("T")

MAX_NOTES = 3
MOST_TO_EMBED = 600  # sections, for a caller who did not ask for vectors


class Finder:
    """The search engine of one vault.

    Agents search an index of their own, so that no score or match depends on a word they may not see.
    """

    def __init__(self, storage: Storage, embedder: Callable[[], Embedder]) -> None:
        self._root, self._embedder = storage.root, cache(embedder)
        file = storage.index.file
        self._vector_file = file.with_suffix(".vectors.sqlite")
        self._whole = Corpus(file.with_suffix(".words.sqlite"))
        self._shared = Corpus(file.with_suffix(".shared-words.sqlite"))
        self._filters: dict[Corpus, SearchFilter] = {}
        self._pdfs = PdfTexts(storage.root)

    def _vectors(self, corpus: Corpus) -> "Vectors":
        if corpus.vectors is None:
            embedder = self._embedder()  # first, as it says what to install
            from vaultkit.search.vectors import Vectors

            corpus.vectors = Vectors(self._vector_file, embedder)
        return corpus.vectors

    def _other(self, corpus: Corpus) -> Corpus:
        return self._shared if corpus is self._whole else self._whole

    def close(self) -> None:
        self._filters.clear()
        self._pdfs.close()
        for corpus in (self._whole, self._shared):
            corpus.index.database.close()
            if corpus.vectors:
                corpus.vectors.close()

    def empty(self, *, vectors: bool) -> None:
        """Clear the text indexes and, if asked, the vectors."""
        self.close()
        self._pdfs.database.empty()
        for corpus in (self._whole, self._shared):
            corpus.index.database.empty()
        if vectors:
            self._vectors(self._whole).empty()

    def embed(self, disk: DiskView) -> int:
        """Embed the sections that have no vector, and return their number."""
        return _retried(lambda: self._embed(*self._refreshed(disk, None)))

    def find(self, disk: DiskView, request: SearchRequest) -> list[RankedPage]:
        """Return the pages that answer a request, best first."""
        return _retried(lambda: self._find(disk, request))

    def has_vectors(self, disk: DiskView, sees: Sees | None) -> bool:
        """Whether a search by meaning needs no download, no money and no more than seconds of embedding."""
        return _retried(lambda: self._has_vectors(self._refreshed(disk, sees)[0]))

    def _has_vectors(self, corpus: Corpus) -> bool:
        if not (self._vector_file.exists() or corpus.index.section_count() <= MOST_TO_EMBED):
            return False
        return (
            is_installed(load_model_name(self._root))
            and corpus.unembedded(self._vectors(corpus)) <= MOST_TO_EMBED
        )

    def corpus(self, sees: Sees | None) -> Corpus:
        """Return the index that a caller searches, as its last search left it."""
        return self._shared if sees else self._whole

    def _refreshed(self, disk: DiskView, sees: Sees | None) -> tuple[Corpus, SearchFilter]:
        corpus = self.corpus(sees)
        if corpus not in self._filters or self._filters[corpus].disk is not disk:
            read = partial(_read, self._root, self._pdfs)
            self._filters[corpus] = SharedFilter(disk, read, sees) if sees else SearchFilter(disk, read)
        reader = self._filters[corpus]
        if disk.pdfs or self._pdfs.database.file.exists():
            keys = self._pdfs.keys(not_excluded(disk, list(filter(reader.sees, disk.pdfs))), set(disk.pdfs))
            if keys != reader.pdfs:
                reader.use_pdfs(keys)
        corpus.refresh(reader, self._other(corpus))
        return corpus, reader

    def unread(self, request: SearchRequest, found: Sequence[RankedPage]) -> list[str]:
        """Say why PDFs could not be read: those among the results or, if there are none, all."""
        pdfs = self._filters[self.corpus(request.sees)].pdfs
        paths = [one.path for one in found if one.path in pdfs] if found else sorted(pdfs)
        problems = self._pdfs.problems() if paths else {}
        notes = [f"{path}: {problems[path]}" for path in paths if path in problems]
        more = len(notes) - MAX_NOTES
        return notes[:MAX_NOTES] + [f"{more:,} more of the PDFs could not be read"] * (more > 0)

    def _embed(self, corpus: Corpus, reader: SearchFilter) -> int:
        return corpus.embed(reader, self._vectors(corpus), self._other(corpus))

    def _find(self, disk: DiskView, request: SearchRequest) -> list[RankedPage]:
        corpus, reader = self._refreshed(disk, request.sees)
        index = corpus.index
        terms = expanded(index, request.query, len(corpus.paths))
        allowed = keywords.with_phrases(index, request.query, corpus.in_scope(reader, request.scope))
        candidates = Candidates(
            self._root, disk, request, corpus.paths, corpus.numbers, reader, allowed, terms
        )
        if request.mode == "keyword":
            ranked = keywords.rank(index, candidates)
        else:
            self._embed(corpus, reader)
            from vaultkit.search import semantic

            ranked = semantic.rank(index, self._vectors(corpus), candidates)
        best = islice(
            (_retired_last(candidates, ranked) if request.retired_last else ranked).items(), request.limit
        )
        return [_found(index, candidates, *pair) for pair in best]


def _read(root: Path, pdfs: PdfTexts, path: str) -> bytes:
    try:
        return pdfs.text(path).text.encode() if is_pdf(path) else read_page(root, path)
    except OSError:
        return b""  # it is still found by its name


def _found(index: TextIndex, candidates: Candidates, number: int, match: KeywordMatch) -> RankedPage:
    path = candidates.paths[number]
    sections, certainty = index.sections(number), confidence(candidates.view, path, date.today())
    shown, terms = candidates.reader.shown(path), candidates.terms
    return RankedPage(path, *shown, match.score, sections, match.sections, match.cosines, certainty, terms)


def _retired_last(candidates: Candidates, ranked: Mapping[int, KeywordMatch]) -> dict[int, KeywordMatch]:
    """Move superseded and archived pages to the end, and cap their scores to match."""
    current = {page: match for page, match in ranked.items() if not candidates.is_retired(page)}
    retired = {page: match for page, match in ranked.items() if page not in current}
    lowest = min((match.score for match in current.values()), default=math.inf)
    return current | {page: match._replace(score=min(match.score, lowest)) for page, match in retired.items()}


def _retried(work: Callable[[], T]) -> T:
    """Retry after a damaged database was reset. There are three databases, so this can happen thrice."""
    for _ in range(3):
        with suppress(IndexLostError):
            return work()
    return work()
