"""Replacing links with the words that they show."""

from collections.abc import Callable, Iterator

from vaultkit.markdown.editing.properties import replace_scalar
from vaultkit.markdown.model import Link
from vaultkit.markdown.reading.body import read_body
from vaultkit.markdown.reading.canvas import TextCard, read_canvas
from vaultkit.markdown.reading.links import link_in_property, markdown_link_spans, wikilink_span
from vaultkit.markdown.reading.markdown import Document, Lines, read_comments, read_markdown
from vaultkit.markdown.splice import Splice, apply_splices


def unlink(data: bytes, chosen: Callable[[Link], bool], canvas: bool = False) -> bytes:
    """Make plain text of the chosen links. A canvas's file cards have no text, and stay."""
    if canvas:
        texts = [card.text for card in read_canvas(data) if isinstance(card, TextCard)]
        edits = (text.edits(_in_text(read_markdown(text.value()), chosen)) for text in texts)
        return apply_splices(data, (splice for splices in edits for splice in splices))
    body = read_body(data)
    splices = list(_in_text(body.document, chosen))
    for scalar in body.frontmatter.strings:
        if link_in_property(value := scalar.value.encode(errors="replace"), scalar.line):
            words = apply_splices(value, _in_text(read_markdown(value), chosen))
            splices += [replace_scalar(data, scalar, words.decode())] if words != value else []
    return apply_splices(data, splices)


def _in_text(page: Document, chosen: Callable[[Link], bool]) -> Iterator[Splice]:
    data, lines = page.data, Lines(page.data)
    for document in filter(None, (page, read_comments(page))):
        for start, end in document.wikilinks:
            if (site := wikilink_span(data, start, end, lines.at(start), "body")) and chosen(site.link):
                label = data[site.end : end - 2].partition(b"|")[2].strip()
                is_size = site.link.embed and label.replace(b"x", b"", 1).isdigit()
                words = label if label and not is_size else site.link.shown.encode()
                yield Splice(start - site.link.embed, end, words)
        for site, syntax in markdown_link_spans(document):
            if chosen(site.link):  # the label stays in place, since it may hold an image that goes too
                label_start = syntax.start + 1 + syntax.embed
                closing = data.index(b"]", max(syntax.label_end, label_start))
                end = syntax.end + 2 * bool(syntax.reference and data.startswith(b"[]", syntax.end))
                yield Splice(syntax.start, label_start, b"")
                yield Splice(closing, end, site.link.shown.encode() if closing == label_start else b"")
