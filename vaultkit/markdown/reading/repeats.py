"""Counting the blocks of a page that repeat earlier ones, exactly or nearly."""

import string
from collections.abc import Sequence
from itertools import pairwise

from vaultkit.markdown.reading.markdown import Span

MIN_BYTES = 50
MIN_PHRASES = 5
MAX_NEW = 0.35  # a block with no greater share of new phrases is a repeat

# Digits go, so that a new date makes no new block. Text without spaces is cut at bytes that it often has:
# those of its punctuation, and the last of の, は, を and 的.
_BREAKS = b"\0\1\2\3" + (string.punctuation + string.digits).encode() + b"\x80\xef\xae\xaf\x92\x84"
_WORDS = bytes.maketrans(
    string.ascii_uppercase.encode() + _BREAKS, string.ascii_lowercase.encode() + b" " * len(_BREAKS)
)


def count_repeats(text: bytes, blocks: Sequence[Span]) -> tuple[int, int]:
    """Return how many blocks are long enough to compare, and how many repeat earlier word pairs."""
    long = [text[start:end] for start, end in blocks if end - start >= MIN_BYTES]
    if len(long) < 2:
        return len(long), 0
    seen: set[tuple[bytes, bytes]] = set()
    judged = repeats = 0
    for block in long:
        words = block.translate(_WORDS).split()
        if (phrases := len(words) - 1) >= MIN_PHRASES:
            known = len(seen)
            seen.update(pairwise(words))
            judged += 1
            repeats += len(seen) - known <= phrases * MAX_NEW
    return judged, repeats
