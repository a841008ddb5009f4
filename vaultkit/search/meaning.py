"""Ranking by meaning alone, and deep search, which adds words, synonyms, links, age and variety."""

import math
from collections.abc import Mapping
from itertools import islice

import numpy as np

from vaultkit.search import keywords
from vaultkit.search.candidates import Candidates
from vaultkit.search.expansion import linked, synonyms
from vaultkit.search.index import TextIndex
from vaultkit.search.keywords import KeywordMatch, in_order
from vaultkit.search.reordering import aged, varied
from vaultkit.search.vectors import Vectors

MATCHES = 10  # every page is somewhat near, so this many count as matches unless more are asked for
LEAST_SPREAD = 0.15  # of cosines; keeps a small vault's slight differences slight
AVERAGE = math.exp(-1)  # the nearness of a page that has no vectors, as a private one may not
WORDS = 0.2  # the weight of BM25 beside nearness


class Similarities:
    """The query's cosine with each section, and with each page: its best, its first and its properties."""

    def __init__(self, vectors: Vectors, text: str) -> None:
        pages, starts, matrix = vectors.space
        # Not `@`, whose threads wait for each other on a busy machine.
        self._cosines = cosines = np.einsum("ij,j->i", matrix, vectors.of_query(text))
        firsts, ends = starts[:-1], starts[1:]
        total = (
            np.maximum.reduceat(cosines, firsts) + cosines[firsts] + cosines[np.minimum(firsts + 1, ends - 1)]
        )
        self.pages: dict[int, float] = dict(zip(pages, (total / 3).tolist(), strict=True))
        self._rows = dict(zip(pages, map(slice, firsts.tolist(), ends.tolist()), strict=True))

    def sections(self, page: int) -> dict[int, float]:
        return dict(enumerate(self._cosines[self._rows.get(page, slice(0))].tolist()))


def rank(index: TextIndex, vectors: Vectors, candidates: Candidates) -> dict[int, KeywordMatch]:
    request = candidates.request
    if not request.query.text.strip():
        return {}
    if not vectors.space.pages:
        return keywords.rank(index, candidates) if request.mode == "deep" else {}
    near, count = Similarities(vectors, request.query.text), max(request.limit, MATCHES)
    if request.mode == "vector":
        best = islice(candidates.best(near.pages, count), count)
        return {page: KeywordMatch(near.pages[page], near.sections(page)) for page in best}
    found = keywords.named_first(candidates, _fused(index, near, candidates))
    found = linked(candidates, in_order(found))
    if request.half_life:
        found = aged(candidates, found, request.half_life)
    return varied(index, candidates, in_order(found), count)


def _fused(index: TextIndex, near: Similarities, candidates: Candidates) -> dict[int, KeywordMatch]:
    """Scores are added, not ranks, so that the few words which match across languages count little."""
    query, total = candidates.request.query, len(candidates.paths)
    others = synonyms(index, candidates)
    words = keywords.counts(index, [term for term in query.terms if term.weight == 1])
    weight, scores = WORDS / keywords.information(words, total), _relative(near.pages)
    by_words = index.rough_scores([*filter(words.get, keywords.telling(words, total)), *others])
    scores |= dict.fromkeys(by_words.keys() - scores.keys(), AVERAGE)
    # A model is blind to names and numbers, so the few pages that hold all of a short query gain much.
    complete = index.matching_all(words).intersection(scores) if all(words.values()) else set()
    for page in complete:
        scores[page] += 1 / len(complete) / len(words)
    pool = candidates.best({page: own + 2 * weight * by_words.get(page, 0) for page, own in scores.items()})
    return {
        page: KeywordMatch(
            scores[page] + weight * match.score,
            {at: own + weight * match.sections.get(at, 0) for at, own in near.sections(page).items()}
            or match.sections,
        )
        for page, match in keywords.refined(index, [*query.terms, *others], pool).items()
    }


def _relative(cosines: Mapping[int, float]) -> dict[int, float]:
    """One for the nearest page and about a third for an average one, whatever the model's range."""
    top = max(cosines.values())
    spread = max(top - sum(cosines.values()) / len(cosines), LEAST_SPREAD)
    return {page: math.exp((cosine - top) / spread) for page, cosine in cosines.items()}
