"""Three-way merge of lines. Unlike git's, it accepts adjacent changes where that is safe."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, product
from typing import NamedTuple

from vaultkit.errors import RefusedError
from vaultkit.markdown.merging.diff import (
    Hunk,
    T,
    alternative_diffs,
    closest,
    hunks,
    may_be_one_line,
    unticked,
    usual_words,
)

Lines = Sequence[bytes]

_ITEM = re.compile(rb"[ \t]*[-*+] |[ \t]+\S|[\w-]+:(?:\s|\Z)")  # of a list, or a property
_HEADING = re.compile(rb"#{1,6} ")


class OverlapError(RefusedError):
    """A merge conflict. `lines` has the first and last line number of each conflict on our side."""

    def __init__(self, lines: Sequence[tuple[int, int]]) -> None:
        self.lines = tuple(lines)
        spans = [f"{first}-{last}" if last > first else str(first) for first, last in self.lines]
        shown = ", ".join(spans[:5]) + (", …" if spans[5:] else "")
        self.where = f"line {shown}" if shown.isdecimal() else f"lines {shown}"
        super().__init__(f"both sides changed {self.where}")


class _Attempt(NamedTuple):
    lines: list[bytes]
    overlaps: list[tuple[int, int]]  # ranges of our lines


def merged_lines(
    base: Lines, ours: Lines, theirs: Lines, numbers: Sequence[int], order: Lines = ()
) -> list[bytes]:
    """Apply both sides' changes to the base. Raise if they conflict or the result depends on the diff.

    `numbers` has the number of each of our lines, and of the one after.
    The lines in `order` may meet any new text. They keep that order, and the text comes after the first.
    """
    rewordings = _shared_rewordings(base, ours, theirs)
    first, *others = (
        _attempt(base, our_edits, their_edits, order)
        for our_edits, their_edits in product(*(_edits(base, side, rewordings) for side in (ours, theirs)))
    )
    overlaps = first.overlaps or _miscounted(base, ours, theirs, first.lines)
    for other in others:
        differences = (
            _on_side(hunks(first.lines, ours), *one[:2]) for one in hunks(first.lines, other.lines)
        )
        overlaps = overlaps or other.overlaps or list(differences)
    if overlaps:
        raise OverlapError([(numbers[at], max(numbers[at], numbers[end] - 1)) for at, end in overlaps])
    return first.lines


def _shared_rewordings(base: Lines, ours: Lines, theirs: Lines) -> dict[bytes, bytes]:
    """Map each line that both sides reworded identically to its old wording."""
    gone = sorted(set(base).difference(ours, theirs))
    shared = set(ours).intersection(theirs).difference(base) if gone else ()
    found = {line: old for line in shared if (old := closest(line, gone))}
    own = set(ours).symmetric_difference(theirs).difference(base)
    usual = usual_words(ours) if found else ()
    return {
        line: old for line, old in found.items() if not any(may_be_one_line(old, one, usual) for one in own)
    }


def _edits(base: Lines, side: Lines, rewordings: Mapping[bytes, bytes]) -> list[list[Hunk[bytes]]]:
    """Return each alternative diff from the base to one side."""
    return [
        [part for hunk in one for part in _split(base, hunk, rewordings)]
        for one in alternative_diffs(base, side)
    ]


def _split(base: Lines, hunk: Hunk[bytes], rewordings: Mapping[bytes, bytes]) -> Iterator[Hunk[bytes]]:
    """Split ticks and shared rewordings out of a hunk, so that edits beside them don't conflict."""
    old = base[hunk.start : hunk.end]
    between = hunks([*map(unticked, old)], [unticked(rewordings.get(line, line)) for line in hunk.lines])
    at = new_at = 0
    for start, end, lines in [*between, Hunk(len(old), len(old), ())]:
        for index in range(at, start):
            yield Hunk(hunk.start + index, hunk.start + index + 1, (hunk.lines[new_at + index - at],))
        new_at += start - at
        if lines or start < end:
            yield Hunk(hunk.start + start, hunk.start + end, hunk.lines[new_at : new_at + len(lines)])
        at, new_at = end, new_at + len(lines)


def _attempt(
    base: Lines, ours: Sequence[Hunk[bytes]], theirs: Sequence[Hunk[bytes]], order: Lines
) -> _Attempt:
    """Merge one diff of each side."""
    joined: list[Hunk[bytes]] = []
    clashes: dict[int, int] = {}  # ranges of the base
    for hunk in sorted(dict.fromkeys([*theirs, *ours]), key=lambda hunk: hunk[:2]):
        if not joined or joined[-1].end < hunk.start:
            joined.append(hunk)
        elif both := _joined(base, joined[-1], hunk, order):
            joined[-1:] = both
        else:
            start, end = joined[-1].start, max(joined[-1].end, hunk.end)
            joined[-1], clashes[start] = hunk._replace(start=start, end=end), end
    result: list[bytes] = []
    at = 0
    for start, end, lines in joined:
        result += [*base[at:start], *lines]
        at = end
    return _Attempt([*result, *base[at:]], [_on_side(ours, *clash) for clash in clashes.items()])


def _on_side(edits: Sequence[Hunk[bytes]], start: int, end: int) -> tuple[int, int]:
    """Map a range of the base through some edits, widened by the edits that it overlaps."""
    for one in edits:
        if one.start < end and start < one.end:
            start, end = min(start, one.start), max(end, one.end)
    above = sum(one.growth for one in edits if one.start < start)
    return start + above, end + sum(one.growth for one in edits if one.end <= end)


def _miscounted(base: Lines, ours: Lines, theirs: Lines, result: Lines) -> list[tuple[int, int]]:
    """Return our ranges of lines that occur too often or too seldom, as when an edit counted twice."""
    old, one, other, now = map(Counter, (base, ours, theirs, result))

    def expected(line: bytes) -> int:
        changes = 0, one[line] - old[line], other[line] - old[line]
        return old[line] + max(changes) + min(changes)

    wrong = {line for line in one | other if line.strip() and now[line] != expected(line)}
    found = [(at, at + 1) for at, line in enumerate(ours) if line in wrong]
    return found or ([(0, 0)] if wrong else [])


def _joined(base: Lines, one: Hunk[bytes], other: Hunk[bytes], order: Lines) -> list[Hunk[bytes]] | None:
    """Reconcile two hunks that touch or overlap. Return None if they conflict."""
    if not one.lines and not other.lines:
        return [one._replace(end=max(one.end, other.end))]
    if one.start == other.end:
        lines = _both_inserted(one.lines, other.lines, order)
        return [one._replace(lines=tuple(lines))] if lines else None
    if other.start < one.end:
        return None
    if one.start == one.end and other.lines[: len(one.lines)] == one.lines:
        return [other]
    if other.start == other.end and one.lines[-len(other.lines) :] == other.lines:
        return [one]
    if not one.lines and other.lines[0] not in order and _depends(other.lines, base[one.start : one.end]):
        return None
    return [one, other]


def _both_inserted(one: Lines, other: Lines, order: Lines) -> Lines | None:
    """Combine what both sides insert at one place, keeping common lines once. None is a conflict."""
    if any(set(lines) <= set(order) for lines in (one, other)):
        ranks = {line: 2 * rank for rank, line in enumerate(order)}
        lines = [*one, *(line for line in other if line not in ranks or line not in one)]
        return sorted(lines, key=lambda line: ranks.get(line, 1))
    differences = hunks(one, other)
    is_anchored = (
        any(map(bytes.strip, set(one) & set(other))) or set(one) <= set(other) or set(other) <= set(one)
    )
    if is_anchored and all(hunk.start == hunk.end or not hunk.lines for hunk in differences):
        return _union(one, other)
    items, other_items = _items(one), _items(other)
    return [*chain(*_union(items, other_items))] if items and other_items else None


def _union(one: Sequence[T], other: Sequence[T]) -> list[T]:
    """Merge two sequences, keeping the order of each."""
    both = list(one)
    for hunk in reversed(hunks(one, other)):
        both[hunk.end : hunk.end] = hunk.lines
    return both


def _items(lines: Lines) -> list[tuple[bytes, ...]]:
    """Group lines into list items or properties, each with its indented lines. Other text gives []."""
    if not all(map(_ITEM.match, lines)):
        return []
    starts = [index for index, line in enumerate(lines) if _indent(line) <= _indent(lines[0])]
    return [tuple(lines[start:end]) for start, end in zip(starts, [*starts[1:], len(lines)], strict=True)]


def _depends(lines: Lines, removed: Lines) -> bool:
    """Whether lines belong under a heading or item that is removed just above them."""
    first = next((line for line in lines if line.strip()), None)
    if first is None or _HEADING.match(first):
        return False
    return any(_HEADING.match(line) or _indent(line) < _indent(first) for line in removed if line.strip())


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip(b" \t"))
