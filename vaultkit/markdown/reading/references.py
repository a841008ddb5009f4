"""Finding what a citation refers to: the links and URLs in it, in its footnote or in its numbered entry."""

import re
from bisect import bisect_left
from functools import cached_property
from typing import TypeAlias

from vaultkit.markdown.model import Link
from vaultkit.markdown.reading.addresses import written_addresses
from vaultkit.markdown.reading.links import link_sites
from vaultkit.markdown.reading.markdown import Document, Span, end_of_line
from vaultkit.markdown.reading.scholarly import bibliography, numbered_entries

Reference: TypeAlias = Link | str  # a link into the vault, or a URL

_FOOTNOTE = re.compile(rb"\[\^([^\[\]]+)\]")
_NUMBERS = re.compile(r"(\d{1,3})(?:\s*[-–]\s*(\d{1,3}))?")
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_ONLY_NUMBERS = re.compile(r"(?:<sup>)?[\d\s,;–\[\]\\-]+(?:</sup>)?")


class References:
    """The links and URLs of one page, looked up by citation."""

    def __init__(self, document: Document) -> None:
        self._document = document
        found: list[tuple[int, Reference]] = [(at, site.link) for at, site in link_sites(document, "body")]
        found += [(at, url) for at, _, url in written_addresses(document)]
        found.sort(key=lambda one: one[0])
        self._offsets, self._references = [at for at, _ in found], [reference for _, reference in found]

    def of(self, citation: Span) -> list[Reference]:
        """Return what a citation refers to, in order. A bare label refers to nothing."""
        return [one for span in self.spans(citation) for one in self.within(span)]

    def within(self, span: Span) -> list[Reference]:
        return self._references[bisect_left(self._offsets, span[0]) : bisect_left(self._offsets, span[1])]

    def spans(self, citation: Span) -> list[Span]:
        """Return a citation's span, and those of the footnotes or numbered entries that it points to."""
        written = self._document.data[slice(*citation)]
        notes = [self._footnotes.get(label.lower()) for label in _FOOTNOTE.findall(written)]
        if _ONLY_NUMBERS.fullmatch(text := written.decode(errors="ignore").translate(_RAISED)):
            ranges = (range(int(first), int(last or first) + 1) for first, last in _NUMBERS.findall(text))
            notes += [self._entries.get(b"%d" % number) for numbers in ranges for number in numbers]
        return [citation, *filter(None, notes)]

    @cached_property
    def _footnotes(self) -> dict[bytes, Span]:
        document = self._document
        notes = [block[1:3] for block in reversed(document.blocks) if block.kind == "FootnoteDefinition"]
        return {label[1].lower(): span for span in notes if (label := _FOOTNOTE.search(document.data, *span))}

    @cached_property
    def _entries(self) -> dict[bytes, Span]:
        document = self._document
        starts = numbered_entries(document, bibliography(document))
        return {number: (start, end_of_line(document.data, start)) for number, start in starts.items()}
