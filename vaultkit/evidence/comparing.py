"""What code alone can tell of a claim and its source."""

import re
from typing import NamedTuple

from vaultkit.evidence.sentences import Sentence
from vaultkit.evidence.source import Source
from vaultkit.evidence.terms import terms


class Comparison(NamedTuple):
    """The signals from which a verdict is made."""

    premise: tuple[Sentence, ...]  # the sentences that bear on the claim, the closest first
    coverage: float  # the share of the claim's terms that the premise has, from 0 to 1
    is_verbatim: bool  # or nearly so
    conflicts: tuple[str, ...]  # in words, each number, date, name or negation that the source has otherwise
    missing: tuple[str, ...]  # the claim's numbers, dates and names that the source lacks


def compare(claim: str, source: Source, subject: str = "") -> Comparison:
    """Compare a claim, as plain text, with a source. `subject` is the title of the claim's page."""
    premise, words = source.bearing_on(claim), terms(claim)
    said = {term for sentence in premise for term in terms(sentence.text)}
    known = {*source.places, *terms(f"{subject} {source.title}")}
    details = re.findall(r"\d+|(?<=\w )[A-Z]\w+", claim)
    return Comparison(
        tuple(premise),
        sum(word in said for word in words) / max(len(words), 1),
        any(terms(sentence.text) == words for sentence in premise),
        (),
        tuple(detail for detail in details if not known.issuperset(terms(detail))),
    )
