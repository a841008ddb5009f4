"""Formatting values as readable YAML that versions 1.1 and 1.2 parse alike."""

import json
import math
import re
from typing import Any

import yaml

from vaultkit.errors import VaultError
from vaultkit.markdown.dates import read_date
from vaultkit.markdown.model import Value
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.yamltree import MAX_DEPTH, NUMBER, Unquoted, plain_text, plain_value

_UNPRINTABLE = lazy_pattern(r"[\0-\x1f\x7f-\x9f\u2028\u2029\ufdd0-\ufdef\ufeff\ufffe\uffff]")
_NEEDS_QUOTES = lazy_pattern(r"""^[-?:,\[\]{}#&*!|>'"%@`\s]|^\.\.\.|: | #|[:\s]$|^[yYnN]$""")
_ISO_DATE = lazy_pattern(r"\d{4}-\d\d-\d\d")


def check_value(value: object, depth: int = 0) -> None:
    """Raise an error if a property can't hold the value."""
    if depth > MAX_DEPTH:
        raise VaultError(f"the value is nested more than {MAX_DEPTH} levels deep; flatten it")
    if isinstance(value, dict):
        if not all(isinstance(key, str) for key in value):
            raise VaultError("a property's name must be text")
        value = [*value, *value.values()]
    if isinstance(value, list):
        for item in value:
            check_value(item, depth + 1)
    elif isinstance(value, str):
        if re.search(r"[\ud800-\udfff]", value):
            raise VaultError("the value is not valid Unicode; give it as UTF-8")
    elif isinstance(value, float) and not math.isfinite(value):
        raise VaultError("a property can't hold an infinite or undefined number; give it as text")
    elif not isinstance(value, int | float | None):
        raise VaultError(f"a property can't hold a {type(value).__name__}; give text, a number or a list")


def inline(value: Value, style: str = "", *, in_flow: bool = False) -> str:
    """Format a value on one line. Strings get the quote that `style` names, if it can express them."""
    if isinstance(value, str):
        return _string(value, style, in_flow)
    if isinstance(value, list):
        return "[" + ", ".join(inline(item, style, in_flow=True) for item in value) + "]"
    if isinstance(value, dict):
        return "{" + ", ".join(flow_entry(key, item, style) for key, item in value.items()) + "}"
    return plain_text(value)


def flow_entry(key: str, value: Value, style: str) -> str:
    return f"{inline(key, style, in_flow=True)}: {inline(value, style, in_flow=True)}"


def takes_lines(value: Value) -> bool:
    """Whether the value is a non-empty list or mapping, which block style puts on its own lines."""
    return isinstance(value, list | dict) and bool(value)


class _Layout(yaml.SafeDumper):
    """Lays out lists and mappings as Obsidian does. Scalars come from `spelled`, and stay as they are."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def check_simple_key(self) -> bool:
        return True

    def choose_scalar_style(self) -> str:
        return ""

    def process_tag(self) -> None:
        pass


DUMP_OPTIONS: dict[str, Any] = {"Dumper": _Layout, "sort_keys": False, "width": math.inf}


def spelled(value: Value, style: str = "") -> Any:
    """Return the value with each key and scalar replaced by its YAML text, for a dump with `DUMP_OPTIONS`.

    PyYAML's own spelling would quote dates, escape emoji, and leave `1e3` for YAML 1.2 to read as a number.
    """
    if isinstance(value, list):
        return [spelled(item, style) for item in value]
    if isinstance(value, dict):
        return {_key(key): "" if item is None else spelled(item) for key, item in value.items()}
    return inline(value, style)


def block_lines(value: Value, indent: str, style: str = "") -> list[str]:
    """Format a value in block style, as lines without line ends."""
    text = yaml.dump(spelled(value, style), **DUMP_OPTIONS) if takes_lines(value) else inline(value, style)
    return [indent + line for line in text.removesuffix("\n").split("\n")]


def block_scalar(text: str, style: str, indent: str) -> list[str] | None:
    """Format text as a `|` or `>` scalar. Return None if only quotes can express it safely."""
    body = text.removesuffix("\n")
    if not body or body != body.strip() or _UNPRINTABLE.search(body.replace("\n", "")):
        return None
    header = ("|" if "\n" in body else style) + ("-" if body == text else "")
    return [header, *(line and indent + line for line in body.split("\n"))]


def _key(key: str) -> str:
    """Format a key. A date is quoted, since YAML 1.1 would not read it as text."""
    return _string(key, '"' if _ISO_DATE.fullmatch(key) else "", in_flow=False)


def _string(text: str, style: str, in_flow: bool) -> str:
    if not _UNPRINTABLE.search(text):
        was_plain = isinstance(text, Unquoted) and text == text.strip()
        is_plain = was_plain or (style not in ('"', "'") and _can_be_plain(text))
        if is_plain and not (in_flow and re.search(r"[,\[\]{}?:]", text)):
            return str(text)
        if style == "'":
            return "'" + text.replace("'", "''") + "'"
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text, ensure_ascii=False))


def _can_be_plain(text: str) -> bool:
    if _NEEDS_QUOTES.search(text) or NUMBER.fullmatch(text) or plain_value(text) != text:
        return False
    if _ISO_DATE.fullmatch(text):
        return read_date(text) is not None
    lookalikes = yaml.resolver.Resolver.yaml_implicit_resolvers.get(text[0], [])
    return not any(pattern.match(text) for _, pattern in lookalikes)
