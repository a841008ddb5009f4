"""Splits a page into what an answer can quote: turns, paragraphs, list items, table rows and properties."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise

from vaultkit.markdown.paths import is_pdf
from vaultkit.markdown.periods import Period, find_periods, read_period
from vaultkit.markdown.reading.frontmatter import find_block
from vaultkit.markdown.reading.markdown import Block, Document, Lines, Span, read_markdown, start_of_line
from vaultkit.markdown.reading.outline import heading_text
from vaultkit.markdown.secrets import secret_spans
from vaultkit.markdown.turns import Turn, read_turns
from vaultkit.search.sections import BLANK, LABEL_LENGTH, blanked, pieces, readable
from vaultkit.search.stems import PageStemmer, english_stems
from vaultkit.search.words import tokens

CACHED_PAGES = 256

_HIDDEN = b"\3"  # overwrites comments and secrets, which a quote must stop short of
_SHOWN = re.compile(rb"[^\x03]+")
_COMMENT_IN_HTML = re.compile(rb"<!--.*?(?:-->|\Z)|%%.*?%%", re.DOTALL)
_ROW = re.compile(rb"\n")
_PROPERTY = re.compile(rb"^(?!(?i:title|aliases):)[^\s#-].*(?:\n[ \t-].*)*", re.MULTILINE)
_WORD = re.compile(r"[^\W_]")
_OUTSIDE = re.compile(r"!\[[^\[\]]*\]\([^()]*\)|\[[^\[\]]*\]\(https?:[^()]*\)")
_DATED = re.compile(r"[-*+] +(?:\*\*([^*]{4,30})\*\*|(\d{4}-\d\d-\d\d))")
_ASIDES = re.compile(r"\[Sources?:.*\]|(?<!\S)\^[\w-]+$")  # a citation, a block id


@dataclass(eq=False)
class Quotable:
    """A stretch of a page that can be quoted as it stands."""

    span: Span
    line: int
    quote: str
    above: str  # the headings above it, and the item or the table's head that it is under
    section: int  # the same for all under one heading; below 0 for a property
    speaker: str
    period: Period | None  # that of its timeline entry, message or heading, or else its page's day
    stemmer: PageStemmer

    @property
    def is_property(self) -> bool:
        return self.section < 0

    @cached_property
    def text(self) -> str:
        """Its words as a reader sees them."""
        return readable(_ASIDES.sub("", self.quote))

    @cached_property
    def substance(self) -> int:
        """The length in bytes of its words, without those of pictures and of links to the web."""
        text = readable(_OUTSIDE.sub("", self.quote)) if "](" in self.quote else self.text
        return len(text.encode()) if _WORD.search(text) else 0

    @cached_property
    def words(self) -> str:
        """Its stems, as `searchable` gives them."""
        return searchable(self.text, self.stemmer)

    @cached_property
    def dates(self) -> list[Period]:
        """The dates that it names. Those such as "yesterday" need it to have a day."""
        found = find_periods(self.text, self.period.last if self.period else date.today())
        return [
            one.period for one in found if self.period or re.search(r"\d", self.text[one.start : one.end])
        ]


@lru_cache(maxsize=4096)  # many passages are under the same headings
def searchable(text: str, stemmer: PageStemmer) -> str:
    """Return a text's English stems and then those of other languages, each between two spaces."""
    return f" {' '.join(english_stems(tokens(text)))} {stemmer.tokens(text)} "


@lru_cache(maxsize=CACHED_PAGES)
def split_passages(path: str, data: bytes, day: date | None) -> list[Quotable]:
    """Return the passages of a page of some day, in order. No comment or secret is in any."""
    if is_pdf(path):
        return _Splitter(data, None, day).passages(_paragraphs(data))
    block = find_block(data)
    document = read_markdown(data.replace(BLANK, b" "), block.body_start if block else 0)
    splitter = _Splitter(data, document, day)
    values = [found.span() for found in _PROPERTY.finditer(data, block.start, block.end)] if block else []
    properties = [(span, "", -1 - at, None) for at, span in enumerate(values)]
    return splitter.passages([*properties, *splitter.blocks(document)])


def comments(document: Document) -> list[Span]:
    """Return the spans of a page's comments, in Obsidian's form and in HTML."""
    in_html = (
        found.span() for span in document.html for found in _COMMENT_IN_HTML.finditer(document.data, *span)
    )
    return [*document.comments, *in_html]


_Part = tuple[Span, str, int, Period | None]  # a block's span, `above`, `section` and own date


def _paragraphs(data: bytes) -> list[_Part]:
    return [(found.span(), "", 0, None) for found in re.finditer(rb"[^\f]+", data)]


class _Splitter:
    def __init__(self, data: bytes, document: Document | None, day: date | None) -> None:
        hidden = [*(comments(document) if document else ()), *secret_spans(data)]
        self._data, self._day = blanked(data, hidden, _HIDDEN), Period(day, day) if day else None
        self._turns = {turn.line: turn for turn in read_turns(self._text((0, len(data))))} if document else {}

    def _text(self, span: Span) -> str:
        return self._data[slice(*span)].replace(BLANK, b"").decode(errors="ignore")

    def blocks(self, document: Document) -> Iterator[_Part]:
        """Yield the text between one edge of a block, row or turn and the next."""
        data = self._data
        starts = {start_of_line(data, block.start): block for block in document.blocks}  # the innermost
        edges = {*starts, *(block.end for block in document.blocks)}
        for table in (block for block in document.blocks if block.kind == "Table"):
            edges.update(row.end() for row in _ROW.finditer(data, table.start, table.end))
        lines = [0, *accumulate(len(line) + 1 for line in data.split(b"\n"))] if self._turns else []
        edges.update(lines[line - 1] for line in self._turns)
        items = {start_of_line(data, one.start): one for one in document.blocks if one.kind == "Item"}
        headings: dict[int, str] = {}
        outer: list[tuple[int, str]] = []  # the end and the first text of each open item or table
        section = 0
        for start, end in pairwise(sorted(edges)):
            block = starts.get(start)
            if block and block.level:
                headings = {level: text for level, text in headings.items() if level < block.level}
                headings[block.level], section = self._heading(document, block), section + 1
                continue
            outer = [one for one in outer if one[0] > start + 1]
            labels, own = [*headings.values(), *(text for _, text in outer)], self._text((start, end)).strip()
            is_table = block and block.kind == "Table"
            if opened := block if is_table else items.get(start):
                outer.append((opened.end, own[:LABEL_LENGTH]))
            if own:
                dates = map(_date_of, (own[:LABEL_LENGTH], *reversed(labels)))
                yield (start, end), " ".join(labels), section, next(filter(None, dates), None)

    def _heading(self, document: Document, block: Block) -> str:
        if _HIDDEN in self._data[block.start : block.end]:
            return self._text((block.start, block.end)).strip("#\3 \r\n")[:LABEL_LENGTH]
        return heading_text(document, block)[:LABEL_LENGTH]

    def passages(self, parts: list[_Part]) -> list[Quotable]:
        """Cut blocks where something is hidden, and long ones between sentences."""
        stemmer = PageStemmer(
            [readable(self._text(span)) for span, _, section, _ in parts[:20] if section >= 0]
        )
        lines, found = Lines(self._data), []
        for (start, end), above, section, period in parts:
            turn = self._turns.get(lines.at(start), Turn("", ""))
            period = period or _date_of(turn.time) or self._day
            for shown in _SHOWN.finditer(self._data, start, end):
                for span in pieces(self._data, *shown.span()):
                    quote = self._text(span).removeprefix("\ufeff")
                    if _WORD.search(quote):
                        place = span, lines.at(span[0]), quote
                        found.append(Quotable(*place, above, section, turn.speaker, period, stemmer))
        return found


@lru_cache(maxsize=1024)
def _date_of(label: str) -> Period | None:
    """Return the date that opens a list item, or that a heading or a message's time is."""
    if entry := _DATED.match(label):
        return read_period((entry[1] or entry[2]).strip(" :"))
    return read_period(label) if len(label) < 40 and re.search(r"\d{4}", label) else None
