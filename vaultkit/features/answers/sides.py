"""Finds where the passages of an answer can't all be true."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import combinations, product
from typing import NamedTuple

from vaultkit.evidence.disagreeing import disagreement
from vaultkit.evidence.statements import Statement, opening_name
from vaultkit.features.answers.excerpts import Excerpt
from vaultkit.search.stems import english_stems
from vaultkit.search.words import tokens

MOST_SENTENCES = 3  # of one passage
OPENING = 3  # words at the start of a sentence, among which its subject is


class Sides(NamedTuple):
    """Two excerpts that disagree, and in what."""

    difference: str
    first: Excerpt
    second: Excerpt


def find_sides(excerpts: Sequence[Excerpt], words: Sequence[str]) -> Iterator[Sides]:
    """Yield the excerpts that disagree on what a question's words are about.

    A fact that changed between two dates is no disagreement, and nor is what a retired page says.
    """
    current = [one for one in excerpts if not one.quote.retired]
    statements = {one: _statements(one, words) for one in current}
    asked = set(english_stems(tokens(" ".join(words))))
    for one, other in combinations(current, 2):
        is_one_page = one.quote.path == other.quote.path
        # On the pages of two projects, "the budget" is two budgets.
        opening = 0 if one.is_of_a_thing and other.is_of_a_thing and not is_one_page else OPENING
        own, rival = statements[one], statements[other]
        if is_one_page and one.is_entry != other.is_entry:  # a page's summary is of now, unlike its timeline
            own, rival = _as_of_today(own), _as_of_today(rival)
        differences = (
            disagreement(mine, theirs, (subject,))
            for mine, theirs in product(own, rival)
            for subject in _subjects(mine, theirs, opening)
            if asked.intersection(english_stems(tokens(subject)))
        )
        if difference := next(filter(None, differences), ""):
            yield Sides(difference, one, other)


def _statements(excerpt: Excerpt, words: Sequence[str]) -> list[Statement]:
    """Return the sentences to compare. What a speaker says of "I" or "we" is not said of the page."""
    title = "" if excerpt.speaker else excerpt.title
    sentences = excerpt.closest(words)[:MOST_SENTENCES]
    own = [text for text in sentences if not (excerpt.speaker and {"i", "my"}.intersection(tokens(text)))]
    return [Statement(text, title, excerpt.day, excerpt.is_entry) for text in own]


def _as_of_today(statements: list[Statement]) -> list[Statement]:
    return [one._replace(date=one.date or date.today()) for one in statements]


def _subjects(one: Statement, other: Statement, opening: int) -> list[str]:
    """Return what two statements may be about: their pages, opening names and so many first words."""
    names = [one.title, other.title, opening_name(one.text), opening_name(other.text)]
    return list(dict.fromkeys([*names, *tokens(one.text)[:opening]]))
