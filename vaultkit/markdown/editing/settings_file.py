"""Editing a YAML settings file in place, keeping its comments and layout."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from vaultkit.errors import VaultError
from vaultkit.markdown.editing.properties import set_property
from vaultkit.markdown.editing.yamltext import inline
from vaultkit.markdown.model import Value
from vaultkit.markdown.paths import fold
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.markdown.reading.yamltree import Node, YamlError, read_tree
from vaultkit.markdown.splice import line_end

_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?(?:(?:[ \t]*+(?:#[^\n]*+)?\r?\n)*+---[^\n]*\n)?")


def set_entries(data: bytes, section: str, entries: Mapping[str, Value]) -> bytes:
    """Set some keys of one section. The file is wrapped in `---` lines and edited as frontmatter."""
    opening = _OPENING.match(data)
    start, newline = opening.end() if opening else 0, line_end(data)
    fence, page = b"---" + newline, _as_frontmatter(data[start:], newline)
    given = read_frontmatter(page).properties
    key = next((key for key in given if key.lower() == section), section)
    others = given.get(key)
    page = set_property(page, key, {**(others if isinstance(others, dict) else {}), **entries})
    if page.count(newline + fence) != 1:
        raise VaultError("a line of dashes is in the way; remove it")
    return data[:start] + page[len(fence) : -len(fence)]


def set_nested(data: bytes, keys: Sequence[str], value: Value) -> bytes:
    """Set a value that lies several keys deep. Only the innermost mapping that exists is edited."""
    opening = _OPENING.match(data)
    start, newline = opening.end() if opening else 0, line_end(data)
    with suppress(UnicodeError, YamlError):
        text = data[start:].decode()
        tree = read_tree(text) or Node({}, 0, 0, "")
        mapping, rest = _innermost(tree, keys)
        first, end = 0, len(text)
        if mapping is not tree:
            first = text.rfind("\n", 0, mapping.children[0].start) + 1
            end = text.find("\n", mapping.end) + 1 or end
        wanted = _with_value(mapping.value, rest, value)
        key, fence = _key_in(wanted, rest[0]), b"---" + newline
        page = set_property(_as_frontmatter(text[first:end].encode(), newline), key, wanted[key])
        edited = text[:first] + page[len(fence) : -len(fence)].decode() + text[end:]
        if (after := read_tree(edited)) and after.value == _with_value(tree.value, keys, value):
            return data[:start] + edited.encode()
    raise VaultError("the setting can't be changed alone; edit the file by hand")


def _as_frontmatter(text: bytes, newline: bytes) -> bytes:
    fence = b"---" + newline
    return fence + text + (newline if text and not text.endswith(b"\n") else b"") + fence


def _innermost(node: Node, keys: Sequence[str]) -> tuple[Node, Sequence[str]]:
    """Follow keys through mappings in block style. Return the last mapping, and the keys that are left."""
    if keys[1:] and isinstance(node.value, dict):
        key = _key_in(node.value, keys[0])
        for name, child in zip(node.children[::2], node.children[1::2], strict=True):
            if str(name.value) == key and child.style == "block" and isinstance(child.value, dict):
                return _innermost(child, keys[1:])
    return node, keys


def _with_value(old: Value, keys: Sequence[str], value: Value) -> dict[str, Value]:
    mapping = old if isinstance(old, dict) else {}
    key = _key_in(mapping, keys[0])
    return {**mapping, key: _with_value(mapping.get(key), keys[1:], value) if keys[1:] else value}


def _key_in(mapping: Mapping[str, Value], key: str) -> str:
    """Return a key in the letter case that a mapping has it in."""
    return key if key in mapping else next((one for one in mapping if fold(one) == fold(key)), key)


def replace_entries(data: bytes, section: str, change: Callable[[str], str | None], *, keys: bool) -> bytes:
    """Replace the keys, or else the values, of one section wherever `change` returns a text."""
    mark = BOM_UTF8 if data.startswith(BOM_UTF8) else b""
    try:
        text = data.removeprefix(mark).decode()
        top = tree.children if (tree := read_tree(text)) else ()
    except (UnicodeError, YamlError):
        raise VaultError("it is not plain YAML in UTF-8; save it as that") from None
    for name, entries in zip(top[::2], top[1::2], strict=True):
        if str(name.value).lower() == section:
            for node in reversed(entries.children[0 if keys else 1 :: 2]):
                if node.value is not None and (new := change(str(node.value).strip())):
                    written = inline(new, node.style, in_flow=entries.style == "flow")
                    text = text[: node.start] + written + text[node.end :]
    return mark + text.encode()
