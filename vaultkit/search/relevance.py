"""Scores passages against a question, as a weighted sum of a few signals."""

import math
import re
from bisect import bisect
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from functools import lru_cache
from itertools import pairwise
from operator import mul
from typing import NamedTuple

from vaultkit.markdown.periods import DateMention, Period
from vaultkit.search.passages import Quotable, searchable
from vaultkit.search.question import KIN, Question, Word, periods_meant
from vaultkit.search.words import folded, tokens

K1, B = 0.8, 0.4  # BM25's, for texts as short as these
FADING = 0.8  # what a word keeps of its worth with each passage that it is away
REACH = range(-3, 7)  # the passages that a word counts for, from its own
ABOVE = 0.8  # the worth of a word in the title or a heading
DAYS_AFTER, DAYS_BEFORE = 10, 3  # things are written down days after they happen, and seldom before
OUTSIDE = 0.7  # the most that a day outside a period counts
OTHER_YEAR = 0.8

_ASKS = re.compile("[?？؟]")
_ADDRESSING = re.compile(r"\w+(?=[,.!?:]| [-–—]|$)")
_ASKING = re.compile(r"[^.!?。！？]*[?？؟]")
_NAME = re.compile(r"(?<=[^\W\dA-Z] |, )[\"“']?([A-ZÀ-ÞА-Я]\w+)")
_TIME = re.compile(r"(?i)\b(?:recently|just|ago|lately|other day|years?|months?|weeks?)\b")


class Signals(NamedTuple):
    """What speaks for a passage. Each is about 0 to 1."""

    own: float  # BM25, as a share of the best passage's
    share: float  # of the question's words that it has
    around: float  # BM25 with the words of its neighbours, headings and title
    reply: float  # BM25 of the question that the passage before it asks
    sequel: float  # BM25 of the words that it lacks and the last but one has, often from the same speaker
    page: float  # its page's score in search, as a share of the best page's
    meaning: float  # how near its section's vector is to the question's
    speaker: float  # it is by or about a speaker whom the question names
    date: float  # it is of, or speaks of, the days that the question names
    time: float  # it names a time, and the question asks for one or has one
    name: float  # it names someone or something, which counts double if the question asks for that
    news: float  # how much it says that its page has not said before
    asks: float  # it is a question itself
    latest: float  # it is among the newest, and the question is about now
    retired: float  # its page is superseded or archived


WEIGHTS = Signals(1.1, 1.6, 3.3, 2.2, 1.4, 2.4, 2.0, 2.4, 4.4, 2.0, 1.0, 2.5, -0.4, 1.5, -3.0)


class Source(NamedTuple):
    """A page's passages, with what is known of the page."""

    names: str  # its title and aliases
    passages: Sequence[Quotable]
    score: float
    meanings: Sequence[float]  # for each passage, or none without vectors
    retired: bool


class Scored(NamedTuple):
    """A passage that has something to do with the question."""

    source: int
    passage: Quotable
    signals: Signals
    words: tuple[str, ...]  # those of the question that are in it, beside it or above it

    @property
    def score(self) -> float:
        """The log of the odds that it holds the answer, but for a constant."""
        return sum(map(mul, WEIGHTS, self.signals))


class _Matches:
    """Where the question's words are among all the passages, which are numbered page after page."""

    def __init__(self, words: Sequence[Word], sources: Sequence[Source]) -> None:
        self.passages = passages = [one for source in sources for one in source.passages]
        self.places = [(at, one.section) for at, source in enumerate(sources) for one in source.passages]
        self._usual = sum(one.words.count(" ") for one in passages) / max(len(passages), 1)
        self.own = [self._saturated(word, (one.words for one in passages)) for word in words]
        above = [
            searchable(f"{source.names} {one.above}", one.stemmer)
            for source in sources
            for one in source.passages
        ]
        labels = {text: [min(_count(word, text), 1) for word in words] for text in set(above)}
        self.above = [labels[text] for text in above]
        # A word that only a title has must count, and one that most passages have must not count much.
        weights = [
            word.weight
            * math.log((len(passages) + 1) / (len(own) + 0.5))
            * any([own, *(one[at] for one in labels.values())])
            for at, (word, own) in enumerate(zip(words, self.own, strict=True))
        ]
        self.weights = [weight / 3 / math.sqrt(max(sum(weights), 1)) for weight in weights]
        self._words = words

    def _saturated(self, word: Word, texts: Iterable[str]) -> dict[int, float]:
        """Return BM25's term frequency part for each text that has a word."""
        return {
            at: count * (K1 + 1) / (count + K1 * (1 - B + B * text.count(" ") / self._usual))
            for at, text in enumerate(texts)
            if (count := _count(word, text))
        }

    def is_beside(self, at: int, other: int) -> bool:
        return 0 <= other < len(self.places) and self.places[at] == self.places[other]

    def of(self, at: int, distance: int = 0) -> list[float]:
        """Return the worth of each word in a passage, or in one so far after it under the same heading."""
        is_there = self.is_beside(at, at + distance)
        return [own.get(at + distance, 0) * is_there for own in self.own]

    def spread(self) -> list[list[float]]:
        """Return the worth of each word for each passage, from it, its neighbours or what is above it."""
        found = [[ABOVE * worth for worth in above] for above in self.above]
        for word, own in enumerate(self.own):
            for at, worth in own.items():
                for distance in REACH:
                    if self.is_beside(at, at + distance):
                        near = found[at + distance]
                        near[word] = max(near[word], worth * FADING ** abs(distance))
        return found

    def asked_before(self, at: int) -> list[float]:
        """Return the worth of each word in the questions that the passage before this one asks."""
        if not any(before := self.of(at, -1)):
            return before
        one = self.passages[at - 1]
        asked = searchable(" ".join(_ASKING.findall(one.text)), one.stemmer) if _ASKS.search(one.text) else ""
        return [worth * bool(_count(word, asked)) for word, worth in zip(self._words, before, strict=True)]

    def bm25(self, worths: Iterable[float]) -> float:
        return sum(map(mul, self.weights, worths))


def _count(word: Word, text: str) -> float:
    """Count a word in a text's stems, by the form that gives the most."""
    return max([text.count(form) * worth for form, worth in word.forms.items()])


def score_passages(question: Question, sources: Sequence[Source]) -> list[Scored]:
    """Return the passages that have something to do with a question, in the order of the pages."""
    speakers = _speakers(sources)
    names = {part for parts in speakers.values() for part in parts}
    named = [word.text for word in question.words if word.text in names]
    words = [word for word in question.words if word.text not in names]
    matches = _Matches(words, sources)
    around, own = matches.spread(), [matches.of(at) for at in range(len(matches.passages))]
    best_own, best_page = (
        max(map(matches.bm25, own), default=0),
        max((one.score for one in sources), default=0),
    )
    meanings = [meaning for source in sources for meaning in source.meanings]
    news = [count for source in sources for count in _new_words(source.passages)]
    periods = sorted({one.period for one in matches.passages if one.period})
    subject = _subject(named, speakers)
    found = []
    for at, one in enumerate(matches.passages):
        number = matches.places[at][0]
        source, is_about = sources[number], _is_about(one, sources[number].names, subject, speakers)
        has_words = any(own[at] if one.section < 0 else around[at])
        day = _nearness(one.period, question) if one.section >= 0 else 0
        is_near = bool(meanings) and one.section >= 0
        if not (has_words or day or is_near or (not words and (is_about or question.dates))):
            continue
        if not (day := max(day, _speaks_of(one, question))) and not (has_words or is_near or is_about):
            continue
        is_timed = (question.wants_time or bool(question.dates)) and bool(one.dates or _TIME.search(one.text))
        signals = Signals(
            own=matches.bm25(own[at]) / (best_own or 1),
            share=sum(map(bool, own[at])) / max(len(words), 1),
            around=matches.bm25(around[at]),
            reply=matches.bm25(matches.asked_before(at)),
            sequel=matches.bm25(
                max(far - near, 0) for far, near in zip(matches.of(at, -2), own[at], strict=True)
            ),
            page=source.score / best_page if best_page > 0 else 0,
            meaning=meanings[at] if meanings else 0,
            speaker=is_about,
            date=day,
            time=is_timed * (1 if question.wants_time else 0.5),
            name=_names_something(one.text, names) * (1 if question.wants_name else 0.3),
            news=math.log1p(news[at]) / 4,
            asks=bool(_ASKS.search(one.text)),
            latest=bisect(periods, one.period) / len(periods) if question.wants_latest and one.period else 0,
            retired=source.retired,
        )
        near = [word.text for word, worth in zip(words, around[at], strict=True) if worth >= KIN]
        said = (
            name
            for name in named
            if name in speakers.get(one.speaker, ()) or is_about or name in tokens(one.text)
        )
        found.append(Scored(number, one, signals, (*near, *said)))
    return found


def _speakers(sources: Sequence[Source]) -> dict[str, list[str]]:
    """Return the words of each speaker's name. A label that opens only one passage of its page is none."""
    counts = (Counter(one.speaker for one in source.passages if one.speaker) for source in sources)
    names = {name for own in counts for name, count in own.items() if count > 1}
    return {name: [*(words := tokens(name)), *map(" ".join, pairwise(words))] for name in names}


def _subject(named: Sequence[str], speakers: Mapping[str, list[str]]) -> dict[str, float]:
    """Return the speakers whom a question names, and how surely it is about each. The first counts most."""
    shares = {
        name: [at for at, word in enumerate(named) if word in parts] for name, parts in speakers.items()
    }
    # "Mina Sato" does not name Mina Ito.
    meant = {
        name: own
        for name, own in shares.items()
        if own and not any({*own} < {*other} for other in shares.values())
    }
    is_one = all(own[0] == 0 for own in meant.values())
    return {name: 1 if is_one or own[0] == 0 else 0.6 for name, own in meant.items()}


def _is_about(
    one: Quotable, title: str, subject: Mapping[str, float], speakers: Mapping[str, list[str]]
) -> float:
    """Return how surely a passage is by or about a speaker. To address someone is not to speak of them."""
    if one.speaker in subject or not subject:
        return subject.get(one.speaker, 0)
    is_turn = one.speaker in speakers
    text = _ADDRESSING.sub("", one.text) if is_turn else f"{title} {one.above} {one.text}"
    said = f" {' '.join(tokens(text))} "
    return max(sure * any(f" {part} " in said for part in speakers[name]) for name, sure in subject.items())


def _nearness(period: Period | None, question: Question) -> float:
    """Return 1 for a passage of the days that a question names, and less for one of the days around."""
    return max((_days_near(period, mention) for mention in question.dates), default=0) if period else 0


@lru_cache(maxsize=1024)
def _days_near(period: Period, mention: DateMention) -> float:
    found = 0.0
    for back, meant in enumerate(periods_meant(mention)):
        days = period.days_from(meant)
        fading = days / DAYS_AFTER if days > 0 else -days / DAYS_BEFORE
        if fading < 3:
            found = max(found, (OUTSIDE * math.exp(-fading) if days else 1) * (OTHER_YEAR if back else 1))
    return found


def _speaks_of(one: Quotable, question: Question) -> bool:
    """Whether a passage names the question's days, and not just a much longer time around them."""
    return any(f" {written} " in one.words for written in question.written_dates) or any(
        not own.days_from(meant) and own.last - own.first <= max(meant.last - meant.first, timedelta(31))
        for mention in question.dates
        for own, *_ in one.dates
        for meant in periods_meant(mention)
    )


def _names_something(text: str, speakers: Collection[str]) -> bool:
    """Whether a text has a capital inside a sentence, other than in a speaker's name or nickname."""
    found = map(folded, _NAME.findall(text))
    return any(not any(speaker.startswith(name) for speaker in speakers) for name in found)


def _new_words(passages: Sequence[Quotable]) -> Iterator[int]:
    """Count the words of each passage that none before it has."""
    seen: set[str] = set()
    for one in passages:
        before = len(seen)
        seen.update(one.words.split())
        yield len(seen) - before
