"""Splits a page into claims: the sentences that state facts, each with what its citations refer to."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import NamedTuple

from vaultkit.evidence.sentences import split_run
from vaultkit.markdown.editing.sources import draft_citation
from vaultkit.markdown.model import Link, Page, Reference
from vaultkit.markdown.reading.body import read_body
from vaultkit.markdown.reading.links import link_sites
from vaultkit.markdown.reading.markdown import (
    Document,
    Lines,
    Span,
    end_of_line,
    mask_spans,
    read_markdown,
    within,
)
from vaultkit.markdown.reading.outline import display_text
from vaultkit.markdown.reading.passages import (
    Passage,
    between,
    citations,
    source_marks,
    statements,
    states_facts,
)
from vaultkit.markdown.reading.references import References
from vaultkit.markdown.splice import Splice, apply_splices, merge_ranges

_NOWHERE = b"?"  # no file in Obsidian has this name
_CALLOUT = re.compile(rb"(?i) *> *\[!(?!quote|cite|todo|example)[^\r\n]*")  # these assert nothing
_QUOTE_MARK = re.compile(rb"(?m)^ {0,3}> ?")
_STRIKE = re.compile(rb"~~(?!~)(?<!~~~)")
_RUN = re.compile(rb"[^\n]+")
_WORD = re.compile(rb"[^\s\0]")
_ENTRY_DATE = re.compile(rb"\s*[-*+][ \t]+\*\*([^*\n]{1,200})\*\*[ \t]*\|")
_GAP = re.compile(r" (?=[.,;:!?](?: |$)|[。、])")  # where a citation stood


class Claim(NamedTuple):
    """A sentence that states a fact."""

    line: int
    text: str  # as a reader sees it, without citations
    references: tuple[Reference, ...]  # of the citations that cover it
    is_cited: bool  # also by a bare label
    links: tuple[Link, ...] = ()  # in the sentence itself
    date: str = ""  # of its timeline entry, as written
    markdown: str = ""  # the sentence as it is written, with comments and HTML


def read_claims(data: bytes) -> list[Claim]:
    """Return a page's claims, in order. The page must be text."""
    body = read_body(_callouts_as_text(data))
    facts = body.claims()
    reader, below = _Reader(body.document, facts.references), facts.section_citations()
    return [
        claim
        for passage in facts.passages
        for claim in reader.claims(passage, facts.factual_parts(passage), below[passage.start])
    ]


def _callouts_as_text(data: bytes) -> bytes:
    """Turn callouts into ordinary text on the same lines, without their titles."""
    blocks = read_body(data).document.top_blocks() if b"[!" in data else ()
    opened = [
        Splice(block.start, block.end, _QUOTE_MARK.sub(b"", data[title.end() : block.end]))
        for block in blocks
        if block.kind == "BlockQuote" and (title := _CALLOUT.match(data, block.start))
    ]
    return apply_splices(data, opened)


def without_hidden_sources(data: bytes, is_hidden: Callable[[Link], bool]) -> bytes:
    """Make the cited links to hidden files lead nowhere. Redacted, they would leave their claims uncited."""
    document = read_body(data).document
    notes = [block[1:3] for block in document.blocks if block.kind == "FootnoteDefinition"]
    spans = merge_ranges([*source_marks(document), *notes])
    hidden = {
        Splice(site.start, site.end, _NOWHERE)
        for at, site in link_sites(document, "body")
        if within(spans, at) and at < site.start < end_of_line(data, at) and is_hidden(site.link)
    }
    return apply_splices(data, sorted(hidden))


def property_references(page: Page) -> list[Reference]:
    """Return what a page's `source` and `source_url` refer to: all that promotion would cite."""
    written = draft_citation(page.properties, is_hidden=lambda link: False, leads_on=lambda link: True)
    data = (written or "").encode(errors="replace")
    return References(read_markdown(data)).within((0, len(data)))


class _Reader:
    """Cuts passages into sentences, and gives each its citations."""

    def __init__(self, document: Document, references: References) -> None:
        self._document, self._cited = document, citations(document)
        marks = [one.start() for one in _STRIKE.finditer(document.visible) if not document.shown[one.start()]]
        marks = [at for at in marks if not within(document.verbatim, at)]
        self._struck = [(first, last + 2) for first, last in zip(marks[::2], marks[1::2], strict=False)]
        self._shown = mask_spans(document.shown, self._cited + self._struck)
        self._said = statements(document, self._cited + self._struck)
        self._references, self._lines = references, Lines(document.data)

    def _citations_in(self, start: int, end: int) -> list[Span]:
        return between(self._cited, start, end)

    def claims(self, passage: Passage, parts: list[Span], below: list[Span]) -> Iterator[Claim]:
        """Yield the claims in a passage's factual parts. `below` are the citations of its section."""
        dated = passage.what == "timeline entry" and _ENTRY_DATE.match(self._document.data, passage.start)
        shared = self._citations_in(passage.start, passage.end)
        if passage.what == "list" and any(
            self._citations_in(*part) for part in parts if part != passage.parts[-1]
        ):
            shared = []  # its items are cited one by one
        for start, end in parts:
            sentences = list(self._sentences(max(start, dated.end()) if dated else start, end))
            own = [self._citations_in(*sentence) for sentence in sentences]
            cited = [at for at, spans in enumerate(own) if spans]
            for at, (first, last) in enumerate(sentences):
                following = cited[bisect_right(cited, at - 1) :][:1]
                spans = own[following[0]] if following else below or (own[cited[-1]] if cited else shared)
                if claim := self._claim(first, last, spans):
                    yield claim._replace(date=dated[1].decode() if dated else "")

    def _sentences(self, start: int, end: int) -> Iterator[Span]:
        """Yield each sentence, up to the next one's first word, so that it has the citations after it."""
        starts = []
        for run in _RUN.finditer(self._shown, start, end):
            at = run.start()
            for part in split_run(run[0].decode()):
                first, at = at, at + len(part.encode())
                if word := _WORD.search(self._shown, first, at):
                    starts.append(word.start())
        return zip([start, *starts[1:]], [*starts[1:], end], strict=True)

    def _claim(self, start: int, end: int, cited: list[Span]) -> Claim | None:
        word = _WORD.search(self._shown, start, end)
        if not word or not states_facts(self._said[start:end]):
            return None
        unsaid = self._citations_in(start, end) + between(self._struck, start, end)
        text = _GAP.sub("", display_text(self._document, start, end, unsaid))
        if not text or text.endswith(("?", "？")):
            return None
        links = tuple(one for one in self._references.within((start, end)) if isinstance(one, Link))
        markdown = self._document.data[start:end].decode()
        line, references = self._lines.at(word.start()), self._references.of_all(cited)
        return Claim(line, text, references, bool(cited), links, markdown=markdown)
