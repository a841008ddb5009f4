"""Finds the numbers, dates and names of a claim that its source has otherwise, or lacks."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, combinations
from typing import NamedTuple

from vaultkit.evidence.names import find_names, initials, is_form_of, mentions
from vaultkit.evidence.source import Source
from vaultkit.evidence.terms import PRONOUNS, Term

# Shares of a claim's other terms that a sentence may have. The less, the better a detail's place must fit.
RELATED = 0.4
SAME_STATEMENT = 0.55
SAME_WORDS = 0.85
LEAD = 1.5  # times by which a sentence's share must beat that of every sentence with the claim's own detail
NEIGHBOURS = 2  # content terms on each side that show a detail's place in its sentence
COUNTABLE = 10  # a writer may have counted so many things that the source only lists

_RELATIVE = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|(?:last|this|next|following|previous) (?:week|month|year)|(?:day|week|month|year)s? later)\b"
    r"|[昨今明]日|[先今来][週月]|[去昨今来]年|曜日",
    re.IGNORECASE,
)
_ROLES = ("by", "in", "at", "to", "from", "of", "for", "with", "as")
_MUTUAL = ("and", "or", "with", "met", "meet", "marri", "join", "versus", "vs", "und", "et", "y", "と")


class Detail(NamedTuple):
    """An amount or a name, at its place among a sentence's terms."""

    sentence: Sequence[Term]
    span: range

    @property
    def terms(self) -> Sequence[Term]:
        return self.sentence[self.span.start : self.span.stop]

    def __str__(self) -> str:
        return " ".join(term.written for term in self.terms)

    def joining_word(self) -> str:
        """Return the word such as "by" or "in" that gives it its role, if there is one."""
        before = self.sentence[: self.span.start][-2:]
        return next((term.key for term in reversed(before) if term.key in _ROLES), "")

    def neighbours(self, most: int) -> tuple[list[str], list[str]]:
        """Return the keys of the nearest content terms before it and after it."""
        before, after = self.sentence[: self.span.start], self.sentence[self.span.stop :]
        return (
            [term.key for term in reversed(before) if term.is_content][:most],
            [term.key for term in after if term.is_content][:most],
        )


class Conflict(NamedTuple):
    """A sentence that says otherwise than a claim."""

    sentence: int
    reason: str


def find_details(terms: Sequence[Term], language: str) -> list[Detail]:
    """Return a sentence's amounts and names, in order."""
    amounts = [range(at, at + 1) for at, term in enumerate(terms) if term.amount]
    spans = sorted([*amounts, *find_names(terms, language)], key=lambda span: span.start)
    return [Detail(terms, span) for span in spans]


def is_missing(detail: Detail, source: Source, language: str, premise: list[int]) -> bool:
    """Whether a source lacks a detail that a writer could only have taken from it."""
    term = detail.terms[0]
    if _may_be_worked_out(detail, source, premise):
        return False
    if not (amount := term.amount):
        return language == source.language and not mentions(source, detail.terms)
    if source.places(term) or any(one.amount and amount.covers(one.amount) for one in source.title_terms):
        return False
    value = amount.values[0]
    may_be_a_word = source.language not in ("en", "ja", "zh") and value <= 100 and amount.kind != "day"
    return not (amount.is_loose or may_be_a_word or (not amount.kind and value in range(COUNTABLE + 1)))


def _may_be_worked_out(detail: Detail, source: Source, premise: list[int]) -> bool:
    """Whether a date may come from words such as "on Friday", a year or weekday from its date, or a sum."""
    term, around = detail.terms[0], detail.sentence[max(0, detail.span.start - 1) : detail.span.stop + 1]
    days = [one for one in around if one.amount and one.amount.kind == "day"]
    if not term.amount:
        return bool(days) and term.written.endswith("day")
    if any(_is_total(detail, source.terms[at]) for at in premise):
        return True
    if term.amount.kind not in ("day", "year") or term.amount.is_loose:
        return False
    if term.amount.kind == "year":
        years = {at: year for year, places in source.amounts.items() if year.kind == "year" for at in places}
        gaps = [abs(year.values[0] - term.amount.values[0]) for year in years.values()]
        if min(gaps, default=0) > 1 or not years.keys().isdisjoint(premise[:1]):
            return False
    is_relative = any(_RELATIVE.search(source.sentences[at].text) for at in premise[:1])
    return is_relative or (term.amount.kind == "year" and any(map(source.places, days)))


def _is_total(detail: Detail, sentence: Sequence[Term]) -> bool:
    amount, claimed = detail.terms[0].amount, {term.key for term in detail.sentence}
    parts = [term.amount for term in sentence if term.amount and term.key not in claimed]
    return bool(amount and amount.is_sum_of(parts))


def conflict_with(detail: Detail, source: Source) -> Conflict | None:
    """Return the sentence that makes the claim's statement with another amount or name, if there is one."""
    shares = source.shares(term for at, term in enumerate(detail.sentence) if at not in detail.span)
    own = set.intersection(*map(source.places, detail.terms))
    least = max([RELATED, *(shares.get(at, 0) * LEAD for at in own)])
    for at in sorted((at for at in shares if shares[at] >= least), key=lambda at: (-shares[at], at))[:2]:
        goes_on = at + 1 in own and any(term.key in PRONOUNS for term in source.terms[at + 1])
        if goes_on or _is_total(detail, source.terms[at]):  # "It was due in May. We moved it to June."
            return None
        known = {term.key for term in (*source.terms[at], *source.contexts[at], *source.title_terms)}
        rivals = [
            other
            for other in find_details(source.terms[at], source.language)
            if _is_other_amount(detail, other, shares[at])
            or (shares[at] >= SAME_STATEMENT and _is_other_name(detail, other, known))
        ]
        if rivals:
            rival = max(rivals, key=lambda other: _fit(detail, other))
            return Conflict(at, f"the source says {rival}, not {detail}")
    return None


def _is_other_amount(detail: Detail, other: Detail, share: float) -> bool:
    """Whether the source has a different amount in the place of the claim's."""
    mine, theirs = detail.terms[0].amount, other.terms[0].amount
    if not (mine and theirs and mine.differs_from(theirs)):
        return False
    if any(term.amount and term.amount.covers(theirs) for term in detail.sentence):
        return False
    fit = _fit(detail, other)
    if mine.is_loose or theirs.is_loose:
        return fit == 2 and share >= SAME_WORDS and mine.kind == theirs.kind
    counted, (label, also_counted) = detail.neighbours(1)[1], other.neighbours(1)
    if mine.kind != theirs.kind and "" in (mine.kind, theirs.kind):
        return fit == 2 and counted == also_counted != []
    if share < SAME_STATEMENT:
        return fit == 2
    if counted and counted == label:  # as in a table's row or a property
        return True
    if mine.kind and not fit:
        kinds = [term.amount.kind for term in other.sentence if term.amount]
        is_near = {term.key for term in other.sentence}.issuperset(chain(*detail.neighbours(1)))
        return kinds.count(theirs.kind) == 1 and is_near and detail.joining_word() == other.joining_word()
    if mine.kind:
        return True
    return fit == 2 or (fit == 1 and (counted == also_counted or not counted or share >= SAME_WORDS))


def _is_other_name(detail: Detail, other: Detail, known: set[str]) -> bool:
    """Whether the source has a different name in the place of the claim's. `known` are the terms there."""
    if detail.terms[0].amount or other.terms[0].amount:
        return False
    new = {term.key for term in detail.terms} - known
    gone = {term.key for term in other.terms} - {term.key for term in detail.sentence}
    if not gone or all(_is_respelled(key, known, other) for key in new):
        return False
    is_namesake = len(gone) < len(other.terms) == len(detail.terms)
    return _fit(detail, other) + is_namesake >= 2 and detail.joining_word() == other.joining_word()


def _is_respelled(key: str, known: set[str], other: Detail) -> bool:
    return key == initials(other.terms).lower() or any(is_form_of(key, one) for one in known)


def _fit(detail: Detail, other: Detail) -> int:
    """Count the sides on which two details have a neighbour in common, or both have none."""
    sides = list(zip(detail.neighbours(NEIGHBOURS), other.neighbours(NEIGHBOURS), strict=True))
    shared = sum(not set(mine).isdisjoint(theirs) for mine, theirs in sides)
    return shared and shared + sum(not mine and not theirs for mine, theirs in sides)


def misplacements(detail: Detail, source: Source, at: int) -> Iterator[Conflict]:
    """Yield a conflict if a sentence has an amount, but of another thing: born in 1990 for died in 1990."""
    if not (mine := detail.terms[0].amount) or mine.is_loose:
        return
    claimed = {term.key for term in detail.sentence if term.is_content}
    if not claimed <= {term.key for term in source.terms[at]}:
        return
    amounts = [(one, one.terms[0].amount) for one in find_details(source.terms[at], source.language)]
    same = [one for one, amount in amounts if amount and mine.covers(amount)]
    clauses = {one.terms[0].clause for one in same}
    if any(term.key == "now" and term.clause in clauses for term in source.terms[at]):
        return  # "It cost $10, but is now $12."
    if _is_total(detail, source.terms[at]) or any(_is_beside(detail, one, any) for one in same):
        return
    for one, amount in amounts:
        is_rival = amount and mine.differs_from(amount) and one.terms[0].key not in claimed
        if (
            is_rival
            and _is_beside(detail, one, all)
            and all(one.neighbours(1)[1] != [other.terms[0].key] for other in same)
        ):
            yield Conflict(at, f"the source says {one}, not {detail}")


def _is_beside(detail: Detail, other: Detail, how: Callable[[Iterable[bool]], bool]) -> bool:
    """Whether any, or all, of the terms next to a detail are next to the other too."""
    return how(
        mine == theirs for mine, theirs in zip(detail.neighbours(1), other.neighbours(1), strict=True) if mine
    )


def exchanges(details: list[Detail], source: Source, candidates: list[int]) -> Iterator[Conflict]:
    """Yield each sentence that a claim repeats with two of its names or amounts in each other's place."""
    said = {at: f" {' '.join(term.key for term in source.terms[at])} " for at in candidates}
    for first, second in combinations(details, 2):
        terms = first.sentence
        between = terms[first.span.stop : second.span.start]
        if bool(first.terms[0].amount) != bool(second.terms[0].amount) or all(
            term.key in _MUTUAL or term.key in ("the", "is", "was") for term in between
        ):
            continue
        stated, exchanged = (
            " ".join(term.key for term in (*one.terms, *between, *other.terms))
            for one, other in ((first, second), (second, first))
        )
        if not any(f" {stated} " in text for text in said.values()):
            reason = f"the source has {first} and {second} the other way round"
            yield from (Conflict(at, reason) for at, text in said.items() if f" {exchanged} " in text)
