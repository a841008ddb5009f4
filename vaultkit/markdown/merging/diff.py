"""Comparing lists of lines. rapidfuzz does it, since difflib takes quadratic time on many like lines."""

import re
from collections.abc import Hashable, Sequence
from functools import lru_cache
from itertools import chain, count, pairwise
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


@lru_cache(maxsize=1 << 15)  # a page's versions have most lines in common
def unticked(line: bytes) -> bytes:
    return _TICK.sub(rb"\1 ]", line)


def hunks(old: Sequence[T], new: Sequence[T]) -> list[Hunk[T]]:
    """The fewest changes from old to new."""
    return _between(_matches(old, new), len(old), new)


def readings(old: Sequence[T], new: Sequence[T]) -> list[list[Hunk[T]]]:
    """The extreme ways to read the changes from old to new. Repeated or swapped lines allow several."""
    forward = tuple(old[at] for at, _ in _matches(old, new))
    backward = tuple(old[~at] for at, _ in reversed(_matches(old[::-1], new[::-1])))
    found = (
        tuple(zip(places(kept, old), places(kept, new), strict=True))
        for kept in dict.fromkeys([forward, backward])
        for places in (_first_places, _last_places)
    )
    return [_between(matches, len(old), new) for matches in dict.fromkeys(found)]


def _matches(old: Sequence[T], new: Sequence[T]) -> list[tuple[int, int]]:
    """The indexes, in old and in new, of each line that stays."""
    from rapidfuzz.distance import Indel, Levenshtein

    one, other = _numbered(old, new)
    if len(one) * len(other) <= _MAX_TABLE:
        opcodes = Indel.opcodes(one, other)
    elif Levenshtein.distance(one, other, score_cutoff=_MAX_DISTANCE, score_hint=1) <= _MAX_DISTANCE:
        opcodes = Levenshtein.opcodes(one, other, score_hint=1)
    else:
        return []
    return [(run.a + step, run.b + step) for run in opcodes.as_matching_blocks() for step in range(run.size)]


def _first_places(kept: Sequence[T], lines: Sequence[T]) -> list[int]:
    """The earliest indexes at which some of the lines stand in their order."""
    rest = enumerate(lines)
    return [next(at for at, line in rest if line == wanted) for wanted in kept]


def _last_places(kept: Sequence[T], lines: Sequence[T]) -> list[int]:
    return [len(lines) - 1 - at for at in reversed(_first_places(kept[::-1], lines[::-1]))]


def _between(matches: Sequence[tuple[int, int]], size: int, new: Sequence[T]) -> list[Hunk[T]]:
    return [
        Hunk(above + 1, below, tuple(new[new_above + 1 : new_below]))
        for (above, new_above), (below, new_below) in pairwise([(-1, -1), *matches, (size, len(new))])
        if below - above > 1 or new_below - new_above > 1
    ]


def distance(old: Sequence[T], new: Sequence[T]) -> int:
    """How many lines go or come between old and new."""
    from rapidfuzz.distance import Indel

    one, other = _numbered(old, new)
    near = Indel.distance(one, other, score_cutoff=100)  # the time grows with the cutoff
    return near if near <= 100 else Indel.distance(one, other, score_cutoff=_MAX_DISTANCE)


def _numbered(*texts: Sequence[T]) -> list[list[int]]:
    """A number for each different line. rapidfuzz would compare their hashes, which can collide."""
    numbers = dict(zip(chain(*texts), count(), strict=False))
    return [[*map(numbers.__getitem__, text)] for text in texts]
