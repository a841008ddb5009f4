"""Reads a page's sentences, each with its links, its date and what leads in to it."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator
from typing import NamedTuple

from vaultkit.evidence.sentences import split_run
from vaultkit.markdown.dates import read_date, read_month
from vaultkit.markdown.reading.body import read_body, why_not_text
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.markdown.reading.links import link_sites
from vaultkit.markdown.reading.markdown import Document, Lines, mask_spans, within
from vaultkit.markdown.reading.outline import BLOCK_ID, words
from vaultkit.markdown.reading.passages import TASK, source_marks

SLOT = "\ue000"  # stands for a link in a sentence's text

_RUN = re.compile(rb"[^\n]+")
_STRUCK = re.compile(rb"~~(?=\S)(?:[^~\n]|~(?!~)|\n(?!\s*\n)){1,2000}~~")
_MARKS = re.compile(rb"(?:[\s>]++|(?:[-*+]|\d{1,9}[.)])(?=\s))*+")
_YEAR = re.compile(r"(?:1[5-9]|2[01])\d\d")
_BLOCK_START = re.compile(rb"(?<=\n)(?=[-*+] )|(?<=\n\n)(?=\S)|(?<=\n\r\n)(?=\S)")
_STRUCTURE = re.compile(rb"```|~~|%%|<!--|-->|\$\$|---|^#|:\W*\Z", re.MULTILINE)
_SPEAKER = re.compile(rb"\*\*[^*\n]+\*\*|[^:\n]{1,40}:")
_OPENING_DATE = re.compile(r"(.{4,30}?) ?(?:[|:—–]| - ) ?+(?!\d{4}\b[^-]?[:|])")


class Statement(NamedTuple):
    """A sentence of a page."""

    text: str  # without markup, and with a SLOT for each link into the vault
    links: list[tuple[str, str]]  # the target and the label of each
    quote: str  # as it is written
    line: int


class Paragraph(NamedTuple):
    """A paragraph, or the text of a list item."""

    statements: list[Statement]
    date: str | None  # that it opens with, as a timeline entry does, or that its heading is
    lead_in: str  # for an item: the item above it, the line before its list, or its heading


def as_date(written: str) -> str | None:
    """Return a day, a month or a year as ISO text of that precision, or None."""
    if not (year := _YEAR.search(written)) or year[0] == written.strip():
        return year and year[0]
    if day := read_date(written):
        return day.isoformat()
    return month.isoformat()[:7] if (month := read_month(written)) else None


def read_paragraphs(data: bytes) -> list[Paragraph]:
    """Return a page's prose, without tasks, citations, struck text and what vaultkit generated."""
    return [] if why_not_text(data) else list(_Reader(data).paragraphs())


def narrowed(data: bytes, lines: Collection[int], *, speakers: bool) -> bytes:
    """Blank a long page's paragraphs and list items, but for those at some lines and each speaker's first.

    What gives the rest its meaning stays, such as headings and fences, and so do the line numbers.
    """
    start = read_frontmatter(data).body_start
    parts, line, heard = [data[:start]], data.count(b"\n", 0, start) + 1, set[bytes]()
    for block in _BLOCK_START.split(data[start:]):
        breaks, speaker = block.count(b"\n"), speakers and _SPEAKER.match(block)
        is_kept = any(at in lines for at in range(line, line + (breaks or 1) + (block[-1:] != b"\n")))
        is_new_speaker = speaker and speaker[0] not in heard
        parts.append(block if is_kept or is_new_speaker or _STRUCTURE.search(block) else b"\n" * breaks)
        heard.update([speaker[0]] if speaker else ())
        line += breaks
    return b"".join(parts)


class _Reader:
    def __init__(self, data: bytes) -> None:
        body = read_body(data)
        document = self._document = body.document
        struck = [match.span() for match in _STRUCK.finditer(document.visible)]
        ids = [match.span() for match in BLOCK_ID.finditer(document.plain)]
        self._prose = mask_spans(document.plain, [*source_marks(document), *struck, *ids])
        self._skipped = body.generated
        self._lines = Lines(data)
        self._links = sorted(_links(document))

    def paragraphs(self) -> Iterator[Paragraph]:
        blocks, visible = self._document.blocks, self._document.visible
        headings = [(block.start, block.end) for block in blocks if block.level]
        items = [block for block in blocks if block.kind == "Item"]
        above: dict[int, Paragraph] = {}  # the last text at each depth of a list
        heading_date = None
        for run in _RUN.finditer(self._prose):
            last = run.start() + len(run[0].rstrip(b"\0")) - 1
            if last < run.start() or within(self._skipped, last):
                continue
            at = bisect_left(items, last + 1, key=lambda block: block.start)
            item = items[at - 1] if at and last < items[at - 1].end else None
            if (item and TASK.match(visible, item.start)) or not (found := [*self._statements(*run.span())]):
                continue
            depth, text = item.depth if item else 0, found[0].text
            above = {level: one for level, one in above.items() if level < depth}
            if within(headings, last):
                heading_date = as_date(text)
                above[0] = Paragraph(found, None, "")
                continue
            parent = above[max(above)] if above else Paragraph([], None, "")
            opening = _OPENING_DATE.match(text)
            if date := opening and as_date(opening[1]):
                found[0] = found[0]._replace(text=text[opening.end() :])
            lead_in = parent.statements[-1].text if parent.statements else ""
            above[depth] = Paragraph(found, date or parent.date or heading_date, lead_in)
            yield above[depth]

    def _statements(self, start: int, end: int) -> Iterator[Statement]:
        data = self._document.data
        for part in split_run(self._prose[start:end].decode()):
            end = start + len(part.encode())
            pieces, links, at = [], [], start
            for first, last, target, label in self._links[bisect_left(self._links, (start,)) :]:
                if first >= end:
                    break
                if first >= at and self._prose[first]:
                    is_plain = not target or as_date(label)
                    pieces += [self._prose[at:first], (label if is_plain else SLOT).encode()]
                    links += [] if is_plain else [(target, label)]
                    at = last
            if (text := words(b"".join([*pieces, self._prose[at:end]]))) and text.count(SLOT) == len(links):
                marks = _MARKS.match(data, start, end)
                start = marks.end() if marks else start
                yield Statement(text, links, data[start:end].decode().strip(), self._lines.at(start))
            start = end


def _links(document: Document) -> Iterator[tuple[int, int, str, str]]:
    """Yield each link's span, target and label. An embed or a web address has no target."""
    targets = {start: site.link.target for start, site in link_sites(document, "body") if not site.link.embed}
    for start, end in document.wikilinks:
        target, label = targets.get(start, ""), document.data[start + 2 : end - 2].decode().partition("|")[2]
        yield start, end, target, label.strip() or target.rpartition("/")[2]
    for link in document.markdown_links:
        yield (
            link.start,
            link.end,
            targets.get(link.start, ""),
            words(document.shown[link.start : link.label_end]),
        )
