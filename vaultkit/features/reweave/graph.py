"""The graph of the links that authors wrote."""

from collections import Counter
from collections.abc import Mapping
from functools import cache

from vaultkit.features.reweave.page_features import PageFeatures
from vaultkit.markdown.reading.phrases import Phrase
from vaultkit.markdown.resolve import LinkResolver

MAX_FANOUT = 100  # a page with more neighbours says next to nothing about any two of them


class LinkGraph:
    """Which pages link to which, and with which words."""

    def __init__(self, pages: Mapping[str, PageFeatures], resolver: LinkResolver) -> None:
        self.cited: dict[str, set[str]] = {path: set() for path in pages}
        self.neighbours: dict[str, set[str]] = {path: set() for path in pages}
        self.labels: dict[str, list[Phrase]] = {path: [] for path in pages}  # once for each page that uses it
        # Where a link leads depends only on its page's folder, and many are written alike.
        resolve = cache(resolver.resolve)
        for source, features in pages.items():
            origin = source[: source.rfind("/") + 1]
            for written, phrases in features.links.items():
                if (target := resolve(written, origin)) and target != source and target in pages:
                    self.cited[source].add(target)
                    self.neighbours[source].add(target)
                    self.neighbours[target].add(source)
                    self.labels[target] += phrases

    def shared(self, one: str, other: str) -> set[str]:
        """Return the neighbours that two pages have in common."""
        return self.neighbours[one] & self.neighbours[other]

    def near(self, path: str) -> Counter[str]:
        """Return the pages that share neighbours with this one, and how many."""
        found: Counter[str] = Counter()
        for neighbour in self.neighbours[path]:
            if len(self.neighbours[neighbour]) <= MAX_FANOUT:
                found.update(self.neighbours[neighbour])
        del found[path]
        return found

    def is_bridge(self, one: str, other: str) -> bool:
        """Whether two pages lie in separate neighbourhoods, with at most one link between those."""
        small, large = sorted((self.neighbours[one], self.neighbours[other]), key=len)
        if len(small) < 2 or other in self.neighbours[one] or not small.isdisjoint(large):
            return False
        return sum(len(self.neighbours[page] & large) for page in small) <= 1
