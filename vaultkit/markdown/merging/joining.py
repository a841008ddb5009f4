"""Merging one page's text and timeline into another page."""

import re
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from vaultkit.errors import VaultError
from vaultkit.markdown.editing.citations import cite
from vaultkit.markdown.editing.layout import append_entry, insert_block, layout
from vaultkit.markdown.reading.body import Body, read_body
from vaultkit.markdown.reading.links import reference_key
from vaultkit.markdown.reading.markdown import Document, Span, end_of_line, start_of_line
from vaultkit.markdown.reading.outline import BLOCK_ID, footnote_labels, heading_text, opening_heading
from vaultkit.markdown.splice import Splice, apply_splices

_NUMBERED = re.compile(rb"-\d++(?![\w*-])")
_DEFINED = re.compile(rb"\s*+\[((?:[^\[\]\\]|\\.)++)\]")
_LINE_END = re.compile(rb"(?: \^[A-Za-z0-9-]++)?\r?(?:\n|\Z)")  # with the block id, which must stay last
_FRAME = re.compile(rb"\s*+(?:-{3,}|<!--\s*timeline\s*-->|## +timeline[ #]*)\s*+", re.IGNORECASE)


class EntryText(NamedTuple):
    """The text and citations of one timeline entry."""

    text: bytes  # without its bullet
    citations: list[bytes]  # those that stood alone below it


class PageParts(NamedTuple):
    """A page's title, text and timeline entries, without its properties and generated regions."""

    heading: str  # the one that opened it, as written
    text: bytes
    entries: list[EntryText]


def rename_clashing_ids(data: bytes, other: bytes) -> tuple[bytes, dict[str, str]]:
    """Rename the labels and block ids that `other` also uses. Return the page and the renamed anchors."""
    own, theirs = read_body(data).document, read_body(other).document
    used = set(_NUMBERED.findall(data + b"\n" + other))
    suffix = next(mark for number in count(2) if (mark := b"-%d" % number) not in used)
    ids = _clashing_ids(own, theirs)
    notes = {label.lower() for label, _ in footnote_labels(theirs)}
    labels = [(label, end) for label, end in footnote_labels(own) if label.lower() in notes]
    splices = [Splice(end, end, suffix) for _, end in [*ids, *labels]]
    anchors = {f"^{id.decode().lower()}": f"^{(id + suffix).decode()}" for id, _ in ids}
    anchors |= {f"[^{label.decode().lower()}]": f"[^{(label + suffix).decode()}]" for label, _ in labels}
    return apply_splices(data, [*splices, *_references_apart(own, theirs, suffix)]), anchors


def _clashing_ids(own: Document, theirs: Document) -> list[tuple[bytes, int]]:
    """Return the block ids that both pages use. An entry that both have keeps its id, to match later."""
    taken = {match[1].lower(): _line_at(theirs, match.start()) for match in BLOCK_ID.finditer(theirs.plain)}
    return [
        (match[1], match.end())
        for match in BLOCK_ID.finditer(own.plain)
        if (line := taken.get(match[1].lower()))
        and not (line.startswith(b"- **") and line == _line_at(own, match.start()))
    ]


def _line_at(document: Document, at: int) -> bytes:
    return document.data[start_of_line(document.data, at) : end_of_line(document.data, at)].strip()


def _references_apart(own: Document, theirs: Document, suffix: bytes) -> Iterator[Splice]:
    clashing = set(map(reference_key, own.definitions())) & set(map(reference_key, theirs.definitions()))
    for label, (start, _) in own.definitions().items():
        if reference_key(label) in clashing and (defined := _DEFINED.match(own.data, start)):
            yield Splice(defined.end(1), defined.end(1), suffix)
    for link in own.markdown_links:
        if reference_key(link.reference) in clashing:
            end = link.end + 2 * own.data.startswith(b"[]", link.end)
            yield Splice(link.label_end, end, b"][%b%b]" % (link.reference.encode(), suffix))


def split_page(data: bytes) -> PageParts:
    body = read_body(data)
    document, title = body.document, opening_heading(body.document)
    cuts = [(0, body.frontmatter.body_start), *body.generated]
    if title:
        cuts.append((start_of_line(data, title.start), document.end_of(title)))
    entries, timeline = _timeline(body)
    pieces, at = [], 0
    for start, end in [*sorted(cuts + timeline), (len(data), len(data))]:
        if piece := data[at:start].lstrip(b"\r\n").rstrip():
            pieces.append(piece + b"\n")
        at = max(at, end)
    return PageParts(heading_text(document, title) if title else "", b"\n".join(pieces), entries)


def _timeline(body: Body) -> tuple[list[EntryText], list[Span]]:
    """Return the timeline's entries, and the spans of those and its heading. The rest counts as text."""
    if not body.timelines:
        return [], []
    document, data, timeline, claims = body.document, body.document.data, body.timelines[0], body.claims()
    citations = {passage.start for passage in claims.passages if claims.is_citation(passage)}
    items = {item.start for item in timeline.items}
    entries: list[EntryText] = []
    spans: list[Span] = []
    below: list[bytes] = []  # shared by the entries that the next citation will cover
    for block in document.blocks:
        if block.depth > 1 or block.kind == "List" or not timeline.start <= block.start < timeline.end:
            continue
        span = start_of_line(data, block.start), document.end_of(block)
        text = data[span[0] : span[1]].strip()
        if block.start in items and block.kind == "Item":
            entries.append(EntryText(b"".join(text.split(maxsplit=1)[1:]), below))
        elif not block.depth and block.start in citations and entries:
            entries[-1].citations.append(b" ".join(text.split()))
            below = []
        elif block.depth or not _FRAME.fullmatch(text):
            continue
        spans.append(span)
    return entries, spans


def join_pages(data: bytes, parts: PageParts, title: str, citation: str | None) -> bytes:
    """Add another page's parts to a page: its text under a heading, and the entries that are new.

    The citation goes to whatever among them has none. Without a title there is no text to add.
    """
    if title:
        section = f"## {title}\n\n".encode() + _demoted(parts.text)
        data = _with_section(data, cite(section, citation) if citation else section)
    own = layout(data).entries
    known = {tuple(data[start:end].split()[1:]) for _, start, end in own}
    last = data[own[-1].start : own[-1].end].lstrip()[:1] if own else b""
    bullet, added = last if last in (b"*", b"+") else b"-", []
    for entry in parts.entries:
        text = _cited(entry, citation)
        spellings = {tuple(entry.text.split()), tuple(text.split())}
        if known.isdisjoint(spellings) or (entry.citations and tuple(text.split()) not in known):
            known |= spellings
            added.append(text)
    lines = (b"\n%b " % bullet).join(added).decode().replace("\r\n", "\n")
    return append_entry(data, f"- {lines}") if added else data


def _demoted(text: bytes) -> bytes:
    """Demote the text's headings to level 3 and below."""
    document = read_body(b"\n" + text).document  # on the first line, a rule would open properties
    headings = [block for block in document.top_blocks() if block.level]
    deeper = 3 - min([3, *(block.level for block in headings)])
    splices = []
    for block in headings if deeper else ():
        line = f"{'#' * min(6, block.level + deeper)} {heading_text(document, block)}\n"
        splices.append(Splice(block.start, end_of_line(document.data, block.end - 1), line.encode()))
    return apply_splices(document.data, splices)[1:]


def _with_section(data: bytes, section: bytes) -> bytes:
    at = layout(data).truth[1]
    result = data[:at] + insert_block(data, at, section.decode().rstrip()) + data[at:]
    before, added, after = (_landmarks(read_body(page)) for page in (data, section, result))
    if list(map(sum, zip(before, added, strict=True))) != list(after):
        raise VaultError("one page ends inside a code fence or comment, which would hide text; close it")
    return result


def _landmarks(body: Body) -> tuple[int, int, int]:
    return sum(1 for block in body.document.blocks if block.level), len(body.regions), len(body.timelines)


def _cited(entry: EntryText, citation: str | None) -> bytes:
    """Return the entry with its citations inline, since it leaves the section that covered it."""
    citations = entry.citations
    if citation and not citations and read_body(b"- " + entry.text).claims().uncited():
        citations = [citation.encode()]
    end = _LINE_END.search(entry.text)
    at = end.start() if end else len(entry.text)
    return b" ".join([entry.text[:at], *citations]) + entry.text[at:]
