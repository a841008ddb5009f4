"""Reads a question: the words to look for with their forms, the dates that it names, and what it asks for."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from vaultkit.markdown.periods import DateMention, Period, find_periods
from vaultkit.search.query import SHORTEST_STEM, Query, Term, terms_of
from vaultkit.search.stems import ending_tokens, english_stems, stem_tokens
from vaultkit.search.words import folded, spelled, tokens

KIN = 0.4  # what a word counts that only begins like the one that was asked for
YEARS = 12  # in which a date without a year is looked for
MOST_DATE_TERMS = 24

# Words that frame a question, and that its answer has no reason to repeat.
_FRAMING = frozenset(english_stems(["kind", "type", "sort", "mention", "say", "like", "likely", "happen"]))
_WHEN = re.compile(
    r"(?i)^\W*(?:since |until )?(?:when|wann|quand|cuándo|quando|wanneer|когда)\b|\bhow long\b"
    r"|\b(?:what|which) (?:year|month|week|day|date|time)\b|いつ|什么时候|언제"
)
_NAME = re.compile(r"(?i)\b(?:where|who|whom|which|names?|dónde|quién|où|onde|quem|где|кто)\b")
_NOW = re.compile(
    r"(?i)\b(?:now|nowadays|current(?:ly)?|latest|still|most recent(?:ly)?|these days|jetzt|aktuell\w*"
    r"|maintenant|ahora|agora|сейчас)\b|現在|现在|最新"
)


class Word(NamedTuple):
    """A word of a question, or a pair of characters in a script without spaces."""

    text: str
    forms: dict[str, float]  # what to look for among a passage's stems, with how much each counts
    weight: float  # below 1 for a lone character or mere grammar
    rarity: float  # among the pages that the reader sees
    is_known: bool  # some page has it


class Question(NamedTuple):
    """What a question says of its answer."""

    words: list[Word]  # without function words and dates
    dates: list[DateMention]
    written_dates: list[str]  # the stems of those that have digits
    wants_time: bool
    wants_name: bool
    wants_latest: bool


def read_question(
    query: Query, today: date, labels: Sequence[str], count: Callable[..., int], pages: int
) -> Question:
    """Read a query whose function words don't find pages.

    `labels` are the index's languages, and `count` gives the number of its pages with any of some terms.
    """
    text, dates = query.text, find_periods(query.text, today)
    written = [" ".join(_forms_of_date(text[one.start : one.end])) for one in dates]
    for one in reversed(dates):
        text = f"{text[: one.start]} {text[one.end :]}"
    finding = {term.words for term in query.terms if term.finds and not term.prefix}
    spellings = {folded(word): word for word in spelled(text)}
    terms = [term for term in dict.fromkeys(terms_of(text)) if term.finds and not term.prefix]
    terms = [term for term in terms if term.words in finding]
    plain = [term for term in terms if english_stems([term.words])[0] not in _FRAMING]
    words = {}
    for term in plain if plain or dates else terms:
        stem = " ".join(english_stems(term.words.split()))
        word = spellings.get(term.words)
        others = [token for label in labels if word for token in stem_tokens(word, label)]
        endings = [token for label in labels if word for token in ending_tokens(word, label)]
        forms = {f" {one}": KIN for one in (*_beginning(stem), *endings)} | {
            f" {one} ": KIN for one in _roots(stem)
        }
        forms |= {f" {one} ": 1.0 for one in (stem, *others)}
        having = count(term, *map(Term, others))
        words[stem] = Word(term.words, forms, term.weight, math.log(1 + pages / (having + 0.5)), having > 0)
    wants = (bool(pattern.search(query.text)) for pattern in (_WHEN, _NAME, _NOW))
    return Question(list(words.values()), dates, list(filter(None, written)), *wants)


def _beginning(stem: str) -> list[str]:
    return [stem[:SHORTEST_STEM]] if len(stem) >= SHORTEST_STEM - 1 and stem.isalpha() else []


def _roots(stem: str) -> list[str]:
    return [stem[: SHORTEST_STEM - 1]] if len(stem) >= SHORTEST_STEM and stem.isalpha() else []


def _forms_of_date(written: str) -> list[str]:
    """Return the stems of a date from its first number or capital on, if it has a number."""
    found = re.search(r"(?<=\s)[A-Z\d].*|^\d.*", f" {written}") if re.search(r"\d", written) else None
    return english_stems(tokens(found[0])) if found else []


def periods_meant(mention: DateMention) -> Iterator[Period]:
    """Yield a date's period and, if it names no year, the same days in the years before."""
    first, last = mention.period
    for back in range(YEARS if mention.any_year else 1):
        with suppress(ValueError):  # the 29th of February
            end = last.replace(
                last.year - back, day=min(last.day, 28) if back and last.month == 2 else last.day
            )
            yield Period(first.replace(first.year - back), end)


def date_terms(text: str, today: date) -> Iterator[Term]:
    """Yield terms that find the pages and timeline entries of the days that a text names."""
    for mention in find_periods(text, today):
        first, last = mention.period
        if (length := (last - first).days) > 366:
            continue
        if length < MOST_DATE_TERMS:
            for day in (first + timedelta(days) for days in range(length + 1)):
                yield Term(f"{day:%m %d}" if mention.any_year else f"{day:%Y %m %d}")
                yield from (
                    Term(" ".join(tokens(f"{one} {day.year}")))
                    for one in (f"{day.day} {day:%B}", f"{day:%B} {day.day}")
                )
        for period in periods_meant(mention):
            months = {f"{period.first + timedelta(days):%Y %m}" for days in range(length + 1)}
            yield from map(Term, sorted(months))
