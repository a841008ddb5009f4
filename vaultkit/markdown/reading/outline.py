"""Extracting a page's headings, block ids, tags and first sentence."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from vaultkit.markdown.english import SHORT_HONORIFICS
from vaultkit.markdown.model import Heading, Value
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.markdown import LINK, MARKUP, Block, Document, Lines, Span, mask_spans, within

SENTENCE_LIMIT = 200

BLOCK_ID = lazy_pattern(rb"\^(?<![^\s\x00\x01\x02]\^)([A-Za-z0-9-]++)(?=\x00*+(?:\n|\Z))")
# Obsidian ends a tag at ASCII punctuation and at U+2000-206F, but for the joiner inside an emoji.
# U+3000-3002 are the space, comma and full stop of Chinese and Japanese.
TAG_NAME = rb"((?:[\w/-]|(?!\xe2\x80[^\x8d]|\xe3\x80[\x80-\x82]|\xc2\xa0)[\x80-\xff])++)"
TAG = lazy_pattern(rb"#(?:(?<![^\s\x00]#)|(?<=\xe3\x80\x80#))" + TAG_NAME)
_FOOTNOTE = lazy_pattern(rb"\[\^([^\[\]\s]++)\]")
_ATX = lazy_pattern(rb"#{1,6}(?:[ \t]+|(?=[\r\n])|\Z)")
_ESCAPE_OR_MARKUP = lazy_pattern(r"\\([!-/:-@\[-`{-~])|[\x00-\x03]+|==")
_STRIKE_OR_SCRIPT = lazy_pattern(rb"(?i)~~|</?(?:s|del|strike)>|<(su[pb])>[^<\n]{1,40}</\1>")
_LEVEL, _RAISED, _LOWERED = "0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻", "₀₁₂₃₄₅₆₇₈₉₊₋₋"
_SENTENCE_END = lazy_pattern(r"[。！？।؟][」』）]*|[.!?][\"'”’)]*(?= [^a-z]|$)")
ABBREVIATION = lazy_pattern(
    rf"(?:^|[ .(\"“‘])(?:[A-Z]|{'|'.join(SHORT_HONORIFICS)}|Co|St|Mt|No|vs|ca?|cf|e\.g|i\.e)$"
)


def heading_span(document: Document, heading: Block) -> Span:
    """Return the span of a heading's text, without the marks around it."""
    written = document.data[heading.start : heading.end].rstrip()
    if marks := _ATX.match(written):
        start, text = marks.end(), written[marks.end() :]
        unclosed = text.rstrip(b"#")
        if not unclosed or unclosed.endswith((b" ", b"\t")):
            text = unclosed
    else:
        start, text = 0, written.rpartition(b"\n")[0]
    return heading.start + start, heading.start + start + len(text.rstrip())


def heading_text(document: Document, heading: Block) -> str:
    """Return a heading's text as written, on one line."""
    start, end = heading_span(document, heading)
    return " ".join(line.strip() for line in document.data[start:end].decode().split("\n"))


def headings(document: Document) -> Iterator[Heading]:
    lines = Lines(document.data)
    for block in document.blocks:
        if block.level:
            yield Heading(block.level, heading_text(document, block), lines.at(block.start))


def opening_heading(document: Document) -> Block | None:
    """Return the level-1 heading that has nothing but comments above it, if any."""
    for block in document.blocks:
        if not document.data.startswith(b"<!--", block.start):
            return block if block.level == 1 else None
    return None


def block_ids(document: Document) -> Iterator[str]:
    return (match[1].decode() for match in BLOCK_ID.finditer(document.plain))


def footnote_labels(document: Document) -> Iterator[tuple[bytes, int]]:
    """Yield each footnote label, where it is used or defined, with its end offset."""
    verbatim = sorted(document.verbatim)
    for match in _FOOTNOTE.finditer(document.visible):
        if not within(verbatim, match.start()):
            yield match[1], match.end(1)


def tags_in_text(document: Document) -> Iterator[str]:
    return (match[1].decode() for match in tag_matches(document))


def tag_matches(document: Document) -> Iterator[re.Match[bytes]]:
    for match in TAG.finditer(document.plain):
        if not match[1].isdigit() and not document.data.endswith(b"\\", 0, match.start()):
            yield match


def tags_in_property(value: Value) -> Iterator[str]:
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, str):
            names = (name.lstrip("#") for name in item.replace(",", " ").split())
            yield from (name for name in names if name and not name.isdigit())


def words(shadow: bytes) -> str:
    """Convert part of a page whose markup is masked (see `Document`) to plain text on one line."""
    text = _ESCAPE_OR_MARKUP.sub(lambda match: match[1] or "", shadow.decode(errors="ignore"))
    if "&" in text:
        from html import unescape  # its table of names is slow to load, and most commits need none

        text = unescape(text)
    return " ".join(text.split())


def display_text(document: Document, start: int, end: int, omit: list[Span]) -> str:
    """Return the text that a reader sees in a range: links give their labels, and embeds nothing.

    Struck text keeps its `~~`, and raised or lowered text stays so, since it would say something else.
    """

    def masked(spans: list[Span], filler: bytes = MARKUP) -> bytes:
        inside = [(max(a, start) - start, min(b, end) - start) for a, b in spans if a < end and b > start]
        return mask_spans(document.shown[start:end], inside, filler)

    links, wikilinks = document.markdown_links, document.wikilinks
    # The range may begin inside a link, or inside an image in one.
    links = links[max(bisect_left(links, (start,)) - 2, 0) : bisect_left(links, (end,))]
    images = [(link.start, link.end) for link in links if link.embed]
    ids = [match.span() for match in BLOCK_ID.finditer(document.plain, start, end)]
    shown = bytearray(masked([*omit, *images, *ids]))
    for first, last in wikilinks[bisect_left(wikilinks, (start,)) : bisect_left(wikilinks, (end,))]:
        if shown[first - start] == LINK[0]:
            label = _label(document.data[first + 2 : last - 2])
            if first > start and shown[first - start - 1] == ord("!"):
                first, label = first - 1, b""
            shown[first - start : last - start] = label.ljust(last - first, b"\0")
    if marks := [*_STRIKE_OR_SCRIPT.finditer(document.visible, start, end)]:
        addresses = [(link.label_end, link.end) for link in links]
        unseen = masked([*omit, *images, *addresses], LINK)
        for mark in reversed(marks):
            if not unseen[mark.start() - start]:  # markup, and not code that looks like it
                place = slice(mark.start() - start, mark.end() - start)
                text = script(mark[1].decode(), words(bytes(shown[place]))) if mark[1] else "~~"
                shown[place] = text.encode()
    return words(bytes(shown))


def script(tag: str, text: str) -> str:
    """Return the content of a `sup` or `sub` element as plain text: `10³`, `2^n`, `1st`."""
    is_raised = tag.lower() == "sup"
    if not text.strip(_LEVEL):
        return text.translate(str.maketrans(_LEVEL, _RAISED if is_raised else _LOWERED))
    if text in ("st", "nd", "rd", "th") or not text.lstrip("-−")[:1].isalnum():
        return text
    return ("^" if is_raised else "_") + (text if text.isalnum() else f"({text})")


def _label(wikilink: bytes) -> bytes:
    destination, _, label = wikilink.partition(b"|")
    target, _, anchor = destination.partition(b"#")
    return label.strip() or target.rpartition(b"/")[2].strip() or anchor


def first_sentence(text: str) -> str:
    text = re.sub(r" (?=[.,;!?](?: |$))", "", text[: SENTENCE_LIMIT * 2])  # the gap where a citation stood
    for stop in _SENTENCE_END.finditer(text, 0, SENTENCE_LIMIT + 2):
        if stop.end() <= SENTENCE_LIMIT and not ABBREVIATION.search(text, 0, stop.start()):
            return text[: stop.end()]
    if len(text) <= SENTENCE_LIMIT:
        return text
    space = text.rfind(" ", SENTENCE_LIMIT // 2, SENTENCE_LIMIT)
    return text[: space if space > 0 else SENTENCE_LIMIT - 1] + "…"
