"""What code alone can tell of a claim and its source."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from vaultkit.evidence.details import (
    Conflict,
    conflict_with,
    exchanges,
    find_details,
    is_missing,
    misplacements,
)
from vaultkit.evidence.negation import reversals
from vaultkit.evidence.remarks import read_quotation
from vaultkit.evidence.sentences import Sentence, split_run
from vaultkit.evidence.source import Source
from vaultkit.evidence.terms import PRONOUNS, Term, language_of
from vaultkit.evidence.verbatim import repeated_sentence


class Comparison(NamedTuple):
    """The signals from which a verdict is made."""

    premise: tuple[Sentence, ...]  # the sentences that bear on the claim, the closest first
    coverage: float  # the share of the claim's content terms that the premise has, by weight, from 0 to 1
    is_verbatim: bool  # or nearly so; the premise is then just what the claim repeats
    conflicts: tuple[str, ...]  # in words, each number, date, name or negation that the source has otherwise
    missing: tuple[str, ...]  # the claim's numbers, dates and names that the source lacks
    language: str = "en"  # the claim's


def compare(claim: str, source: Source, subject: str = "") -> Comparison:
    """Compare a claim, as plain text, with a source. `subject` is the title of the claim's page."""
    if quoted := _quoted(claim, source):
        return Comparison((quoted,), 1, True, (), ())
    language = language_of(claim, source.language)
    parts = [terms for text in split_run(claim) if (terms := source.read(text))]
    repeated = [_repeated(terms, source, subject) for terms in parts]
    if parts and None not in repeated:
        return Comparison(_sentences(source, repeated), 1, True, (), (), language)
    terms = [term for part in parts for term in part]
    closest = source.closest(terms)
    conflicts: list[Conflict] = []
    missing: list[str] = []
    for part in (part for part, at in zip(parts, repeated, strict=True) if at is None):
        details = find_details(part, language)
        conflicts += filter(None, (conflict_with(detail, source) for detail in details))
        conflicts += (
            one for at in closest[:1] for detail in details for one in misplacements(detail, source, at)
        )
        conflicts += exchanges(details, source, closest)
        conflicts += (Conflict(at, "the source says the opposite") for at in reversals(part, source))
        missing += (str(detail) for detail in details if is_missing(detail, source, language, closest))
    against = [conflict.sentence for conflict in conflicts]
    return Comparison(
        _sentences(source, [*against, *closest]),
        _coverage(terms, source, closest),
        False,
        tuple(dict.fromkeys(conflict.reason for conflict in conflicts)),
        tuple(dict.fromkeys(missing)),
        language,
    )


def _quoted(claim: str, source: Source) -> Sentence | None:
    """Return the sentence that a claim quotes whole, or repeats with its speaker's name for "I"."""
    speaker, words = read_quotation(claim)
    if words:
        found = (one for one in source.remarks if one.is_quoted_as(speaker, words))
    elif " ".join(claim.split()[-2:]) in source.text and re.search(r"\bI\b", source.text):
        found = (one for one in source.remarks if one.in_third_person == claim)
    else:
        return None
    return next((Sentence(one.text, one.quote, one.line, one.speaker) for one in found), None)


def _repeated(terms: list[Term], source: Source, subject: str) -> int | None:
    """Return the sentence that a claim repeats. A pronoun at its start may stand for the page's subject."""
    at = repeated_sentence(terms, source)
    if at is None and subject and terms[0].key in PRONOUNS:
        return repeated_sentence([*source.read(subject), *terms[1:]], source)
    return at


def _sentences(source: Source, numbers: Sequence[int | None]) -> tuple[Sentence, ...]:
    return tuple(source.sentences[at] for at in dict.fromkeys(numbers) if at is not None)


def _coverage(terms: list[Term], source: Source, premise: list[int]) -> float:
    around = {
        term.key for terms in (source.title_terms, *(source.contexts[at] for at in premise)) for term in terms
    }
    wanted = {term.key: term for term in terms if term.is_content}.values()
    had = [term for term in wanted if term.key in around or not source.places(term).isdisjoint(premise)]
    return sum(map(source.weight, had)) / (sum(map(source.weight, wanted)) or 1)
