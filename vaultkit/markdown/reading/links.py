"""Finding a page's links into the vault, with the byte span of each destination."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple
from urllib.parse import unquote

from vaultkit.markdown.model import Link, Place
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.markdown import (
    WIKILINK,
    Document,
    Lines,
    MarkdownLink,
    Span,
    read_comments,
    read_markdown,
)

EXTERNAL = lazy_pattern(r"[A-Za-z][A-Za-z0-9+.-]*:|//")
_BEFORE_DESTINATION = lazy_pattern(rb"[ \t\r\v]*(?:\n[ \t>]*)?")
_IN_ANGLE_BRACKETS = lazy_pattern(rb"<((?:[^>\\]|\\.)*+)>")
_DELIMITER = lazy_pattern(rb"\\[()\\]|[()\s]")
_DEFINITION_LABEL = lazy_pattern(rb"\s*\[(?:[^\]\\]|\\.)*+\]:", re.DOTALL)


class LinkSpan(NamedTuple):
    """A link, with the byte span of its target and anchor."""

    link: Link
    start: int
    end: int
    style: Literal["wiki", "bare", "angle"]


def links_in_body(
    document: Document, comments: Document | None, regions: Sequence[tuple[str, Span]]
) -> list[LinkSpan]:
    """Return the body's links in order. A reference-style link has the span of its definition."""
    found = list(link_sites(document, "body"))
    if comments:
        found += link_sites(comments, "comment")
    found.sort(key=lambda entry: entry[0])
    offsets, sites = [offset for offset, _ in found], [site for _, site in found]
    for name, (start, end) in regions:
        for index in range(bisect_left(offsets, start), bisect_left(offsets, end)):
            link = sites[index].link._replace(place="generated", region=name)
            sites[index] = sites[index]._replace(link=link)
    return sites


def links_in_card(text: bytes, line: int) -> list[LinkSpan]:
    """Return the links in a canvas's text card, which is all on one line of its file."""
    document = read_markdown(text)
    sites = links_in_body(document, read_comments(document), ())
    return [site._replace(link=site.link._replace(line=line)) for site in sites]


def link_in_property(value: bytes, line: int) -> LinkSpan | None:
    """Return the link in a property's value, which counts only if it is the whole value."""
    text = value.strip()
    if not text.startswith((b"[", b"![")):
        return None
    if WIKILINK.fullmatch(text.removeprefix(b"!")):
        return wikilink_span(value, value.index(b"["), len(value.rstrip()), line, "property")
    whole = [link for link in read_markdown(value).markdown_links if link.end - link.start == len(text)]
    return _markdown_site(value, whole[0], {}, line, "property") if whole else None


def link_sites(document: Document, place: Place) -> Iterator[tuple[int, LinkSpan]]:
    """Yield each link into the vault, with the offset at which it stands."""
    data, lines = document.data, Lines(document.data)
    for start, end in document.wikilinks:
        if site := wikilink_span(data, start, end, lines.at(start), place):
            yield start, site
    yield from ((link.start, site) for site, link in markdown_link_spans(document, place))


def markdown_link_spans(document: Document, place: Place = "body") -> Iterator[tuple[LinkSpan, MarkdownLink]]:
    """Yield the Markdown-style links into the vault, each with its parsed syntax."""
    data, lines = document.data, Lines(document.data)
    links = [link for link in document.markdown_links if not EXTERNAL.match(link.destination)]
    found = document.definitions() if any(link.reference for link in links) else {}
    definitions = {reference_key(label): span for label, span in found.items()}
    for link in links:
        if site := _markdown_site(data, link, definitions, lines.at(link.start), place):
            yield site, link


def reference_key(reference: str) -> str:
    """Normalize the label in `[text][label]` as Markdown does to compare it."""
    return " ".join(reference.split()).casefold()


def wikilink_span(data: bytes, start: int, end: int, line: int, place: Place) -> LinkSpan | None:
    written, pipe, _ = data[start + 2 : end - 2].partition(b"|")
    if pipe:
        written = written.removesuffix(b"\\")
    target, _, anchor = written.decode().partition("#")
    embed = data.endswith(b"!", 0, start) and not data.endswith(b"\\!", 0, start)
    link = Link(target.strip(), anchor.strip(), line, place, embed)
    return LinkSpan(link, start + 2, start + 2 + len(written), "wiki") if link.target or link.anchor else None


def _markdown_site(
    data: bytes, found: MarkdownLink, definitions: dict[str, Span], line: int, place: Place
) -> LinkSpan | None:
    target, _, anchor = found.destination.partition("#")
    link = Link(unquote(target).strip(), unquote(anchor).strip(), line, place, found.embed)
    if EXTERNAL.match(found.destination) or not (link.target or link.anchor):
        return None
    if not found.reference:
        at, limit = data.find(b"](", found.label_end) + 2, found.end
    else:
        at, limit = definitions.get(reference_key(found.reference), (found.start, found.start))
        at = _skip(_DEFINITION_LABEL, data, at, limit)
    at = _skip(_BEFORE_DESTINATION, data, at, limit)
    if bracketed := _IN_ANGLE_BRACKETS.match(data, at, limit):
        return LinkSpan(link, *bracketed.span(1), "angle")
    return LinkSpan(link, at, _end_of_bare_destination(data, at, limit), "bare")


def _skip(pattern: re.Pattern[bytes], data: bytes, at: int, limit: int) -> int:
    match = pattern.match(data, at, limit)
    return match.end() if match else at


def _end_of_bare_destination(data: bytes, start: int, limit: int) -> int:
    depth = 0
    for mark in _DELIMITER.finditer(data, start, limit):
        depth += {b"(": 1, b")": -1}.get(mark[0], 0)
        if depth < 0 or mark[0].isspace():
            return mark.start()
    return limit
