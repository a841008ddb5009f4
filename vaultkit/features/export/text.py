"""Remove comments, generated text and broken links from a page that is exported."""

import re
from collections.abc import Callable, Iterator, Mapping

from vaultkit.checks.backlinks import HUB_REGION
from vaultkit.markdown.editing.properties import compose
from vaultkit.markdown.model import Link, Value
from vaultkit.markdown.paths import stem_of
from vaultkit.markdown.reading.frontmatter import find_block
from vaultkit.markdown.reading.links import LinkSpan, links_in_body, markdown_link_spans
from vaultkit.markdown.reading.markdown import (
    Document,
    MarkdownLink,
    Span,
    end_of_line,
    read_markdown,
    start_of_line,
    within,
)
from vaultkit.markdown.reading.markers import generated_regions
from vaultkit.markdown.splice import Splice, apply_splices, merge_ranges

_HTML_OPENER = re.compile(rb"<!--")
_PERCENT_COMMENT = re.compile(rb"%%.*?%%", re.DOTALL)
_UNUSED_DEFINITION = re.compile(
    rb"(?m)^ {0,3}\[[^^\]\n]*+\]:[ \t]*+(?:#|<>)[ \t]++[(\"'].*"
)  # [//]: # (aside)
_TIMELINE_MARK = re.compile(rb"<!--\s*timeline\s*-->", re.IGNORECASE)


def assembled(properties: Mapping[str, Value], body: bytes) -> bytes:
    """Build a page from its properties and body. Rewriting the properties drops YAML comments."""
    body = body.lstrip(b"\n").rstrip() + b"\n"
    if properties:
        head = compose(properties, "")
        block = find_block(head)
        return head[: block.body_start if block else 0] + body
    return b"\n" + body if body.startswith(b"---") else body  # a rule must not come to open properties


def with_strings(properties: Mapping[str, Value], change: Callable[[bytes], bytes]) -> dict[str, Value]:
    """Return the properties with `change` applied to each string, and empty values dropped."""

    def changed(value: Value) -> Value:
        match value:
            case [[str(name)]]:  # to YAML a link without quotes is a list, but not to people
                return changed(f"[[{name}]]")
            case list():
                return [item for item in map(changed, value) if item is not None] or None
            case dict():
                return with_strings(value, change) or None
            case str():
                data = value.encode(errors="replace")
                text = change(data).decode() if re.search(r"[\[<%]", value) else data.decode()
                return (value if text == value else text.strip()) or None
        return value

    return {key: kept for key, value in properties.items() if (kept := changed(value)) is not None}


def without_comments(data: bytes, keeps: Callable[[Link], bool] = bool) -> bytes:
    """Remove comments, a hub's list, and generated lines with a link that isn't kept."""
    if not any(mark in data for mark in (b"%%", b"<!--", b"]:")):
        return data
    document = read_markdown(data)
    cuts = []
    for start, end in merge_ranges([*_comments(document), *_stale(document, keeps)]):
        first, last = start_of_line(data, start), end_of_line(data, end - 1)
        if data[first:start].strip() or data[end:last].strip():
            cuts.append(Splice(start, end, b""))
        elif data.startswith(b"<!-- /vault:", start) and data[last : end_of_line(data, last)].strip():
            cuts.append(Splice(first, last, b"\n"))  # or the next line would run on in the list's last item
        else:
            cuts.append(
                Splice(first, last, b"\n---\n" if _TIMELINE_MARK.fullmatch(data, start, end) else b"")
            )
    return apply_splices(data, cuts)


def _comments(document: Document) -> Iterator[Span]:
    """Yield every possible comment, also across paragraphs or inside HTML: it was meant to be hidden."""
    yield from document.comments
    for start, end in document.html:
        yield from (found.span() for found in _PERCENT_COMMENT.finditer(document.visible, start, end))
    for found in _UNUSED_DEFINITION.finditer(document.visible):
        if not within(document.verbatim, found.end() - 1):
            yield found.span()
    reached, last_closer = 0, document.data.rfind(b"-->")
    for opener in _HTML_OPENER.finditer(document.visible):
        start = opener.start()
        is_html = within(document.html, start)
        if start < reached or (within(document.verbatim, start) and not is_html):
            continue
        if last_closer >= start + 2:
            yield start, (reached := document.data.index(b"-->", start + 2) + 3)
        elif is_html:
            yield start, (reached := len(document.data))


def _stale(document: Document, keeps: Callable[[Link], bool]) -> Iterator[Span]:
    data, regions = document.data, generated_regions(document)
    sites = links_in_body(document, None, regions) if regions else []
    for name, (start, end) in regions:
        own = [site for site in sites if start <= site.start < end]
        gone = [site for site in own if not keeps(site.link)]
        if name == HUB_REGION or (gone and gone == own):
            yield start, end
        else:
            yield from ((start_of_line(data, site.start), end_of_line(data, site.start)) for site in gone)


def without_broken_links(
    data: bytes, has_page: Callable[[Link], bool], has_place: Callable[[Link], bool]
) -> bytes:
    """Replace links to missing pages with their text, and drop such embeds and missing anchors."""
    document = read_markdown(data)
    cuts = []
    for site, found in _sites(document):
        link = site.link
        if has_page(link) and has_place(link):
            continue
        if has_page(link) and link.target and not link.embed:
            if (anchor := data.find(b"#", site.start, site.end)) >= 0:
                cuts.append(Splice(anchor, site.end, b""))
        elif not found:
            cuts.append(_as_words(data, site, site.start - 2, data.index(b"]]", site.end) + 2))
        elif link.embed:
            cuts.append(Splice(found.start, found.end, b""))
        else:
            closer = max(data.find(b"]", found.label_end, found.end), found.start + 1)
            cuts += [Splice(found.start, found.start + 1, b""), Splice(closer, found.end, b"")]
    apart: list[Splice] = []
    for cut in sorted(cuts):
        if not apart or cut.start >= apart[-1].end:
            apart.append(cut)
    return apply_splices(data, apart)


def _sites(document: Document) -> Iterator[tuple[LinkSpan, MarkdownLink | None]]:
    """Yield each link's target span and, for a markdown link, its full syntax."""
    yield from ((site, None) for site in links_in_body(document._replace(markdown_links=[]), None, ()))
    yield from markdown_link_spans(document)


def _as_words(data: bytes, site: LinkSpan, start: int, end: int) -> Splice:
    if site.link.embed:
        return Splice(start - 1, end, b"")
    label = data[start : end - 2].partition(b"|")[2].strip()
    return Splice(start, end, label or stem_of(site.link.target).encode())
