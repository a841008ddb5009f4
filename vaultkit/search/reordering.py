"""The last steps of a deep search: old pages sink, and near-copies make room for others."""

import math
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from itertools import islice, pairwise

from vaultkit.markdown import fields
from vaultkit.markdown.dates import read_date
from vaultkit.markdown.paths import stem_of
from vaultkit.search.candidates import POOL, Candidates
from vaultkit.search.index import TextIndex
from vaultkit.search.keywords import KeywordMatch, in_order

DATES = ("last_verified", "updated", "modified", "date", "source_date", "promoted_date", "created")
COMPARED = 1200  # characters of each page
SAMENESS = 0.8  # the share of its score that an exact copy of a better page loses


def aged(
    candidates: Candidates, found: Mapping[int, KeywordMatch], half_life: float
) -> dict[int, KeywordMatch]:
    """Half of each score decays, so an old page that fits still beats a new one that does not."""

    def kept(page: int) -> float:
        days = max((date.today() - _day(candidates, candidates.paths[page])).days, 0)
        return (1 + math.pow(0.5, days / half_life)) / 2

    return {page: match._replace(score=match.score * kept(page)) for page, match in found.items()}


def _day(candidates: Candidates, path: str) -> date:
    """The latest day that a page gives for itself, or else that of its file."""
    page = candidates.view.page(path)
    given = [stem_of(path), *(fields.value(page, key) for key in DATES)]
    if days := list(filter(None, map(read_date, given))):
        return max(days)
    with suppress(OSError, ValueError, OverflowError):
        return date.fromtimestamp((candidates.root / path).stat().st_mtime)
    return date.today()


def varied(
    index: TextIndex, candidates: Candidates, ranked: Mapping[int, KeywordMatch], count: int
) -> dict[int, KeywordMatch]:
    """Maximal marginal relevance, where pages are alike by the pairs of words that they share."""
    left = {page: match.score for page, match in islice(ranked.items(), POOL)}
    pairs = {page: set(pairwise(text.split())) for page, text in index.openings(left, COMPARED).items()}
    chosen: dict[int, KeywordMatch] = {}
    while left and len(chosen) < count:
        best = max(left, key=left.__getitem__)
        chosen[best] = ranked[best]._replace(score=left.pop(best))
        if candidates.is_retired(best):
            continue  # it must not push out its successor
        for page in left:
            alike = _overlap(pairs.get(page, set()), pairs.get(best, set()))
            left[page] = min(left[page], ranked[page].score * (1 - SAMENESS * alike**2))
    rest = islice(ranked.items(), POOL, max(count, POOL))
    return in_order(chosen | dict(rest))


def _overlap(one: set[tuple[str, str]], other: set[tuple[str, str]]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)
