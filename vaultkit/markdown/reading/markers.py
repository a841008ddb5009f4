"""Finding markers in a page: generated regions, `vault:ignore` waivers and git's conflict markers."""

import re
from collections.abc import Iterator
from itertools import pairwise

from vaultkit.markdown.model import Location
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.markdown import Document, Lines, Span, within

# A closing marker often ends its page, so whatever is appended to the page ends up on its line.
_REGION_MARKER = lazy_pattern(
    rb"^ {0,3}(<!-- (/)?vault:([\w-]+) -->)(?(2).*|[ \t]*\r?)(?:\n|\Z)", re.MULTILINE
)
_WAIVER = lazy_pattern(rb"<!--\s*+vault:ignore\s++([\w, -]{1,200}?)\s*+-->")
_WAIVERS_ALONE = lazy_pattern(
    rb"^[ \t>]*+(?:<!--\s*+vault:ignore[\w, -]{1,200}?-->[ \t]*+)++\r?$", re.MULTILINE
)
_CONFLICT_MARKER = lazy_pattern(rb"^(?:\xef\xbb\xbf)?(?:(?P<opens><{7,})|={7,}|>{7,})(?!\S)", re.MULTILINE)


def conflicts(document: Document) -> Iterator[int]:
    """Yield the first line of each unresolved git conflict, except in code blocks."""
    data = document.data
    if b"<<<<<<<" not in data:
        return
    code = [(block.start, block.end) for block in document.blocks if block.kind == "CodeBlock"]
    lines = Lines(data)
    for marker, following in pairwise(_CONFLICT_MARKER.finditer(data)):
        if marker["opens"] and not following["opens"] and not within(code, marker.start()):
            yield lines.at(marker.start())


def generated_regions(document: Document) -> list[tuple[str, Span]]:
    """Return each region's name and span, markers included. An unpaired marker is ignored."""
    if b"<!-- /vault:" not in document.visible:
        return []
    regions: list[tuple[str, Span]] = []
    opened: dict[bytes, int] = {}
    for marker in _REGION_MARKER.finditer(document.visible):
        _, closes, name = marker.groups()
        if not within(document.html, marker.start(1)):
            continue
        if not closes:
            opened[name] = marker.start()
        elif name in opened:
            regions.append((name.decode(), (opened[name], marker.end())))
            opened.clear()
    return regions


def waivers(document: Document) -> Iterator[Location]:
    """Yield each waived rule with its line: the waiver's own, or the next if it stands alone."""
    if b"vault:ignore" not in document.visible:
        return
    lines = Lines(document.data)
    below: dict[int, int] = {}
    for line in reversed([lines.at(match.start()) for match in _WAIVERS_ALONE.finditer(document.visible)]):
        below[line] = below.get(line + 1, line + 1)
    for waiver in _WAIVER.finditer(document.visible):
        if within(document.html, waiver.start()):
            line = lines.at(waiver.start())
            for rule in waiver[1].decode().lower().replace(",", " ").split():
                yield Location(below.get(line, line), rule)
