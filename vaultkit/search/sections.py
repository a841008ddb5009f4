"""Splits a page into the sections that are ranked: each a few sentences, under one heading."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from vaultkit.markdown import fields
from vaultkit.markdown.model import Page, Value
from vaultkit.markdown.paths import is_pdf
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.body import read_body, why_not_text
from vaultkit.markdown.reading.frontmatter import find_block
from vaultkit.markdown.reading.markdown import Document, Span, mask_spans, read_markdown
from vaultkit.markdown.reading.markers import generated_regions
from vaultkit.markdown.reading.outline import heading_text, script
from vaultkit.search.words import tokens

SECTION_BYTES = 640  # in UTF-8, a byte says about as much in any script
LABEL_LENGTH = 200
BLANK = b"\0"  # overwrites text that must not be seen, so that offsets hold

_BREAKS = (b"\n\n", b"\n\r\n", b"\n", b". ", "。".encode(), b" ")
_TEXT = lazy_pattern(rb"[^\s\x00-\x03]")
_KEY_LINES = lazy_pattern(rb"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----([\w\s+/=]++)(?=-----END)")
# Emphasis, a link's brackets or an inline tag, between two letters. The sign comes first, to be found fast.
_INSIDE_WORD = lazy_pattern(
    r"[*=~`\[\]<](?<=[^\W_].)"
    r"(?:(?<=\*)\*{0,2}|(?<==)=|(?<=~)~|(?<=`)|(?<=\[)\[|(?<=\])\]|(?<=<)/?(?!br)[a-z]+>)(?=[^\W_])"
)
_SCRIPT = lazy_pattern(r"(?i)<(su[pb])>([^<\n]{1,40})</\1>")
_MARKUP = lazy_pattern(
    r"(?=[!\[<h*`\x00-\x03=\t >-])(?:"  # what a match can start with, which only saves time
    r"!\[\[[^\[\]]*\]\]|\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]|!?\[([^\[\]]*)\]\([^()]*\)"
    r"|</?[a-zA-Z!][^<>]*>|https?://[!-~]+|\[![\w-]+\][+-]?|[*`\x00-\x03]+|-{3,}|==|^[ \t>]+)",
    re.MULTILINE,
)


class TextSection(NamedTuple):
    """The byte range of a section, and its heading."""

    start: int
    end: int
    heading: str  # with those above it


class SearchableText(NamedTuple):
    """The text of a page that is indexed, as a whole and by section."""

    title: str
    names: str
    whole: str  # all that its authors wrote, comments and addresses included
    sections: list[TextSection]  # the first is the properties, even if there are none
    texts: list[str]  # each section as a reader sees it

    def passages(self) -> list[str]:
        """Return the texts to embed: each section, prefixed with its title and heading."""
        places = (" > ".join(filter(None, [self.title, section.heading])) for section in self.sections)
        return [f"{place}\n{text}" for place, text in zip(places, self.texts, strict=True)]


def split_sections(path: str, page: Page, data: bytes) -> SearchableText:
    """Split a page into sections. Generated regions are left out."""
    own_names = fields.names(path, page)
    title, names = own_names[0][:LABEL_LENGTH], "\n".join(own_names)
    if why_not_text(data):
        return SearchableText(title, names, "", [TextSection(0, 0, "")], [""])
    if is_pdf(path):
        return _by_page(title, names, data)
    block = find_block(data)
    start = block.body_start if block else 0
    document = read_markdown(data, start)
    generated = [span for _, span in generated_regions(document)]
    values = "\n".join(_values(dict(page.properties))) if not page.unreadable else data[:start].decode()
    visible = blanked(document.visible, generated)
    found = [
        (TextSection(first, last, heading), readable(visible[first:last].decode()))
        for heading, span in _under_headings(document, visible, title)
        for first, last in pieces(visible, *span)
    ]
    summary = "\n".join([fields.text(page, "description"), *fields.aliases(page), values])
    properties = TextSection(block.start, block.end, "") if block else TextSection(0, 0, "")
    lines = dict.fromkeys(summary[:SECTION_BYTES].splitlines())
    found = [(properties, readable("\n".join(lines))), *(pair for pair in found if pair[1])]
    whole = f"{values}\n{blanked(data, generated)[start:].decode()}".replace("\0", " ")
    return SearchableText(title, names, whole, [section for section, _ in found], [text for _, text in found])


def _by_page(title: str, names: str, data: bytes) -> SearchableText:
    """Split a PDF's text, which is not Markdown. Each section's heading is its page."""
    pages = enumerate(re.finditer(rb"[^\f]+", data), 1)
    found = [
        TextSection(*span, f"page {number}") for number, page in pages for span in pieces(data, *page.span())
    ]
    texts = [readable(data[start:end].decode()) for start, end, _ in found]
    return SearchableText(title, names, data.decode(), [TextSection(0, 0, ""), *found], ["", *texts])


def quotable(data: bytes) -> bytes:
    """Blank out what must not be quoted: generated regions, and private keys, whose lines look harmless."""
    if why_not_text(data):
        return b""
    generated = read_body(data).generated if b"<!-- /vault:" in data else []
    return blanked(data, [*generated, *(key.span(1) for key in _KEY_LINES.finditer(data))])


def blanked(data: bytes, spans: list[Span], filler: bytes = BLANK) -> bytes:
    """Overwrite spans, and keep their lines."""
    lines = [line.span() for span in spans for line in re.compile(rb"[^\n]+").finditer(data, *span)]
    return mask_spans(data, lines, filler)


def readable(markdown: str) -> str:
    """Return the plain words of some Markdown, without markup and URLs."""
    if "</" in markdown:
        markdown = _SCRIPT.sub(lambda found: script(found[1], found[2]), markdown)
    return " ".join(
        _MARKUP.sub(lambda mark: mark[1] or mark[2] or " " * mark[0].startswith("<br"), markdown).split()
    )


def split_by_markup(markdown: str) -> list[str]:
    """Return the words that a reader sees whole though markup divides them, as in `**stone**ware`."""
    joined, count = _INSIDE_WORD.subn("", markdown)
    return sorted(set(tokens(joined)).difference(tokens(markdown))) if count else []


def _values(value: Value) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _values(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _under_headings(document: Document, visible: bytes, title: str) -> Iterator[tuple[str, Span]]:
    trail: dict[int, str] = {}
    heading, start = "", 0
    for block in document.top_blocks():
        if block.level and not visible.startswith(BLANK, block.start):
            yield heading, (start, block.start)
            trail = {level: text for level, text in trail.items() if level < block.level}
            trail[block.level] = readable(heading_text(document, block)[:LABEL_LENGTH])
            heading, start = " > ".join(text for text in trail.values() if text != title), block.end
    yield heading, (start, len(visible))


def pieces(text: bytes, start: int, end: int) -> Iterator[Span]:
    """Cut a span into ones of a section's length at most, each without the space around it."""
    while found := _TEXT.search(text, start, end):
        first = found.start()
        start = end if end - first <= SECTION_BYTES else _best_break(text, first)
        yield first, first + len(text[first:start].rstrip(b"\0\3 \t\r\n"))


def _best_break(text: bytes, start: int) -> int:
    limit = start + SECTION_BYTES
    for mark in _BREAKS:
        if (at := text.rfind(mark, start + SECTION_BYTES // 3, limit)) >= 0:
            return at + len(mark)
    while text[limit] & 0xC0 == 0x80:  # inside a character
        limit -= 1
    return limit
