"""Finding the web URLs that a page links to, outside code, comments, images, headings and regions."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from vaultkit.markdown.dates import read_date
from vaultkit.markdown.reading.body import Body
from vaultkit.markdown.reading.markdown import Document, Lines, Span, end_of_line, start_of_line, within
from vaultkit.markdown.reading.passages import citations
from vaultkit.markdown.reading.references import URL_START, written_addresses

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
            has_others = URL_START.search(document.data, first, start) or URL_START.search(
                document.data, end, last
            )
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
