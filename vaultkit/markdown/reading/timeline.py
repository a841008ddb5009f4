"""Finding and validating a page's timeline: the dated entries below its main text."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vaultkit.markdown.dates import read_date
from vaultkit.markdown.model import Location
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.claims import Claims
from vaultkit.markdown.reading.markdown import Block, Document, Lines, Span, within
from vaultkit.markdown.reading.outline import heading_text

_MARKER = lazy_pattern(rb"\s*<!--\s*timeline\s*-->\s*", re.IGNORECASE)
_ENTRY = lazy_pattern(rb"\s*[-*+][ \t]+\*\*([^*\n]{1,200})\*\*[ \t]*\|\s*\S")
_DATED = lazy_pattern(rb"\s*[-*+][ \t]+\*\*[^*\n]{0,20}\d{4}|\s*[-*+][ \t]+\d{4}-\d\d-\d\d")


class Timeline(NamedTuple):
    """The span and list items of a timeline, and whether it has its separator."""

    start: int
    end: int  # of its entries, with any citation below them
    separated: bool
    items: list[Block]

    @property
    def span(self) -> Span:
        return self.start, self.end


def find_timelines(document: Document, generated: Sequence[Span]) -> list[Timeline]:
    """Return the timelines; one is valid. Dated entries under `## Timeline` count without a separator."""
    if b"imeline" not in document.visible and b"IMELINE" not in document.visible:
        return []
    blocks = [block for block in document.blocks if block.depth < 2 and not within(generated, block.start)]
    top = [block for block in blocks if not block.depth]
    signs = "".join(_sign(document, block) for block in top)
    items: dict[int, list[Block]] = {}
    siblings: list[Block] = []
    for block in blocks:
        if not block.depth:
            siblings = items[block.start] = []
        elif block.kind == "Item":
            siblings.append(block)
    found = []
    # Each letter stands for one block, as _sign gives them.
    for match in re.finditer(r"(?:(?P<separator>-?m-?T?|-Tm?)|Tm?)(?:(?:[.p]|-(?![mT]))*p)?", signs):
        own = top[match.start() : match.end()]
        entries = [item for block in own for item in items[block.start]]
        separated = bool(match["separator"]) or "m" in match[0]
        if separated or any(_DATED.match(document.visible, item.start) for item in entries):
            found.append(Timeline(own[0].start, document.end_of(own[-1]), separated, entries))
    return found


def _sign(document: Document, block: Block) -> str:
    """Classify a block: `-` rule, `m` marker, `T` timeline heading, `#` section, `.` aside, `p` content."""
    if block.level == 2 and heading_text(document, block).lower() == "timeline":
        return "T"
    if block.level in (1, 2):
        return "#"
    if block.kind == "Rule":
        return "-" if document.visible.startswith(b"---", block.start) else "."
    if block.kind == "HtmlBlock" and _MARKER.fullmatch(document.visible, block.start, block.end):
        return "m"
    return "." if block.kind in ("HtmlBlock", "FootnoteDefinition") else "p"


def written_date(document: Document, item: Block) -> str:
    """Return an entry's date as written, or "" if the item is not `- **DATE** | text`."""
    entry = _ENTRY.match(document.data, item.start, item.end)
    return entry[1].decode().strip() if entry else ""


def timeline_faults(document: Document, timelines: list[Timeline], claims: Claims) -> list[Location]:
    lines = Lines(document.data)
    faults = sorted(_faults(document, timelines, claims)) if timelines else []
    return [Location(lines.at(offset), message, key) for offset, message, key in faults]


def _faults(document: Document, timelines: list[Timeline], claims: Claims) -> Iterator[tuple[int, str, str]]:
    first, *others = timelines
    if not first.separated:
        yield first.start, "the timeline has no separator: put a blank line and `---` above its heading", ""
    for other in others:
        yield other.start, "a second timeline: a page has only one", ""
    items = {item.start: item for timeline in timelines for item in timeline.items}
    later = [other.span for other in others]
    for passage in claims.passages:
        is_below = first.separated and passage.start > first.start and not within(later, passage.start)
        if passage.what == "timeline entry":
            if fault := _entry_fault(written_date(document, items[passage.start])):
                yield passage.start, fault, claims.key(passage)
        elif is_below and claims.states_facts(passage):
            message = "loose text below the timeline's separator: move it above, or indent it"
            yield passage.start, message, claims.key(passage)


def _entry_fault(date: str) -> str:
    if not date:
        return "a timeline entry should read `- **DATE** | text`"
    if read_date(date) is None and not re.fullmatch(r"\d{4}(-0[1-9]|-1[0-2])?", date):  # a year or a month
        return "the entry's date is impossible or ambiguous: write it as YYYY-MM-DD"
    return ""
