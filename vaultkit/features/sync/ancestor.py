"""Three-way merges without a recorded common ancestor, which is inferred from the committed versions.

An ancestor that is too new drops a side's additions, and one that is too old its deletions. So the sides
are merged from every plausible ancestor, and the merge stands only if all give the same text.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, permutations, product

from vaultkit.errors import RefusedError
from vaultkit.features.sync.starts import History, Lines, lines_of
from vaultkit.markdown.merging.diff import extends, hunks, may_be_one_line, usual_words
from vaultkit.markdown.merging.modified_times import with_later_times
from vaultkit.markdown.merging.threeway import OverlapError, three_way_merge

NO_ANCESTOR = "no committed version is known to lie behind both sides"
UNCLEAR = "one side lacks committed changes, and may have either missed them or taken them back"
REWORDED = "the sides have similar new lines, which may be two lines or two wordings of one"


def merge_sides(
    versions: Sequence[bytes], ours: bytes, theirs: bytes, *, may_be_older: bool = False
) -> bytes:
    """Merge both sides' edits, or raise RefusedError. `versions` are oldest first.

    `may_be_older` means that a side may predate them all: history was cut, or both devices began the page.
    """
    sides = lines_of(ours), lines_of(theirs)
    if sides[0] == sides[1]:
        return with_later_times(b"", ours, theirs)[1]
    history = History(versions)
    if not history.versions:
        raise RefusedError(NO_ANCESTOR)
    bases = _ancestors(history, *sides, share=1 if may_be_older else 0.5)
    result = merge_unanimously((history.versions[base], ours, theirs) for base in sorted(bases))
    for side, other in ((ours, theirs), (theirs, ours)):
        are_committed = history.lines[-2:] == [lines_of(side), lines_of(other)]
        if history.is_reverted(side) and (lines_of(result) == lines_of(other) or not are_committed):
            raise RefusedError(UNCLEAR)
    return result


def _ancestors(history: History, ours: Lines, theirs: Lines, share: float) -> set[int]:
    """Return the indexes of the plausible common ancestors."""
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


def ancestors_of_edit(versions: Sequence[bytes], edited: bytes) -> list[bytes]:
    """Return the plausible common ancestors of an edited text and a descendant of the last version."""
    history, side = History(versions), lines_of(edited)
    starts = history.starts(side)
    if not starts or (0 in starts and history.may_predate(side, 0)):
        raise RefusedError(NO_ANCESTOR)
    if history.is_reverted(edited) or history.has_deleted_since(starts, side, history.lines[-1]):
        raise RefusedError(UNCLEAR)
    return [history.versions[at] for at in sorted(starts)]


def merge_unanimously(merges: Iterable[tuple[bytes, bytes, bytes]]) -> bytes:
    """Run several merges, each (ancestor, ours, theirs), and return the result if they all agree."""
    result, *others = (_merged(*merge) for merge in merges)
    if any(lines_of(other) != lines_of(result) for other in others):
        raise RefusedError(UNCLEAR)
    return result


def _merged(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    try:
        result = three_way_merge(*with_later_times(base, ours, theirs))
    except OverlapError as overlap:
        raise RefusedError(f"both sides changed {overlap.where} of the page") from None
    old, one, other, now = map(lines_of, (base, ours, theirs, result))
    usual = usual_words(now)
    if any(may_be_one_line(*pair, usual) for pair in _rival_lines(old, one, other, now)):
        raise RefusedError(REWORDED)
    return result


def _rival_lines(base: Lines, ours: Lines, theirs: Lines, result: Lines) -> Iterator[tuple[bytes, bytes]]:
    """Yield pairs of a line that only we added and one that only they added, in one run of new lines.

    The true ancestor may be an uncommitted one that had one of them, which the other side reworded.
    """
    only_ours, only_theirs = _added(base, ours, theirs), _added(base, theirs, ours)
    unchanged = {*base, b"---"}
    for _, group in groupby(filter(bytes.strip, result), unchanged.__contains__):
        run = set(group)
        yield from product(run & only_ours, run & only_theirs)


def _added(base: Lines, side: Lines, other: Lines) -> set[bytes]:
    """Return the lines that only this side has, except those that tick or continue a line of the base."""
    return {
        line
        for hunk in hunks(base, side)
        for line in hunk.lines
        if not any(extends(old, line) for old in base[hunk.start : hunk.end])
    }.difference(base, other)
