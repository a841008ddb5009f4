"""A source's sentences, and which of them bear on a claim."""

from collections import defaultdict
from math import log

from vaultkit.evidence.sentences import Sentence, split_sentences
from vaultkit.evidence.terms import terms

MOST_SENTENCES = 4


class Source:
    """A Markdown or plain text that claims are judged against. It is split and indexed once."""

    def __init__(self, text: str, title: str = "") -> None:
        self.text, self.title = text, title
        self.sentences = split_sentences(text)
        self.places: dict[str, set[int]] = defaultdict(set)  # the sentences that have each term
        for at, sentence in enumerate(self.sentences):
            for term in terms(sentence.text):
                self.places[term].add(at)

    def weight(self, term: str) -> float:
        """Return how much a term tells, which is more the rarer it is."""
        return log(1 + (len(self.sentences) + 1) / (len(self.places.get(term, ())) + 1))

    def bearing_on(self, claim: str, most: int = MOST_SENTENCES) -> list[Sentence]:
        """Return the few sentences that together have most of a claim's rare terms, the closest first."""
        wanted, picked = set(terms(claim)), list[int]()
        while len(picked) < most:
            gains: dict[int, float] = defaultdict(float)
            for term in sorted(wanted):
                for at in self.places.get(term, ()):
                    gains[at] += self.weight(term)
            if not gains:
                break
            picked.append(max(gains, key=lambda at: (gains[at], -at)))
            wanted = {term for term in wanted if picked[-1] not in self.places.get(term, ())}
        return [self.sentences[at] for at in picked]
