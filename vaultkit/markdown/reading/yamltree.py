"""Parsing YAML as Obsidian does, into a tree with the position of every value.

The tree is built from the parser's events. PyYAML's own composer recurses without a limit, and
forgets where an alias stood.
"""

import json
import re
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import yaml

from vaultkit.markdown.model import MAX_PAGE_BYTES, Value
from vaultkit.markdown.patterns import lazy_pattern

MAX_BYTES = 256 * 1024
MAX_DEPTH = 30
MAX_NODES = 50_000

_ENDS = (yaml.SequenceEndEvent, yaml.MappingEndEvent)
_WORDS: dict[str, Value] = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
NUMBER = lazy_pattern(r"0o[0-7]+|0x[0-9a-fA-F]+|[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_ANCHOR_AND_TAG = lazy_pattern(r"(?:[&!]\S*+(?:\s++(?:#.*+)?)*+){1,2}")

# The parser takes these characters for line ends or a BOM, and refuses the pair of escapes with
# which JSON encodes an emoji. While it runs, noncharacters stand in for them and their backslashes.
_MISREAD, _STAND_INS = "\x85\u2028\u2029\ufeff\\", "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4"
_HIDE, _SHOW = str.maketrans(_MISREAD, _STAND_INS), str.maketrans(_STAND_INS, _MISREAD)
_TO_HIDE = lazy_pattern(r"[\x85\u2028\u2029\ufeff]|\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w")
_HIDDEN_PAIR = lazy_pattern(r"(?:\ufdd4u[0-9a-fA-F]{4}){2}")


class Node(NamedTuple):
    """A YAML value and its span in characters, without its anchor or the blank lines after it."""

    value: Value
    start: int
    end: int
    style: str  # a scalar's quote, '|', '>' or ''; 'flow' or 'block'; 'alias'
    children: "tuple[Node, ...]" = ()  # a mapping's keys and values alternate


class Unquoted(str):
    """A string that was unquoted, and is written back so. JSON, and so the index, loses this type."""

    __slots__ = ()


class YamlError(Exception):
    """Invalid YAML. The message never quotes the text."""

    def __init__(self, cause: str, at: int = 0) -> None:
        super().__init__(cause)
        self.cause, self.at = cause, at


@lru_cache(maxsize=4)  # an edit reads a page's properties several times, before and after
def read_tree(text: str) -> Node | None:
    """Parse the one YAML document in the text, or return None if it is blank. Never change the result."""
    try:
        return _Reader(text).document()
    except yaml.MarkedYAMLError as error:
        raise YamlError(f"invalid YAML: {_cause(error)}", _place(error)) from None
    except (yaml.YAMLError, UnicodeError):
        control = re.search("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]", text)
        raise YamlError("invalid YAML: a control character", control.start() if control else 0) from None


def plain_value(text: str) -> Value:
    """Parse an unquoted scalar as YAML 1.2, but keep 007 and 1.10 as text: a number would alter them."""
    if text in _WORDS:
        return _WORDS[text]
    if len(text) < 300 and NUMBER.fullmatch(text):
        with suppress(ValueError):
            number: float = json.loads(text)
            if plain_text(number) == text:
                return number
    return Unquoted(text)


def plain_text(value: float | None) -> str:
    """Format a number, boolean or null. An exponent gets a point, or YAML 1.1 would read text."""
    return re.sub(r"^(-?\d+)e", r"\1.0e", json.dumps(value))


def _cause(error: yaml.MarkedYAMLError) -> str:
    said = f"{error.context} {error.problem}"
    for clue, cause in (
        ("nesting", f"nested more than {MAX_DEPTH} levels deep"),
        ("mapping values", "a value that holds ': ' needs quotes, or a line is wrongly indented"),
        ("cannot start any token", "a tab as indentation, or a value that starts with @, ` or % unquoted"),
        ("tab character", "a tab as indentation"),
        ("simple key", "a line has no ': ' after its name"),
        ("escape", "a backslash in double quotes must be doubled"),
        ("quoted scalar", "a quote is never closed"),
        ("flow", "a bracket is never closed, or a value in brackets needs quotes"),
        ("block mapping", "a line is wrongly indented, or text follows a closing quote or bracket"),
        ("block collection", "a list is wrongly indented, or an item needs quotes"),
    ):
        if clue in said:
            return cause
    return "a value that starts with punctuation needs quotes"


def _place(error: yaml.MarkedYAMLError) -> int:
    """Return an error's offset. For something left open, that is where it was opened."""
    left_open = re.search("simple key|quoted scalar|flow (seq|map)", error.context or "")
    mark = error.context_mark if left_open else error.problem_mark
    return mark.index if mark else 0


def _hide(match: re.Match[str]) -> str:
    return match[0] if match[0] == "\\\\" else match[0].translate(_HIDE)


def _show(text: str, style: str) -> str:
    if style == '"':
        text = _HIDDEN_PAIR.sub(lambda pair: json.loads(f'"{pair[0].translate(_SHOW)}"'), text)
    return text.translate(_SHOW)


class _Reader:
    """Builds the tree from parser events, enforcing limits on size and depth."""

    def __init__(self, text: str) -> None:
        self.text = text
        parsed = text if text.isascii() and "\\" not in text else _TO_HIDE.sub(_hide, text)
        self.hidden = parsed != text
        loader: Any = yaml.CBaseLoader(parsed)
        self.next_event = loader.get_event
        # Each anchor's value, and what a copy of it adds in nodes, characters and levels.
        self.anchors: dict[str, tuple[Value, int, int, int]] = {}
        self.nodes = self.characters = self.deepest = 0

    def document(self) -> Node | None:
        self.next_event()
        if isinstance(self.next_event(), yaml.StreamEndEvent):
            return None
        root = self.node(self.next_event(), 0)
        self.next_event()
        if isinstance(self.next_event(), yaml.DocumentStartEvent):
            raise YamlError("invalid YAML: a second document follows", root.end + 1)
        return root

    def node(self, event: Any, depth: int) -> Node:
        if event.anchor is None:
            return self.content(event, depth)
        if type(event) is yaml.AliasEvent:
            return self.alias(event, depth)
        nodes, characters, deepest, self.deepest = self.nodes, self.characters, self.deepest, depth
        node = self.content(event, depth)
        cost = self.nodes - nodes, self.characters - characters, self.deepest - depth
        self.anchors[event.anchor] = node.value, *cost
        self.deepest = max(deepest, self.deepest)
        return node

    def alias(self, event: Any, depth: int) -> Node:
        start = event.start_mark.index
        if event.anchor not in self.anchors:
            raise YamlError("invalid YAML: a value that starts with * needs quotes, or an anchor", start)
        value, nodes, characters, levels = self.anchors[event.anchor]
        self.count(nodes, characters, depth + levels, start)
        return Node(value, start, event.end_mark.index, "alias")

    def count(self, nodes: int, characters: int, depth: int, at: int) -> None:
        self.nodes += nodes
        self.characters += characters
        if depth > self.deepest:
            self.deepest = depth
        if depth > MAX_DEPTH:
            raise YamlError(f"properties are nested more than {MAX_DEPTH} levels deep", at)
        if self.nodes > MAX_NODES or self.characters > MAX_PAGE_BYTES:
            raise YamlError(f"properties expand to more than {MAX_NODES:,} values or 5 MB", at)

    def content(self, event: Any, depth: int) -> Node:
        start, end = event.start_mark.index, event.end_mark.index
        if (event.anchor or event.tag) and (prefix := _ANCHOR_AND_TAG.match(self.text, start, end)):
            start = prefix.end()
        if not isinstance(event, yaml.ScalarEvent):
            return self.collection(event, start, depth + 1)
        style = event.style or ""
        text = _show(event.value, style) if self.hidden else event.value
        self.count(1, len(text), depth, start)
        if style in ("|", ">"):
            end = start + len(self.text[start:end].rstrip(" \t\r\n"))
        is_text = style or event.tag in ("!", "tag:yaml.org,2002:str")
        return Node(text if is_text else plain_value(text), start, end, style)

    def collection(self, opening: Any, start: int, depth: int) -> Node:
        self.count(1, 0, depth, start)
        children = []
        while type(event := self.next_event()) not in _ENDS:
            children.append(self.node(event, depth))
        style, end = ("flow", event.end_mark.index) if opening.flow_style else ("block", children[-1].end)
        if isinstance(opening, yaml.SequenceStartEvent):
            return Node([child.value for child in children], start, end, style, tuple(children))
        if self.text.startswith("{{", start) and style == "flow":  # a template's placeholder
            return Node(self.text[start:end], start, end, "")
        return Node(self.mapping(children), start, end, style, tuple(children))

    def mapping(self, children: list[Node]) -> Value:
        mapping: dict[str, Value] = {}
        for key, value in zip(children[::2], children[1::2], strict=True):
            name = key.value if isinstance(key.value, str) else self.text[key.start : key.end]
            if name in mapping:
                raise YamlError("invalid YAML: this property's name is used twice", key.start)
            mapping[name] = value.value
        return mapping
