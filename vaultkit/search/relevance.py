"""Scores passages against a question, as a weighted sum of a few signals."""

import math
import re
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from operator import mul
from typing import NamedTuple

from vaultkit.search.languages import stop_words
from vaultkit.search.passages import Quotable, searchable
from vaultkit.search.question import Question, Word
from vaultkit.search.speakers import Speakers
from vaultkit.search.stems import english_stems
from vaultkit.search.words import tokens

K1, B = 0.8, 0.4  # BM25's, for texts as short as these
REACH = range(-3, 7)  # the passages that a word counts for, from its own
FADING, FADING_IN_PROSE = 0.8, 0.5  # what it keeps of its worth with each step
REPEATED = 0.25  # what a word adds in a passage when the title or a heading has it already
OPENING, PROSE = 0.85, 0.7  # the `news` of a note's first passage and of its others, as of telling turns
SENTENCE = 40  # bytes; a passage with fewer has less `news`

_ASKS = re.compile("[?？؟]")
_ASKING = re.compile(r"[^.!?。！？؟]*+[?？؟]")
_TIME = re.compile(r"(?i)\b(?:recently|just|ago|lately|other day|years?|months?|weeks?)\b")


class Signals(NamedTuple):
    """What speaks for a passage. Each is about 0 to 1."""

    own: float  # BM25 with its title and headings, as a share of the best passage's
    share: float  # of the question's words that it, its title or its headings have
    around: float  # BM25 with its neighbours' words too
    reply: float  # BM25 of what the passage before it asks
    sequel: float  # BM25 of the words that a turn lacks and the last but one has, often the same speaker's
    page: float  # its page's score in search, as a share of the best page's
    title: float  # the share of the question that is its page's name
    meaning: float  # its section's nearness by vectors, where the nearest has 0 and a usual one -1
    speaker: float  # it is by or about a speaker whom the question names
    date: float  # it is of the days that the question names, or speaks of them
    time: float  # it names a time, and the question asks for one or has one
    name: float  # a turn names someone or something, above all if the question asks for that
    news: float  # how much a turn says that its page has not said before
    asks: float  # it asks a question itself
    latest: float  # it is among the newest, and the question is about now
    retired: float  # its page is superseded or archived


# A softmax regression over questions with known answers gave all but the last two, which are a choice.
WEIGHTS = Signals(
    own=0.6,
    share=1.6,
    around=4.9,
    reply=2.4,
    sequel=1.7,
    page=2.8,
    title=1.5,
    meaning=2.0,
    speaker=2.4,
    date=3.5,
    time=2.1,
    name=1.6,
    news=2.1,
    asks=-0.5,
    latest=1.5,
    retired=-3.0,
)


class Source(NamedTuple):
    """A page's passages, with what is known of the page."""

    names: Sequence[str]  # its title and aliases
    passages: Sequence[Quotable]
    score: float  # as a share of the best page's
    meanings: Sequence[float]  # one for each passage, or none without vectors
    retired: bool


class Scored(NamedTuple):
    """A passage that has something to do with the question."""

    source: int
    passage: Quotable
    signals: Signals
    score: float  # the log of the odds that it holds the answer, but for a constant
    words: tuple[str, ...]  # those of the question that are in it, beside it or above it


class _Matches:
    """The worth of each word in each passage. Passages are numbered page after page."""

    def __init__(self, words: Sequence[Word], sources: Sequence[Source]) -> None:
        self._words = words
        self.passages = passages = [one for source in sources for one in source.passages]
        self.places = [(at, one.section) for at, source in enumerate(sources) for one in source.passages]
        lengths = [one.words.count(" ") for one in passages]
        usual = sum(lengths) / max(len(lengths), 1)
        self.inside = [
            [
                count * (K1 + 1) / (count + K1 * (1 - B + B * length / usual))
                for count in self._counts(one.words)
            ]
            for one, length in zip(passages, lengths, strict=True)
        ]
        labels = [
            searchable(" ".join([*source.names, one.above]), one.stemmer)
            for source in sources
            for one in source.passages
        ]
        counts = {label: [min(count, 1) for count in self._counts(label)] for label in set(labels)}
        self.own = [
            [
                max(above + REPEATED * inside, inside * (above < 1))
                for above, inside in zip(counts[label], own, strict=True)
            ]
            for label, own in zip(labels, self.inside, strict=True)
        ]
        weights = [self._weight(at) for at in range(len(words))]
        self._weights = [weight / 3 / math.sqrt(max(sum(weights), 1)) for weight in weights]

    def _counts(self, text: str) -> list[float]:
        return [word.count_in(text) for word in self._words]

    def _weight(self, at: int) -> float:
        """Return the mean of a word's rarity in the vault and among these passages, if it is in any."""
        word, having = self._words[at], sum(bool(inside[at]) for inside in self.inside)
        here = math.log((len(self.passages) + 1) / (having + 0.5))
        return word.weight * (here + word.rarity) / 2 * any(own[at] for own in self.own)

    def bm25(self, worths: Iterable[float]) -> float:
        return math.fsum(map(mul, self._weights, worths))

    def _is_beside(self, at: int, other: int) -> bool:
        return 0 <= other < len(self.places) and self.places[at] == self.places[other]

    def around(self) -> list[list[float]]:
        """Return `own`, raised by the words of the neighbours under the same heading."""
        found = [list(own) for own in self.own]
        for at, inside in enumerate(self.inside):
            fading = FADING if self.passages[at].speaker else FADING_IN_PROSE
            for word, worth in enumerate(inside):
                for distance in REACH if worth else ():
                    if distance and self._is_beside(at, at + distance):
                        near = found[at + distance]
                        near[word] = max(near[word], worth * fading ** abs(distance))
        return found

    def reply(self, at: int) -> float:
        before = self.passages[at - 1]
        if not (self._is_beside(at, at - 1) and any(self.inside[at - 1]) and _ASKS.search(before.text)):
            return 0
        asked = self._counts(searchable(" ".join(_ASKING.findall(before.text)), before.stemmer))
        return self.bm25(map(mul, self.inside[at - 1], map(bool, asked)))

    def sequel(self, at: int) -> float:
        if not self._is_beside(at, at - 2):
            return 0
        return self.bm25(
            max(far - near, 0) for far, near in zip(self.inside[at - 2], self.own[at], strict=True)
        )


def score_passages(question: Question, sources: Sequence[Source]) -> Iterator[Scored]:
    """Yield the passages that have something to do with a question, in the order of the pages."""
    speakers = Speakers(question, [source.passages for source in sources])
    words = [word for word in question.words if word.text not in speakers.named]
    matches = _Matches(words, sources)
    around, best = matches.around(), max(map(matches.bm25, matches.own), default=0)
    titles = [_share_named(source.names, question.words) for source in sources]
    meanings = [meaning for source in sources for meaning in source.meanings]
    news = [worth for source in sources for worth in _news(source.passages, speakers)]
    periods = sorted({one.period for one in matches.passages if one.period})
    is_now = not question.as_of  # what has no date is taken to hold today
    for at, one in enumerate(matches.passages):
        number = matches.places[at][0]
        source, is_turn, title = sources[number], speakers.is_turn(one), " ".join(sources[number].names)
        about, day = speakers.about(one, title), question.nearness(one)
        if one.is_property or not one.substance:
            is_relevant = any(matches.inside[at])
        else:
            is_relevant = any(around[at]) or bool(day or meanings or (about and not words))
        if not is_relevant:
            continue
        signals = Signals(
            own=matches.bm25(matches.own[at]) / (best or 1),
            share=sum(map(bool, matches.own[at])) / max(len(words), 1),
            around=matches.bm25(around[at]),
            reply=matches.reply(at),
            sequel=is_turn and matches.sequel(at),
            page=source.score,
            title=titles[number],
            meaning=meanings[at] if meanings else 0,
            speaker=about,
            date=day,
            time=question.wants_time and question.wants_time * bool(_TIME.search(one.text) or one.dates),
            name=is_turn and question.wants_name * speakers.names_another(one),
            news=news[at],
            asks=bool(_ASKS.search(one.text)),
            latest=question.wants_latest
            * (bisect(periods, one.period) / len(periods) if one.period else is_now),
            retired=source.retired,
        )
        near = [word.text for word, worth in zip(words, around[at], strict=True) if worth >= 0.4]
        found = (*near, *speakers.named_in(one, title))
        yield Scored(number, one, signals, sum(map(mul, WEIGHTS, signals)), found)


def _share_named(names: Sequence[str], words: Sequence[Word]) -> float:
    """Return the share of a question that is one of a page's names, with rare words counting more."""
    rarities = {stem: word.rarity for word in words for stem in english_stems(word.text.split())}
    parts = (
        set(english_stems([one for one in tokens(name) if one not in stop_words("en")])) for name in names
    )
    named = (sum(rarities[stem] for stem in own) for own in parts if own <= rarities.keys())
    return max(named, default=0) / (sum(rarities.values()) or 1)


def _news(passages: Sequence[Quotable], speakers: Speakers) -> Iterator[float]:
    """Yield the `news` of each passage of a page. That of a turn grows with the words that it brings in."""
    seen: set[str] = set()
    opening = next((one for one in passages if one.substance and not one.is_property), None)
    for one in passages:
        if speakers.is_turn(one):
            before = len(seen)
            seen.update(one.words.split())
            yield math.log1p(len(seen) - before) / 4
        else:
            yield (OPENING if one is opening else PROSE) * math.sqrt(min(one.substance / SENTENCE, 1))
