"""Random histories of one page on a laptop and a phone, with the merge that each should give.

    python tests/histories.py 10000 --seed 1000000         # the merge alone
    python tests/histories.py 10000 --seed 1000000 --draft # that of a draft which comes back
    python tests/histories.py 300 --seed 1000000 --git     # `vault sync merge` in real repositories

Every line has an identity that its edits keep, so the right merge follows from what really happened.
"""

import argparse
import random
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import count
from pathlib import Path
from typing import NamedTuple

from support import git, repository, write

from vaultkit import RefusedError
from vaultkit.features.sync.ancestor import ancestors_of_edit, merge_sides, merge_unanimously

PAGE, COPY = "Studio.md", "Studio.sync-conflict-20260301-101500-PHONE77.md"
VOCABULARY = """
kiln glaze wheel clay slip shelf cone bisque ash feldspar order call sweep fix load mix sieve wax trim fire
paper printer studio bucket sponge brush oxide cobalt copper iron tile bowl jug vase lid handle foot rim
invoice market student lesson window door belt pedal burner damper brick mortar gloves apron scale ledger
van parcel label photo gallery deposit rent ladder lamp heater sink drain towel crate rack board wire knife
"""
WORDS = VOCABULARY.split()
REPEATED = ["", "", "", "- Swept up", "- [ ] Water the plants", "***"]
ORDER = "the order of the lines"
EDITS = {"add": 8, "append": 4, "repeat": 2, "delete": 4, "reword": 4, "tick": 4, "property": 2}


class Line(NamedTuple):
    id: int | str  # a property's is its key
    text: str


Version = tuple[Line, ...]


class History(NamedTuple):
    states: list[Version]  # all that the laptop ever saved
    commits: list[int]  # the states that were committed
    fork: int  # the state from which the phone started
    phone: Version
    repeated: list[Line]  # what the phone's edits left, where the laptop made the very same ones
    phone_wins: bool  # the page's name
    timer: str  # what a backup timer commits after the conflict: "nothing", "both" or the "page" alone

    @property
    def sides(self):
        """The page and its conflict copy."""
        sides = saved(self.states[-1]), saved(self.phone)
        return sides[::-1] if self.phone_wins else sides

    @property
    def versions(self):
        """What git holds of the page from before the copy was committed."""
        return [saved(self.states[at]) for at in self.commits] + [self.sides[0]] * (self.timer == "page")


def saved(version):
    properties = "".join(f"{line.text}\n" for line in version if isinstance(line.id, str))
    body = "".join(f"{line.text}\n" for line in version if isinstance(line.id, int))
    return (f"---\n{properties}---\n{body}" if properties else body).encode()


class Typist:
    """Edits a page in a style of its own: what its lines look like, and which edits are frequent."""

    def __init__(self, seed):
        self.random, self._ids = random.Random(seed), count(1)
        self._shapes = self.random.choice(
            [["- [ ] {}", "- {}"], ["- [ ] {}", "- {}", "{}.", "## {}"], ["{}"]]
        )
        self._numbered = self.random.choice([None, None, "line {}", "note number {} about"])
        self._weights = [weight * self.random.choice([0.3, 1, 1, 2]) for weight in EDITS.values()]

    def _words(self, least, most):
        return " ".join(self.random.sample(WORDS, self.random.randint(least, most)))

    def _line(self):
        id = next(self._ids)
        words = f"{self._numbered.format(id)} {self._words(1, 1)}" if self._numbered else self._words(3, 7)
        return Line(id, self.random.choice(self._shapes).format(words))

    def _repeated(self):
        return Line(next(self._ids), self.random.choice(REPEATED))

    def page(self):
        keys = self.random.choice([[], ["cone"], ["cone", "status", "kiln"]])
        body = [
            self._repeated() if self.random.random() < 0.2 else self._line()
            for _ in range(self.random.randint(3, 24))
        ]
        return (*(Line(key, f"{key}: {self._words(1, 1)}") for key in keys), self._line(), *body)

    def edit(self, version):
        """An edit, as the line that it leaves (or None), that line's id, and the id of the line above."""
        kind = self.random.choices([*EDITS], self._weights)[0]
        body = [line for line in version if isinstance(line.id, int)]
        line, tasks = self.random.choice(body), [one for one in body if one.text.startswith("- [")]
        if kind == "delete" and len(body) > 2:
            return None, line.id, None
        if kind == "reword" and line.text not in REPEATED:
            return line._replace(text=self._reworded(line.text)), line.id, None
        if kind == "tick" and tasks:
            id, text = self.random.choice(tasks)
            return (
                Line(id, text.replace("[ ]", "[x]") if "[ ]" in text else text.replace("[x]", "[ ]")),
                id,
                None,
            )
        if kind == "property" and isinstance(version[0].id, str):
            key = self.random.choice(["cone", "status", "kiln", "shelf"])
            return Line(key, f"{key}: {self._words(1, 1)}"), key, version[0].id
        new = self._repeated() if kind == "repeat" else self._line()
        return new, new.id, (body[-1] if kind == "append" else line).id

    def _reworded(self, text):
        start, _, last = text.rpartition(" ")
        new = self._words(1, 1)
        return self.random.choice([f"{text} {new}", f"{start} {new}", f"{start} {new} {last}", f"{text}s"])


def edited(version, edit):
    """The version after an edit. One that another device made does nothing where its line is not."""
    new, id, above = edit
    if any(line.id == id for line in version):
        return tuple(filter(None, (new if line.id == id else line for line in version)))
    return tuple(one for line in version for one in ((line, new) if line.id == above else (line,)))


def history(seed):
    typist = Typist(seed)
    dice = typist.random
    states, edits = [typist.page()], []
    for _ in range(dice.choice([1, 2, 3, 4, 6, 8, 14])):
        edits.append(typist.edit(states[-1]))
        states.append(edited(states[-1], edits[-1]))
    often = dice.choice([0.2, 0.5, 0.9])
    commits = [0, *(at for at in range(1, len(states)) if dice.random() < often)]
    fork = dice.randrange(len(edits))
    phone, repeated = states[fork], []
    for _ in range(dice.randint(1, 3)):
        at = dice.randrange(fork, len(edits))
        was = [[line for line in version if line.id == edits[at][1]] for version in (states[at], phone)]
        is_same_edit = dice.random() < 0.15 and was[0] == was[1]
        repeated += filter(None, [is_same_edit and edits[at][0]])
        phone = edited(phone, edits[at] if is_same_edit else typist.edit(phone))
    if saved(states[fork]) in (saved(phone), saved(states[-1])):  # no conflict arises
        return history(f"{seed}+")
    timer = dice.choice(["nothing", "nothing", "both", "page"])
    return History(states, commits, fork, phone, repeated, dice.random() < 0.5, timer)


def mistakes(past, result):
    """The ids of the lines that a merge has lost, restored, doubled, misplaced or settled by itself."""
    base, laptop, phone = map(dict, (past.states[past.fork], past.states[-1], past.phone))
    expected, wrong = {}, set()
    for id in {*base, *laptop, *phone}:
        old, one, other = base.get(id), laptop.get(id), phone.get(id)
        expected[id] = other if one == old else one
        if len({old, one, other}) == 3:  # a true conflict, unless the laptop went on from the phone's edit
            expected[id] = one
            if not any(Line(id, other) in state for state in past.states[past.fork :]):
                wrong.add(id)
    lines = [line for line in result.decode().splitlines() if line not in ("", "---")]
    wanted, found = Counter(filter(None, expected.values())), Counter(lines)
    texts = {*(wanted - found), *(found - wanted)}
    wrong |= {id for version in (base, laptop, phone) for id, text in version.items() if text in texts}
    if texts and not wrong:
        return texts
    for side in (laptop, phone):
        order = [
            lines.index(text) for id in side if (text := expected[id]) not in REPEATED and found[text] == 1
        ]
        if not wrong and order != sorted(order):
            return {ORDER}
    return wrong


def undone(past):
    """The texts whose edit a side exactly took back, so that a plainer history leaves the same files.

    It deleted a new line, cleared a new tick or typed an old line again. That can be seen only if the edit
    was committed, and the side kept new text from the same commit or a later one.
    """
    found = set()
    counts = [Counter(line.text for line in state) for state in past.states[: past.fork + 1]]
    for side in (past.states[-1], past.phone):
        now = Counter(line.text for line in side)
        for at in range(1, past.fork + 1):
            before, after = counts[at - 1], counts[at]
            for text in (after - before) & (counts[-1] - now) | (before - after) & (now - counts[-1]):
                if not (after[text] > before[text] and text not in REPEATED and _shows(past, side, at, text)):
                    found.add(text)
    return found


def _shows(past, side, at, text):
    known = {line.id for line in past.states[max(commit for commit in past.commits if commit < at)]}
    kept = {line for line in side if line.id not in known and line.text not in REPEATED}
    versions = (past.states[commit] for commit in past.commits if at <= commit <= past.fork)
    return any(text in dict(version).values() and kept.intersection(version) for version in versions)


def typed_twice(past):
    """The texts that were added or removed in two lines since the fork. The files show one edit, or none."""
    base = set(past.states[past.fork])
    changed = (set(past.states[-1]) ^ base) | (set(past.phone) ^ base)
    return {text for text, lines in Counter(line.text for line in changed).items() if lines > 1}


def changed_again(past):
    """The texts of edits that both sides made and one then changed. They look as if they had been synced."""
    return {line.text for line in past.repeated if line not in past.phone or line not in past.states[-1]}


def verdict(past, result):
    if result is None:
        return "left to the owner"
    if not (wrong := mistakes(past, result)):
        return "merged"
    if saved(past.phone) in (saved(past.states[at]) for at in past.commits if at < past.fork):
        return "undecidable"  # the phone took back all since a commit, and did nothing else
    excused = undone(past) | typed_twice(past) | changed_again(past)
    ids = {line.id for version in (*past.states, past.phone) for line in version if line.text in excused}
    if wrong == {ORDER}:
        return "undecidable" if any(typed_twice(past)) else "wrong"
    return "undecidable" if wrong <= ids else "wrong"


def merge_in_memory(past):
    try:
        return merge_sides(past.versions, *past.sides)
    except RefusedError:
        return None


def merge_as_returned_draft(past):
    """The laptop's last state is promoted, which commits it, and then the phone's comes back."""
    versions, phone = [saved(past.states[at]) for at in (*past.commits, -1)], saved(past.phone)
    try:
        return merge_unanimously((base, versions[-1], phone) for base in ancestors_of_edit(versions, phone))
    except RefusedError:
        return None


def merge_with_git(past, folder):
    first, *later = (saved(past.states[at]) for at in past.commits)
    root = repository(folder, {PAGE: first})
    for version in later:
        git(write(root, {PAGE: version}), "commit", "-qam", "Edit", "--allow-empty")
    write(root, dict(zip((PAGE, COPY), past.sides, strict=True)))
    if past.timer != "nothing":
        git(root, "add", PAGE if past.timer == "page" else ".")
        git(root, "commit", "-qm", "Backup", "--allow-empty")
    done = subprocess.run(
        [Path(sys.executable).with_name("vault"), "-C", root, "sync", "merge"], capture_output=True
    )
    assert not done.stderr, done.stderr
    if not (root / COPY).exists():
        return (root / PAGE).read_bytes()
    assert ((root / PAGE).read_bytes(), (root / COPY).read_bytes()) == past.sides
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("count", type=int)
    parser.add_argument("--seed", type=int, default=0, help="the first one")
    parser.add_argument("--git", action="store_true")
    parser.add_argument("--draft", action="store_true")
    options, tally = parser.parse_args(), Counter()
    for seed in range(options.seed, options.seed + options.count):
        past = history(seed)
        if options.git:
            with tempfile.TemporaryDirectory() as folder:
                found = verdict(past, merge_with_git(past, Path(folder)))
        else:
            found = verdict(past, (merge_as_returned_draft if options.draft else merge_in_memory)(past))
        tally[found] += 1
        if found == "wrong":
            print(f"wrong: seed {seed}")
    print(", ".join(f"{number} {found}" for found, number in tally.most_common()))
    return bool(tally["wrong"])


if __name__ == "__main__":
    sys.exit(main())
