"""Finding the web URLs that a page links to, outside code, comments, images, headings and regions."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from html import unescape
from typing import NamedTuple

from vaultkit.markdown.dates import read_date
from vaultkit.markdown.reading.body import Body
from vaultkit.markdown.reading.markdown import Document, Lines, Span, end_of_line, start_of_line, within
from vaultkit.markdown.reading.passages import citations

_START = re.compile(rb"(?i)https?://")
# U+3000-303F and U+FF00-FF3F are the punctuation of Chinese and Japanese, and U+2000-203F dashes and quotes.
_PART = rb"(?:(?!\xe3\x80|\xef\xbc|\xe2\x80|\xc2\xa0)[^\x00-\x20<>\"`|\\()\[\]])"
_BARE = re.compile(rb"(?i)https?://(?:%b|\(%b*+\))++" % (_PART, _PART))
_ARCHIVED = re.compile(rb"\s*\[\(archived[^\]\n]*\]\(")
_UNVERIFIED = re.compile(rb"(?i)(,\s*unverified)\s*\]\Z")
_DATE = re.compile(rb"\b\d{4}-\d\d-\d\d(?=[\],])")


class Address(NamedTuple):
    """A URL in a page, with its position and the state of its citation."""

    url: str
    line: int
    end: int | None  # where its archived copy belongs; None in a property
    archived: bool  # whether one stands there
    unverified: bool = False
    mark: Span = (0, 0)  # the `, unverified` of its citation
    date: str = ""  # of its citation
    paragraph: str = ""  # the markdown of the paragraph, list item or table row that holds it


def addresses(body: Body) -> Iterator[Address]:
    document = body.document
    cited, lines = citations(document), Lines(document.data)
    headings = [(block.start, block.end) for block in document.blocks if block.level]  # links name them
    for start, end, url in sorted(written_addresses(document)):
        if within(body.generated, start) or within(headings, start):
            continue
        address = Address(url, lines.at(start), end, bool(_ARCHIVED.match(document.data, end)))
        address = address._replace(paragraph=_paragraph_at(document, start))
        for first, last in (span for span in cited if span[0] < start < span[1]):
            dated = _DATE.search(document.data, first, last)
            day = read_date(dated[0].decode()) if dated else None
            address = address._replace(date=day.isoformat() if day else "")
            mark = _UNVERIFIED.search(document.data, first, last)
            has_others = _START.search(document.data, first, start) or _START.search(document.data, end, last)
            if mark and not has_others:
                address = address._replace(unverified=True, mark=mark.span(1))
        yield address


def _paragraph_at(document: Document, offset: int) -> str:
    data, blocks = document.data, document.blocks
    first, last = start_of_line(data, offset), end_of_line(data, offset)
    following = bisect_right(blocks, offset, key=lambda block: block.start)
    if following and (block := blocks[following - 1]).kind != "Table" and offset < block.end:
        first, last = block.start, min([block.end, *(one.start for one in blocks[following : following + 1])])
    return data[first:last].decode(errors="replace")


def written_addresses(document: Document) -> Iterator[tuple[int, int, str]]:
    """Yield the start, end and URL of each web link and bare URL, except images."""
    images = [link for link in document.markdown_links if link.embed]
    for link in document.markdown_links:
        in_image = any(image.start <= link.start < image.end for image in images)
        if not in_image and _START.match(link.destination.encode()):
            yield link.start, link.end, link.destination
    reached = 0
    for opening in _START.finditer(document.plain):
        if opening.start() >= reached and (bare := _BARE.match(document.visible, opening.start())):
            start, reached = bare.span()
            end = start + len(document.plain[start:reached].rstrip(b"\0\1\2.,;:!?'*"))
            written = document.data[start:end].decode(errors="ignore")
            yield start, end, re.sub(r"&#?\w+;", lambda name: unescape(name[0]), written)
