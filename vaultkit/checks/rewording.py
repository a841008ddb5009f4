"""Telling a passage that was reworded, split or joined from one that says something new."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from vaultkit.pages.reading.passages import sentences, states_facts

KEPT_SHARE = 0.5  # of a sentence's trigrams, those that old text must account for
GROWN_SHARE = 0.7  # of an old sentence's trigrams, those that a longer form of it must keep
MAX_GROWTH = 60  # trigrams, and so about as many characters; more is a new claim
MAX_COMPARISONS = 200


def add_a_sentence(old: Iterable[str], new: list[str]) -> list[bool]:
    """For each new passage, whether it has a sentence that the old passages do not account for.

    Each old word accounts for one new word, so a sentence that is repeated is new too.
    """
    unused = Counter(plain for passage in old for plain in map(_plain, sentences(passage)))
    changed = [list(_changed(sentences(passage), unused)) for passage in new]
    vanished = _Vanished(_without_verbatim(list(unused.elements()), changed))
    return [not all(map(vanished.take, passage)) for passage in changed]


def _changed(passage: list[str], unused: Counter[str]) -> Iterator[str]:
    """The sentences that are not among the unused old ones. Fragments count only where there is no more."""
    claims = {one for one in passage if states_facts(one.encode())}
    for sentence in passage:
        if unused[plain := _plain(sentence)]:
            unused[plain] -= 1
        elif sentence in claims or not claims:
            yield plain


def _without_verbatim(old: list[str], changed: list[list[str]]) -> list[str]:
    """Strike from both sides the words that only break at other places, and return what is left of `old`."""
    # Of one length, so that an offset in the first holds in the second.
    running, broken = (f" {gap.join(old)} " for gap in " \n")
    for passage in changed:
        for sentence in list(passage):
            if (start := running.find(f" {sentence} ") + 1) > 0:
                end = start + len(sentence)
                passage.remove(sentence)
                running, broken = (f"{text[:start]}\n{text[end:]}" for text in (running, broken))
    return [one for one in map(str.strip, broken.split("\n")) if one]


class _Vanished:
    """Old sentences that are gone, in order, with the trigrams of each that nothing has taken yet."""

    def __init__(self, old: Iterable[str]) -> None:
        self._left = [(len(trigrams), trigrams) for trigrams in map(_trigrams, old)]

    def take(self, sentence: str) -> bool:
        """Whether a sentence is made of the closest old one and its neighbours, which are then used up."""
        wanted, near = _trigrams(sentence), self._left[:MAX_COMPARISONS]
        if not near:
            return False
        best = max(range(len(near)), key=lambda at: (len(wanted & near[at][1]), -len(near[at][1])))
        size, closest = near[best]
        has_grown = len(wanted & closest) >= GROWN_SHARE * size
        sources, missing = [closest], wanted - closest
        for neighbours in (reversed(near[:best]), near[best + 1 :]):
            for _, trigrams in neighbours:
                if len(missing & trigrams) <= KEPT_SHARE * min(len(missing), len(trigrams)):
                    break
                sources.append(trigrams)
                missing -= trigrams
        if len(missing) > MAX_GROWTH or not (has_grown or len(missing) <= (1 - KEPT_SHARE) * len(wanted)):
            return False
        for trigrams in sources:
            trigrams -= wanted
        self._left[: len(near)] = [(size, left) for size, left in near if len(left) * 10 > size]
        return True


def _plain(sentence: str) -> str:
    return " ".join(re.findall(r"\w+", sentence.casefold()))


def _trigrams(plain: str) -> set[str]:
    padded = f" {plain} "
    return {padded[at : at + 3] for at in range(len(plain))}
