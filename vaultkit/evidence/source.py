"""A source's sentences, and which of them bear on a claim."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from math import log

from vaultkit.evidence.amounts import Amount
from vaultkit.evidence.remarks import Remark, read_remarks
from vaultkit.evidence.sentences import Sentence, split_sentences
from vaultkit.evidence.terms import SAMPLE, Term, language_of, read_terms

MOST_SENTENCES = 4
CONTEXT_WORTH = 0.5  # of a term in the heading above a sentence, against one in the sentence
REPEAT_WORTH = 0.2  # of a term that a sentence already picked has too


class Source:
    """A Markdown or plain text that claims are judged against. It is read once, when first needed."""

    def __init__(self, text: str, title: str = "") -> None:
        self.text, self.title = text, title
        self._covered: dict[Amount, set[int]] = {}

    @cached_property
    def sentences(self) -> list[Sentence]:
        return split_sentences(self.text)

    @cached_property
    def remarks(self) -> list[Remark]:
        """The sentences of the body, each with its speaker."""
        return read_remarks(self.text)

    @cached_property
    def language(self) -> str:
        longest = sorted((sentence.text for sentence in self.sentences[:200]), key=len, reverse=True)
        return language_of(" ".join(longest)[:SAMPLE])

    @cached_property
    def terms(self) -> list[list[Term]]:
        """The terms of each sentence."""
        return [self.read(sentence.text) for sentence in self.sentences]

    @cached_property
    def contexts(self) -> list[list[Term]]:
        """The terms of each sentence's context."""
        read = {text: self.read(text) for text in {sentence.context for sentence in self.sentences}}
        return [read[sentence.context] for sentence in self.sentences]

    @cached_property
    def title_terms(self) -> list[Term]:
        return self.read(self.title)

    @cached_property
    def index(self) -> dict[str, set[int]]:
        """The numbers of the sentences that have each term, by its key."""
        return _index(self.terms)

    @cached_property
    def vocabulary(self) -> set[str]:
        """The keys of all terms, with the title's."""
        return {*self.index, *(term.key for term in self.title_terms)}

    @cached_property
    def _context_index(self) -> dict[str, set[int]]:
        return _index(self.contexts)

    @cached_property
    def amounts(self) -> dict[Amount, set[int]]:
        """The numbers of the sentences that have each amount."""
        found = defaultdict(set)
        for at, terms in enumerate(self.terms):
            for amount in filter(None, (term.amount for term in terms)):
                found[amount._replace(start=0, end=0)].add(at)
        return found

    def read(self, text: str) -> list[Term]:
        """Return a text's terms, stemmed as the source's are."""
        return read_terms(text, self.language)

    def places(self, term: Term) -> set[int]:
        """Return the numbers of the sentences that have a term, or an amount that it fairly reports."""
        if not (amount := term.amount):
            return self.index.get(term.key, set())
        if amount not in self._covered:
            self._covered[amount] = {
                at for one, own in self.amounts.items() if amount.covers(one) for at in own
            }
        return self._covered[amount]

    def weight(self, term: Term) -> float:
        """Return how much a term tells, which is more the rarer it is."""
        return log(2 + len(self.sentences) / (len(self.index.get(term.key, ())) + 1))

    def shares(self, terms: Iterable[Term], picked: Iterable[int] = ()) -> dict[int, float]:
        """Return the share of the content terms that each sentence has, by weight, from 0 to 1.

        Terms that one of the `picked` sentences has count for little.
        """
        wanted = {term.key: term for term in terms if term.is_content}
        places = {key: self.places(term) for key, term in wanted.items()}
        weights = {key: self.weight(term) for key, term in wanted.items()}
        total, found = sum(weights.values()), defaultdict[int, float](float)
        for key, own in places.items():
            weights[key] *= (1 if own.isdisjoint(picked) else REPEAT_WORTH) / total
            for at in own:
                found[at] += weights[key]
        for key, own in places.items():
            for at in (self._context_index.get(key, set()) - own) & found.keys():
                found[at] += CONTEXT_WORTH * weights[key]
        return dict(found)

    def closest(self, terms: list[Term], most: int = MOST_SENTENCES) -> list[int]:
        """Return the numbers of the few sentences that together have most of the terms, the closest first."""
        picked: list[int] = []
        while len(picked) < most:
            shares = self.shares(terms, picked)
            ranked = [(-share, len(self.terms[at]), at) for at, share in shares.items() if at not in picked]
            if not ranked:
                break
            picked.append(min(ranked)[2])
        return picked

    def bearing_on(self, claim: str, most: int = MOST_SENTENCES) -> list[Sentence]:
        """Return the few sentences that bear on a claim, the closest first."""
        return [self.sentences[at] for at in self.closest(self.read(claim), most)]


def _index(sentences: list[list[Term]]) -> dict[str, set[int]]:
    found = defaultdict(set)
    for at, terms in enumerate(sentences):
        for term in terms:
            found[term.key].add(at)
    return dict(found)
