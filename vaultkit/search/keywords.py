"""Ranking by words: BM25 of a whole page, and of the sections that say most about it."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from vaultkit.markdown import fields
from vaultkit.search.candidates import Candidates
from vaultkit.search.index import TextIndex
from vaultkit.search.query import Query, Term
from vaultkit.search.words import tokens

OPENING = 0.5  # the weight of a page's properties, and of its first section, beside its best section


class KeywordMatch(NamedTuple):
    score: float
    sections: Mapping[int, float]  # by their numbers


def rank(index: TextIndex, candidates: Candidates) -> dict[int, KeywordMatch]:
    """The pages that match, the best first."""
    terms = candidates.request.query.terms
    found = refined(index, terms, _pool(index, candidates))
    return in_order(named_first(candidates, found))


def _pool(index: TextIndex, candidates: Candidates) -> list[int]:
    """The best by a rough score."""
    finding = _finding(index, candidates.request.query.terms)
    scored = telling(finding, len(candidates.paths))
    rough = dict.fromkeys(index.matching([term for term in finding if term not in scored]), 0.0)
    return candidates.best(rough | index.rough_scores(scored))


def named_first(candidates: Candidates, found: Mapping[int, KeywordMatch]) -> dict[int, KeywordMatch]:
    """A page whose title, alias or file name is the query counts double; less as the query says more."""
    asked = f" {' '.join(tokens(candidates.request.query.text))} "

    def share(page: int) -> float:
        own = fields.names(candidates.paths[page], candidates.page(page))
        names = (f" {' '.join(tokens(name))} " for name in own)
        return max((len(name) for name in names if name in asked), default=0) / len(asked)

    return {page: match._replace(score=match.score * (1 + share(page) ** 4)) for page, match in found.items()}


def in_order(found: Mapping[int, KeywordMatch]) -> dict[int, KeywordMatch]:
    return dict(sorted(found.items(), key=lambda item: -item[1].score))


def with_phrases(index: TextIndex, query: Query, pages: set[int]) -> set[int]:
    """Those of the pages that hold every phrase."""
    return pages.intersection(*(index.matching([phrase]) for phrase in query.required))


def _finding(index: TextIndex, terms: Collection[Term]) -> dict[Term, int]:
    """The terms that make a page a match, counted. Where none is found, the beginnings of words do."""
    usual = counts(index, (term for term in terms if term.finds))
    found = usual if any(usual.values()) else counts(index, (term for term in terms if term.prefix))
    return {term: count for term, count in found.items() if count}


def counts(index: TextIndex, terms: Iterable[Term]) -> dict[Term, int]:
    return {term: index.count(term) for term in terms}


def telling(counted: Mapping[Term, int], pages: int) -> list[Term]:
    """Without the terms that most pages hold, which are slow to score and which BM25 gives no weight."""
    return [term for term, count in counted.items() if 0 < count < pages / 2] or list(counted)


def information(counted: Mapping[Term, int], pages: int) -> float:
    """How much a query says: the sum of its words' rarities. A word that no page has is the rarest."""
    return max(sum(math.log((pages + 1) / (count + 0.5)) for count in counted.values()), 1)


def refined(index: TextIndex, terms: Collection[Term], pages: Collection[int]) -> dict[int, KeywordMatch]:
    """The full scores of a few pages: each as a whole, and by its sections."""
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
    """FTS5 cannot weigh terms, but BM25 is a sum over them."""
    for weight in {term.weight for term in terms}:
        yield weight, [term for term in terms if term.weight == weight]


def _add(total: dict[int, float], scores: Mapping[int, float], weight: float) -> None:
    for key, score in scores.items():
        total[key] = total.get(key, 0) + weight * score
