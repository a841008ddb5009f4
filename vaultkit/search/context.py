"""Builds the context for an LLM: the best sections of the results, with sources, within a token budget."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vaultkit.markdown import fields
from vaultkit.markdown.fields import is_retired
from vaultkit.markdown.reading.body import read_body
from vaultkit.markdown.reading.markdown import Document, Span
from vaultkit.markdown.reading.passages import between, citations
from vaultkit.markdown.secrets import redact
from vaultkit.search.passages import comments
from vaultkit.search.results import PageEvidence, RankedPage, status_label
from vaultkit.search.retrieval import Passage
from vaultkit.search.sections import blanked

PAGES = 20
SECTIONS_OF_A_PAGE = 3
FOR_SECTIONS = 0.85  # of the budget; the rest is kept for descriptions
FOR_A_HEADING = 0.3  # all under a heading is given if it takes no more than this, else the best part
MAX_SOURCES = 8

_ADDRESS = re.compile(r"https?://(?:[^\s<>\"`()\[\]\0]|\([^\s<>\"()]*+\))++", re.IGNORECASE)
_BLANKED = re.compile(r"\0++(?:\s++\0++)*+")  # hidden text, with the line ends inside it
_FOOTNOTE = re.compile(r"\[\^[^\[\]\s]+\]")


class Excerpt(NamedTuple):
    """A section of a page, with its location and sources."""

    path: str
    title: str
    heading: str
    line: int
    text: str
    sources: tuple[str, ...]
    retired: bool  # superseded or archived
    confidence: float | None  # None if it was never verified
    evidence: PageEvidence  # of the whole page

    def __str__(self) -> str:
        place = " > ".join(filter(None, [self.title, self.heading]))
        sources = f"Sources: {'; '.join(self.sources)}\n" if self.sources else ""
        status = status_label(self.confidence, self.retired, self.evidence)
        return f"## {place} ({self.path}:{self.line}){status}\n{self.text}\n{sources}\n"


class PageSummary(NamedTuple):
    """A page of which only the description is given."""

    path: str
    title: str
    description: str
    retired: bool
    confidence: float | None
    evidence: PageEvidence

    def __str__(self) -> str:
        status = status_label(self.confidence, self.retired, self.evidence)
        return f"- {self.path}{status}: {self.description or self.title}\n"


class Context(NamedTuple):
    """The excerpts and page summaries that fit a token budget."""

    sections: list[Excerpt]
    pages: list[PageSummary]
    tokens: int  # the estimate for the printed form
    note: str = ""  # why it is empty, if it is

    def __str__(self) -> str:
        return "".join(map(str, [*self.sections, *self.pages]))


def estimate(text: str) -> int:
    """Estimate tokens, erring high for prose: one for three ASCII characters, or two bytes of others."""
    plain = len(text.encode("ascii", "ignore"))
    return -(-(2 * plain + 3 * (len(text.encode(errors="replace")) - plain)) // 6)


def build_context(
    pages: Sequence[RankedPage], passages: Sequence[Passage], budget: int, *, light: bool
) -> Context:
    """Fill a token budget with excerpts, and then with summaries. `light` gives only summaries."""
    found = sorted(pages, key=lambda one: is_retired(one.page))
    excerpts, summaries = [] if light else _excerpts(found, passages, budget), []
    left = budget - sum(estimate(str(excerpt)) for excerpt in excerpts)
    quoted = {excerpt.path for excerpt in excerpts}
    for one in found:
        summary = PageSummary(
            one.path, one.title, one.description, is_retired(one.page), one.confidence, one.evidence
        )
        if one.path not in quoted and (cost := estimate(str(summary))) <= left:
            summaries.append(summary)
            left -= cost
    why = "Nothing fits in so few tokens." if found else "Nothing was found on that subject."
    return Context(excerpts, summaries, budget - left, "" if excerpts or summaries else why)


def _excerpts(found: Sequence[RankedPage], passages: Sequence[Passage], budget: int) -> list[Excerpt]:
    """Choose the excerpts. They are returned by page rank, and within a page in source order."""
    taken: dict[tuple[int, Span], Excerpt] = {}
    documents: dict[int, Document] = {}
    left = budget * FOR_SECTIONS
    for rank, number in _ranked_sections(found, passages):
        one = found[rank]
        part, whole = one.sections[number][:2], _under_its_heading(one, number)
        if (rank, whole) in taken or _cost(one, part) > left:
            continue
        if rank not in documents:
            documents[rank] = read_body(one.data.replace(b"\0", b" ")).document
        one = one._replace(data=blanked(one.data, comments(documents[rank])))
        fits = _cost(one, whole) <= min(left, budget * FOR_A_HEADING)
        for span in [whole, part] if fits else [part]:
            excerpt = _excerpt(one, documents[rank], one.sections[number].heading, span, whole)
            if (cost := estimate(str(excerpt))) <= left:
                taken[rank, span] = excerpt
                left -= cost
                break
    return [taken[place] for place in sorted(taken)]


def _ranked_sections(found: Sequence[RankedPage], passages: Sequence[Passage]) -> list[tuple[int, int]]:
    """Return (page rank, section number) for each passage, and then for each page that has none."""
    ranks = {one.path: rank for rank, one in enumerate(found)}
    places = [
        (rank, number)
        for passage in passages
        for rank, (start, end) in [(ranks[passage.path], passage.span)]
        for number in range(found[rank].section_at(start), found[rank].section_at(end - 1) + 1)
        if number
    ]
    quoted = {rank for rank, _ in places}
    places += [
        (rank, number)
        for rank, one in enumerate(found)
        if rank not in quoted
        for number in one.best_sections()[:1]
    ]
    chosen: list[tuple[int, int]] = []
    for place in dict.fromkeys(places):
        if sum(rank == place[0] for rank, _ in chosen) < SECTIONS_OF_A_PAGE:
            chosen.append(place)
    return chosen


def _under_its_heading(one: RankedPage, number: int) -> Span:
    sections, first, last = one.sections, number, number
    while first > 1 and sections[first - 1].heading == sections[number].heading:
        first -= 1
    while last + 1 < len(sections) and sections[last + 1].heading == sections[number].heading:
        last += 1
    return sections[first].start, sections[last].end


def _cost(one: RankedPage, span: Span) -> int:
    return estimate(_text(one, span))


def _text(one: RankedPage, span: Span) -> str:
    text = _BLANKED.sub("", one.data[slice(*span)].decode(errors="ignore")).replace("\r\n", "\n")
    return redact(text.strip())


def _excerpt(one: RankedPage, document: Document, heading: str, span: Span, whole: Span) -> Excerpt:
    given = [item for key in ("source", "source_url", "url") for item in fields.texts(one.page, key)]
    sources = dict.fromkeys(
        " ".join(redact(item).split()) for item in [*given, *_cited(one, document, span, whole)]
    )
    # The heading is taken from the page as its reader may see it, not from the index.
    line = one.data.count(b"\n", 0, span[0]) + 1
    above = [own.text for own in one.page.headings if own.line < line][-1:] if heading else []
    if page := one.pdf_page(line):
        above, sources = [f"page {page}"], {f"[[{one.path}#page={page}]]": None}
    text, cited, retired = _text(one, span), tuple(sources)[:MAX_SOURCES], is_retired(one.page)
    return Excerpt(
        one.path, one.title, redact("".join(above)), line, text, cited, retired, one.confidence, one.evidence
    )


def _cited(one: RankedPage, document: Document, span: Span, whole: Span) -> Iterator[str]:
    """Yield the citations and URLs in a span. If it has no citation, the next under its heading counts."""
    cited = citations(document)
    inside = between(cited, *span) or between(cited, span[1], whole[1])[:1]
    notes = [_text(one, block[1:3]) for block in document.blocks if block.kind == "FootnoteDefinition"]
    citations_found = []
    for mark in (_text(one, place) for place in inside[:MAX_SOURCES]):
        citations_found += (
            [note for note in notes if note.startswith(f"{mark}:")] if _FOOTNOTE.match(mark) else [mark]
        )
    yield from citations_found
    addresses = [link.destination for link in document.markdown_links if span[0] <= link.start < span[1]]
    addresses += [address.rstrip(".,;:!?'") for address in _ADDRESS.findall(_text(one, span))]
    yield from (
        url for url in addresses if _ADDRESS.match(url) and not any(url in mark for mark in citations_found)
    )
