"""Heuristics for whether one line is an edited form of another."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from vaultkit.markdown.merging.diff import unticked

_ALIKE = 60  # of 100
_WORD = re.compile(r"\d+|[^\W\d]+")
_MARKS = re.compile(r"\A[\s>]*(?:[-*+]|\d+[.)]) +(?:\[.\] )?|\d{4}-\d\d-\d\d")  # which any item may have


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
