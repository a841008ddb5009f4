"""Text similarity of pages, by the rare words that they share."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from itertools import chain
from sys import intern

from vaultkit.features.reweave.page_features import PageFeatures
from vaultkit.markdown.paths import fold
from vaultkit.markdown.reading.phrases import Phrase, terms_of

MAX_HOLDERS = 100  # a word in more pages is no reason to compare them
MAX_HEADINGS = 100  # that are read of a very long page
DOUBT = 4  # added to a title's weight, so that a title of common words is never quite matched

Terms = frozenset[str]


class Similarity:
    """Inverted index of the pages' words, weighted by rarity."""

    def __init__(self, pages: Mapping[str, PageFeatures], labels: Mapping[str, list[Phrase]]) -> None:
        self._pages, self._labels = pages, labels
        self._holders: dict[str, list[str]] = {}
        for path, features in pages.items():
            for term in features.terms.split():
                self._holders.setdefault(intern(term), []).append(path)
        self._rare = max(2, min(len(pages) // 4, MAX_HOLDERS))
        self._vector, self._titles = cache(self._read_vector), cache(self._read_titles)
        self._lines = lru_cache(1)(self._read_lines)
        self._rarity = cache(lambda term: math.log((len(pages) + 1) / self._pages_with(term)))

    def _pages_with(self, term: str) -> int:
        return len(self._holders.get(term, ())) or 1

    def _weight(self, terms: Terms) -> float:
        return math.fsum([rarity * rarity for rarity in map(self._rarity, terms)])

    def _read_vector(self, path: str) -> tuple[Terms, float]:
        terms = frozenset(map(intern, self._pages[path].terms.split()))
        return terms, math.sqrt(self._weight(terms)) or 1

    def _read_titles(self, path: str) -> tuple[Terms, list[tuple[Terms, float]]]:
        """Return the words of a page's names and labels, and each name, label and heading's weight."""
        features = self._pages[path]
        named = {frozenset(terms_of(name)) for name in {*features.names, *self._labels[path]}}
        headed = {frozenset(terms_of(heading)) for heading in features.headings.split("\n")[:MAX_HEADINGS]}
        weighed = [(terms, DOUBT + math.fsum(map(self._rarity, terms))) for terms in named | headed]
        return frozenset(chain(*named)), weighed

    def _read_lines(self, path: str) -> Callable[[str], list[int]]:
        """Return a function that gives the numbers of a page's lines that hold a term."""
        lines = list(enumerate(fold(self._pages[path].text).split("\n")))
        return cache(lambda term: [number for number, line in lines if term in line])

    def near(self, path: str) -> Counter[str]:
        """Return the pages that share rare words with this one, and how many."""
        holders = map(self._holders.__getitem__, self._pages[path].terms.split())
        found = Counter(chain.from_iterable(pages for pages in holders if len(pages) <= self._rare))
        del found[path]
        return found

    def cosine(self, one: str, other: str) -> float:
        """Return the cosine similarity of two pages' words, weighted by rarity."""
        (these, this_length), (those, that_length) = self._vector(one), self._vector(other)
        return self._weight(these & those) / this_length / that_length

    def shared(self, one: str, other: str) -> list[str]:
        """Return the rare words that both pages use, rarest first."""
        both = sorted(
            (self._pages_with(term), term) for term in self._vector(one)[0] & self._vector(other)[0]
        )
        return [term for pages, term in both if pages <= self._rare]

    def hints(self, source: str, target: str) -> float:
        """Measure how much the source uses the rare words of the target's names."""
        used = filter(self._lines(source), self._vector(source)[0] & self._titles(target)[0])
        return math.fsum(1 / self._pages_with(term) for term in used)

    def echo(self, source: str, target: str) -> float:
        """Return the largest share of a name, label or heading of the target that one line repeats."""
        lines, best = self._lines(source), 0.0
        for terms, whole in self._titles(target)[1]:
            used = sorted(terms & self._vector(source)[0])
            if used and sum(map(self._rarity, used)) > best * whole:
                repeated: dict[int, float] = {}
                for term in used:
                    for number in lines(term):
                        repeated[number] = repeated.get(number, 0) + self._rarity(term)
                best = max(best, max(repeated.values(), default=0) / whole)
        return best
