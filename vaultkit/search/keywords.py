"""Keyword ranking: the BM25 score of a whole page, plus those of its best and first sections."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from types import MappingProxyType
from typing import NamedTuple

from vaultkit.markdown import fields
from vaultkit.search.candidates import POOL, Candidates
from vaultkit.search.index import TextIndex
from vaultkit.search.query import Query, Term
from vaultkit.search.words import tokens

OPENING = 0.5  # the weight of a page's properties, and of its first section, beside its best section


class KeywordMatch(NamedTuple):
    """The score of a page, and the scores of its sections."""

    score: float
    sections: Mapping[int, float]  # by their numbers
    cosines: Mapping[int, float] = MappingProxyType({})  # of the sections, in a search by meaning


def rank(index: TextIndex, candidates: Candidates) -> dict[int, KeywordMatch]:
    """Return the matching pages, best first."""
    found = full_scores(index, candidates.terms, _pool(index, candidates))
    return by_score(boost_title_matches(candidates, found))


def _pool(index: TextIndex, candidates: Candidates) -> list[int]:
    """Return the best pages by a cheap first-pass score."""
    finding = _finding(index, candidates.terms)
    scored = selective(finding, len(candidates.paths))
    rough: dict[int, float] = {}
    for weight, alike in _by_weight(scored):
        _add(rough, index.rough_scores(alike), weight)
    pool, common = candidates.best(rough), [term for term in finding if term not in scored]
    current = sum(rough[page] > 0 and not candidates.is_retired(page) for page in pool)
    if common and current < max(POOL, candidates.request.limit):  # pages with only common words fill it up
        return candidates.best(dict.fromkeys(index.matching(common), 0.0) | rough)
    return pool


def boost_title_matches(candidates: Candidates, found: Mapping[int, KeywordMatch]) -> dict[int, KeywordMatch]:
    """Double the score of a page whose name is the query. A partial match gains less."""
    asked = f" {' '.join(tokens(candidates.request.query.text))} "

    def share(page: int) -> float:
        own = fields.names(candidates.paths[page], candidates.page(page))
        names = (f" {' '.join(tokens(name))} " for name in own)
        return max((len(name) for name in names if name in asked), default=0) / len(asked)

    return {page: match._replace(score=match.score * (1 + share(page) ** 4)) for page, match in found.items()}


def by_score(found: Mapping[int, KeywordMatch]) -> dict[int, KeywordMatch]:
    return dict(sorted(found.items(), key=lambda item: -item[1].score))


def with_phrases(index: TextIndex, query: Query, pages: Set[int]) -> Set[int]:
    """Return those of the pages that contain every quoted phrase, and no excluded word."""
    for phrase in query.required:
        pages = pages & index.matching([phrase])
    return pages - index.matching(query.excluded) if query.excluded else pages


def _finding(index: TextIndex, terms: Collection[Term]) -> dict[Term, int]:
    """Count the pages that contain each matching term. If none occurs, fall back to prefix terms."""
    usual = counts(index, (term for term in terms if term.finds))
    found = usual if any(usual.values()) else counts(index, (term for term in terms if term.prefix))
    return {term: count for term, count in found.items() if count}


def counts(index: TextIndex, terms: Iterable[Term]) -> dict[Term, int]:
    """Return the number of pages that contain each term."""
    return {term: index.count(term) for term in terms}


def selective(counted: Mapping[Term, int], pages: int) -> list[Term]:
    """Drop the terms that most pages contain, which are slow to score and get no weight from BM25."""
    return [term for term, count in counted.items() if 0 < count < pages / 2] or list(counted)


def total_idf(counted: Mapping[Term, int], pages: int) -> float:
    """Return the sum of the terms' inverse document frequencies. A term in no page is the rarest."""
    return max(sum(math.log((pages + 1) / (count + 0.5)) for count in counted.values()), 1)


def full_scores(index: TextIndex, terms: Collection[Term], pages: Collection[int]) -> dict[int, KeywordMatch]:
    """Return the full scores of a few pages: each as a whole, and by its sections."""
    wholes = dict.fromkeys(pages, 0.0)
    parts: dict[int, dict[int, float]] = {page: {} for page in pages}
    for weight, alike in _by_weight(terms):
        _add(wholes, index.page_scores(alike, pages), weight)
        for page, sections in index.section_scores(alike, pages).items():
            _add(parts[page], sections, weight)
    return {page: KeywordMatch(wholes[page] + _of_sections(own), own) for page, own in parts.items()}


def _of_sections(scores: Mapping[int, float]) -> float:
    return max(scores.values(), default=0) + OPENING * (scores.get(0, 0) + scores.get(1, 0))


def _by_weight(terms: Collection[Term]) -> Iterator[tuple[float, list[Term]]]:
    """Group terms by weight. FTS5 cannot weigh terms, but BM25 is a sum over them."""
    for weight in {term.weight for term in terms}:
        yield weight, [term for term in terms if term.weight == weight]


def _add(total: dict[int, float], scores: Mapping[int, float], weight: float) -> None:
    for key, score in scores.items():
        total[key] = total.get(key, 0) + weight * score
