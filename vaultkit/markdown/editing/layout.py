"""Locating and editing the parts of a durable page: compiled truth, sections, `## Related`, timeline."""

from codecs import BOM_UTF8
from typing import NamedTuple

from vaultkit.errors import VaultError
from vaultkit.markdown.dates import read_date
from vaultkit.markdown.model import NOTICE
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.body import Body, read_body
from vaultkit.markdown.reading.markdown import Block, Span, start_of_line, within
from vaultkit.markdown.reading.outline import heading_text, opening_heading
from vaultkit.markdown.reading.timeline import written_date
from vaultkit.markdown.splice import line_end, lines_for, merge_ranges

_BLANK_LINES = lazy_pattern(rb"(?:[ \t\r]*+\n)*+")
_INDENTED = lazy_pattern(rb"(?:(?:[ \t\r]*+\n)*+(?:\t|  )[^\n]++(?:\n|\Z))*+")
_BULLET = lazy_pattern(rb"[ \t]*[-*+][ \t]+")


class TimelineEntry(NamedTuple):
    """The date and byte span of one timeline entry."""

    date: str  # YYYY-MM-DD; empty if the entry has none that can be read
    start: int
    end: int


class Section(NamedTuple):
    """A heading and its text, up to the next heading of its level, the timeline or the last regions."""

    level: int
    text: str
    start: int
    end: int


class Layout(NamedTuple):
    """The byte spans of a page's parts, each of whole lines. `truth` is the main text below the title."""

    truth: Span
    timeline: Span | None
    entries: tuple[TimelineEntry, ...]
    sections: tuple[Section, ...]
    regions: dict[str, Span]  # markers included


def layout(data: bytes) -> Layout:
    return _layout(read_body(data))


def append_entry(data: bytes, entry: str) -> bytes:
    """Add a finished `- **DATE** | text` to the end of the timeline, unless it is there already."""
    body = read_body(data)
    parts, entry = _layout(body), entry.strip("\n")
    if any(_same_item(data[start:end], entry) for _, start, end in parts.entries):
        return data
    if parts.timeline:
        return _add_item(body, parts.timeline[1], entry)
    return _add_block(data, after_text(data, *parts.truth), f"---\n\n## Timeline\n\n{entry}")


def add_related(data: bytes, item: str) -> bytes:
    """Add a list item, with or without its bullet, under `## Related`, unless it is there already."""
    body = read_body(data)
    parts, item = _layout(body), item.strip("\n")
    item = item if _BULLET.match(item.encode()) else f"- {item}"
    related = _related(parts)
    if not related:
        return _add_block(data, after_text(data, *parts.truth), f"## Related\n\n{item}")
    heading, *blocks = [block for block in _own_blocks(body) if related.start <= block.start < related.end]
    own = blocks[: next((index for index, block in enumerate(blocks) if block.level), len(blocks))]
    items = [block for block in own if block.kind == "Item"]
    if any(_same_item(data[block.start : _end(body, block)], item) for block in items):
        return data
    last = ([block for block in own if block.kind == "List"] or [heading, *own])[-1]
    return _add_item(body, _end(body, last), item)


def replace_truth(data: bytes, text: str) -> bytes:
    """Replace the compiled truth. The properties, title, `## Related`, timeline and regions stay.

    Where the text holds `## Related` or a region as it is, that is its place.
    """
    body = read_body(data)
    parts = _layout(body)
    start, end = parts.truth
    pieces, at = [], start
    for first, last in _inner_spared(body, parts):
        if at <= first < end:
            at = after_text(data, first, last)
            if data[first:at].replace(b"\r\n", b"\n").rstrip() not in text.encode():
                pieces.append(data[first:at])
    eol = line_end(data)
    below = eol.join(pieces) + data[max(at, after_text(data, start, end)) :]
    above = data[: skip_blank_lines(data, start, after_text(data, start, end))]
    if not text.strip():
        return data[:start] + (eol if pieces and start else b"") + below
    added = _as_block(above + below, len(above), text.strip("\n"), eol)
    if data[start:end].strip() and not text.startswith("---"):  # the gap above the old text stays as it was
        added = added.removeprefix(eol)
    if not below and not data.endswith(b"\n"):
        added = added.removesuffix(eol)
    return require_same_parts(data, above + added + below)


def replace_section(data: bytes, start: int, text: str) -> bytes:
    """Replace the section that starts at an offset, with its heading."""
    end = next(section.end for section in layout(data).sections if section.start == start)
    added = lines_for(data, text.strip("\n"))
    return require_same_parts(data, data[:start] + added + data[start + len(data[start:end].rstrip()) :])


def preserved_spans(data: bytes) -> list[Span]:
    """Return the spans that `replace_truth` leaves unchanged, in order."""
    body = read_body(data)
    parts = _layout(body)
    (start, end), inner = parts.truth, _inner_spared(body, parts)
    return merge_ranges([(0, start), *inner, (end, len(data))])


def _inner_spared(body: Body, parts: Layout) -> list[Span]:
    related = _related(parts)
    return sorted([*body.generated, *([(related.start, related.end)] if related else [])])


def require_same_parts(data: bytes, edited: bytes) -> bytes:
    """Return `edited`, or raise if it gained or lost a timeline, generated region or `## Related`."""

    def parts(page: bytes) -> tuple[int, int, int]:
        body = read_body(page)
        related = [one for one in _layout(body).sections if is_related(one)]
        return len(body.regions), len(body.timelines), len(related)

    if parts(edited) != parts(data):
        raise VaultError(
            "the new text would hide, change or repeat the timeline, `## Related` or generated text; "
            "leave those out, and use `append_timeline` and `add_link`"
        )
    return edited


def extend_truth(data: bytes, text: str) -> bytes:
    """Add a block at the end of the page's opening text."""
    parts = layout(data)
    start, end = parts.truth
    at = min([end, *(section.start for section in parts.sections if section.start >= start)])
    return require_same_parts(data, data[:at] + insert_block(data, at, text) + data[at:])


def insert_block(data: bytes, at: int, text: str) -> bytes:
    """Return the bytes to insert at a line's start, or the page's end, to make `text` its own block."""
    return _as_block(data, at, text, line_end(data))


def _as_block(data: bytes, at: int, text: str, eol: bytes) -> bytes:
    lines = eol.join(text.encode().splitlines())
    above = data[start_of_line(data, max(at - 1, 0)) : at].removeprefix(BOM_UTF8)
    # On the first line, a rule would open a block of properties.
    is_apart = above.isspace() if above else not text.startswith("---")
    lead = b"" if is_apart else eol
    if above and not above.endswith(b"\n"):
        return lead + eol + lines
    trail = eol if at < len(data) and skip_blank_lines(data, at, len(data)) == at else b""
    return lead + lines + eol + trail


def _add_block(data: bytes, at: int, text: str) -> bytes:
    return _checked(data, at, insert_block(data, at, text))


def _add_item(body: Body, at: int, item: str) -> bytes:
    """Continue the list that ends at an offset, with its own bullet, or else begin one."""
    data, document = body.document.data, body.document
    above = [block for block in document.top_blocks() if block.start < at][-1]
    bullet = _BULLET.match(data, start_of_line(data, above.start))
    if above.kind != "List" or not bullet or not item.startswith("- "):
        return _add_block(data, at, item)
    text, eol = bullet[0].rstrip() + lines_for(data, item[1:]), line_end(data)
    if not data.endswith(b"\n", 0, at):
        return _checked(data, at, eol + text)
    ends_list = at == len(data) or skip_blank_lines(data, at, len(data)) > at
    return _checked(data, at, text + eol + (b"" if ends_list else eol))


def _checked(data: bytes, at: int, added: bytes) -> bytes:
    """Insert text, and raise if it does not start a block because an open one above swallows it."""
    edited = data[:at] + added + data[at:]
    document = read_body(edited).document
    if not any(at <= block.start < at + len(added) for block in document.blocks):
        raise VaultError("the page ends inside a code fence or comment, where new text is lost; close it")
    return edited


def _layout(body: Body) -> Layout:
    document, data = body.document, body.document.data
    timeline = body.timelines[0] if body.timelines else None
    closing = _closing_regions(body)
    end = start_of_line(data, timeline.start) if timeline else closing
    title = opening_heading(document)
    start = document.end_of(title) if title and title.start < end else body.frontmatter.body_start
    for name, (first, last) in body.regions:
        if name == NOTICE and start <= first <= end and not data[start:first].strip():
            start, end, closing = last, max(end, last), max(closing, last)
    entries = tuple(
        TimelineEntry(str(read_date(written_date(document, item)) or ""), item.start, _end(body, item))
        for item in (timeline.items if timeline else [])
    )
    return Layout(
        truth=(start, end),
        timeline=(end, max([timeline.end, *(entry.end for entry in entries)])) if timeline else None,
        entries=entries,
        sections=_sections(body, end, closing),
        regions=dict(reversed(body.regions)),
    )


def _end(body: Body, block: Block) -> int:
    """Return a block's end. A list or item includes the comments and formulas indented below it."""
    end = body.document.end_of(block)
    below = _INDENTED.match(body.document.data, end) if block.kind in ("List", "Item") else None
    return below.end() if below else end


def _closing_regions(body: Body) -> int:
    """Return the offset of the generated regions that end the page."""
    data, end = body.document.data, len(body.document.data)
    for start, last in reversed(body.generated):
        if data[last:end].strip():
            break
        end = start
    return end


def _own_blocks(body: Body) -> list[Block]:
    """Return the top-level blocks and their items, outside generated regions."""
    blocks = [b for b in body.document.blocks if not b.depth or (b.depth == 1 and b.kind == "Item")]
    return [block for block in blocks if not within(body.generated, block.start)]


def _sections(body: Body, truth_end: int, page_end: int) -> tuple[Section, ...]:
    sections, ends = [], [page_end] * 7
    for block in reversed([block for block in _own_blocks(body) if block.level]):
        start = start_of_line(body.document.data, block.start)
        end = min(ends[: block.level + 1] + ([truth_end] if start < truth_end else []))
        sections.append(Section(block.level, heading_text(body.document, block), start, end))
        ends[block.level] = start
    return tuple(reversed(sections))


def _related(parts: Layout) -> Section | None:
    return next(filter(is_related, parts.sections), None)


def is_related(section: Section) -> bool:
    return (section.level, section.text.lower()) == (2, "related")


def _same_item(written: bytes, item: str) -> bool:
    return written.split()[1:] == item.encode().split()[1:]


def after_text(data: bytes, start: int, end: int) -> int:
    """Return the end of the last non-blank line in a range."""
    length = len(data[start:end].rstrip())
    return data.find(b"\n", start + length, end) + 1 or end if length else start


def skip_blank_lines(data: bytes, start: int, end: int) -> int:
    blank = _BLANK_LINES.match(data, start, end)
    return blank.end() if blank else start
