"""A search request, and the set of pages that may answer it."""

from collections.abc import Mapping, Set
from datetime import date
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

from vaultkit.checks.view import View
from vaultkit.markdown.fields import is_retired
from vaultkit.markdown.model import Page
from vaultkit.markdown.periods import page_day
from vaultkit.privacy.redaction import Sees
from vaultkit.search.filters import SearchFilter
from vaultkit.search.query import Query, Term
from vaultkit.search.scope import Scope

POOL = 50  # the pages that a rough ranking hands to a finer one


class SearchRequest(NamedTuple):
    """A parsed query with its mode, limit, scope and the caller's access."""

    query: Query
    mode: str
    limit: int
    scope: Scope
    half_life: float | None  # in days
    sees: Sees | None  # None for one who sees everything
    as_of: date | None = None  # pages of a later day are left out, unless they have a timeline
    retired_last: bool = True


class Candidates(NamedTuple):
    """The pages that one request may return, identified by their numbers in the index."""

    root: Path
    view: View
    request: SearchRequest
    paths: Mapping[int, str]  # of every page that the reader sees, by its number
    numbers: Mapping[str, int]
    reader: SearchFilter
    allowed: Set[int]  # by the folder, the phrases and the exclusions
    terms: list[Term]  # the query's, with their stems

    def page(self, page: int) -> Page:
        return self.reader.page(self.paths[page])

    def is_retired(self, page: int) -> bool:
        return is_retired(self.page(page))

    def _admits(self, page: int) -> bool:
        path, parsed, as_of = self.paths[page], self.page(page), self.request.as_of
        if as_of and (page_day(path, parsed) or as_of) > as_of and not parsed.evidence.entries:
            return False
        return self.request.scope.admits(self.view, path, parsed)

    def best(self, scores: Mapping[int, float], count: int = POOL) -> list[int]:
        """Return the top pages in scope, until `count` are not retired. Parses are loaded only as needed."""
        scored = sorted(filter(self.allowed.__contains__, scores), key=scores.__getitem__, reverse=True)
        ties = (sorted(equal, key=self.paths.__getitem__) for _, equal in groupby(scored, scores.__getitem__))
        order = (page for equal in ties for page in equal)
        found, wanted = [], max(count, self.request.limit)
        while batch := list(islice(order, POOL)):
            self.view.load(self.paths[page] for page in batch)
            for page in filter(self._admits, batch):
                found.append(page)
                if not (wanted := wanted - (not self.is_retired(page))):
                    return found
        return found
