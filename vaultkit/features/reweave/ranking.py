"""Gathering the evidence for the links that a page lacks, and putting it into words."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from heapq import nlargest, nsmallest
from typing import NamedTuple

from vaultkit.checks.view import View
from vaultkit.features.reweave.graph import Graph
from vaultkit.features.reweave.page_features import PageFeatures
from vaultkit.features.reweave.phrases import Phrases, Sighting
from vaultkit.features.reweave.scoring import CROWDED, LinkSignals, score
from vaultkit.features.reweave.similarity import Similarity
from vaultkit.features.reweave.stated import Stated, observed, successors, supersession
from vaultkit.markdown import fields
from vaultkit.markdown.paths import fold, folder_of
from vaultkit.markdown.reading.phrases import STEM_LETTERS, Phrase

NEAREST = 30  # by neighbours, and again by text: the pages that are weighed without being mentioned
FEWEST_NEIGHBOURS = 2
FEWEST_WORDS = 3
PEERS = 8
NAMED = 3  # the neighbours and words that a reason gives


class Candidate(NamedTuple):
    source: str
    target: str
    score: float
    evidence: LinkSignals
    stated: Stated | None


class Ranking:
    def __init__(self, view: View, gists: Mapping[str, PageFeatures], recent: set[str]) -> None:
        self._view, self._gists, self._recent = view, gists, recent
        self.graph = Graph(gists, view.resolver)
        self.phrases = Phrases(gists, self.graph, view.is_knowledge)
        self._similarity = Similarity(gists, self.graph.labels)
        self._successors = successors(view, [path for path, gist in gists.items() if gist.is_retired])
        self._observed: dict[str, dict[str, Stated]] = {}
        for source, target, stated in sorted(observed(view), key=lambda one: one[2].is_correction):
            self._observed.setdefault(source, {})[target] = stated
        self._is_private = cache(view.is_private)
        self._alike = lru_cache(1)(lambda path: _most(self._similarity.near(path), FEWEST_WORDS))
        self._peers = lru_cache(1)(self._find_peers)

    def near(self, path: str) -> set[str]:
        """The pages that are worth weighing as partners of this one, even if neither mentions the other."""
        by_neighbours = _most(self.graph.near(path), FEWEST_NEIGHBOURS)
        return {*by_neighbours, *self._alike(path), *self._observed.get(path, ())}

    def pointing_at(self, targets: set[str]) -> tuple[set[Phrase], set[str]]:
        """The phrases for some pages and those that they supersede, and the pages that may use them."""
        superseded = [old for old, new in self._successors.items() if new in targets]
        phrases = self.phrases.phrases_for([*targets, *superseded])
        citing = (self.graph.neighbours[old] for old in superseded)
        return phrases, set(superseded).union(*citing, *map(self.phrases.holders, phrases))

    def candidates(
        self, source: str, near: set[str], wanted: Callable[[str], bool], phrases: set[Phrase] | None = None
    ) -> Iterator[Candidate]:
        """The wanted pages that the source has some reason to link to, and does not."""
        cited, sightings = self.graph.cited[source], self.phrases.sightings(source, phrases)
        stated = dict(self._observed.get(source, {}))
        for verb, pages in (("mentions", sightings), ("links to", cited), ("is", [source])):
            for old in sorted(filter(self._successors.__contains__, pages)):
                stated[self._successors[old]] = supersession(self._view, source, old, verb)
        for target in {*sightings, *near, *stated} - cited - {source}:
            if target in self._gists and wanted(target) and self._may_name(target, source):
                evidence = self._evidence(source, target, sightings.get(target, []), target in stated)
                yield Candidate(source, target, score(evidence), evidence, stated.get(target))

    def _all_words(self, path: str) -> str:
        gist = self._gists[path]
        return fold("\n".join([gist.text, gist.headings, *gist.names]))

    def _may_name(self, path: str, source: str) -> bool:
        return not self._is_private(path) or self._is_private(source)

    def _find_peers(self, path: str) -> list[tuple[float, set[str]]]:
        """The pages most like this one: each one's share of the likeness, and what it links to."""
        peers = nlargest(PEERS, ((self._similarity.cosine(path, peer), peer) for peer in self._alike(path)))
        whole = sum(likeness for likeness, _ in peers)
        return [(likeness / whole, self.graph.cited[peer]) for likeness, peer in peers]

    def _evidence(self, source: str, target: str, sightings: list[Sighting], is_stated: bool) -> LinkSignals:
        popularity = len(self.graph.labels[target])
        peers = self._peers(source) if popularity else []
        return LinkSignals(
            sightings=sightings,
            echo=0 if sightings else self._similarity.echo(source, target),
            hints=self._similarity.hints(source, target),
            similarity=self._similarity.cosine(source, target),
            shared=len(self.graph.shared(source, target)),
            peers=sum(share for share, cited in peers if target in cited),
            popularity=popularity,
            is_returned=source in self.graph.cited[target],
            is_sibling=folder_of(source) == folder_of(target),
            is_new=target in self._recent,
            is_stated=is_stated,
            is_retired=self._gists[target].is_retired,
        )

    def kind(self, one: Candidate) -> str:
        if one.stated and one.stated.is_correction:
            return "correction"
        return "bridge" if self.graph.is_bridge(one.source, one.target) else "enrichment"

    def reason(self, one: Candidate, seen: Sighting | None) -> tuple[str, tuple[str, ...]]:
        """Why the source should link, and which other pages that names."""
        parts, via = ([one.stated.reason], one.stated.via) if one.stated else ([], ())
        if seen:
            usage = f" (linked there in {seen.linked} of {seen.linked + seen.elsewhere + seen.plain} pages)"
            parts.append(f"mentions {seen.words!r} without a link{usage if seen.linked else ''}")
        if one.evidence.is_returned:
            parts.append("is linked from it")
        if count := one.evidence.shared:
            shared = sorted(self.graph.shared(one.source, one.target))
            shown = [page for page in shared if self._may_name(page, one.source)][:NAMED]
            titles = ", ".join(repr(fields.title(page, self._view.page(page))) for page in shown)
            what = "shares a neighbour" if count == 1 else f"shares {count} neighbours"
            what = f"already {what}" if count >= CROWDED else what
            parts.append(f"{what} ({titles})" if titles else what)
            via += tuple(shown)
        if not seen and (terms := self._similarity.shared(one.source, one.target)[:NAMED]):
            text = self._all_words(one.source)
            parts.append(f"both use {', '.join(repr(_whole_word(term, text)) for term in terms)}")
        return "; ".join(parts), via


def _most(counts: Counter[str], fewest: int) -> list[str]:
    enough = [(-count, path) for path, count in counts.items() if count >= fewest]
    return [path for _, path in nsmallest(NEAREST, enough)]


def _whole_word(term: str, text: str) -> str:
    start = text.find(term) if len(term) == STEM_LETTERS else -1
    word = start >= 0 and re.match(r"[^\W\d_]{1,30}", text[start : start + 30])
    return word[0] if word and word[0].startswith(term) else term
