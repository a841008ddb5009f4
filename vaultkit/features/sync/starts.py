"""Inferring from which of a page's committed versions a device started its edit."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Sequence
from itertools import groupby, product

from vaultkit.markdown.merging.diff import (
    alternative_diffs,
    distance,
    extends,
    hunks,
    may_be_one_line,
    unticked,
    usual_words,
)
from vaultkit.markdown.merging.modified_times import without_times

_PROOF_OF_SYNC = 3  # nobody types the new text of this many later commits by chance
_LOOKBACK = 10  # versions whose edits one side may have undone together
_PROPERTY = re.compile(rb"[\w -]+:(?: |\Z)")

Lines = tuple[bytes, ...]


def lines_of(data: bytes) -> Lines:
    """Split a page into lines, ignoring its byte order mark, line ends and modified-time stamps."""
    return tuple(without_times(data).removeprefix(BOM_UTF8).splitlines())


def _text(lines: Iterable[bytes]) -> set[bytes]:
    """Return the lines that are not blank, with their task boxes cleared."""
    return set(map(bytes.rstrip, map(unticked, lines))) - {b""}


class History:
    """A page's committed versions, oldest first, and from which of them a text may have started."""

    def __init__(self, versions: Iterable[bytes]) -> None:
        runs = [(lines, [*run][-1]) for lines, run in groupby(versions, lines_of)]
        self.lines = [lines for lines, _ in runs]
        self.versions = [data for _, data in runs]
        self._texts = [*map(_text, self.lines)]
        self._written = {line: at for at, text in reversed([*enumerate(self._texts)]) for line in text}

    def starts(self, side: Lines, before: int | None = None) -> set[int]:
        """Return the versions from which a side plausibly started, directly or via uncommitted edits."""
        end = len(self.lines) if before is None else before
        if same := {at for at in range(end) if self.lines[at] == side}:
            return same
        # The commits whose new text the side has. With enough of them, it can't have started much earlier.
        held = sorted({at for line in _text(side) if (at := self._written.get(line, end)) < end})
        first = max(held[-_PROOF_OF_SYNC] - 1, 0) if held[_PROOF_OF_SYNC - 1 :] else 0
        found = [at for at in range(first, end) if not self._is_ruled_out(at, side, end)]
        return {at for at in found if not any(self._missed(side, old, at, held) for old in found if old < at)}

    def _is_ruled_out(self, at: int, side: Lines, end: int) -> bool:
        """Whether the side has all edits of the next commit, or would have had to undo the last ones."""
        version = self.lines[at]
        if at + 1 < end and not self._is_undone(at + 1, end):
            following = self.lines[at + 1]
            plain = _without_extensions(side, version, following)
            if _lies_between(version, following, plain) and not self._rewords_removed(at, plain, end):
                return True
        return any(
            _lies_between(version, earlier, _without_extensions(side, earlier, version))
            for earlier in reversed(self.lines[:at][-_LOOKBACK:])
        )

    def _is_undone(self, at: int, end: int) -> bool:
        """Whether a line that a commit changed is back later. A side may then have made that edit itself."""
        changed = set(self.lines[at - 1]).difference(self.lines[at])
        return any(not changed.isdisjoint(later) for later in self.lines[at + 1 : end])

    def _rewords_removed(self, at: int, side: Lines, end: int) -> bool:
        """Whether a side has a line of its own in the place of one that the next commit removed."""
        removed = self._texts[at] - self._texts[at + 1]
        return any(
            removed & _text(self.lines[at][hunk.start : hunk.end])
            and any(line in removed or self._written.get(line, end) >= end for line in _text(hunk.lines))
            for reading in (alternative_diffs(self.lines[at], side) if removed else ())
            for hunk in reading
        )

    def _missed(self, side: Lines, old: int, new: int, held: Sequence[int]) -> bool:
        """Whether a side still has a line removed between two versions, and so never saw the newer."""
        if any(old + 1 < at <= new for at in held):
            return False  # it has later text too, and may have typed either again
        changed = {at for hunk in hunks(self.lines[old], side) for at in range(hunk.start, hunk.end)}
        kept = _text(line for at, line in enumerate(self.lines[old]) if at not in changed)
        return not all(map(_PROPERTY.match, kept - self._texts[new]))

    def parents(self, at: int) -> set[int]:
        """Return the versions from which a version plausibly started. It may be another device's text."""
        return {at - 1, *self.starts(self.lines[at], before=at)} if at else {0}

    def has_deleted_since(self, starts: Iterable[int], side: Lines, other: Lines) -> bool:
        """Whether the other side lacks a line that this one may have got from an uncommitted start."""
        own = _text(side) - _text(other)
        steps = ((self._texts[at], self._texts[at + 1]) for at in starts if at + 1 < len(self._texts))
        return any(own & (new - old) for old, new in steps)

    def is_reverted(self, side: bytes) -> bool:
        """Whether a side equals an earlier version, modified times included, and so may be a revert."""
        texts = (data.removeprefix(BOM_UTF8).splitlines() for data in self.versions)
        return lines_of(side) != self.lines[-1] and side.removeprefix(BOM_UTF8).splitlines() in texts

    def builds_on(self, at: int, side: Lines) -> bool:
        """Whether a side has every edit that led to a version."""
        before = self.lines[at - 1] if at else ()
        return _lies_between(before, self.lines[at], _without_extensions(side, before, self.lines[at]))

    def may_predate(self, side: Lines, share: float) -> bool:
        """Whether a side may have started before the first version: it lacks much of it, or its end."""
        first, own = self._texts[0], _text(side)
        if len(first & own) < share * len(first):
            return True
        last = next((line for line in reversed(self.lines[0]) if line.strip()), b"")
        if not last or _text([last]) <= own or not all(_text([last]) <= text for text in self._texts):
            return False
        usual = usual_words(own)
        return not any(may_be_one_line(last, line, usual) for line in own - first)


def _lies_between(start: Lines, middle: Lines, end: Lines) -> bool:
    """Whether a minimal diff from `start` to `end` can pass through `middle`."""
    step = distance(start, middle)
    return step > 0 and step + distance(middle, end) == distance(start, end)


def _without_extensions(side: Lines, old: Lines, new: Lines) -> Lines:
    """Return a side with its ticks and additions to the commit's new lines taken back."""
    if not (lacking := set(new).difference(old, side)) or not (own := set(side).difference(old, new)):
        return side
    originals = {
        line: first
        for first, line in product(sorted(lacking), own)
        if extends(first, line) and not any(extends(unticked(first), unticked(one)) for one in old)
    }
    return tuple(originals.get(line, line) for line in side)
