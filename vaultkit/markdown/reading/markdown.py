"""Parsing Markdown as Obsidian does, with a byte offset for everything.

pyromark reads CommonMark. What Obsidian reads differently (comments, math blocks, wikilinks, prices) is
masked first, byte for byte, so that offsets hold. The result includes *shadows* of the page: bytes of
the same length in which only running text remains. A regex over a shadow cannot match in code or markup.
"""

from bisect import bisect_right
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import pyromark

from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.splice import Splice, apply_splices

Span: TypeAlias = tuple[int, int]

# What a shadow holds in place of the page's own bytes. A newline there ends a run of text.
MARKUP = b"\0"
LINK = b"\1"
FOOTNOTE = b"\2"
WRAP = b"\v"  # a line break inside a paragraph
_HIDDEN = b"\3"  # markup too, but the parser would not keep a NUL
_ALL_MARKUP = bytes(byte if byte == ord("\n") else 0 for byte in range(256))

_OPTIONS = pyromark.Options
_PARSER = pyromark.Markdown(
    options=_OPTIONS.ENABLE_TABLES
    | _OPTIONS.ENABLE_MATH
    | _OPTIONS.ENABLE_FOOTNOTES
    | _OPTIONS.ENABLE_TASKLISTS
    | _OPTIONS.ENABLE_STRIKETHROUGH
)
_BLOCKS = {"Paragraph", "Heading", "List", "Item", "BlockQuote", "Table", "FootnoteDefinition"}
_VERBATIM_BLOCKS = {"CodeBlock", "HtmlBlock"}
_LEVELS = {f"H{level}": level for level in range(1, 7)}

WIKILINK = lazy_pattern(rb"\[\[(?<!\\\[\[)(?!\[)(?:[^\[\]\n]++|\[(?!\[)|\](?!\]))++\]\]")
_COMMENT_OPENER = lazy_pattern(rb"%%")
_OPENER = lazy_pattern(rb"%%|\$\$(?=[ \t]*\r?\n)")
_VERBATIM_OPENER = lazy_pattern(rb"[`$<]")
_LINE_REST = lazy_pattern(rb"[ \t\r]*(?:\n|\Z)")
# A dollar sign before a digit closes no math, and opens none unless a proper closing one comes next.
_PRICE = lazy_pattern(rb"\$(?<!\$\$)(?=\d(?![^$\n]*+(?<!\s)\$(?!\d)))")


class Block(NamedTuple):
    """A block-level element and its byte span."""

    kind: str  # pyromark's name for it
    start: int
    end: int
    depth: int  # how many blocks it lies in
    level: int = 0  # of a heading


class MarkdownLink(NamedTuple):
    """A `[label](destination)` or `[label][reference]` link, internal or external."""

    start: int
    end: int
    label_end: int
    destination: str
    reference: str
    embed: bool


class Document(NamedTuple):
    """A parsed page: its blocks, links and shadows (copies with markup masked). Lists are in source order."""

    data: bytes
    visible: bytes  # the page without properties, comments and math blocks
    shown: bytes  # a shadow with the labels of markdown links, inline code and math
    plain: bytes  # a shadow without them
    blocks: list[Block]
    wikilinks: list[Span]
    markdown_links: list[MarkdownLink]
    verbatim: list[Span]  # code, math and HTML
    html: list[Span]
    comments: list[Span]

    def top_blocks(self) -> list[Block]:
        return [block for block in self.blocks if not block.depth]

    def end_of(self, block: Block) -> int:
        """Return the end of a block's last line, without the blank lines that follow a list."""
        return end_of_line(self.visible, block.start + len(self.visible[block.start : block.end].rstrip()))

    def definitions(self) -> dict[str, Span]:
        """Return the span of each `[reference]: destination`."""
        found = _PARSER.reference_definitions(self.visible.decode())
        return {label: (where["span"]["start"], where["span"]["end"]) for label, where in found.items()}


class Lines:
    """Converts offsets to line numbers. Each call costs its distance from the last, so call in order."""

    def __init__(self, data: bytes) -> None:
        self._data, self._offset, self._line = data, 0, 1

    def at(self, offset: int) -> int:
        if offset >= self._offset:
            self._line += self._data.count(b"\n", self._offset, offset)
        else:
            self._line -= self._data.count(b"\n", offset, self._offset)
        self._offset = offset
        return self._line


def within(spans: Sequence[Span], offset: int) -> bool:
    """Whether an offset is in one of the spans, which must be sorted and not overlap."""
    after = bisect_right(spans, (offset + 1,))
    return after > 0 and offset < spans[after - 1][1]


def start_of_line(data: bytes, offset: int) -> int:
    """Return the offset of the line's start, after any BOM."""
    start = data.rfind(b"\n", 0, offset) + 1
    return len(BOM_UTF8) if not start and data.startswith(BOM_UTF8, 0, offset) else start


def end_of_line(data: bytes, offset: int) -> int:
    """Return the offset after the next line end."""
    return data.find(b"\n", offset) + 1 or len(data)


@lru_cache(maxsize=1)  # a page is often searched for links to hide, and then parsed or cut into sections
def read_markdown(data: bytes, body_start: int = 0) -> Document:
    """Parse a page that is known to be UTF-8. Never change the result."""
    if not body_start and data.startswith(BOM_UTF8):
        body_start = len(BOM_UTF8)
    body = b"\n" * body_start + data[body_start:]
    # Only a parse tells whether a %% is in code. It seldom is, so the first parse assumes not.
    hidden = list(_hidden_spans(body, ()))
    document = _read(data, body, hidden)
    if (doubtful := _first_doubtful(document, hidden)) is not None:
        verbatim = _read(data, body, hidden[:doubtful]).verbatim
        document = _read(data, body, list(_hidden_spans(body, verbatim)))
    return document


def _first_doubtful(document: Document, hidden: list[Span]) -> int | None:
    """Return the index of the first span that starts in code, or after an unpaired code or math mark."""
    at = 0
    for index, (start, end) in enumerate(hidden):
        run = max(at, document.plain.rfind(b"\n", at, start))
        if within(document.verbatim, start) or _VERBATIM_OPENER.search(document.plain, run, start):
            return index
        at = end
    return None


def read_comments(document: Document) -> Document | None:
    """Parse the inside of the `%%` comments that may hold links or tags, each as one line of text.

    People comment out any stretch of a page, so its indents and half fences mean nothing.
    """
    data, parts, at = document.data, [], 0
    for start, end in document.comments:
        text = data[start:end]
        if b"[[" in text or b"](" in text or b"#" in text:
            line = text.replace(b"\n", WRAP).replace(b"\r", b" ")
            gap = b"\n".rjust(start - at) if start > at else b""  # one blank line is read faster than many
            parts += [gap, b"% ", line[2:-2], b"\n\n" if line.endswith(b"%%") else line[-2:]]
            at = end
    return _read(data, b"".join(parts), []) if parts else None


def _hidden_spans(body: bytes, verbatim: Sequence[Span]) -> Iterator[Span]:
    """Yield comments and math blocks, which run to their closing mark whatever lies between."""
    at, openers = 0, _OPENER if b"$$" in body else _COMMENT_OPENER  # a literal is found far faster
    while opener := openers.search(body, at):
        start, at = opener.span()
        is_comment = opener[0] == b"%%"
        if (verbatim and within(verbatim, start)) or not (is_comment or _opens_line(body, start)):
            continue
        if (closer := body.find(opener[0], at)) >= 0:
            at = closer + 2
            yield start, at
        elif is_comment and _opens_line(body, start):
            yield start, len(body)
            return


def _opens_line(body: bytes, offset: int) -> bool:
    before = body[max(offset - 4, 0) : offset].rstrip(b" ")
    return before.endswith(b"\n") or (not before and offset < 4)


def _without(body: bytes, hidden: list[Span]) -> bytes:
    """Mask the hidden spans. One that is alone on its lines becomes a blank line."""
    visible = bytearray(body)
    for start, end in hidden:
        stands_alone = _LINE_REST.match(body, end) and _opens_line(body, start)
        visible[start:end] = (b" " if stands_alone else _HIDDEN) * (end - start)
    return bytes(visible)


def mask_spans(data: bytes, spans: Sequence[Span], filler: bytes = MARKUP) -> bytes:
    """Return a copy with the spans overwritten. Each byte is written once, however deeply they nest."""
    if not spans:
        return data
    copy, reached = bytearray(data), 0
    for start, end in sorted(spans):
        if end > reached:
            start, reached = max(start, reached), end
            copy[start:end] = filler * (end - start)
    return bytes(copy)


def _wikilink_candidates(visible: bytes) -> Iterator[Span]:
    for match in WIKILINK.finditer(visible):
        start, ticks = match.start(), match[0].count(b"`")
        leaves_code = ticks % 2 or (ticks and visible[start - 1 : start] == b"`")
        if not leaves_code and WRAP not in match[0]:
            yield match.span()


def _read(data: bytes, body: bytes, hidden: list[Span]) -> Document:
    visible = _without(body, hidden)
    candidates = list(_wikilink_candidates(visible))
    walk = _Walk(visible, mask_spans(visible, candidates, LINK))
    walk.run()
    text = bytes(walk.shadow).replace(_HIDDEN, MARKUP)
    shown = apply_splices(text, walk.code) if walk.code else text
    plain = mask_spans(text, [link[:2] for link in walk.links], LINK)
    wikilinks = [span for span in candidates if text.startswith(LINK, span[0])]
    comments = [span for span in hidden if body.startswith(b"%%", span[0])]
    links = sorted(walk.links)
    return Document(
        data, visible, shown, plain, walk.blocks, wikilinks, links, walk.verbatim, walk.html, comments
    )


class _Walk:
    """One pass over pyromark's events. It is the hot loop of indexing, so common events come first."""

    def __init__(self, visible: bytes, masked: bytes) -> None:
        self.visible, self.masked = visible, masked
        self.shadow = bytearray(masked.translate(_ALL_MARKUP))
        self.blocks: list[Block] = []
        self.links: list[MarkdownLink] = []
        self.verbatim: list[Span] = []
        self.html: list[Span] = []
        self.code: list[Splice] = []

    def run(self) -> None:
        masked, shadow, blocks = self.masked, self.shadow, self.blocks
        opened: list[Any] = []  # None for a block, and pyromark's tag for anything else
        depth = reached = 0
        tag: Any
        detail: Any
        events: Any = _PARSER.events_with_range(_PRICE.sub(b"S", masked).decode(), merge_text=True)
        for event, where in events:
            kind, tag = (event, None) if type(event) is str else event.popitem()
            start, end = where["start"], where["end"]
            if kind == "Text":
                shadow[start:end] = masked[start:end]
            elif kind == "Start":
                name, detail = (tag, None) if type(tag) is str else tag.popitem()
                if name in _BLOCKS:
                    level = _LEVELS[detail["level"]] if name == "Heading" else 0
                    blocks.append(Block(name, start, end, depth, level))
                    opened.append(None)
                    depth += 1
                elif name in _VERBATIM_BLOCKS:
                    self._verbatim_block(Block(name, start, end, depth), events)
                else:
                    opened.append((name, detail))
                end = start
            elif kind != "End":
                self._leaf(kind, start, end, depth)
            elif (inline := opened.pop()) is None:
                depth -= 1
            elif inline[0] in ("Link", "Image"):
                self._link(inline[0], inline[1], start, end, reached)
            reached = end

    def _verbatim_block(self, block: Block, events: Any) -> None:
        self.blocks.append(block)
        self.verbatim.append(block[1:3])
        if block.kind == "HtmlBlock":
            self.html.append(block[1:3])
        for event, _ in events:
            if "End" in event:
                return

    def _link(self, name: str, detail: Any, start: int, end: int, label_end: int) -> None:
        destination = ("mailto:" if detail["link_type"] == "Email" else "") + detail["dest_url"]
        self.links.append(MarkdownLink(start, end, label_end, destination, detail["id"], name == "Image"))

    def _leaf(self, kind: str, start: int, end: int, depth: int) -> None:
        if kind == "InlineHtml":
            self.verbatim.append((start, end))
            self.html.append((start, end))
        elif kind in ("SoftBreak", "HardBreak"):
            self.shadow[end - 1 : end] = WRAP
        elif kind in ("Code", "InlineMath"):
            self.verbatim.append((start, end))
            self.code.append(Splice(start, end, self.visible[start:end].replace(b"`", MARKUP)))
        elif kind == "DisplayMath":
            self.verbatim.append((start, end))
        elif kind == "FootnoteReference":
            self.shadow[start:end] = FOOTNOTE * (end - start)
        elif kind == "Rule":
            self.blocks.append(Block(kind, start, end, depth))
