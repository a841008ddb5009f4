"""Finding the text that names a source and so needs none: attributions of quotations, and reference lists."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.markdown import MARKUP, Block, Document, Span, within
from vaultkit.markdown.reading.passages import Passage
from vaultkit.markdown.reading.scholarly import bibliography

MAX_ATTRIBUTION = 300  # bytes
MAX_QUOTATION = 5000

_DASH = r"(?:[—―–]+|--+|~|-(?= ))"
_QUOTED = r"[\"“„«「『‘].+[\"”“»」』’][.。]?"
_NAME_AND_YEAR = r"(?=\w[\w.'’ -]++, (?![a-z]).*(?:, |\()\d{4}\)?\.?$)"
_ATTRIBUTION = lazy_pattern(
    rf"(?:{_DASH}|(?i:source:|from\b|by\b|quoted in\b)|[(（](?=.*[)）]\.?$)|{_NAME_AND_YEAR}) ?(.+)"
)
_QUOTATION = lazy_pattern(rf"{_QUOTED}(?:\s*+({_DASH}.+))?")
_OPENING_QUOTES = tuple(mark.encode() for mark in '"“„«「『‘')
_OTHER_CALLOUT = lazy_pattern(rb"(?i)> *\[!(?!quote|cite)")
_PARTICLES = {"a", "an", "the", "of", "on", "in", "and", "to", "for", "no", "de", "van", "von", "der", "la"}
# A date, an address, a surname before its comma, an initial, or a title.
_ENTRY = lazy_pattern(rb"\b(?:1[4-9]|20)\d\d|n\.d\.|://|\A[\W\d]*[^\s,]+, [^a-z]|\b[A-Z]\. |\w[.,] [*_\"]")
_NUMBERED_ENTRY = lazy_pattern(rb"[-* ]{0,4}\\?\[\d{1,3}\\?\] ")


def credits(document: Document, passages: Sequence[Passage]) -> Iterator[Span]:
    """Yield the parts of passages that are a reference, an attribution, or a quotation that has one."""
    listed, visible = bibliography(document), document.visible
    above = {below.start: block for block, below in pairwise(document.top_blocks())}
    for passage in passages:
        for part in passage.parts:
            if _NUMBERED_ENTRY.match(visible, *part):
                yield part
            elif listed and within(listed, part[0]):
                if _ENTRY.search(visible[slice(*part)]) or _is_attribution("— " + _text(document, part)):
                    yield part
            elif (quotation := _in_quotes(document, part)) and _is_attribution(quotation[1] or ""):
                yield part
        block = above.get(passage.start)
        is_short = len(passage.parts) == 1 and passage.end - passage.start <= MAX_ATTRIBUTION
        if block and is_short and _is_quotation(document, block):
            opening = "- " * (passage.what == "list") + "— " * visible.startswith(b"<cite>", passage.start)
            if _is_attribution(opening + _text(document, passage.parts[0])):
                yield from (block[1:3], passage.parts[0])


def _is_quotation(document: Document, block: Block) -> bool:
    """Whether a block is a block quote, a callout for one, or a paragraph in quotation marks."""
    if block.kind == "Paragraph":
        return bool(_in_quotes(document, block[1:3]))
    return block.kind == "BlockQuote" and not _OTHER_CALLOUT.match(document.visible, block.start)


def _in_quotes(document: Document, span: Span) -> re.Match[str] | None:
    """Match text that is wholly in quotation marks, but for what follows a dash."""
    may_be = document.plain[span[0] : span[0] + 12].lstrip(b"\0 ").startswith(_OPENING_QUOTES)
    return (
        _QUOTATION.fullmatch(_text(document, span)) if may_be and span[1] - span[0] < MAX_QUOTATION else None
    )


def _text(document: Document, span: Span) -> str:
    written = document.shown[slice(*span)].replace(MARKUP, b"").decode(errors="ignore")
    return " ".join(re.sub("\1+", "Link", written).replace("&mdash;", "—").split())


def _is_attribution(line: str) -> bool:
    """Whether a line names who said something, and is no sentence that happens to start with a dash."""
    if not (found := _ATTRIBUTION.fullmatch(line)):
        return False
    who, *rest = re.split(r"[,(:、，『「“\"]", found[1], maxsplit=1)
    plain_words = sum(word.islower() and word not in _PARTICLES for word in who.split())
    if line[0].isalpha() or line.startswith(("- ", "(")):  # these open ordinary text too
        is_name = who.strip()[:1].isalpha() and not plain_words
        return is_name and not re.search(r"(?:\b[a-z]+ ){3}[a-z]+\.\Z|。\Z", line)
    is_sentence = not rest and who.endswith((".", "!", "?", "。"))
    return plain_words <= (1 if is_sentence else 3) and not (is_sentence and who.endswith("。"))
