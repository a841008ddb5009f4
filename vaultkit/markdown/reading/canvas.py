"""Reading the cards of a canvas that hold links, with their positions in the JSON."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vaultkit.markdown.model import Link, Location
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.links import links_in_card
from vaultkit.markdown.reading.markdown import Lines
from vaultkit.markdown.splice import Splice

_STRING = lazy_pattern(rb'"((?:[^"\\]++|\\.)*+)"(\s*+:)?')
_ESCAPE = lazy_pattern(rb"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.")


class JsonString(NamedTuple):
    """A JSON string as it is written in the file, with its position."""

    written: bytes  # what stands between the quotes
    start: int
    line: int

    def value(self) -> bytes:
        return _unescaped(self.written)

    def edits(self, splices: Iterable[Splice]) -> list[Splice]:
        """Translate splices of the decoded value into splices of the file, keeping other escapes."""
        offsets, shifts = [0], [self.start]
        for escape in _ESCAPE.finditer(self.written):
            shifts.append(shifts[-1] + len(escape[0]) - len(_unescaped(escape[0])))
            offsets.append(self.start + escape.end() - shifts[-1])

        def in_file(offset: int) -> int:
            return offset + shifts[bisect_right(offsets, offset) - 1]

        return [Splice(in_file(start), in_file(end), self._escaped(text)) for start, end, text in splices]

    def replaced(self, value: str) -> Splice:
        return Splice(self.start, self.start + len(self.written), self._escaped(value.encode()))

    def _escaped(self, text: bytes) -> bytes:
        """Escape new text in the same style as this string."""
        only_ascii = self.written.isascii() and b"\\u" in self.written
        written = json.dumps(text.decode(), ensure_ascii=only_ascii)[1:-1].encode()
        return written.replace(b"/", b"\\/") if b"\\/" in self.written else written


def json_strings(data: bytes) -> Iterator[tuple[str, JsonString]]:
    """Yield each string value in valid JSON, with the last key before it."""
    key, lines = "", Lines(data)
    for match in _STRING.finditer(data):
        if match[2]:
            key = _unescaped(match[1]).decode()
        else:
            yield key, JsonString(match[1], match.start(1), lines.at(match.start()))


class TextCard(NamedTuple):
    """A card that holds Markdown."""

    text: JsonString

    def links(self) -> list[Link]:
        return [site.link for site in links_in_card(self.text.value(), self.text.line)]


class FileCard(NamedTuple):
    """A card that shows a file, or a group with a picture behind it."""

    file: JsonString
    subpath: JsonString | None

    def links(self) -> list[Link]:
        anchor = self.subpath.value().decode().removeprefix("#") if self.subpath else ""
        return [Link("/" + self.file.value().decode().removeprefix("/"), anchor, self.file.line, embed=True)]


def read_canvas(data: bytes) -> list[TextCard | FileCard] | Location:
    """Return the cards of a UTF-8 canvas, or the location of its error."""
    text = data.decode("utf-8-sig")
    try:
        canvas = json.loads(text) if text.strip() else {}
        if not isinstance(canvas, dict) or not isinstance(canvas.get("nodes") or [], list):
            return Location(1, "not a canvas: it should be a JSON object with a list of nodes")
        return _cards(data) if canvas.get("nodes") else []
    except json.JSONDecodeError as error:
        return Location(error.lineno, f"invalid JSON: {error.msg}")
    except (RecursionError, ValueError):
        return Location(1, "the JSON is nested too deeply, or has too long a number")


def _cards(data: bytes) -> list[TextCard | FileCard]:
    # json gives no positions, so each string value is swapped for its number in a list that has them.
    strings: list[JsonString] = []
    lines = Lines(data)

    def number(match: re.Match[bytes]) -> bytes:
        if match[2]:
            return match[0]
        strings.append(JsonString(match[1], match.start(1), lines.at(match.start())))
        return b'"%d"' % (len(strings) - 1)

    nodes = json.loads(_STRING.sub(number, data).decode("utf-8-sig"))["nodes"]
    cards = (
        _card({key: strings[int(value)] for key, value in node.items() if isinstance(value, str)})
        for node in nodes
        if isinstance(node, dict)
    )
    return [card for card in cards if card]


def _card(node: dict[str, JsonString]) -> TextCard | FileCard | None:
    kind = node["type"].value() if "type" in node else b""
    if kind == b"text" and "text" in node:
        return TextCard(node["text"])
    file = node.get({b"file": "file", b"group": "background"}.get(kind, ""))
    return FileCard(file, node.get("subpath")) if file and file.written else None


def _unescaped(written: bytes) -> bytes:
    text: str = json.loads(b'"%s"' % written)
    return text.encode(errors="replace")  # JSON can encode half a surrogate pair
