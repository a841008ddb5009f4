"""Planning edits to any note's text: replace a phrase, append, or set a section. Each is one splice."""

import re
import unicodedata
from bisect import bisect_left
from codecs import BOM_UTF8
from collections.abc import Sequence

from vaultkit.errors import RefusedError
from vaultkit.markdown.editing.layout import (
    Section,
    after_text,
    insert_block,
    is_related,
    layout,
    skip_blank_lines,
)
from vaultkit.markdown.editing.paragraphs import is_closed, require_closed, with_newlines
from vaultkit.markdown.model import NOTICE
from vaultkit.markdown.names import closest
from vaultkit.markdown.reading.body import read_body
from vaultkit.markdown.reading.markdown import Lines, Span, end_of_line, read_markdown, start_of_line
from vaultkit.markdown.resolve import heading_key
from vaultkit.markdown.secrets import redact
from vaultkit.markdown.splice import Splice, line_end, lines_for
from vaultkit.wording import some

MOST_QUOTED = 5  # places that a refusal shows
MOST_HEADINGS = 20
CONTEXT = 80  # characters on each side of a quoted place
COMPARED = 200  # characters of the text that was not found
NEAR = 55  # percent of likeness from which a line is worth showing


def occurrences(data: bytes, text: str, skipped: Sequence[Span] = ()) -> list[Span]:
    """Return where the text stands, outside `skipped`. Line ends and Unicode's normal form may differ."""
    text, flat = with_newlines(text).removeprefix("\ufeff"), data.replace(b"\r\n", b"\n")
    dropped = [found.start() - count for count, found in enumerate(re.finditer(b"\r\n", data))]
    spans = []
    for form in {text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)} - {""}:
        wanted, at = form.encode(), -1
        while (at := flat.find(wanted, at + 1)) >= 0:
            start, end = (one + bisect_left(dropped, one) for one in (at, at + len(wanted)))
            if not overlaps(skipped, start, end):
                spans.append((start, end))
    return sorted(spans)


def overlaps(spans: Sequence[Span], start: int, end: int) -> bool:
    """Whether a range, which may be empty, reaches into one of the spans."""
    return any(first < end and start < last for first, last in spans)


def replacing(data: bytes, span: Span, text: str) -> Splice:
    """Return the splice that puts text in a span's place, with the line ends of the line that it is on."""
    line = data[start_of_line(data, span[0]) :]
    text = with_newlines(text).removeprefix("\ufeff")
    return Splice(*span, lines_for(line if b"\n" in line else data, text))


def quote_places(data: bytes, spans: Sequence[Span]) -> str:
    """Quote the first few spans for a refusal, each with its line's number and the words around it."""
    quotes, lines = [], Lines(data)
    for start, end in spans[:MOST_QUOTED]:
        first = start_of_line(data, start)
        before, text = data[first:start].decode(), data[first:end] + data[end:].partition(b"\n")[0]
        shown = redact(with_newlines(text.decode().removesuffix("\r")))  # before a cut can split a secret
        cut = max(len(before) - CONTEXT, 0), len(before) + min(end - start, 2 * COMPARED) + CONTEXT
        words = "…" * bool(cut[0]) + shown[slice(*cut)] + "…" * (cut[1] < len(shown))
        for number, line in enumerate(words.removeprefix("\ufeff").split("\n"), lines.at(start)):
            quotes.append(f"\n  line {number}: {line}")
    return "".join(quotes)


def nearest_places(data: bytes, text: str) -> list[Span]:
    """Return the places that look most like a text which the page lacks, the likeliest first."""
    from rapidfuzz import fuzz, process

    wanted = with_newlines(text).strip().lower()
    lines, count = [*re.finditer(rb"[^\n]*\n|[^\n]+", data)], wanted.count("\n") + 1
    words = [line[0].decode().lower() for line in lines]
    wanted = wanted[:COMPARED]
    spanned = wanted.count("\n") + 1
    # Padding keeps a short line from matching perfectly just because the text contains it.
    windows = ["".join(words[at : at + spanned]).ljust(len(wanted), "\0") for at in range(len(words))]
    best = process.extract(wanted, windows, scorer=fuzz.partial_ratio, limit=3, score_cutoff=NEAR)
    found: list[Span] = []
    for window, _, at in best:
        start, last = lines[at].start(), lines[min(at + count, len(lines)) - 1]
        end = last.start() + len(last[0].rstrip())
        if count == 1 and (aligned := fuzz.partial_ratio_alignment(wanted, window)):
            line = lines[at][0].decode().rstrip()
            start, end = (start + len(line[:one].encode()) for one in (aligned.dest_start, aligned.dest_end))
        if not overlaps(found, start, end):
            found.append((start, end))
    return found


def section_number(data: bytes, heading: str) -> int:
    """Return which of the layout's sections `Heading`, `## Heading` or `Parent#Heading` names."""
    sections, (marks, name) = layout(data).sections, re.findall(r"(?s)\A\s*(#*)(.*)", heading)[0]
    if any(b"\r" in data[one.start : end_of_line(data, one.start)].rstrip() for one in sections):
        raise RefusedError("its lines end in CR alone; save it with LF or CRLF line ends first")
    found = _named(sections, [name]) or _named(sections, name.split("#"))
    found = [one for one in found if one.level == len(marks)] or found
    found = [one for one in found if one.text == name.strip()] or found
    if len(found) == 1:
        return sections.index(found[0])
    if found:
        lines = Lines(data)
        places = [f"{_trail(sections, one)!r} on line {lines.at(one.start)}" for one in found[:MOST_QUOTED]]
        raise RefusedError(
            f"{len(found)} headings are {name.strip()!r}: {redact(', '.join(places))};",
            code="several-matches",
            hint="name one as 'Parent#Heading', or replace some text below it",
        )
    names = [redact(one.text) for one in sections]
    near = closest(name.strip(), names)
    known = f"it has {some([*map(repr, names)], MOST_HEADINGS)}" if names else "it has none"
    raise RefusedError(
        f"no heading is {name.strip()!r}; {f'did you mean {near!r}?' if near else f'{known}.'}",
        code="no-match",
        hint="To start a section, append text that begins with its heading",
    )


def _named(sections: Sequence[Section], trail: Sequence[str]) -> list[Section]:
    *parents, name = trail
    found = [one for one in sections if heading_key(one.text) == heading_key(name)]
    if parents:
        outer = _named(sections, parents)
        return [one for one in found if any(other.start < one.start < other.end for other in outer)]
    return found


def _trail(sections: Sequence[Section], section: Section) -> str:
    return "#".join(one.text for one in sections if one.start <= section.start < one.end)


def section_text(data: bytes, number: int) -> Span:
    """Return the span below a section's heading, without a notice above or generated text below it."""
    parts, body = layout(data), read_body(data)
    section = parts.sections[number]
    heading = next(block for block in body.document.top_blocks() if block.start >= section.start)
    start, end = body.document.end_of(heading), section.end
    if (notice := parts.regions.get(NOTICE)) and start <= notice[0] and not data[start : notice[0]].strip():
        start = notice[1]
    for first, last in reversed(body.generated):
        if start <= first < end and not data[last:end].strip():
            end = first
    return start, max(start, end)


def above_related(data: bytes, span: Span) -> Span:
    """Return the span without a `## Related` section that ends it."""
    start, end = span
    ending = (one for one in layout(data).sections if is_related(one) and start <= one.start < end <= one.end)
    return start, next((one.start for one in ending), end)


def appending(data: bytes, span: Span, text: str) -> Splice:
    """Return the splice that adds text below the last line of a span. It continues a list or a table."""
    start, end = span
    body, text = read_body(data), _block(text)
    blocks = [block for block in body.document.top_blocks() if start <= block.start < end]
    at = after_text(data, start, end)
    if blocks and blocks[-1].kind == "Rule" and end < len(data) and body.document.end_of(blocks[-1]) == at:
        at = after_text(data, start, start_of_line(data, blocks.pop().start))  # it parts two sections
    if not is_closed(data[body.frontmatter.body_start : at].decode()):
        raise RefusedError("the page ends inside a code fence or comment, where new text is lost; close it")
    if not (blocks and body.document.end_of(blocks[-1]) == at and _continues(blocks[-1].kind, text)):
        return Splice(at, at, insert_block(data, at, text))
    if not data.endswith(b"\n", 0, at):
        return Splice(at, at, lines_for(data, f"\n{text}"))
    return Splice(at, at, lines_for(data, text + "\n" * (1 + _would_run_on(data, at))))


def _continues(kind: str, text: str) -> bool:
    """Whether text consists of further items or rows for the block above it."""
    if kind == "Table":
        return text.startswith("|") and read_markdown(text.encode()).blocks[0].kind != "Table"
    return kind == "List" and bool(re.match(r"[ \t]*(?:[-*+]|\d{1,9}[.)])(?:\s|\Z)", text))


def _would_run_on(data: bytes, at: int) -> bool:
    """Whether the line at an offset needs a blank line above it to stay a block of its own."""
    return bool(data[at:].partition(b"\n")[0].strip()) and not data.startswith(b"#", at)


def setting(data: bytes, span: Span, text: str) -> Splice:
    """Return the splice that replaces a span's text, and keeps the blank lines around it."""
    start, end = span
    last = after_text(data, start, end)
    if not text.strip():
        return Splice(start, last, b"")
    if last == start:
        return Splice(start, start, insert_block(data, start, _block(text)))
    ending = line_end(data) * (data.endswith(b"\n", 0, last) + _would_run_on(data, last))
    return Splice(skip_blank_lines(data, start, last), last, lines_for(data, _block(text)) + ending)


def without_heading(text: str, section: Section) -> str:
    """Strip a section's own heading from its new text: a caller may send back all that it read."""
    data = text.encode().removeprefix(BOM_UTF8)
    document = read_markdown(data)
    for first in layout(b"\n" + data).sections[:1]:
        if first[:2] == section[:2] and not data[: first.start - 1].strip():
            return data[document.end_of(document.blocks[0]) :].decode()
    return text


def _block(text: str) -> str:
    """Return text without the blank lines around it. Raise if it would swallow what follows."""
    text = with_newlines(text).removeprefix("\ufeff")
    start, end = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1, text.find("\n", len(text.rstrip()))
    text = text[start : end if end >= 0 else None]
    require_closed(text)
    return text
