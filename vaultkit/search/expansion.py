"""Widening a query by what the vault itself says: its aliases, its links' labels, and its links."""

import math
from collections.abc import Mapping

from vaultkit.search.candidates import Candidates
from vaultkit.search.index import TextIndex
from vaultkit.search.query import WEAK, Term
from vaultkit.search.words import tokens

LONGEST_NAME = 12  # in tokens, which in CJK are characters
LEADERS = 3
LINK = 0.1  # the share of a leader's score that a page gains as the only one that it links to


def synonyms(index: TextIndex, candidates: Candidates) -> list[Term]:
    """Other names for what the query names. They weigh as much of the query as the longest name covers."""
    words = tokens(candidates.request.query.text)
    phrases = {
        " ".join(words[at : at + length]) for at in range(len(words)) for length in range(1, LONGEST_NAME + 1)
    }
    pairs = [
        (phrase, other)
        for phrase, other, page in index.synonyms(phrases)
        if other not in phrases
        and page in candidates.paths
        and candidates.request.sees(candidates.paths[page])
    ]
    longest = max((len(phrase.split()) for phrase, _ in pairs), default=0)
    others = dict.fromkeys(other for phrase, other in pairs if len(phrase.split()) == longest)
    return [Term(other, WEAK * longest / len(words) / len(others)) for other in others]


def linked(candidates: Candidates, scores: Mapping[int, float]) -> dict[int, float]:
    """What other pages gain from being linked by the best ones. Generated links are no evidence."""
    gains: dict[int, float] = {}
    leaders = candidates.best(scores, LEADERS)[:LEADERS]
    for leader in leaders:
        targets = candidates.view.cited(candidates.paths[leader])
        for page in map(candidates.numbers.get, targets):
            if page is not None and page in scores and page not in leaders:
                gains[page] = max(gains.get(page, 0), LINK * scores[leader] / math.sqrt(len(targets)))
    return gains
