"""Locating the section or block that a link's anchor points to."""

import re

from vaultkit.markdown.parse import parse
from vaultkit.markdown.reading.body import read_body
from vaultkit.markdown.reading.markdown import Lines, Span, start_of_line
from vaultkit.markdown.resolve import Anchors


def excerpt(data: bytes, anchor: str) -> Span | None:
    """Return the span of a heading's section, or of the block with an id. None if there is none."""
    anchors, document = Anchors(parse(data)), read_body(data).document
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
