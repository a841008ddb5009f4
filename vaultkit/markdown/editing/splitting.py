"""Cutting a section out of a page, so that both parts keep the footnotes and link definitions they use."""

from typing import NamedTuple

from vaultkit.markdown.editing.layout import insert_block
from vaultkit.markdown.reading.body import read_body
from vaultkit.markdown.reading.links import reference_key
from vaultkit.markdown.reading.markdown import Document, Span, end_of_line, start_of_line, within
from vaultkit.markdown.reading.outline import footnote_labels
from vaultkit.markdown.splice import line_end


class _Definitions(NamedTuple):
    """A page's footnotes (`^label`) and link definitions, and the offsets at which they are used."""

    spans: dict[str, Span]
    uses: list[tuple[str, int]]

    @classmethod
    def of(cls, document: Document) -> "_Definitions":
        data = document.data
        spans = {
            reference_key(label): (start_of_line(data, start), end_of_line(data, end))
            for label, (start, end) in document.definitions().items()
        }
        uses = [(reference_key(link.reference), link.start) for link in document.markdown_links]
        notes = {block.start: block for block in document.blocks if block.kind == "FootnoteDefinition"}
        for label, end in footnote_labels(document):
            key = f"^{reference_key(label.decode())}"
            if block := notes.get(end - len(label) - 2):
                spans.setdefault(key, (start_of_line(data, block.start), document.end_of(block)))
            else:
                uses.append((key, end))
        return cls(spans, [(key, at) for key, at in uses if key in spans])

    def needed_by(self, parts: list[Span]) -> set[Span]:
        """Return the definitions that the text in these spans uses, also through another definition."""
        own = sorted(self.spans.values())
        found = {self.spans[key] for key, at in self.uses if within(parts, at) and not within(own, at)}
        while more := {self.spans[key] for key, at in self.uses if within(sorted(found), at)} - found:
            found |= more
        return found


def cut_section(data: bytes, span: Span, link: str) -> tuple[bytes, bytes]:
    """Return the page with `link` in the place of a section, and the section."""
    (start, end), definitions = span, _Definitions.of(read_body(data).document)
    taken, kept = definitions.needed_by([span]), definitions.needed_by([(0, start), (end, len(data))])
    inner = {one for one in definitions.spans.values() if start <= one[0] < end}

    section = _with_definitions(_without(data, span, kept - taken), data, taken - inner)

    gap = data[end_of_line(data, start + len(data[start:end].rstrip())) : end]
    left = _with_definitions(link.encode() + line_end(data) if link else b"", data, inner & kept)
    above, below = (_without(data, part, taken - kept) for part in ((0, start), (end, len(data))))
    middle = insert_block(above + gap + below, len(above), left.decode()) if left else b""
    return above + middle + (gap if left else b"") + below, section


def _without(data: bytes, part: Span, spans: set[Span]) -> bytes:
    """Return a part of a page without the definitions in these spans, and without a doubled blank line."""
    (start, end), eol = part, line_end(data)
    text = data[start:end]
    for first, last in sorted(spans, reverse=True):
        if start <= first < end:
            above, below = text[: first - start], text[last - start :]
            text = above + (below.removeprefix(eol) if above.endswith(eol * 2) else below)
    return text


def _with_definitions(text: bytes, data: bytes, spans: set[Span]) -> bytes:
    """Add some of a page's definitions below a text, and end it with one line end."""
    eol = line_end(data)
    blocks = [text, *(data[start:end] for start, end in sorted(spans))]
    trimmed = [one[: end_of_line(one, len(one.rstrip()))].rstrip(b"\r\n") for one in blocks if one]
    return eol.join(one + eol for one in trimmed)
