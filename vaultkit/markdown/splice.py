"""Edits that replace some bytes of a page and leave every other byte alone."""

from collections.abc import Iterable
from typing import NamedTuple


class Splice(NamedTuple):
    """An edit that replaces the bytes from `start` to `end` with `text`."""

    start: int
    end: int
    text: bytes


def apply_splices(data: bytes, splices: Iterable[Splice]) -> bytes:
    """Apply splices that do not overlap."""
    parts, at = [], 0
    for start, end, text in sorted(splices):
        parts += [data[at:start], text]
        at = end
    return b"".join([*parts, data[at:]])


def merge_ranges(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Sort ranges, and merge those that touch or overlap."""
    joined: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def line_end(data: bytes) -> bytes:
    """Return the line end for new lines in this page: that of its first line."""
    first = data.find(b"\n")
    return b"\r\n" if first > 0 and data[first - 1 : first] == b"\r" else b"\n"


def lines_for(data: bytes, text: str) -> bytes:
    """Encode new text with the page's line ends."""
    return text.encode().replace(b"\n", line_end(data))
