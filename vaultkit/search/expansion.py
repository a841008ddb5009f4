"""Widening a query by what the vault itself says: its aliases, its links' labels, and its links."""

import math
from collections.abc import Mapping

from vaultkit.markdown.resolve import LinkResolver
from vaultkit.search.candidates import Candidates
from vaultkit.search.index import TextIndex
from vaultkit.search.keywords import KeywordMatch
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
    pairs = [(phrase, other) for phrase, other in index.synonyms(phrases) if other not in phrases]
    longest = max((len(phrase.split()) for phrase, _ in pairs), default=0)
    others = dict.fromkeys(other for phrase, other in pairs if len(phrase.split()) == longest)
    return [Term(other, WEAK * longest / len(words) / len(others)) for other in others]


def linked(candidates: Candidates, ranked: Mapping[int, KeywordMatch]) -> dict[int, KeywordMatch]:
    """The pages that the best ones link to gain a little. Generated links are no evidence."""
    resolver = LinkResolver(
        candidates.paths[page] for page in ranked
    )  # that of a whole vault is slow to make
    leaders, found = list(ranked)[:LEADERS], dict(ranked)
    for leader in leaders:
        path = candidates.paths[leader]
        names = {link.target for link in candidates.page(leader).links if link.place in ("body", "property")}
        for target in filter(None, {resolver.resolve(name, path) for name in names}):
            if (page := candidates.numbers[target]) not in leaders:
                score = ranked[page].score + LINK * ranked[leader].score / math.sqrt(len(names))
                found[page] = found[page]._replace(score=max(score, found[page].score))
    return found
