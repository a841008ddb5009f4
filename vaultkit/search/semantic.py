"""Vector search, and deep search, which also ranks by keywords, synonyms, links, age and diversity."""

import math
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from itertools import islice, pairwise

import numpy as np

from vaultkit.markdown import fields
from vaultkit.markdown.dates import read_date
from vaultkit.markdown.paths import stem_of
from vaultkit.markdown.resolve import LinkResolver
from vaultkit.search import keywords
from vaultkit.search.candidates import POOL, Candidates
from vaultkit.search.index import TextIndex
from vaultkit.search.keywords import KeywordMatch, by_score
from vaultkit.search.query import WEAK, Term
from vaultkit.search.vectors import Vectors
from vaultkit.search.words import tokens

MATCHES = 10  # every page is somewhat near, so this many count as matches unless more are asked for
LEAST_SPREAD = 0.15  # of cosines; keeps a small vault's slight differences slight
AVERAGE = math.exp(-1)  # the nearness of a page that has no vectors, as a private one may not
KEYWORD_WEIGHT = 0.2  # the weight of BM25 beside nearness

LONGEST_NAME = 12  # in tokens, which in CJK are characters
TOP_PAGES = 3
LINK_BOOST = 0.1  # the share of a leader's score that a page gains as the only one that it links to

DATE_KEYS = ("last_verified", "updated", "modified", "date", "source_date", "promoted_date", "created")
COMPARED_LENGTH = 1200  # characters of each page
DUPLICATE_PENALTY = 0.8  # the share of its score that an exact copy of a better page loses


class Similarities:
    """Cosine similarity of the query with each section, and with each page.

    A page's is the mean over its best section, its first section and its properties.
    """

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
    """Return the pages for a `vector` or `deep` search, best first."""
    request = candidates.request
    if not request.query.text.strip():
        return {}
    if not vectors.space.pages:
        return keywords.rank(index, candidates) if request.mode == "deep" else {}
    near, count = Similarities(vectors, request.query.text), max(request.limit, MATCHES)
    if request.mode == "vector":
        best = islice(candidates.best(near.pages, count), count)
        return {
            page: KeywordMatch(near.pages[page], near.sections(page), near.sections(page)) for page in best
        }
    found = keywords.boost_title_matches(candidates, _fused(index, near, candidates))
    found = boost_linked(candidates, by_score(found))
    if request.half_life:
        found = decay_by_age(candidates, found, request.half_life)
    return diversify(index, candidates, by_score(found), count)


def _fused(index: TextIndex, near: Similarities, candidates: Candidates) -> dict[int, KeywordMatch]:
    """Combine vector and keyword results by adding scores, not ranks, so weak word matches add little."""
    query, total = candidates.request.query, len(candidates.paths)
    others = synonyms(index, candidates)
    words = keywords.counts(index, [term for term in query.terms if term.weight == 1])
    weight, scores = KEYWORD_WEIGHT / keywords.total_idf(words, total), _relative(near.pages)
    by_words = index.rough_scores([*filter(words.get, keywords.selective(words, total)), *others])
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
            near.sections(page),
        )
        for page, match in keywords.full_scores(index, [*candidates.terms, *others], pool).items()
    }


def _relative(cosines: Mapping[int, float]) -> dict[int, float]:
    """Rescale cosines to 1 for the nearest page and about a third for an average one, for any model."""
    top = max(cosines.values())
    spread = max(top - sum(cosines.values()) / len(cosines), LEAST_SPREAD)
    return {page: math.exp((cosine - top) / spread) for page, cosine in cosines.items()}


def synonyms(index: TextIndex, candidates: Candidates) -> list[Term]:
    """Return the query's synonyms as terms, weighted by the share of the query that they cover."""
    words = tokens(candidates.request.query.text)
    phrases = {
        " ".join(words[at : at + length]) for at in range(len(words)) for length in range(1, LONGEST_NAME + 1)
    }
    pairs = [(phrase, other) for phrase, other in index.synonyms(phrases) if other not in phrases]
    longest = max((len(phrase.split()) for phrase, _ in pairs), default=0)
    others = dict.fromkeys(other for phrase, other in pairs if len(phrase.split()) == longest)
    return [Term(other, WEAK * longest / len(words) / len(others)) for other in others]


def boost_linked(candidates: Candidates, ranked: Mapping[int, KeywordMatch]) -> dict[int, KeywordMatch]:
    """Raise the scores of pages that the top results link to. Generated links don't count."""
    resolver = LinkResolver(candidates.paths[page] for page in ranked)  # the whole vault's is slow to build
    leaders, found = list(ranked)[:TOP_PAGES], dict(ranked)
    for leader in leaders:
        path = candidates.paths[leader]
        names = {link.target for link in candidates.page(leader).links if link.place in ("body", "property")}
        for target in filter(None, {resolver.resolve(name, path) for name in names}):
            if (page := candidates.numbers[target]) not in leaders:
                score = ranked[page].score + LINK_BOOST * ranked[leader].score / math.sqrt(len(names))
                found[page] = found[page]._replace(score=max(score, found[page].score))
    return found


def decay_by_age(
    candidates: Candidates, found: Mapping[int, KeywordMatch], half_life: float
) -> dict[int, KeywordMatch]:
    """Decay half of each score with age, so an old page that fits still beats a new one that does not."""

    def kept(page: int) -> float:
        days = max((date.today() - _day(candidates, candidates.paths[page])).days, 0)
        return (1 + math.pow(0.5, days / half_life)) / 2

    return {page: match._replace(score=match.score * kept(page)) for page, match in found.items()}


def _day(candidates: Candidates, path: str) -> date:
    """Return the latest date in a page's name or properties, or else its modification date."""
    page = candidates.view.page(path)
    given = [stem_of(path), *(fields.value(page, key) for key in DATE_KEYS)]
    if days := list(filter(None, map(read_date, given))):
        return max(days)
    with suppress(OSError, ValueError, OverflowError):
        return date.fromtimestamp((candidates.root / path).stat().st_mtime)
    return date.today()


def diversify(
    index: TextIndex, candidates: Candidates, ranked: Mapping[int, KeywordMatch], count: int
) -> dict[int, KeywordMatch]:
    """Rerank by maximal marginal relevance, measuring similarity by shared word pairs."""
    left = {page: match.score for page, match in islice(ranked.items(), POOL)}
    pairs = {
        page: set(pairwise(text.split())) for page, text in index.openings(left, COMPARED_LENGTH).items()
    }
    chosen: dict[int, KeywordMatch] = {}
    while left and len(chosen) < count:
        best = max(left, key=left.__getitem__)
        chosen[best] = ranked[best]._replace(score=left.pop(best))
        if candidates.is_retired(best):
            continue  # it must not push out its successor
        for page in left:
            alike = _overlap(pairs.get(page, set()), pairs.get(best, set()))
            left[page] = min(left[page], ranked[page].score * (1 - DUPLICATE_PENALTY * alike**2))
    rest = islice(ranked.items(), POOL, max(count, POOL))
    return by_score(chosen | dict(rest))


def _overlap(one: set[tuple[str, str]], other: set[tuple[str, str]]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)
