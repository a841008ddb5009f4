"""Splitting a page into passages, and finding its citations and factual statements."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.markdown import (
    FOOTNOTE,
    LINK,
    MARKUP,
    Block,
    Document,
    Span,
    mask_spans,
    within,
)
from vaultkit.markdown.reading.outline import BLOCK_ID, TAG
from vaultkit.markdown.reading.scholarly import scholarly_citations
from vaultkit.markdown.splice import merge_ranges

LEAD_IN_WORDS = 10

_BRACKETED = rb"(?:[^\[\]\n]++|\[[^\[\]\n]*+\])*+\]"
# Apart, each pattern begins with a literal, which is found far faster than a choice.
_CITATIONS = (
    lazy_pattern(rb"\[\x00*+(?i:sources?)\x00*+(?::|\xef\xbc\x9a)(?!\s*+\])" + _BRACKETED),
    lazy_pattern(rb"\^\[" + _BRACKETED),
    lazy_pattern(FOOTNOTE + FOOTNOTE + b"*+"),
)
_URL = lazy_pattern(rb"https?://[!-~]*[\w/=#]")
_CITATION_AS_LINK = lazy_pattern(rb"\[sources?:\s*[^\s\]]", re.IGNORECASE)
TASK = lazy_pattern(rb"\s*(?:[-*+]|\d+[.)])\s+\[[^\]]{1,4}\](?:\s|\Z)")
_CJK = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # scripts without spaces: two letters count as a word
_WORD = rf"[{_CJK}]{{1,2}}|[^\W_{_CJK}][^\s\x00-\x02{_CJK}]*"
_ASCII_WORD = lazy_pattern(r"[^\W_][^\s\x00-\x02]*")
_LINK_RUN = lazy_pattern(b"\1\1+")
_SENTENCE_BREAK = lazy_pattern(r"[\n\v]|(?<=[。！？；।؟])|(?<=[.!?;])[\"'”’)\x02]*\s")
_LINKS = lazy_pattern("\1+")
_POINTER = lazy_pattern(
    r"[^\w\x01]*+(?:(?:see|see also|also see|cf|related|参照|関連)\W|[^\x01:：.。]{1,30}[:：])?"
    r"(?:[^\w\x01(（]++|\x01++|and\b|or\b|と|を?参照)*+(?:[(（].*[)）]\W{0,9})?",
    re.IGNORECASE | re.DOTALL,
)
_NOT_PROSE = {"BlockQuote", "Table", "Heading", "FootnoteDefinition"}


class Passage(NamedTuple):
    """A paragraph, a list or a timeline entry."""

    what: str
    start: int
    end: int
    parts: list[Span]  # its paragraph, or the text of each item
    block: Block  # the outermost one that holds it
    section: int


def passages(document: Document, generated: Sequence[Span], timeline: Span | None) -> Iterator[Passage]:
    """Yield the page's paragraphs, lists and timeline entries, outside generated regions."""
    section = 0
    timeline_start, timeline_end = timeline or (-1, -1)
    for block, inner in _families(document.blocks):
        _, start, end, _, level = block
        if level or start == timeline_start:
            section += 1
        elif generated and within(generated, start):
            continue
        elif block.kind == "Paragraph":
            yield Passage("paragraph", start, end, [(start, end)], block, section)
        elif block.kind == "List" and timeline_start <= start < timeline_end:
            for entry, below in _families(inner):
                parts = _item_texts(document, [entry, *below], entry.end)
                yield Passage("timeline entry", entry.start, entry.end, parts, block, section)
        elif block.kind == "List":
            yield Passage("list", start, end, _item_texts(document, inner, end), block, section)


def _families(blocks: list[Block]) -> Iterator[tuple[Block, list[Block]]]:
    """Yield each outermost block, with the blocks inside it."""
    depth = blocks[0].depth if blocks else 0
    heads = [index for index, block in enumerate(blocks) if block.depth == depth]
    for head, following in zip(heads, [*heads[1:], len(blocks)], strict=False):
        yield blocks[head], blocks[head + 1 : following]


def _item_texts(document: Document, blocks: list[Block], end: int) -> list[Span]:
    """Return the span of each list item at any depth, without tasks, quotations and tables."""
    parts, start, at = [], None, 0
    for block in blocks:
        if block.start < at or not (block.kind == "Item" or block.kind in _NOT_PROSE):
            continue
        if start is not None:
            parts.append((start, block.start))
        if block.kind != "Item":
            start = at = block.end
        else:
            start = None if TASK.match(document.visible, block.start) else block.start
    return parts if start is None else [*parts, (start, end)]


def citations(document: Document) -> list[Span]:
    """Return the span of every citation of any style, in order."""
    marks = source_marks(document)
    if not (others := scholarly_citations(document)):
        return marks
    taken = merge_ranges(marks)
    return sorted(marks + [one for one in others if not (within(taken, one[0]) or within(taken, one[1] - 1))])


def source_marks(document: Document) -> list[Span]:
    """Return the span of every `[Source: …]` and footnote mark."""
    found = [match.span() for pattern in _CITATIONS for match in pattern.finditer(document.plain)]
    for link in document.markdown_links:
        if _CITATION_AS_LINK.match(document.data, link.start):
            found.append((link.start, link.end))
    return sorted(found)


def between(spans: list[Span], start: int, end: int) -> list[Span]:
    """Return the spans, from a sorted list, that begin in a range."""
    return spans[bisect_left(spans, (start,)) : bisect_left(spans, (end,))]


def statements(document: Document, cited: list[Span]) -> bytes:
    """Return the page's running text with citations, tags and ids masked, and URLs masked as links."""
    shadow = _URL.sub(lambda url: LINK * len(url[0]), document.plain)
    marks = [match.span() for pattern in (TAG, BLOCK_ID) for match in pattern.finditer(document.plain)]
    return mask_spans(shadow, cited + marks)


def _words_in(text: str, length: int) -> list[str]:
    # The general pattern takes longer to compile than several pages take to parse.
    return (_ASCII_WORD if text.isascii() else re.compile(_WORD)).findall(text, 0, length)


def word_count(text: str) -> int:
    """Count words. In scripts without spaces, two letters count as one."""
    return len(_words_in(text, len(text)))


def has_words(text: bytes) -> bool:
    return LINK in text or word_count(text.decode()) > 0


def states_facts(statement: bytes) -> bool:
    """Whether text says more than a fragment, a lead-in or a pointer to other pages does."""
    text = statement.translate(None, MARKUP).decode().strip()
    if "\1" in text:
        text = _LINKS.sub("\1", text.replace("!\1", "\0"))
        if _POINTER.fullmatch(text) and ("\1" in text.partition("(")[0] or "\0" in text):
            return False
    count = len(_words_in(text, 160)) + ("\1" in text)
    if text.endswith((":", "：")):
        return count > LEAD_IN_WORDS
    return count >= (2 if text.endswith((".", "。")) else 3)


def key_of(statement: bytes) -> str:
    """Return a passage's identity, which survives moved lines and renamed link targets."""
    return _LINK_RUN.sub(LINK, statement.translate(None, MARKUP + b"\r")).decode(errors="ignore").strip()


def sentences(key: str) -> list[str]:
    """Split a passage's key at each sentence's end, semicolon and line break."""
    return [one for one in map(str.strip, _SENTENCE_BREAK.split(key)) if one]
