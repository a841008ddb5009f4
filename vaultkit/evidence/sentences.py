"""Splits a Markdown text into sentences, list items, table rows and properties, each with its place."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from vaultkit.markdown.reading.frontmatter import Frontmatter, find_block, read_frontmatter
from vaultkit.markdown.reading.markdown import (
    Block,
    Document,
    Lines,
    MarkdownLink,
    Span,
    read_markdown,
    within,
)
from vaultkit.markdown.reading.markers import generated_regions
from vaultkit.markdown.reading.outline import ABBREVIATION, display_text
from vaultkit.markdown.reading.passages import between, source_marks

LONGEST = 600  # characters of a sentence; text without full stops is cut at a space
SHORT_LINE = 45  # characters; a longer line may have been wrapped in the middle of a sentence

_RUN = re.compile(rb"[^\n]+")
_LINE = re.compile(rb"\S[^\r\n]*")
_CELL = re.compile(rb"(?:\\\||\[\[[^\]\n]*\]\]|[^|])+")
_BLOCK_MARKS = re.compile(rb"(?:[\s>]++|(?:#{1,6}|[-*+]|\d{1,9}[.)]|\[.\])(?=\s)|\[![\w-]+\][-+]?)*+")
_STOP = re.compile(r"[。！？।؟]+[」』）”]*|(?<![.!?])[.!?]++[\"'”’)\0\2]*+(?=\s)|\v")
_NEXT = re.compile(r"[\s\0\2]*+(.?)")
_SHORTENED = re.compile(
    r"\b(?:Jan|Feb|Mar|Apr|Aug|Sept?|Oct|Nov|Dec|Gen|Gov|Sen|Rev|Lt|Col|Capt|approx|[a-z])$"
)
_GERMAN_DAY = re.compile(r"\b(?:[Aa]m|[vz]um|vom|de[mnr]|im) \d\d?$")
_UNFINISHED = re.compile(r" (?:that|whether|if|not|the|an?|of|and|or|than)[\s\0]*$")
_SPEAKER = re.compile(r"[\0\s]*+[^\W\d][^:：.。,\v]{0,40}[:：]")
_HTML_TAG = re.compile(r"<[^<>]*>")


class Sentence(NamedTuple):
    """A sentence, heading, table row, line of code or property."""

    text: str  # as a reader sees it; a table's cells come with their column's name
    quote: str  # as it is written
    line: int
    context: str = ""  # the heading above it, the line that leads in to its list, and who is speaking


def split_sentences(text: str) -> list[Sentence]:
    """Return a text's sentences in order, without comments, citations and what vaultkit generated."""
    written = text.encode(errors="replace")
    data = written.replace(b"\0", b" ")
    frontmatter = read_frontmatter(data)
    document = read_markdown(data, frontmatter.body_start)
    generated = [span for _, span in generated_regions(document)]
    headings = [(block.start, block.end) for block in document.blocks if block.level]
    lists = [(block.start, block.end) for block in document.top_blocks() if block.kind in ("List", "Table")]
    reader, lines, heading, lead_in = _Reader(document), Lines(data), "", ""
    found = list(_properties(written, frontmatter))
    for start, end, shown, speaker in sorted([*reader.prose(), *reader.rows(), *reader.code()]):
        if within(generated, start) or not any(map(str.isalnum, shown)):
            continue
        is_heading, is_listed = within(headings, start), within(lists, start)
        context = "" if is_heading else " ".join(filter(None, (heading, lead_in * is_listed, speaker)))
        found.append(Sentence(shown, written[start:end].decode().strip(), lines.at(start), context))
        if is_heading:
            heading = shown
        if not is_listed:
            lead_in = shown[:-1] if shown.endswith((":", "：")) else ""
    return found


def _properties(data: bytes, frontmatter: Frontmatter) -> Iterator[Sentence]:
    if block := find_block(data):
        lines = data[: block.end].decode().split("\n")
        for first, following in pairwise([*sorted(set(frontmatter.lines.values())), len(lines)]):
            quote = "\n".join(lines[first - 1 : following - 1]).strip()
            shown = "; ".join(re.sub(r'[\[\]"]|^\s*- ', "", line).strip() for line in quote.split("\n"))
            if not shown.endswith(":"):
                yield Sentence(shown.replace(":;", ":"), quote, first)


class _Piece(NamedTuple):
    start: int
    end: int
    shown: str
    speaker: str = ""


class _Reader:
    """Finds the pieces of a page's body, by kind of block."""

    def __init__(self, document: Document) -> None:
        self._document, self._citations = document, source_marks(document)

    def prose(self) -> Iterator[_Piece]:
        document = self._document
        tables = [(block.start, block.end) for block in self._blocks("Table")]
        for run in _RUN.finditer(document.shown):
            if not run[0].strip(b"\0") or within(tables, run.end() - 1):
                continue
            start, speaker = run.start(), ""
            for part in split_run(run[0].decode()):
                end = start + len(part.encode())
                marks = _BLOCK_MARKS.match(document.data, start, end)
                start = marks.end() if marks else start
                shown = self._shown(start, end)
                label = _SPEAKER.match(shown)
                yield _Piece(start, end, shown, "" if label else speaker)
                speaker = label[0][:-1] if label else speaker
                start = end

    def rows(self) -> Iterator[_Piece]:
        for table in self._blocks("Table"):
            head, _, *rows = self._lines(table)
            names = self._cells(*head)
            for row in rows:
                cells = zip(names, self._cells(*row), strict=False)
                yield _Piece(*row, "; ".join(f"{name}: {cell}".lstrip(": ") for name, cell in cells if cell))

    def code(self) -> Iterator[_Piece]:
        for block in self._blocks("CodeBlock", "HtmlBlock"):
            for start, end in self._lines(block):
                line = self._document.visible[start:end].decode()
                for part in () if line.startswith(("```", "~~~")) else split_run(line):
                    shown = _HTML_TAG.sub(" ", part) if block.kind == "HtmlBlock" else part
                    yield _Piece(start, start + len(part.encode()), shown.strip())
                    start += len(part.encode())

    def _blocks(self, *kinds: str) -> list[Block]:
        return [block for block in self._document.blocks if block.kind in kinds]

    def _lines(self, block: Block) -> list[Span]:
        return [line.span() for line in _LINE.finditer(self._document.visible, block.start, block.end)]

    def _cells(self, start: int, end: int) -> list[str]:
        row = self._document.data[start:end]
        start += len(row) - len(row.lstrip(b"> \t"))
        return [self._shown(*cell.span()) for cell in _CELL.finditer(self._document.data, start, end)]

    def _shown(self, start: int, end: int) -> str:
        """Return what a reader sees in a range, at a cost that does not grow with the rest of the page."""
        whole = self._document
        wikilinks, citations = (
            [(first - start, min(last, end) - start) for first, last in between(spans, start, end)]
            for spans in (whole.wikilinks, self._citations)
        )
        links = [
            MarkdownLink(link.start - start, min(link.end, end) - start, link.label_end - start, *link[3:])
            for link in whole.markdown_links[
                bisect_left(whole.markdown_links, (start,)) : bisect_left(whole.markdown_links, (end,))
            ]
        ]
        shadows = (shadow[start:end] for shadow in (whole.data, whole.visible, whole.shown, whole.plain))
        part = Document._make([*shadows, [], wikilinks, links, [], [], []])
        return display_text(part, 0, end - start, citations)


def split_run(run: str) -> Iterator[str]:
    """Cut a paragraph, without markup or with it masked, into sentences that add up to it."""
    start = 0
    for end in [*(stop.end() for stop in _STOP.finditer(run) if _ends_sentence(run, stop)), len(run)]:
        while len(run[start : min(end, start + 4 * LONGEST)].replace("\0", "")) > LONGEST:
            cut = run.rfind(" ", start + LONGEST // 2, start + LONGEST) + 1 or start + LONGEST
            yield run[start:cut]
            start = cut
        yield run[start:end]
        start = end


def is_question(sentence: str) -> bool:
    return sentence.rstrip("\"'”’)」 ").endswith(("?", "？", "؟"))


def _ends_sentence(run: str, stop: re.Match[str]) -> bool:
    following = _NEXT.match(run, stop.end())
    if following and following[1].islower():
        return False
    before = run[max(0, stop.start() - SHORT_LINE) : stop.start()]
    if stop[0] == "\v":
        if _UNFINISHED.search(before):
            return False
        return len(before) < SHORT_LINE or "\v" in before or bool(_SPEAKER.match(run, stop.end()))
    before = before.replace("\0", "").replace("\v", " ")
    return stop[0] != "." or not any(
        short.search(before) for short in (ABBREVIATION, _SHORTENED, _GERMAN_DAY)
    )
