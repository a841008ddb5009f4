"""Comparing lines: diffs, and whether one line is an edited form of another.

It uses rapidfuzz, since difflib takes quadratic time on many similar lines.
"""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import chain, count, pairwise
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T", bound=Hashable)

_MAX_TABLE = 200_000_000  # the bits that an exact comparison may take
_MAX_DISTANCE = 10_000  # long texts that differ in more lines than this count as rewritten
_TICK = re.compile(rb"\A([ \t>]*(?:[-*+]|\d+[.)]) +\[)[^\]]\](?= )")

_ALIKE = 60  # of 100
_WORD = re.compile(r"\d+|[^\W\d]+")
_MARKS = re.compile(r"\A[\s>]*(?:[-*+]|\d+[.)]) +(?:\[.\] )?|\d{4}-\d\d-\d\d")  # which any item may have


class Hunk(NamedTuple, Generic[T]):
    """New lines that replace the old lines from `start` to `end`."""

    start: int
    end: int
    lines: tuple[T, ...]

    @property
    def growth(self) -> int:
        return len(self.lines) - (self.end - self.start)


@lru_cache(maxsize=1 << 15)  # a page's versions have most lines in common
def unticked(line: bytes) -> bytes:
    """Return the line with its task box, if any, cleared."""
    return _TICK.sub(rb"\1 ]", line)


def hunks(old: Sequence[T], new: Sequence[T]) -> list[Hunk[T]]:
    """Return a minimal diff from old to new."""
    return _between(_matches(old, new), len(old), new)


def alternative_diffs(old: Sequence[T], new: Sequence[T]) -> list[list[Hunk[T]]]:
    """Return the extreme alternative diffs from old to new. Repeated or swapped lines allow several."""
    forward = tuple(old[at] for at, _ in _matches(old, new))
    backward = tuple(old[~at] for at, _ in reversed(_matches(old[::-1], new[::-1])))
    found = (
        tuple(zip(places(kept, old), places(kept, new), strict=True))
        for kept in dict.fromkeys([forward, backward])
        for places in (_first_places, _last_places)
    )
    return [_between(matches, len(old), new) for matches in dict.fromkeys(found)]


def _matches(old: Sequence[T], new: Sequence[T]) -> list[tuple[int, int]]:
    """Return the indexes, in old and in new, of each unchanged line."""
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
    """Return the earliest indexes at which `kept` occurs in `lines` as a subsequence."""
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
    """Return how many lines are added or removed between old and new."""
    from rapidfuzz.distance import Indel

    one, other = _numbered(old, new)
    near = Indel.distance(one, other, score_cutoff=100)  # the time grows with the cutoff
    return near if near <= 100 else Indel.distance(one, other, score_cutoff=_MAX_DISTANCE)


def _numbered(*texts: Sequence[T]) -> list[list[int]]:
    """Replace each distinct line by a number. rapidfuzz would compare hashes, which can collide."""
    numbers = dict(zip(chain(*texts), count(), strict=False))
    return [[*map(numbers.__getitem__, text)] for text in texts]


def extends(line: bytes, later: bytes) -> bool:
    """Whether `later` is certainly the same line, perhaps ticked or continued with more words."""
    start = line.rstrip(b" .")
    for text in (later, unticked(later)):
        if text == line:
            return True
        if text.startswith(start) and text[len(start) : len(start) + 1] in b" ,;:." and len(_words(line)) > 1:
            return True
    return False


def closest(line: bytes, candidates: Sequence[bytes]) -> bytes | None:
    """Return the candidate most similar to a line, if any is similar enough."""
    from rapidfuzz import fuzz, process

    found = process.extractOne(line, candidates, scorer=fuzz.ratio, score_cutoff=_ALIKE)
    return found[0] if found else None


def usual_words(lines: Iterable[bytes]) -> set[str]:
    """Return the words in three or more lines, which are no evidence that two lines are the same."""
    counts = Counter(word for line in set(lines) for word in set(_words(line)))
    return {word for word, count in counts.items() if count > 2 and not word.isdigit()}


def may_be_one_line(one: bytes, other: bytes, usual: Collection[str]) -> bool:
    """Whether two lines share a number, a third of their unusual words, or most of those words' letters."""
    from rapidfuzz.fuzz import ratio

    first, second = _words(one), _words(other)
    shared = set(first) & set(second)
    if shared in (set(first), set(second)) or any(map(str.isdigit, shared)):
        return True
    unusual = ([word for word in words if not (word in usual or word.isdigit())] for words in (first, second))
    shorter, longer = sorted(map(" ".join, unusual), key=len)
    common = shared.difference(usual)
    is_much = 3 * len("".join(common)) >= len(shorter) or 3 * len(common) >= len(shorter.split())
    return bool(shorter) and (is_much or shorter in longer or ratio(shorter, longer) >= _ALIKE)


def _words(line: bytes) -> list[str]:
    return _WORD.findall(_MARKS.sub("", line.decode(errors="replace")).casefold())
