"""Finding what a citation refers to: the links and URLs in it, in its footnote or in its numbered entry."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property

from vaultkit.markdown.model import Reference
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.links import link_sites
from vaultkit.markdown.reading.markdown import Document, Span, end_of_line
from vaultkit.markdown.reading.scholarly import bibliography, numbered_entries

URL_START = lazy_pattern(rb"(?i)https?://")
# U+3000-303F and U+FF00-FF3F are the punctuation of Chinese and Japanese, and U+2000-203F dashes and quotes.
_PART = rb"(?:(?!\xe3\x80|\xef\xbc|\xe2\x80|\xc2\xa0)[^\x00-\x20<>\"`|\\()\[\]])"
_BARE = lazy_pattern(rb"(?i)https?://(?:%b|\(%b*+\))++" % (_PART, _PART))
_FOOTNOTE = lazy_pattern(rb"\[\^([^\[\]]+)\]")
_NUMBERS = lazy_pattern(r"(\d{1,3})(?:\s*[-–]\s*(\d{1,3}))?")
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_ONLY_NUMBERS = lazy_pattern(r"(?:<sup>)?[\d\s,;–\[\]\\-]+(?:</sup>)?")


class References:
    """The links and URLs of one page, looked up by citation."""

    def __init__(self, document: Document) -> None:
        self._document = document
        found: list[tuple[int, Reference]] = [(at, site.link) for at, site in link_sites(document, "body")]
        found += [(at, url) for at, _, url in written_addresses(document)]
        found.sort(key=lambda one: one[0])
        self._offsets, self._references = [at for at, _ in found], [reference for _, reference in found]

    def of_all(self, citations: list[Span]) -> tuple[Reference, ...]:
        """Return what some citations refer to, in order. A bare label refers to nothing."""
        spans = (span for citation in citations for span in self.spans(citation))
        return tuple(dict.fromkeys(one for span in spans for one in self.within(span)))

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


def written_addresses(document: Document) -> Iterator[tuple[int, int, str]]:
    """Yield the start, end and URL of each web link and bare URL, except images."""
    images = [link for link in document.markdown_links if link.embed]
    for link in document.markdown_links:
        in_image = any(image.start <= link.start < image.end for image in images)
        if not in_image and URL_START.match(link.destination.encode()):
            yield link.start, link.end, link.destination
    reached = 0
    for opening in URL_START.finditer(document.plain):
        if opening.start() >= reached and (bare := _BARE.match(document.visible, opening.start())):
            start, reached = bare.span()
            end = start + len(document.plain[start:reached].rstrip(b"\0\1\2.,;:!?'*"))
            written = document.data[start:end].decode(errors="ignore")
            yield start, end, re.sub(r"&#?\w+;", _character, written)


def _character(entity: re.Match[str]) -> str:
    from html import unescape  # its table of names is slow to load

    return unescape(entity[0])
