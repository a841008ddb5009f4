"""Merging two sides whose common ancestor nobody recorded, from the versions that were committed.

An ancestor that is too new drops a side's additions, and one that is too old its deletions. So the sides
are merged from every plausible ancestor, and the merge stands only if all give the same text.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, permutations, product

from vaultkit.errors import RefusedError
from vaultkit.pages.merging.diff import distance, hunks, readings, unticked
from vaultkit.pages.merging.rewording import extends, may_be_one_line, usual_words
from vaultkit.pages.merging.stamps import with_later_times, without_times
from vaultkit.pages.merging.threeway import OverlapError, merged

NO_ANCESTOR = "no committed version is known to lie behind both sides"
UNCLEAR = "one side lacks committed changes, and may have either missed them or taken them back"
REWORDED = "the sides have similar new lines, which may be two lines or two wordings of one"

PROOF_OF_SYNC = 3  # nobody types the new text of this many later commits by chance
_LOOKBACK = 10  # versions whose edits one side may have undone together
_PROPERTY = re.compile(rb"[\w -]+:(?: |\Z)")

Lines = tuple[bytes, ...]


def lines_of(data: bytes) -> Lines:
    """A page's lines, whatever its byte order mark, line ends and modified-time stamps."""
    return tuple(without_times(data).removeprefix(BOM_UTF8).splitlines())


def _text(lines: Iterable[bytes]) -> set[bytes]:
    """The lines that say something, whether or not they are ticked."""
    return {unticked(line).rstrip() for line in lines} - {b""}


class History:
    """A page's committed versions, oldest first, and from which of them a text may have started."""

    def __init__(self, versions: Iterable[bytes]) -> None:
        runs = [(lines, [*run][-1]) for lines, run in groupby(versions, lines_of)]
        self.lines = [lines for lines, _ in runs]
        self.versions = [data for _, data in runs]
        self._texts = [*map(_text, self.lines)]
        self._written = {line: at for at, text in reversed([*enumerate(self._texts)]) for line in text}

    def starts(self, side: Lines, before: int | None = None) -> set[int]:
        """The versions from which a side plausibly started, itself or by way of uncommitted edits."""
        end = len(self.lines) if before is None else before
        if same := {at for at in range(end) if self.lines[at] == side}:
            return same
        held = sorted({at for line in _text(side) if (at := self._written.get(line, end)) < end})
        first = max(held[-PROOF_OF_SYNC] - 1, 0) if held[PROOF_OF_SYNC - 1 :] else 0
        found = [at for at in range(first, end) if not self._is_outdone(at, side, end)]
        return {at for at in found if not any(self._missed(side, old, at, held) for old in found if old < at)}

    def _is_outdone(self, at: int, side: Lines, end: int) -> bool:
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
            for reading in (readings(self.lines[at], side) if removed else ())
            for hunk in reading
        )

    def _missed(self, side: Lines, old: int, new: int, held: Sequence[int]) -> bool:
        """Whether a side still has a line that went between two versions, and so never saw the newer."""
        if any(old + 1 < at <= new for at in held):
            return False  # it has later text too, and may have typed either again
        changed = {at for hunk in hunks(self.lines[old], side) for at in range(hunk.start, hunk.end)}
        kept = _text(line for at, line in enumerate(self.lines[old]) if at not in changed)
        return not all(map(_PROPERTY.match, kept - self._texts[new]))

    def parents(self, at: int) -> set[int]:
        """The versions from which a version plausibly started. It may be another device's text."""
        return {at - 1, *self.starts(self.lines[at], before=at)} if at else {0}

    def has_deleted_since(self, starts: Iterable[int], side: Lines, other: Lines) -> bool:
        """Whether the other side lacks a line that this one may have got from an uncommitted start."""
        own = _text(side) - _text(other)
        steps = ((self._texts[at], self._texts[at + 1]) for at in starts if at + 1 < len(self._texts))
        return any(own & (new - old) for old, new in steps)

    def is_reverted(self, side: bytes) -> bool:
        """Whether a side is an earlier version again, down to its stamps, and so may have undone edits."""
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
        if not last or _text([last]) <= own or any(_text([last]).isdisjoint(text) for text in self._texts):
            return False
        usual = usual_words(own)
        return not any(may_be_one_line(last, line, usual) for line in own - first)


def _lies_between(start: Lines, middle: Lines, end: Lines) -> bool:
    """Whether the shortest way from one text to another leads through a third."""
    step = distance(start, middle)
    return step > 0 and step + distance(middle, end) == distance(start, end)


def _without_extensions(side: Lines, old: Lines, new: Lines) -> Lines:
    """A side with a commit's new lines as they were committed, where it has ticked or continued them."""
    if not (lacking := set(new).difference(old, side)) or not (own := set(side).difference(old, new)):
        return side
    before = _text(old)
    added = [line for line in lacking if not any(extends(unticked(line), other) for other in before)]
    originals = {line: first for first, line in product(sorted(added), own) if extends(first, line)}
    return tuple(originals.get(line, line) for line in side)


def reconciled(versions: Sequence[bytes], ours: bytes, theirs: bytes, *, may_be_older: bool = False) -> bytes:
    """Both sides' edits in one text. `versions` are oldest first.

    A side `may_be_older` than them all if they are only the newest, or each device may have begun the page.
    """
    sides = lines_of(ours), lines_of(theirs)
    if sides[0] == sides[1]:
        return with_later_times(b"", ours, theirs)[1]
    history = History(versions)
    if not history.versions:
        raise RefusedError(NO_ANCESTOR)
    bases = _ancestors(history, *sides, share=1 if may_be_older else 0.5)
    result = merged_from_all((history.versions[base], ours, theirs) for base in sorted(bases))
    for side, other in ((ours, theirs), (theirs, ours)):
        are_committed = history.lines[-2:] == [lines_of(side), lines_of(other)]
        if history.is_reverted(side) and (lines_of(result) == lines_of(other) or not are_committed):
            raise RefusedError(UNCLEAR)
    return result


def _ancestors(history: History, ours: Lines, theirs: Lines, share: float) -> set[int]:
    """The indexes of the plausible common ancestors."""
    last = len(history.lines) - 1
    starts = {side: history.starts(side) for side in (ours, theirs)}
    for side, other in permutations(starts):
        if side == history.lines[last] and starts[other] == {last} and history.builds_on(last, other):
            return {last}  # that side was only saved again
    bases = set(map(min, product(starts[ours], starts[theirs])))
    if last in starts[ours]:  # that commit may hold the text that won the name, from a device that lagged
        bases.update(map(min, product(history.parents(last), starts[theirs] - {last})))
    # A conflict takes an edit on each side, so neither side is the ancestor itself.
    for at in range(last, 0, -1):
        if at in bases and history.lines[at] in starts:
            bases = bases - {at} | history.parents(at)
    if not bases or (not last and history.lines[0] in starts):
        raise RefusedError(NO_ANCESTOR)
    for side, other in permutations(starts):
        if 0 in starts[side] and history.may_predate(side, share):
            raise RefusedError(NO_ANCESTOR)
        if history.has_deleted_since([at for at in starts[side] if at < max(starts[other])], side, other):
            raise RefusedError(UNCLEAR)
    return bases


def merged_from_all(merges: Iterable[tuple[bytes, bytes, bytes]]) -> bytes:
    """The one result of several merges, each given as ancestor, our side and theirs."""
    result, *others = (_merged(*merge) for merge in merges)
    if any(lines_of(other) != lines_of(result) for other in others):
        raise RefusedError(UNCLEAR)
    return result


def _merged(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    try:
        result = merged(*with_later_times(base, ours, theirs))
    except OverlapError as overlap:
        raise RefusedError(f"both sides changed {overlap.where} of the page") from None
    old, one, other, now = map(lines_of, (base, ours, theirs, result))
    usual = usual_words(now)
    if any(may_be_one_line(*pair, usual) for pair in _rival_lines(old, one, other, now)):
        raise RefusedError(REWORDED)
    return result


def _rival_lines(base: Lines, ours: Lines, theirs: Lines, result: Lines) -> Iterator[tuple[bytes, bytes]]:
    """Pairs of a line that only we added and one that only they added, where they came to stand together.

    The true ancestor may be an uncommitted one that had one of them, which the other side reworded.
    """
    only_ours, only_theirs = _added(base, ours, theirs), _added(base, theirs, ours)
    unchanged = {*base, b"---"}
    for _, group in groupby(filter(bytes.strip, result), unchanged.__contains__):
        run = set(group)
        yield from product(run & only_ours, run & only_theirs)


def _added(base: Lines, side: Lines, other: Lines) -> set[bytes]:
    """The lines that only this side has, except those that tick or continue a line of the base."""
    return {
        line
        for hunk in hunks(base, side)
        for line in hunk.lines
        if not any(extends(old, line) for old in base[hunk.start : hunk.end])
    }.difference(base, other)
