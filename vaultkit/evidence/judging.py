"""Gives a claim its verdict."""

from vaultkit.evidence.comparing import compare
from vaultkit.evidence.source import Source
from vaultkit.evidence.verdicts import Judgement


def judge(claim: str, source: Source, *, subject: str = "") -> Judgement:
    """Judge a claim, as plain text, against a source. `subject` is the title of the claim's page."""
    found = compare(claim, source, subject)
    quotes = tuple(sentence.quote for sentence in sorted(found.premise, key=lambda sentence: sentence.line))
    if found.is_verbatim:
        return Judgement("supported", quotes)
    if found.conflicts:
        return Judgement("contradicted", quotes, "; ".join(found.conflicts))
    if found.missing:
        return Judgement("unsupported", quotes, f"the source does not mention {', '.join(found.missing)}")
    return Judgement("unchecked", quotes)
