"""Editing vault.yaml in place, keeping its comments and layout."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Mapping

from vaultkit.errors import VaultError
from vaultkit.markdown.editing.properties import set_property
from vaultkit.markdown.editing.yamltext import inline
from vaultkit.markdown.model import Value
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.markdown.reading.yamltree import YamlError, read_tree
from vaultkit.markdown.splice import line_end

_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?(?:(?:[ \t]*+(?:#[^\n]*+)?\r?\n)*+---[^\n]*\n)?")


def set_entries(data: bytes, section: str, entries: Mapping[str, Value]) -> bytes:
    """Set some keys of one section. The file is wrapped in `---` lines and edited as frontmatter."""
    opening = _OPENING.match(data)
    start, newline = opening.end() if opening else 0, line_end(data)
    fence, text = b"---" + newline, data[start:]
    page = fence + text + (newline if text and not text.endswith(b"\n") else b"") + fence
    given = read_frontmatter(page).properties
    key = next((key for key in given if key.lower() == section), section)
    others = given.get(key)
    page = set_property(page, key, {**(others if isinstance(others, dict) else {}), **entries})
    if page.count(newline + fence) != 1:
        raise VaultError("a line of dashes is in the way; remove it")
    return data[:start] + page[len(fence) : -len(fence)]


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
