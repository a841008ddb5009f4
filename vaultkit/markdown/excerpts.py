"""Locating the section or block that a link's anchor points to."""

import re
from functools import lru_cache

from vaultkit.markdown.parse import parse
from vaultkit.markdown.reading.body import read_body
from vaultkit.markdown.reading.frontmatter import without_lone_crs
from vaultkit.markdown.reading.markdown import Document, Lines, Span, start_of_line
from vaultkit.markdown.resolve import Anchors

_BLOCK_ID = re.compile(rb"(?m)(?:^|\s)(\^[A-Za-z0-9-]+)[ \t\r]*$")
_BREAKS_ANCHOR = re.compile(r"[#^\[\]|\\:`$%<>*]")  # headings match without these


@lru_cache(1)  # a long transcript is cited turn by turn
def _read(data: bytes) -> tuple[Anchors, Document]:
    return Anchors(parse(data)), read_body(data).document


def excerpt(data: bytes, anchor: str) -> Span | None:
    """Return the span of a heading's section, or of the block with an id. None if there is none."""
    data = without_lone_crs(data)
    anchors, document = _read(data)
    if anchor.startswith("^"):
        mark = re.search(rb"(?im)(?:^|\s)(%b)[ \t\r]*$" % re.escape(anchor.encode()), document.visible)
        if anchor not in anchors or not mark:
            return None
        at = mark.start(1)
        alone = not data[start_of_line(data, at) : at].strip()  # then it names the block above
        *_, block = (one for one in document.blocks if one.start < at and not (alone and one.depth))
        return start_of_line(data, block.start), mark.end()
    if not (trail := anchors.headings(anchor) or anchors.headings(anchor.replace("#", " "))):
        return None
    lines = Lines(data)
    below = [block for block in document.blocks if block.level and lines.at(block.start) >= trail[-1].line]
    ends = (start_of_line(data, block.start) for block in below[1:] if block.level <= trail[-1].level)
    return start_of_line(data, below[0].start), next(ends, len(data))


def anchor_at(data: bytes, offset: int) -> str:
    """Return the anchor that opens a page nearest to an offset: its block's id, its heading, or none."""
    page, lines = parse(data), Lines(data)
    mark = _BLOCK_ID.search(data, offset)
    anchors = [mark[1].decode()] if mark else []
    trail: list[str] = []  # the headings above the passage, as far as a link can repeat them
    level = 7
    for heading in reversed([one for one in page.headings if one.line <= lines.at(offset)]):
        if heading.level < level:
            level, written = heading.level, data.split(b"\n", heading.line)[heading.line - 1]
            is_title = heading == page.headings[0] and heading.text == page.opening_heading and level == 1
            if not (is_title or b"[[" in written or b"](" in written):  # a link may name a private page
                trail.append(" ".join(_BREAKS_ANCHOR.sub(" ", heading.text).split()))
    for at, name in enumerate(trail):
        anchors += [name, "#".join(reversed(trail[at:]))]
    parts = ((anchor, excerpt(data, anchor)) for anchor in anchors if anchor)
    return next((anchor for anchor, part in parts if part and part[0] <= offset < part[1]), "")
