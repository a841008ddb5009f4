"""The pages that one request may be given."""

from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from vaultkit.checks.view import View
from vaultkit.markdown.fields import is_retired
from vaultkit.markdown.model import Page
from vaultkit.privacy.redaction import Sees
from vaultkit.search.filters import SearchFilter
from vaultkit.search.query import Query
from vaultkit.search.scope import Scope

POOL = 50  # the pages that a rough ranking hands to a finer one


class SearchRequest(NamedTuple):
    query: Query
    mode: str
    limit: int
    scope: Scope
    half_life: float | None  # in days
    sees: Sees | None  # None for one who sees everything


class Candidates(NamedTuple):
    root: Path
    view: View
    request: SearchRequest
    paths: Mapping[int, str]  # of every page that the reader sees, by its number
    numbers: Mapping[str, int]
    sight: SearchFilter
    allowed: set[int]  # by the folder, the phrases and the exclusions

    def page(self, page: int) -> Page:
        return self.sight.page(self.paths[page])

    def is_retired(self, page: int) -> bool:
        return is_retired(self.page(page))

    def _admits(self, page: int) -> bool:
        return self.request.scope.admits(self.view, self.paths[page], self.page(page))

    def best(self, scores: Mapping[int, float], count: int = POOL) -> list[int]:
        """The best pages in scope, until enough are current. No more parses are loaded than that takes."""
        scored = [page for page in self.paths if page in scores and page in self.allowed]
        scored.sort(key=scores.__getitem__, reverse=True)  # equals stay in the order of their paths
        order = iter(scored)
        found, wanted = [], max(count, self.request.limit)
        while batch := list(islice(order, POOL)):
            self.view.load(self.paths[page] for page in batch)
            for page in filter(self._admits, batch):
                found.append(page)
                if not (wanted := wanted - (not self.is_retired(page))):
                    return found
        return found
