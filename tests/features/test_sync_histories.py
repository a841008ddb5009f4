"""Merges of random two-device histories are right, or left to the owner. tests/histories.py runs more."""

from collections import Counter

import pytest
from histories import history, merge_as_returned_draft, merge_in_memory, merge_with_git, saved, verdict

from vaultkit import RefusedError
from vaultkit.features.sync.ancestor import merge_sides
from vaultkit.markdown.merging.threeway import three_way_merge


@pytest.mark.parametrize("merge", [merge_in_memory, merge_as_returned_draft])
def test_no_merge_is_wrong_and_most_need_nobody(merge):
    pasts = {seed: history(seed) for seed in range(600)}
    verdicts = {seed: verdict(past, merge(past)) for seed, past in pasts.items()}
    assert [seed for seed, found in verdicts.items() if found == "wrong"] == []
    tally = Counter(verdicts.values())
    assert tally["merged"] > 300 and tally["undecidable"] < 12


def test_the_oracle_notices_a_merge_from_the_wrong_ancestor():
    def from_the_last_commit(past):
        try:
            return three_way_merge(saved(past.states[past.commits[-1]]), *past.sides)
        except RefusedError:
            return None

    assert sum(verdict(past, from_the_last_commit(past)) == "wrong" for past in map(history, range(100))) > 20


@pytest.mark.parametrize("seed", range(4))
def test_the_command_merges_as_the_function_does(tmp_path, seed):
    past = history(seed)
    assert merge_with_git(past, tmp_path) == merge_in_memory(past)


def page(*lines):
    return "".join(f"- {line}\n" for line in lines).encode()


def outcome(versions, one, other):
    """The merged lines or None, which must not depend on the side that won the page's name."""
    found = []
    for sides in ((one, other), (other, one)):
        try:
            found.append(
                sorted(merge_sides([page(*v) for v in versions], *(page(*s) for s in sides)).splitlines())
            )
        except RefusedError:
            found.append(None)
    assert found[0] == found[1]
    return found[0]


A, B, C, END = "Order slip", "Mix glaze", "Load the kiln", "Lock up"
OPEN, DONE = "[ ] Wedge clay", "[x] Wedge clay"
CASES = {
    "both append": ([[A, END], [A, END, B]], [A, END, B], [A, END, C], [A, END, B, C]),
    "the phone ticks what was last added": (
        [[END], [OPEN, END]],
        [OPEN, END, A],
        [DONE, END],
        [DONE, END, A],
    ),
    "a deletion and a tick share a commit": (
        [[A, OPEN, END], [DONE, END]],
        [DONE, END, B],
        [A, DONE, END],
        [DONE, END, B],
    ),
    "later commits prove that a line was seen": (
        [[END], [A, END], [A, B, END], [A, B, C, END], [A, B, C, END, OPEN]],
        [A, B, C, END, DONE],
        [B, C, END, OPEN],
        [B, C, END, DONE],
    ),
    "half a commit was missed or deleted": ([[END], [A, B, END]], [A, B, END, C], [OPEN, A, END], None),
    "an uncommitted line is ticked on one side": ([[A, END]], [A, END, OPEN], [A, END, DONE], None),
    "an uncommitted line is reworded": (
        [[A, END]],
        [A, END, "Fire to cone 6"],
        [A, END, "Fire to cone 10"],
        None,
    ),
    "an uncommitted line keeps one short word of three": (
        [[A, END]],
        [A, END, "Buy feldspar tomorrow"],
        [A, END, "Buy whiting instead"],
        None,
    ),
    "a deleted task is ticked": ([[OPEN, A, END], [A, END]], [A, END, B], [DONE, A, END], None),
    "the first commit may be newer than the phone's start": (
        [[A, B, END]],
        [C, A, B, END],
        [OPEN, A, B],
        None,
    ),
    "both add one line, in two places": ([[A, END]], [B, A, END], [A, END, B], None),
    "either of two like lines was deleted": ([[OPEN, OPEN, END]], [OPEN, END], [DONE, OPEN, END], None),
}


@pytest.mark.parametrize("case", CASES)
def test_the_outcome_when(case):
    *arranged, lines = CASES[case]
    assert outcome(*arranged) == (lines and sorted(page(*lines).splitlines()))


STAMPS = [
    ("modified", "2026-02-20T08:00", "2026-03-01T09:30", "2026-03-01T10:15"),
    ("updated", "'2026-02-20'", "'2026-02-28'", "'2026-03-01'"),
    (
        "last_modified_at",
        "2026-02-20 08:00:00+00:00",
        "2026-03-01 12:00:00+09:00",
        "2026-03-01 08:00:00+00:00",
    ),
    ("lastmod", "1771574400000", "1772357400000", "1772360100000"),
    ("Date Updated", "20.02.2026 08:00", "28.02.2026 23:00", "01.03.2026 07:00"),
    (
        "date modified",
        "Friday, February 20th 2026, 8:00:00 am",
        "Sunday, March 1st 2026, 11:30:00 am",
        "Sunday, March 1st 2026, 1:15:00 pm",
    ),
]


@pytest.mark.parametrize("eol", [b"\n", b"\r\n"])
@pytest.mark.parametrize(("key", "old", "earlier", "later"), STAMPS)
def test_the_later_stamp_is_kept(key, old, earlier, later, eol):
    def stamped(time, *lines):
        return (f"---\n{key}: {time}\n---\n".encode() + page(*lines)).replace(b"\n", eol)

    for laptops, phones in ((earlier, later), (later, earlier)):
        laptop, phone = stamped(laptops, B, A, END), stamped(phones, A, END, C)
        for versions in ([stamped(old, A, END)], [stamped(old, A, END), laptop]):
            assert merge_sides(versions, laptop, phone) == stamped(later, B, A, END, C)
        assert merge_sides([], laptop, stamped(phones, B, A, END)) == stamped(later, B, A, END)


@pytest.mark.parametrize("lines", ["due: 2026-03-0{}", "updated: by shift {}"])
def test_what_is_no_stamp_is_a_conflict(lines):
    base, ours, theirs = (f"---\n{lines.format(n)}\n---\nText.\n".encode() for n in (1, 2, 3))
    with pytest.raises(RefusedError, match="both sides changed line 2"):
        merge_sides([base], ours, theirs)
