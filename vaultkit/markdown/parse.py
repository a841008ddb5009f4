"""Parsing the bytes of a page or canvas into a `Page`."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

from vaultkit.markdown.model import Link, Location, Page
from vaultkit.markdown.reading import outline
from vaultkit.markdown.reading.body import Body, read_body, why_not_text
from vaultkit.markdown.reading.canvas import read_canvas
from vaultkit.markdown.reading.claims import Claims
from vaultkit.markdown.reading.links import link_in_property, links_in_body
from vaultkit.markdown.reading.markdown import Document, Lines, read_comments
from vaultkit.markdown.reading.markers import conflicts, waivers
from vaultkit.markdown.reading.passages import Passage
from vaultkit.markdown.reading.queries import query_words, query_words_in_cards
from vaultkit.markdown.reading.sensitivity import read_secrecy, unreadable_secrecy
from vaultkit.markdown.reading.tasks import checkboxes
from vaultkit.markdown.reading.timeline import timeline_faults
from vaultkit.markdown.reading.yaml_repairs import diagnose, misread_values
from vaultkit.markdown.secrets import personal_data, secrets


def parse(data: bytes, canvas: bool = False) -> Page:
    """Parse a page or canvas. Never raises: the reason why it can't be read goes in `unreadable`."""
    if fault := why_not_text(data):
        return Page(unreadable=fault, secrets=secrets(data), secrecy=unreadable_secrecy(data))
    page = _canvas(data) if canvas else _markdown(read_body(data))
    if page.unreadable:
        page = page._replace(secrecy=max(page.secrecy, unreadable_secrecy(data)))
    return page._replace(secrets=secrets(data), personal_data=personal_data(data))


def _canvas(data: bytes) -> Page:
    cards = read_canvas(data)
    if isinstance(cards, Location):
        return Page(unreadable=cards)
    links = tuple(link for card in cards for link in card.links())
    return Page(links=links, query_words=query_words_in_cards(cards))


def _markdown(body: Body) -> Page:
    frontmatter, document, claims = body.frontmatter, body.document, body.claims()
    comments = read_comments(document)
    title = outline.opening_heading(document)
    evidence, cited_claims = claims.evidence()
    return Page(
        properties=frontmatter.properties,
        property_lines=frontmatter.lines,
        unreadable=diagnose(document.data, frontmatter.error),
        misread_values=() if frontmatter.error else misread_values(document.data),
        opening_heading=outline.display_text(document, title.start, title.end, []) if title else "",
        first_sentence=claims.first_sentence(),
        links=tuple(_links(body, comments)),
        headings=tuple(outline.headings(document)),
        blocks=tuple(outline.block_ids(document)),
        tags=_tags(body, comments),
        evidence=evidence,
        cited_claims=cited_claims,
        tasks=tuple(box for box, _ in checkboxes(body) if box.status not in "xX"),
        query_words=query_words(document),
        secrecy=read_secrecy(document.data, frontmatter.properties),
        conflicts=tuple(conflicts(document)),
        waivers=tuple(_waivers(document, claims.passages)),
        uncited=_locations(document, claims, claims.uncited()),
        bare_tweets=_locations(document, claims, claims.bare_tweets()),
        timeline_faults=tuple(timeline_faults(document, body.timelines, claims)),
    )


def _links(body: Body, comments: Document | None) -> Iterator[Link]:
    for scalar in body.frontmatter.strings:
        if site := link_in_property(scalar.value.encode(errors="replace"), scalar.line):
            yield site.link
    for site in links_in_body(body.document, comments, body.regions):
        yield site.link


def _tags(body: Body, comments: Document | None) -> tuple[str, ...]:
    """Return each tag once, in the letter case of its first use."""
    listed = [value for key, value in body.frontmatter.properties.items() if key.lower() == "tags"]
    tags = [tag for value in listed for tag in outline.tags_in_property(value)]
    tags += [tag for text in (body.document, comments) if text for tag in outline.tags_in_text(text)]
    first: dict[str, str] = {}
    for tag in tags:
        first.setdefault(tag.casefold(), tag)
    return tuple(first.values())


def _locations(document: Document, claims: Claims, found: Iterable[Passage]) -> tuple[Location, ...]:
    lines = Lines(document.data)
    return tuple(Location(lines.at(passage.start), passage.what, claims.key(passage)) for passage in found)


def _waivers(document: Document, passages: list[Passage]) -> Iterator[Location]:
    """Yield the waivers. One inside a passage moves to its first line, where the passage is reported."""
    found, lines = list(waivers(document)), Lines(document.data)
    spans = [(lines.at(passage.start), lines.at(passage.end - 1)) for passage in passages] if found else []
    for waiver in found:
        after = bisect_right(spans, (waiver.line + 1,))
        moves = waiver.what in ("uncited", "bare-tweet") and after and waiver.line <= spans[after - 1][1]
        yield waiver._replace(line=spans[after - 1][0]) if moves else waiver
