"""Three-way merge of two versions of a file with a common base.

The lists that vaultkit adds to are merged apart from the text, so that a list's frame (its heading,
markers or fences) stays for as long as either side leaves something in it.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple, TypeVar

from vaultkit.markdown.merging.linemerge import OverlapError, merged_lines
from vaultkit.markdown.reading.body import why_not_text
from vaultkit.markdown.reading.frontmatter import read_frontmatter

__all__ = ["OverlapError", "three_way_merge"]

T = TypeVar("T")

_ITEMS = rb"((?:[-*+ \t][^\n]*+\n)++)"
# In the order of a page. A frame's name holds a NUL, so that it can stand for the list among the lines.
_FRAMES = {
    name: re.compile(pattern.replace(b"$", rb"\r?\n"), re.MULTILINE)
    for name, pattern in {
        b"\0properties": rb"\A(---$)((?:(?!---\s)[^\n]*+\n)*+)(---$)",
        b"\0related": rb"^($## Related$$)%b()" % _ITEMS,
        b"\0timeline": rb"^($---$$## Timeline$$)%b()" % _ITEMS,
        b"\0backlinks": rb"^($<!-- vault:backlinks -->$## Referenced by$$)%b(<!-- /vault:backlinks -->$)"
        % _ITEMS,
    }.items()
}
_SCORE = re.compile(rb"\A---\n(?:(?!---\s)[^\n]*+\n)*?(completeness: [01](?:\.\d+)?\n)")
_LINE = re.compile(rb"[^\n]*+\n")


class _Framed(NamedTuple):
    """A list's items, with the heading, markers or fences before and after them."""

    opening: bytes
    items: bytes
    closing: bytes


class _Version(NamedTuple):
    """One version of a file, as lines in which a placeholder stands for each framed list."""

    lines: list[bytes]  # with a frame's name in the place of its list
    lists: dict[bytes, _Framed]

    def text(self, line: bytes) -> bytes:
        return b"".join(self.lists.get(line, ())) if line in _FRAMES else line

    def numbers(self) -> list[int]:
        return [*accumulate((self.text(line).count(b"\n") for line in self.lines), initial=1)]


def three_way_merge(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    """Apply both sides' changes to the base. On a conflict, raise OverlapError with our line numbers."""
    if base in (ours, theirs) or ours == theirs:
        return _pick(base, ours, theirs)
    sides = base, ours, theirs
    if any(b"\0" in side for side in sides):
        raise OverlapError([(1, ours.count(b"\n") + 1)])
    # How an editor saved the file is a change of its own, and no change to its lines.
    bom = _pick(*(BOM_UTF8 * side.startswith(BOM_UTF8) for side in sides))
    is_open = _pick(*(not side.endswith(b"\n") and bool(side) for side in sides))
    is_uniform = all(side.count(b"\r\n") in (0, side.count(b"\n")) for side in sides)
    is_crlf = is_uniform and _pick(*(b"\r\n" in side for side in sides))
    texts = [_whole_lines(side.replace(b"\r\n", b"\n") if is_uniform else side) for side in sides]
    texts = _one_score(texts)
    text = _merged_text(texts)
    _verify_properties(texts, text)
    text = text.removesuffix(b"\n") if is_open else text
    return bom + (text.replace(b"\n", b"\r\n") if is_crlf else text)


def _pick(base: T, ours: T, theirs: T) -> T:
    return theirs if ours == base else ours


def _whole_lines(data: bytes) -> bytes:
    text = data.removeprefix(BOM_UTF8)
    return text if not text or text.endswith(b"\n") else text + b"\n"


def _one_score(texts: list[bytes]) -> list[bytes]:
    """Keep our `completeness` if both sides changed it: it is derived, and no cause for a conflict."""
    found = [_SCORE.match(text) for text in texts]
    base, ours, theirs = (match and match[1] for match in found)
    if base in (ours, theirs) or ours == theirs:
        return texts
    # Taken out of the other two, it is a line that our side alone has added.
    bare = [
        text[: m.start(1)] + text[m.end(1) :] if m else text for text, m in zip(texts, found, strict=True)
    ]
    return [bare[0], texts[1], bare[2]]


def _merged_text(texts: Sequence[bytes]) -> bytes:
    names = [name for name in _FRAMES if _is_framed(name, texts)]
    base, ours, theirs = (_version(text, names) for text in texts)
    lists = {name: framed for name in names if (framed := _merged_list(name, base, ours, theirs))}
    # Where one side removed a list that stays, it is as if the other side had made it.
    renewed = lists.keys() - (ours.lists.keys() & theirs.lists.keys())
    old = [line for line in base.lines if line not in renewed]
    result = _Version(merged_lines(old, ours.lines, theirs.lines, ours.numbers(), [*_FRAMES]), lists)
    for name in lists:
        if result.lines.count(name) != 1:
            raise OverlapError([(_first_line(ours, name),) * 2])
    return b"".join(map(result.text, result.lines))


def _is_framed(name: bytes, texts: Sequence[bytes]) -> bool:
    """Whether each version has the list in its usual frame, or else nothing of it."""
    found = [_FRAMES[name].search(text) for text in texts]
    items = {line for match in found if match for line in _LINE.findall(match[2]) if line.strip()}
    bare = (text for text, match in zip(texts, found, strict=True) if not match)
    return any(found) and all(items.isdisjoint(_LINE.findall(text)) for text in bare)


def _version(text: bytes, names: Sequence[bytes]) -> _Version:
    version, at = _Version([], {}), 0
    found = ((match, name) for name in names if (match := _FRAMES[name].search(text)))
    for match, name in sorted(found, key=lambda pair: pair[0].start()):
        if match.start() >= at:
            version.lines.extend([*_LINE.findall(text, at, match.start()), name])
            version.lists[name], at = _Framed(*match.groups()), match.end()
    version.lines.extend(_LINE.findall(text, at))
    return version


def _merged_list(name: bytes, base: _Version, ours: _Version, theirs: _Version) -> _Framed | None:
    old, one, other = (version.lists.get(name) for version in (base, ours, theirs))
    frame = one or other
    if old in (one, other) or one == other or not frame:
        return _pick(old, one, other)
    old_items, our_items, their_items = (
        _LINE.findall(side.items) if side else [] for side in (old, one, other)
    )
    first = _first_line(ours, name)
    items = merged_lines(old_items, our_items, their_items, range(first, first + len(our_items) + 1))
    return frame._replace(items=b"".join(items)) if items else None


def _first_line(version: _Version, name: bytes) -> int:
    if name not in version.lists:
        return 1
    return version.numbers()[version.lines.index(name)] + version.lists[name].opening.count(b"\n")


def _verify_properties(texts: Sequence[bytes], result: bytes) -> None:
    """Raise if lines that merged cleanly repeat a key, or put an item under the wrong one."""
    if any(map(why_not_text, texts)):
        return
    base, ours, theirs, now = map(read_frontmatter, [*texts, result])
    if base.error or ours.error or theirs.error:
        return

    def wrong_keys() -> Iterator[str]:
        for key in {**ours.properties, **theirs.properties, **now.properties}:
            old, one, other, value = (side.properties.get(key, ...) for side in (base, ours, theirs, now))
            if old in (one, other) or one == other:
                if value != _pick(old, one, other) and not now.error:
                    yield key
            elif not (isinstance(value, list | dict) and type(one) is type(other) is type(value)):
                yield key

    if (lines := sorted({ours.lines.get(key, 1) for key in wrong_keys()})) or now.error:
        raise OverlapError([(line, line) for line in lines or [1]])
