"""Reads a question: the words to look for with their forms, the days that it names, and what it asks for."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from vaultkit.markdown.periods import DateMention, Period, find_periods
from vaultkit.search.index import TextIndex
from vaultkit.search.passages import Quotable
from vaultkit.search.query import SHORTEST_STEM, Query, Term, terms_of
from vaultkit.search.stems import ending_tokens, english_stems, irregular_forms, stem_tokens
from vaultkit.search.words import folded, spelled, tokens

KIN = 0.4  # the worth of a word that only begins like the one that was asked for, or ends in it
YEARS = 12  # in which a date without a year is looked for
OTHER_YEAR = 0.8  # the worth of all but the latest of them
OUTSIDE = 0.7  # the most that a day outside a period is worth
DAYS_AFTER, DAYS_BEFORE = 10, 3  # how fast that fades: things are mostly written down after they happen
MOST_DAYS = 14  # that are each looked up; a longer period is looked up by its months

# The stems of words that frame a question, and that its answer has no reason to repeat.
_FRAMING = {"kind", "type", "sort", "mention", "say", "happen"}
_WHEN = re.compile(
    r"(?i)^\W*(?:since |until )?(?:when|wann|quand|cuándo|quando|wanneer|когда)\b|\bhow long\b"
    r"|\b(?:what|which) (?:year|month|week|day|date|time)\b|いつ|什么时候|언제"
)
_NAME = re.compile(r"(?i)\b(?:where|who|whom|which|names?|dónde|quién|où|onde|quem|где|кто)\b")
_NOW = re.compile(
    r"(?i)\b(?:now|nowadays|current(?:ly)?|latest|still|most recent(?:ly)?|these days|jetzt|aktuell\w*"
    r"|maintenant|ahora|agora|сейчас)\b|現在|现在|最新"
)
_WRITTEN = re.compile(r"(?=.*\d)(?:\d|(?<=\s)[A-Z]).*")  # a date without its preposition
_PRESENT = re.compile(r"(?i)(?!.*\b(?:did|was|were|had)\b).*\b(?:is|are|do|does)\b")


class Word(NamedTuple):
    """A word of a question, or a pair of characters in a script without spaces."""

    text: str
    forms: dict[str, float]  # what to look for among a passage's stems, with the worth of each
    weight: float  # below 1 for mere grammar
    rarity: float  # among the pages that the reader sees
    is_known: bool  # some page has it

    def count_in(self, stems: str) -> float:
        """Count it in what `searchable` gave, by the form that gives the most."""
        most = 0.0
        for form, worth in self.forms.items():  # this runs for every passage, and `max` is slower
            if form in stems:
                most = max(most, stems.count(form) * worth)
        return most


class Question(NamedTuple):
    """What a question says of its answer. Each `wants` is from 0 to 1."""

    text: str
    as_of: date | None
    words: list[Word]  # without function words and dates
    periods: dict[Period, float]  # that it may mean, with the worth of each
    written_dates: list[str]  # the stems of the dates that have digits
    wants_time: float
    wants_name: float
    wants_latest: float

    def nearness(self, passage: Quotable) -> float:
        """Return 1 if a passage is of the days that are meant or speaks of them, and less if it is near."""
        if any(f" {written} " in passage.words for written in self.written_dates):
            return 1
        best = 0.0
        for meant, worth in self.periods.items():
            longest = max(meant.last - meant.first, timedelta(31))  # "last year" does not speak of one day
            if any(not own.days_from(meant) and own.last - own.first <= longest for own in passage.dates):
                best = max(best, worth)
            elif passage.period:
                days = passage.period.days_from(meant)
                if (fading := max(days / DAYS_AFTER, -days / DAYS_BEFORE)) < 3:
                    best = max(best, worth * (OUTSIDE * math.exp(-fading) if days else 1))
        return best


def read_question(query: Query, as_of: date | None, index: TextIndex, pages: int) -> Question:
    """Read a query whose function words find nothing, for an index of so many pages."""
    text, dates = query.text, find_periods(query.text, as_of or date.today())
    closed = (one for one in dates if date.min < one.period.first and one.period.last < date.max)
    written = [_WRITTEN.search(text, one.start, one.end) for one in closed]
    for one in reversed(dates):
        text = f"{text[: one.start]} {text[one.end :]}"
    finding = {term.words for term in query.terms if term.finds and not term.prefix}
    terms = {_stems(term.words): term for term in terms_of(text) if term.words in finding and not term.prefix}
    if dates or terms.keys() - _FRAMING:
        terms = {stem: term for stem, term in terms.items() if stem not in _FRAMING}
    spellings, labels = {folded(word): word for word in spelled(text)}, index.languages()
    return Question(
        query.text,
        as_of,
        [_word(term, spellings.get(term.words), labels, index, pages) for term in terms.values()],
        {period: OTHER_YEAR if back else 1 for one in dates for back, period in enumerate(_meant(one))},
        [_stems(found[0]) for found in written if found],
        wants_time=1 if _WHEN.search(query.text) else 0.5 * bool(dates),
        wants_name=1 if _NAME.search(text) else 0.3,
        wants_latest=1 if as_of or _NOW.search(text) else 0.4 * bool(_PRESENT.match(text)),
    )


def _stems(text: str) -> str:
    return " ".join(english_stems(tokens(text)))


def _word(term: Term, spelling: str | None, labels: list[str], index: TextIndex, pages: int) -> Word:
    """Return a word with its forms in English and in the languages that have these labels."""
    stem = _stems(term.words)
    foreign = [token for label in labels if spelling for token in stem_tokens(spelling, label)]
    kin = [token for label in labels if spelling for token in ending_tokens(spelling, label)]
    if stem.isalpha() and len(stem) >= SHORTEST_STEM - 1:
        kin += [stem[:SHORTEST_STEM], f"{stem[: SHORTEST_STEM - 1]} "]
    forms = {f" {start}": KIN for start in kin} | {
        f" {whole} ": 1.0 for whole in (stem, term.words, *foreign)
    }
    having = index.count(term, *map(Term, [*foreign, *irregular_forms(term.words)]))
    return Word(term.words, forms, term.weight, math.log(1 + pages / (having + 0.5)), having > 0)


def _meant(mention: DateMention) -> Iterator[Period]:
    """Yield a date's period and, if it names no year, the same days in the years before."""
    yield mention.period
    first, last = mention.period
    for back in range(1, YEARS if mention.any_year else 1):
        with suppress(ValueError):  # the 29th of February
            start = first.replace(first.year - back)
            yield Period(start, start + (last - first))


def further_terms(query: Query, as_of: date | None) -> Iterator[Term]:
    """Yield terms that find what a query's own miss: irregular forms, and the days that it names."""
    yield from (Term(form) for term in query.terms if term.finds for form in irregular_forms(term.words))
    for mention in find_periods(query.text, as_of or date.today()):
        first, last = mention.period
        if (length := (last - first).days + 1) > 366:
            continue
        for day in (first + timedelta(days) for days in range(length if length <= MOST_DAYS else 0)):
            spellings = f"{day:%Y %m %d}", f"{day.day} {day:%B %Y}", f"{day:%B} {day.day} {day.year}"
            yield from (Term(f"{day:%m %d}" if mention.any_year else one.lower()) for one in spellings)
        for start, _ in _meant(mention):
            yield from map(Term, sorted({f"{start + timedelta(days):%Y %m}" for days in range(length)}))
