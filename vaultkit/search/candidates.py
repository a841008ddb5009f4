"""The pages that one request may be given."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from vaultkit.checks.view import View
from vaultkit.search.query import Query
from vaultkit.search.scope import Scope, is_retired

POOL = 50  # the pages that a rough ranking hands to a finer one


class Request(NamedTuple):
    query: Query
    mode: str
    limit: int
    scope: Scope
    half_life: float | None  # in days
    sees: Callable[[str], bool]  # whether the reader may see a page
    screen: Callable[[str, bytes], bytes]  # a page's bytes as the reader may see them, at the same offsets


class Candidates(NamedTuple):
    root: Path
    view: View
    request: Request
    paths: Mapping[int, str]  # of every page in the index, by its number
    numbers: Mapping[str, int]
    allowed: set[int]  # by the folder, the phrases and the exclusions

    def is_retired(self, page: int) -> bool:
        return is_retired(self.view.page(self.paths[page]))

    def best(self, scores: Mapping[int, float], count: int = POOL) -> list[int]:
        """The best pages in scope, until enough are current. No more parses are loaded than that takes."""
        scored = [page for page in self.paths if page in scores and page in self.allowed]
        order = sorted(
            scored, key=scores.__getitem__, reverse=True
        )  # equals stay in the order of their paths
        found, wanted = [], max(count, self.request.limit)
        for at, page in enumerate(order):
            if not at % POOL:
                self.view.load(self.paths[page] for page in order[at : at + POOL])
            if self.request.scope.admits(self.view, self.paths[page]) and self.request.sees(self.paths[page]):
                found.append(page)
                if not (wanted := wanted - (not self.is_retired(page))):
                    break
        return found
