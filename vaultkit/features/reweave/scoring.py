"""From the evidence for a link to its score, and to whether code may make it unasked. Pure."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from vaultkit.features.reweave.phrases import Sighting

CROWDED = 3  # pages with so many shared neighbours are easily found from each other already
LIKELY = 0.5
MOSTLY = 0.7
ALIKE = 0.15
SELDOM = 0.2
SMALL_VAULT = 20  # pages that may hold a name by design, where nothing is linked yet

# Log odds. docs/organizing.md says how they were chosen.
BASE = -7.9
WEIGHTS = {
    "mention": 3.7,
    "habit": 1.0,
    "length": 0.6,
    "exact": 1.3,
    "capitalised": 0.9,
    "setting": 0.7,
    "taken": -1.2,
    "echo": 5.5,
    "hints": 2.0,
    "similarity": 3.0,
    "peers": 2.1,
    "popularity": -0.4,
    "neighbours": 0.1,
    "crowded": -0.3,
    "returned": 1.1,
    "folder": 0.6,
    "new": 2.5,
    "stated": 6.0,
    "retired": -3.0,
}


class LinkSignals(NamedTuple):
    sightings: list[Sighting]
    echo: float  # how nearly the target is mentioned, where it is not
    hints: float
    similarity: float
    shared: int  # neighbours
    peers: float  # the share of the pages most like the source that link to the target
    popularity: int  # the links that the target has, which `habit` and `peers` would both reward
    is_returned: bool  # the target links to the source
    is_sibling: bool
    is_new: bool  # it was promoted lately, so nobody has had time to link its name
    is_stated: bool  # an observation or `superseded_by` says so
    is_retired: bool  # the target is superseded or archived


def habit(seen: Sighting) -> float:
    """The share of a phrase's uses that link to the target. Being its name counts as half a use."""
    return (seen.linked + seen.is_name / 2) / (seen.linked + seen.elsewhere + seen.plain + 1)


def _of_mention(seen: Sighting) -> Iterator[tuple[str, float]]:
    yield "mention", 1
    yield "habit", math.log(habit(seen))
    yield "length", math.log(min(seen.columns, 30))  # a long name is seldom there by chance
    yield "exact", seen.is_exact
    yield "capitalised", seen.is_capitalised
    yield "setting", seen.setting
    yield "taken", seen.is_taken


def strength(seen: Sighting) -> float:
    return sum(WEIGHTS[name] * value for name, value in _of_mention(seen))


def signals(evidence: LinkSignals) -> Iterator[tuple[str, float]]:
    if evidence.sightings:
        yield from _of_mention(max(evidence.sightings, key=strength))
    yield "echo", evidence.echo**2
    yield "hints", math.log1p(evidence.hints)
    yield "similarity", math.sqrt(evidence.similarity)
    yield "peers", math.sqrt(evidence.peers)
    yield "popularity", math.log1p(evidence.popularity)
    yield ("neighbours", evidence.shared) if evidence.shared < CROWDED else ("crowded", 1)
    yield "returned", evidence.is_returned
    yield "folder", evidence.is_sibling
    yield "new", evidence.is_new and any(seen.is_name for seen in evidence.sightings)
    yield "stated", evidence.is_stated
    yield "retired", evidence.is_retired


def score(evidence: LinkSignals) -> float:
    """From 0 to 1."""
    return 1 / (1 + math.exp(-BASE - sum(WEIGHTS[name] * value for name, value in signals(evidence))))


def is_faint(evidence: LinkSignals) -> bool:
    """Whether only a few words in common speak for a link, which is too little to ask a person about."""
    return not (
        evidence.sightings or evidence.is_stated or evidence.shared > 1 or evidence.similarity >= ALIKE
    )


def is_confident(seen: Sighting, score: float, *, is_new: bool, has_habits: bool) -> bool:
    """Whether a mention may be linked without asking."""
    if not seen.is_clear or seen.is_taken or _is_common(seen, has_habits):
        return False
    return habit(seen) >= MOSTLY or (seen.is_name and (is_new or not has_habits or score >= LIKELY))


def _is_common(seen: Sighting, has_habits: bool) -> bool:
    """Whether more pages leave the phrase plain than a name of its length would explain."""
    usual = max(seen.columns, 5) * len(seen.words.split())
    return habit(seen) < SELDOM and seen.plain > (
        usual if has_habits or seen.linked else max(usual, SMALL_VAULT)
    )
