"""Splitting a long list of names into parts that keep their names as more arrive.

It is a trie. A list that is too long splits where its names first differ: by a range of characters,
and if need be by the character. A part is named for what its names start with, never for its place
among the others, so a new name changes the one list that it joins.
"""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vaultkit.markdown.names import MAX_STEM_BYTES, name_key
from vaultkit.markdown.paths import without_md

MAX_LINKS = 40

_FOLDER, _END = "+", "_"
_RANGES = (("0", "9"), ("a", "e"), ("f", "j"), ("k", "o"), ("p", "t"), ("u", "z"))


class HubPart(NamedTuple):
    """A node of the trie: a list of names and of smaller parts."""

    name: str  # valid in a file name and in a link; empty for the whole
    label: str
    items: "Sequence[str | HubPart]"


def split(names: Sequence[str]) -> HubPart:
    """Split names into parts of at most MAX_LINKS items. A folder's name has a final slash."""
    return HubPart("", "", _items(sorted((_key(name), name) for name in names)))


def _key(name: str) -> str:
    """Return the sort key: the name's words, then a hash to separate names with the same words."""
    words = re.sub(r"[^0-9a-z\xa1-\ud7ff\ue000-\U0010ffff]+", "-", name_key(without_md(name))).strip("-")
    digest = hashlib.sha256(os.fsencode(name)).hexdigest()[:16]
    start = words.encode()[:MAX_STEM_BYTES].decode(errors="ignore")
    return f"{_FOLDER if name.endswith('/') else ''}{start}{_END}{digest}"


def _items(keyed: Sequence[tuple[str, str]]) -> "list[str | HubPart]":
    if len(keyed) <= MAX_LINKS:
        return [name for _, name in sorted(keyed, key=_reading_order)]
    first, last = keyed[0][0], keyed[-1][0]
    at = next(at for at, character in enumerate(first) if character != last[at])
    shared = first[:at]
    ranges = {character: list(_ranges(character)) for character in {key[at] for key, _ in keyed}}
    levels = zip(*ranges.values(), strict=False)
    depth = next(depth for depth, level in enumerate(levels) if len(set(level)) > 1)
    groups: dict[str, list[tuple[str, str]]] = {}
    for key, name in keyed:
        groups.setdefault(ranges[key[at]][depth], []).append((key, name))
    items: list[str | HubPart] = []
    for span, group in sorted(groups.items(), key=lambda pair: _reading_order(pair[1][0])):
        label = _label(shared, span, group[0][0][at], group[-1][0][at])
        items.append(HubPart(shared + span, label, _items(group)) if len(group) > 1 else group[0][1])
    return items


def _reading_order(keyed: tuple[str, str]) -> tuple[bool, str]:
    return not keyed[0].startswith(_FOLDER), keyed[0].replace(_END, " ")


def _ranges(character: str) -> Iterator[str]:
    """Yield ever narrower ranges that hold the character. None has more than 40 subranges."""
    if character.isascii():
        yield from (f"({low}-{high})" for low, high in _RANGES if low <= character <= high)
    else:
        code = ord(character)
        for size in (0x1000, 0x100, 0x10) if code < 0x10000 else (0x10000, 0x1000, 0x100, 0x10):
            yield f"(u{code // size * size:x}-{code // size * size + size - 1:x})"
    yield character


def _label(shared: str, span: str, first: str, last: str) -> str:
    if span in (_FOLDER, _END) and not shared.strip(_FOLDER):
        return "Folders" if span == _FOLDER else "Symbols"
    if first.isascii() and len(span) > 1:
        first, last = span[1], span[3]
    start = shared.removeprefix(_FOLDER)
    ends = (re.sub("[-_]", " ", start + character) + "…" for character in dict.fromkeys((first, last)))
    return " to ".join(ends)
