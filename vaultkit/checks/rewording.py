"""Distinguishing a passage that was reworded, split or joined from one that says something new."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from vaultkit.markdown.reading.passages import sentences, states_facts, word_count

KEPT_SHARE = 0.5  # of a sentence's trigrams, those that old text must account for
GROWN_SHARE = 0.7  # of an old sentence's trigrams, those that a longer form of it must keep
MAX_REWRITTEN = 60  # trigrams, and so about as many characters
MAX_ADDED_WORDS = 2  # enough for "very" or "at first", and too few for "and it leaks"
LINK_WORDS = 6  # a key holds no link's words, which seem added when the link is removed
MAX_COMPARISONS = 200


def add_a_sentence(old: list[str], new: list[str]) -> list[bool]:
    """Return, for each new passage, whether it has a sentence that the old ones do not account for.

    Each old word accounts for one new word, so a sentence that is repeated is new too.
    """
    unused = Counter(plain for passage in old for plain in map(_plain, sentences(passage)))
    changed = [list(_changed(sentences(passage), unused)) for passage in new]
    unlinked = max(0, "".join(old).count("\1") - "".join(new).count("\1"))
    left = _without_verbatim(list(unused.elements()), changed)
    vanished = _Vanished(left, MAX_ADDED_WORDS + LINK_WORDS * unlinked)
    return [not all(map(vanished.take, passage)) for passage in changed]


def _changed(passage: list[str], unused: Counter[str]) -> Iterator[str]:
    """Yield the sentences that match no unused old one. Fragments count only if there is no claim."""
    claims = {one for one in passage if states_facts(one.encode())}
    for sentence in passage:
        if unused[plain := _plain(sentence)]:
            unused[plain] -= 1
        elif sentence in claims or not claims:
            yield plain


def _without_verbatim(old: list[str], changed: list[list[str]]) -> list[str]:
    """Remove from both sides the text that was only split differently. Return the rest of `old`."""
    # Of one length, so that an offset in the first holds in the second.
    running, broken = (f" {gap.join(old)} " for gap in " \n")
    for passage in changed:
        for sentence in list(passage):
            if (start := running.find(f" {sentence} ") + 1) > 0:
                end = start + len(sentence)
                passage.remove(sentence)
                running, broken = (f"{text[:start]}\n{text[end:]}" for text in (running, broken))
    return [one for one in map(str.strip, broken.split("\n")) if one]


class _OldSentence:
    """An old sentence's trigrams and word count that no new sentence has used yet."""

    def __init__(self, plain: str) -> None:
        self.trigrams, self.words = _trigrams(plain), word_count(plain)
        self.size = len(self.trigrams)


class _Vanished:
    """The old sentences that are gone, in order, against which new ones are matched."""

    def __init__(self, old: Iterable[str], max_added_words: int) -> None:
        self._left, self._max_added_words = list(map(_OldSentence, old)), max_added_words

    def take(self, sentence: str) -> bool:
        """Whether a sentence is made of the closest old one and its neighbours, which are then used up."""
        wanted, words, near = _trigrams(sentence), word_count(sentence), self._left[:MAX_COMPARISONS]
        if not near:
            return False
        closest = max(near, key=lambda old: (len(wanted & old.trigrams), -len(old.trigrams)))
        has_grown = len(wanted & closest.trigrams) >= GROWN_SHARE * closest.size
        at, sources, missing = near.index(closest), [closest], wanted - closest.trigrams
        for neighbours in (reversed(near[:at]), near[at + 1 :]):
            for old in neighbours:
                if len(missing & old.trigrams) <= KEPT_SHARE * min(len(missing), len(old.trigrams)):
                    break
                sources.append(old)
                missing -= old.trigrams
        if len(missing) > MAX_REWRITTEN or not (has_grown or len(missing) <= (1 - KEPT_SHARE) * len(wanted)):
            return False
        if words > sum(old.words for old in sources) + self._max_added_words:
            return False
        for old in sources:
            old.trigrams -= wanted
            old.words, words = max(0, old.words - words), max(0, words - old.words)
        self._left[: len(near)] = [old for old in near if len(old.trigrams) * 10 > old.size]
        return True


def _plain(sentence: str) -> str:
    return " ".join(re.findall(r"\w+", sentence.casefold()))


def _trigrams(plain: str) -> set[str]:
    padded = f" {plain} "
    return {padded[at : at + 3] for at in range(len(plain))}
