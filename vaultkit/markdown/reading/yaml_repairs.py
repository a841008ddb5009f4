"""Diagnosing and repairing properties whose YAML is invalid, or is not read as it was meant.

A repair adds quotes, brackets or spaces to one line, and is made only where the line can mean one thing.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from vaultkit.markdown.model import Location
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.frontmatter import find_block, has_cr_block, without_lone_crs
from vaultkit.markdown.reading.sensitivity import CONFIDENTIAL, INTERNAL, read_secrecy, unreadable_secrecy
from vaultkit.markdown.reading.yamltree import Node, YamlError, read_tree

REPAIRABLE = "repairable"  # the key of an unreadable page's location, if `repair` makes the page readable
MAX_BYTES = 16 * 1024  # each repair of invalid YAML costs a parse
MAX_REPAIRS = 100

_ENTRY = lazy_pattern(
    r"""(?P<head> *+(?P<item>- ++)?(?:(?P<key>\w[^:#"'\[\]{}]*+|"[^"]*+"|'[^']*+'): ++)?)"""
    r"(?P<value>\S.*?)(?P<tail>(?:(?<![ \t])[ \t]++(?:#(?:\s.*)?)?)?\r?)"
)
_LINK = r"!?\[\[[^\[\]]++\]\]"
_QUOTED = r""""[^"\\]*+"|'[^']*+'"""
_HASH = r"#[\w/-]++"
_ITEM = rf"""{_LINK}|{_QUOTED}|[^\s,\[\]{{}}"'](?:[^,\[\]{{}}]*[^\s,\[\]{{}}])?"""
_GARBLED_LIST = lazy_pattern(r"\[(?=.*,).*\]")
_NO_SPACE = lazy_pattern(r"^([\w-]++:)(?=[^\s/:])")
_MAY_BE_MISREAD = lazy_pattern(rb"[:-] ++\[*(?:\[\[|#\w)")
_MISREAD = lazy_pattern(
    rf"\[\[[^\[\],\"']++\]\]|\[ *+{_LINK}(?:, *+{_LINK})*+ *+\]|{_HASH}(?:(?:, *+| ++){_HASH})*+"
)


class Repair(NamedTuple):
    """A repaired line or value, and what was wrong with it, in words that quote nothing."""

    text: str
    cause: str


def repair(data: bytes) -> bytes:
    """Return a UTF-8 page with its properties repaired, or unchanged if they would still be invalid."""
    if has_cr_block(data):
        return repair(without_lone_crs(data))
    lines = _lines(data)
    if not (block := find_block(data)) or not lines or not _make_valid(lines, []):
        return data
    for index, one in _misread_lines(lines).items():
        lines[index] = one.text
    text = "\n".join(lines)
    repaired = data[: block.start] + text.encode() + data[block.end :]
    root = read_tree(text)
    if not root or not isinstance(root.value, dict):
        return data
    # Quotes must not turn a garbled `sensitivity` into another property's text.
    may_be_private = unreadable_secrecy(data[: block.end]) > INTERNAL
    return data if may_be_private and read_secrecy(repaired, root.value) < CONFIDENTIAL else repaired


def diagnose(data: bytes, error: Location | None) -> Location | None:
    """Return why a page's properties can't be read, if so, with the exact cause where that is known."""
    if has_cr_block(data):
        return Location(1, "the properties can't be read, as lines end in CR alone", REPAIRABLE)
    if not error:
        return None
    causes: list[str] = []
    _make_valid(_lines(data), causes)
    what = f"invalid YAML: {causes[0]}" if causes else error.what
    return Location(error.line, what, REPAIRABLE if causes and repair(data) != data else "")


def misread_values(data: bytes) -> tuple[Location, ...]:
    """Return the values in valid properties that YAML takes for a comment or for nested lists."""
    block = find_block(data)
    if not block or not _MAY_BE_MISREAD.search(data, block.start, block.end) or repair(data) == data:
        return ()
    return tuple(Location(index + 2, one.cause) for index, one in _misread_lines(_lines(data)).items())


def _lines(data: bytes) -> list[str]:
    block = find_block(data)
    return data[block.start : block.end].decode().split("\n") if block and block.end <= MAX_BYTES else []


def _error_line(text: str) -> int | None:
    try:
        read_tree(text)
    except YamlError as error:
        return text.count("\n", 0, min(error.at, len(text) - 1))
    return None


def _make_valid(lines: list[str], causes: list[str]) -> bool:
    """Repair in place each line that the parser stops at, and note why. Return whether it gets through."""
    while (index := _error_line("\n".join(lines))) is not None:
        if len(causes) == MAX_REPAIRS or not (found := _repair_line(lines, index)):
            return False
        lines[index : index + 1] = found.text.split("\n") if found.text else []
        causes.append(found.cause)
    return True


def _repair_line(lines: list[str], index: int) -> Repair | None:
    line = lines[index]
    indent = line[: len(line) - len(line.lstrip(" \t"))]
    if "<%" in line or "{{" in line:  # a template's placeholder may bring its own quotes
        return None
    if "\t" in indent:
        return Repair(indent.expandtabs(2) + line.removeprefix(indent), "a tab as indentation")
    if _NO_SPACE.match(line):
        return Repair(_NO_SPACE.sub(r"\1 ", line), "a name's colon needs a space after it")
    if not (entry := _ENTRY.fullmatch(line)) or not (entry["item"] or entry["key"]):
        return None
    if _error_line(line) is None:
        is_repeated = not (indent or entry["item"]) and line in lines[:index]
        return Repair("", "this property's name is used twice") if is_repeated else None
    found = _repair_value(entry)
    return found if found and _error_line(found.text) is None else None


def _repair_value(entry: re.Match[str]) -> Repair | None:
    value = entry["value"]
    if items := _row(value, f"{_LINK}|{_QUOTED}") or _row(value, _HASH):
        text, cause = (
            _as_list(entry, items),
            "several values in a row need a list, and each link needs quotes",
        )
        if value.startswith("#"):
            cause = "a value that starts with # is a comment unless it has quotes"
        elif len(items) == 1:
            cause = "a link needs quotes"
    elif value[0] + value[-1] == "[]" and _row(value[1:-1].strip(), _ITEM, ", *+"):
        text = f"[{re.sub(_ITEM, lambda item: _as_item(item[0]), value[1:-1])}]"
        cause = "a link in brackets needs quotes, as does an item that starts with punctuation"
    elif _is_in_quotes(value):
        text, cause = _quote(value[1:-1]), "a value in quotes holds the same quote, or a backslash"
    elif _may_be_more_than_text(value):
        return None
    else:
        text = _quote(value)
        what = "holds a colon" if value[0].isalnum() else "starts with punctuation, such as @ * [ or a quote,"
        cause = f"a value that {what} needs quotes"
    return Repair(entry["head"] + text + entry["tail"], cause)


def _row(value: str, item: str, separator: str = " *+, *+| ++") -> list[str]:
    """Return the items if the value consists of them alone."""
    is_row = re.fullmatch(f"(?:{item})(?:(?:{separator})(?:{item}))*+,?", value)
    return re.findall(item, value) if is_row else []


def _as_list(entry: re.Match[str], items: list[str]) -> str:
    """Write items as one value or a list. In a list already, each gets a line of its own."""
    items = list(map(_as_item, items))
    if not entry["key"]:
        line_end = "\r\n" if entry["tail"].endswith("\r") else "\n"
        return (line_end + entry["head"]).join(items)
    return items[0] if len(items) == 1 else f"[{', '.join(items)}]"


def _as_item(text: str) -> str:
    return _quote(text) if re.search(r"^[^\w\"']|: | #", text) else text


def _quote(text: str) -> str:
    return "'" + text.replace("'", "''") + "'" if '"' in text or "\\" in text else f'"{text}"'


def _is_in_quotes(value: str) -> bool:
    """Whether the outer quotes belong together, as in `'It's hot'` and not in `"A" and "B"`."""
    quote, inside = value[0], value[1:-1]
    if quote not in "\"'" or value[-1] != quote or not inside or f"\\{quote}" in inside or "''" in inside:
        return False
    return bool(re.match(rf"[^{quote}]*+(?:{quote}\w|\Z)", inside))


def _may_be_more_than_text(value: str) -> bool:
    """Whether a value may go on below, or may be meant as a list, a mapping, an anchor or escapes."""
    if value[0] in "\"'":
        return value.count(value[0]) < 2 or "\\" in value or "''" in value
    return value[0] in "{&" or value.count("[") > value.count("]") or bool(_GARBLED_LIST.fullmatch(value))


def _misread_lines(lines: list[str]) -> dict[int, Repair]:
    """Return the repair of each line of valid YAML whose value is an unquoted link, tag or colour."""
    text = "\n".join(lines)
    root = read_tree(text)
    continued = {index for node in _strings(root) for index in _later_lines(text, node)} if root else set()
    found = {}
    for index, line in enumerate(lines):
        entry = None if index in continued else _ENTRY.fullmatch(line)
        is_misread = entry and (entry["item"] or entry["key"]) and _MISREAD.fullmatch(entry["value"])
        if entry and is_misread and (one := _repair_value(entry)):
            found[index] = one
    repaired = (found[index].text if index in found else line for index, line in enumerate(lines))
    return found if _error_line("\n".join(repaired)) is None else {}  # as when a comment heads a list


def _strings(node: Node) -> Iterator[Node]:
    if isinstance(node.value, str):
        yield node
    for child in node.children:
        yield from _strings(child)


def _later_lines(text: str, node: Node) -> range:
    first = text.count("\n", 0, node.start) + 1
    return range(first, first + text.count("\n", node.start, node.end))
