"""Scoring a possible link by a logistic model, and deciding whether to make it without asking."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from vaultkit.features.reweave.phrases import PlainMention

CROWDED = 3  # pages with so many shared neighbours are easily found from each other already
LIKELY = 0.5
MOSTLY = 0.7
ALIKE = 0.15
SELDOM = 0.2
SMALL_VAULT = 20  # pages that may hold a name by design, where nothing is linked yet

# Log odds. docs/reference/organizing.md says how they were chosen.
BASE = -7.9
WEIGHTS = {
    "mention": 3.7,
    "link rate": 1.0,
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
    """The evidence for one possible link."""

    mentions: list[PlainMention]
    echo: float  # how nearly the target is mentioned, where it is not
    hints: float  # how much the source uses rare words of the target's names
    similarity: float
    shared: int  # neighbours
    peers: float  # the share of the pages most like the source that link to the target
    popularity: int  # the links that the target has, which `link_rate` and `peers` would both reward
    is_returned: bool  # the target links to the source
    is_sibling: bool
    is_new: bool  # it was promoted lately, so nobody has had time to link its name
    is_stated: bool  # an observation or `superseded_by` says so
    is_retired: bool  # the target is superseded or archived


def link_rate(seen: PlainMention) -> float:
    """Return the share of a phrase's uses that link to the target. Being its name counts as half a use."""
    return (seen.linked + seen.is_name / 2) / (seen.linked + seen.elsewhere + seen.plain + 1)


def _of_mention(seen: PlainMention) -> Iterator[tuple[str, float]]:
    yield "mention", 1
    yield "link rate", math.log(link_rate(seen))
    yield "length", math.log(min(seen.columns, 30))  # a long name is seldom there by chance
    yield "exact", seen.is_exact
    yield "capitalised", seen.is_capitalised
    yield "setting", seen.setting
    yield "taken", seen.is_taken


def strength(seen: PlainMention) -> float:
    """Return the log odds that one mention adds to a score."""
    return sum(WEIGHTS[name] * value for name, value in _of_mention(seen))


def signals(evidence: LinkSignals) -> Iterator[tuple[str, float]]:
    """Yield each input of the model, by its key in WEIGHTS."""
    if evidence.mentions:
        yield from _of_mention(max(evidence.mentions, key=strength))
    yield "echo", evidence.echo**2
    yield "hints", math.log1p(evidence.hints)
    yield "similarity", math.sqrt(evidence.similarity)
    yield "peers", math.sqrt(evidence.peers)
    yield "popularity", math.log1p(evidence.popularity)
    yield ("neighbours", evidence.shared) if evidence.shared < CROWDED else ("crowded", 1)
    yield "returned", evidence.is_returned
    yield "folder", evidence.is_sibling
    yield "new", evidence.is_new and any(seen.is_name for seen in evidence.mentions)
    yield "stated", evidence.is_stated
    yield "retired", evidence.is_retired


def score(evidence: LinkSignals) -> float:
    """Return the likelihood that a link is wanted, from 0 to 1."""
    return 1 / (1 + math.exp(-BASE - sum(WEIGHTS[name] * value for name, value in signals(evidence))))


def is_weak(evidence: LinkSignals) -> bool:
    """Whether only a few words in common speak for a link, which is too little to ask a person about."""
    return not (
        evidence.mentions or evidence.is_stated or evidence.shared > 1 or evidence.similarity >= ALIKE
    )


def is_confident(seen: PlainMention, score: float, *, is_new: bool, is_well_linked: bool) -> bool:
    """Whether a mention may be linked without asking."""
    if not seen.is_clear or seen.is_taken or _is_common(seen, is_well_linked):
        return False
    return link_rate(seen) >= MOSTLY or (seen.is_name and (is_new or not is_well_linked or score >= LIKELY))


def _is_common(seen: PlainMention, is_well_linked: bool) -> bool:
    """Whether the phrase is left unlinked too often to be a name, given its length."""
    usual = max(seen.columns, 5) * len(seen.words.split())
    return link_rate(seen) < SELDOM and seen.plain > (
        usual if is_well_linked or seen.linked else max(usual, SMALL_VAULT)
    )
