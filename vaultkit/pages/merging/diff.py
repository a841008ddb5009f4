"""Comparing lists of lines. rapidfuzz does it, since difflib takes quadratic time on many like lines."""

import re
from collections.abc import Hashable, Sequence
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T", bound=Hashable)

_MAX_TABLE = 200_000_000  # the bits that an exact comparison may take
_MAX_DISTANCE = 10_000  # long texts that differ in more lines than this count as rewritten
_TICK = re.compile(rb"\A([ \t>]*(?:[-*+]|\d+[.)]) +\[)[^\]]\](?= )")


class Hunk(NamedTuple, Generic[T]):
    """Lines that replace a range of the old ones."""

    start: int
    end: int
    lines: tuple[T, ...]

    @property
    def growth(self) -> int:
        return len(self.lines) - (self.end - self.start)


def unticked(line: bytes) -> bytes:
    return _TICK.sub(rb"\1 ]", line) if b"[" in line else line


def hunks(old: Sequence[T], new: Sequence[T], *, from_end: bool = False) -> list[Hunk[T]]:
    """The fewest changes from old to new. Of equal lines the first ones match or, `from_end`, the last."""
    from rapidfuzz.distance import Indel, Levenshtein

    if from_end:
        backwards = reversed(hunks(old[::-1], new[::-1]))
        return [Hunk(len(old) - end, len(old) - start, lines[::-1]) for start, end, lines in backwards]
    one, other = _numbered(old, new)
    if len(one) * len(other) <= _MAX_TABLE:
        opcodes = Indel.opcodes(one, other)
    elif Levenshtein.distance(one, other, score_cutoff=_MAX_DISTANCE, score_hint=1) <= _MAX_DISTANCE:
        opcodes = Levenshtein.opcodes(one, other, score_hint=1)
    else:
        return [Hunk(0, len(old), tuple(new))]
    found = []
    at = new_at = 0
    for block in opcodes.as_matching_blocks():
        if (at, new_at) != (block.a, block.b):
            found.append(Hunk(at, block.a, tuple(new[new_at : block.b])))
        at, new_at = block.a + block.size, block.b + block.size
    return found


def distance(old: Sequence[T], new: Sequence[T]) -> int:
    """How many lines go or come between old and new."""
    from rapidfuzz.distance import Indel

    one, other = _numbered(old, new)
    near = Indel.distance(one, other, score_cutoff=100)  # the time grows with the cutoff
    return near if near <= 100 else Indel.distance(one, other, score_cutoff=_MAX_DISTANCE)


def _numbered(*texts: Sequence[T]) -> list[list[int]]:
    """A number for each different line. rapidfuzz would compare their hashes, which can collide."""
    numbers: dict[T, int] = {}
    return [[numbers.setdefault(line, len(numbers)) for line in text] for text in texts]
