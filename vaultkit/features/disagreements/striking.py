"""Striking out one sentence of a page."""

import re

from vaultkit.evidence.claims import read_claims
from vaultkit.evidence.sentences import split_sentences
from vaultkit.markdown.reading.body import read_body, why_not_text
from vaultkit.markdown.reading.passages import citations

_OPENING = re.compile(rb"\s*(?:\*\*[^*\n]+\*\*[ \t]*\|\s*)?")  # a timeline entry keeps its date


def strike_out(data: bytes, text: str, line: int) -> bytes | None:
    """Return a page with `~~` around the claim that has this text on this line, or None if that fails."""
    if why_not_text(data):
        return None
    cited, others = dict(citations(read_body(data).document)), _standing(data)
    if (text, line) not in others:
        return None
    others.remove((text, line))
    for sentence in split_sentences(data.decode()):
        if sentence.line <= line <= sentence.line + sentence.quote.count("\n"):
            quote, rest = sentence.quote.encode(), data.split(b"\n", sentence.line - 1)[-1]
            start = data.index(quote, len(data) - len(rest))
            end = start + len(quote)
            while (opening := _OPENING.match(data, start, end)) and (start := opening.end()) in cited:
                start = cited[start]  # it belongs to the sentence before
            # Between punctuation and a letter, as after a Japanese full stop, `~~` closes nothing.
            for stop in (end, end - len(sentence.quote[-1].encode())):
                struck = b"~~".join([data[:start], data[start:stop], data[stop:]])
                if _standing(struck) == others:
                    return struck
    return None


def _standing(data: bytes) -> list[tuple[str, int]]:
    return [(claim.text, claim.line) for claim in read_claims(data)]
