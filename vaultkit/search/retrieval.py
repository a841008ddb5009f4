"""Retrieval for a question: search finds the pages, and then their passages are ranked."""

import heapq
import math
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from vaultkit.index.snapshots import DiskView
from vaultkit.markdown import fields
from vaultkit.markdown.fields import is_retired
from vaultkit.markdown.periods import Period, page_day
from vaultkit.markdown.reading.markdown import Span
from vaultkit.privacy.redaction import Sees
from vaultkit.search.candidates import SearchRequest
from vaultkit.search.finder import Finder
from vaultkit.search.passages import Quotable, split_passages
from vaultkit.search.query import MAX_CHARACTERS, Query, terms_of
from vaultkit.search.question import Word, further_terms, read_question
from vaultkit.search.relevance import Scored, Source, score_passages
from vaultkit.search.results import RankedPage
from vaultkit.search.scope import Scope
from vaultkit.search.stopwords import without_stopwords

PAGES = 30
SURE_PAGES = 5  # whose passages are ranked however long they are
BYTES = 130_000  # of all the pages whose passages are ranked
SECTIONS = 24  # the most of one page in which passages are ranked
PASSAGES = 100  # that are returned
SAMPLES = 5  # pages that show the language of a question
LEAST_SPREAD = 0.15  # of cosines; keeps slight differences slight
SHORT = 100  # characters, below which brevity gains little
BREVITY = 0.5  # of two passages that are as likely to answer, the shorter leaves room for more


class Passage(NamedTuple):
    """A turn, paragraph, list item, table row or property, exactly as its page has it."""

    path: str
    line: int
    quote: str
    score: float  # comparable only within one retrieval
    day: date | None  # the first of its timeline entry, message or heading, or else its page's
    retired: bool  # its page is superseded or archived
    speaker: str
    words: tuple[str, ...]  # those of the question that are in it, beside it or above it
    is_of_the_days: bool  # it is of or near the days that the question names, or speaks of them
    cosine: float | None  # of its section with the question, if vectors were used
    span: Span  # in the page's bytes
    above: str  # its headings, and the item or the table's head that it is under


class Retrieval(NamedTuple):
    """The passages and the pages for a question, best first."""

    passages: list[Passage]
    pages: list[RankedPage]
    words: list[Word]  # the question's, without function words and dates
    periods: list[Period]  # that the question names

    def coverage(self, passages: Sequence[Passage]) -> float:
        """Return the share of the question's words that these passages have. Rare words count more."""
        found = {word for passage in passages for word in passage.words}
        weights = {word.text: word.weight * word.rarity for word in self.words}
        return sum(weights[word] for word in found) / sum(weights.values()) if weights else bool(passages)


def retrieve(
    finder: Finder,
    disk: DiskView,
    question: str,
    *,
    sees: Sees | None = None,
    as_of: date | None = None,
    scope: Scope | None = None,
    mode: str | None = None,
) -> Retrieval:
    """Return what answers a question in plain words. Without a `mode`, it uses vectors that are at hand."""
    text = question[:MAX_CHARACTERS].encode(errors="replace").decode()
    query = Query(text, list(dict.fromkeys(terms_of(text))), [], [])
    mode = mode or ("deep" if query.terms and finder.has_vectors(disk, sees) else "keyword")
    return retrieve_for(finder, disk, SearchRequest(query, mode, PAGES, scope or Scope(), None, sees, as_of))


def retrieve_for(finder: Finder, disk: DiskView, request: SearchRequest) -> Retrieval:
    """Return what answers a parsed query."""

    def find(query: Query) -> list[RankedPage]:
        terms = list(dict.fromkeys([*query.terms, *further_terms(query, request.as_of)]))
        return finder.find(disk, request._replace(query=query._replace(terms=terms), retired_last=False))

    found = find(in_english := without_stopwords(request.query, []))
    if (
        query := without_stopwords(request.query, (one.best_text() for one in found[:SAMPLES]))
    ) != in_english:
        found = find(query)
    corpus = finder.corpus(request.sees)
    question = read_question(query, request.as_of, corpus.index, len(corpus.paths))
    scored = list(score_passages(question, list(_sources(found, request.as_of))))
    best = heapq.nlargest(PASSAGES, scored, _worth)
    seen = {word for one in scored for word in one.words}  # also as a property's name, which is not indexed
    return Retrieval(
        [_passage(found[one.source], one) for one in best],
        _by_their_passages(found, scored, keep_all=not request.as_of),
        [word._replace(is_known=word.is_known or word.text in seen) for word in question.words],
        [period for period, worth in question.periods.items() if worth == 1],
    )


def _sources(found: Sequence[RankedPage], as_of: date | None) -> Iterator[Source]:
    cosines = [cosine for one in found for cosine in one.cosines.values()]
    nearest, usual = max(cosines, default=0), sum(cosines) / max(len(cosines), 1)
    best, left = max((one.score for one in found), default=0), BYTES
    for rank, one in enumerate(found):
        passages = []
        if rank < SURE_PAGES or len(one.data) <= left:
            passages = _passages_to_rank(one, as_of)
            left -= min(len(one.data), BYTES // 10) if rank < SURE_PAGES else len(one.data)
        near = (one.cosines.get(one.section_at(own.span[0]), usual) for own in passages)
        meanings = (
            [(cosine - nearest) / max(nearest - usual, LEAST_SPREAD) for cosine in near] if cosines else []
        )
        share = one.score / best if best > 0 else 0
        yield Source(fields.names(one.path, one.page), passages, share, meanings, is_retired(one.page))


def _passages_to_rank(page: RankedPage, as_of: date | None) -> list[Quotable]:
    """Return a page's passages up to a day. Of a long page, those in or right after its best sections."""
    passages = split_passages(page.path, page.data, page_day(page.path, page.page))
    if as_of:
        passages = [one for one in passages if not one.period or one.period.first <= as_of]
    if len(page.sections) <= SECTIONS:
        return passages
    numbers = [page.section_at(one.span[0]) for one in passages]
    ranked = sorted(dict.fromkeys(numbers), key=lambda number: -page.section_scores.get(number, 0))
    best = {0, *(number + step for number in ranked[: SECTIONS // 2] for step in (0, 1))}
    return [one for one, number in zip(passages, numbers, strict=True) if number in best]


def _worth(scored: Scored) -> float:
    return scored.score - BREVITY * math.log(len(scored.passage.quote) + SHORT)


def every_passage(page: RankedPage, as_of: date | None) -> list[Passage]:
    """Return a page's passages up to a day, in order and without scores."""
    return [_unscored(page, one) for one in _passages_to_rank(page, as_of)]


def _passage(page: RankedPage, scored: Scored) -> Passage:
    own = _unscored(page, scored.passage)
    return own._replace(score=_worth(scored), words=scored.words, is_of_the_days=scored.signals.date > 0)


def _unscored(page: RankedPage, own: Quotable) -> Passage:
    return Passage(
        page.path,
        own.line,
        own.quote,
        0,
        own.period.first if own.period else None,
        is_retired(page.page),
        own.speaker,
        (),
        False,
        page.cosines.get(page.section_at(own.span[0])) if page.cosines else None,
        own.span,
        own.above,
    )


def _by_their_passages(
    found: Sequence[RankedPage], scored: Sequence[Scored], *, keep_all: bool
) -> list[RankedPage]:
    """Order pages by the odds that any of their passages answers."""
    odds, best = [0.0] * len(found), max((one.score for one in scored), default=0)
    for one in scored:
        odds[one.source] += math.exp(one.score - best)
    order = sorted(range(len(found)), key=lambda at: -odds[at])
    return [found[at] for at in order if keep_all or odds[at]]
