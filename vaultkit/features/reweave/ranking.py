"""Collecting and scoring candidates for the links that a page lacks, and explaining each."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache, lru_cache
from heapq import nlargest, nsmallest
from itertools import permutations
from typing import NamedTuple

from vaultkit.checks.intake import pending_observations
from vaultkit.checks.succession import named_in, successor_chain
from vaultkit.checks.view import View
from vaultkit.config import CATEGORIES
from vaultkit.features.reweave.page_features import LinkGraph, PageFeatures
from vaultkit.features.reweave.phrases import PhraseIndex, PlainMention
from vaultkit.features.reweave.scoring import CROWDED, LinkSignals, score
from vaultkit.features.reweave.similarity import Similarity
from vaultkit.markdown import fields
from vaultkit.markdown.dates import read_date
from vaultkit.markdown.paths import fold, folder_of
from vaultkit.markdown.reading.phrases import STEM_LETTERS, Phrase

NEAREST = 30  # by neighbours, and again by text: the pages that are weighed without being mentioned
FEWEST_NEIGHBOURS = 2
FEWEST_WORDS = 3
PEERS = 8
NAMED = 3  # the neighbours and words that a reason gives
MAX_INVOLVED = 10  # an observation about more pages is not about any two of them


class StatedRelation(NamedTuple):
    """An explicit reason for one page to link to another."""

    reason: str
    is_correction: bool
    via: tuple[str, ...] = ()  # the other pages that the reason names


class Candidate(NamedTuple):
    """A possible link, with its score and the evidence for it."""

    source: str
    target: str
    score: float
    evidence: LinkSignals
    stated: StatedRelation | None


class LinkRanker:
    """Finds and scores the missing links among a set of pages."""

    def __init__(self, view: View, pages: Mapping[str, PageFeatures], recent: set[str]) -> None:
        self._view, self._pages, self._recent = view, pages, recent
        self.graph = LinkGraph(pages, view.resolver)
        self.phrases = PhraseIndex(pages, self.graph, view.is_knowledge)
        self._similarity = Similarity(pages, self.graph.labels)
        self._successors = _successors(
            view, [path for path, features in pages.items() if features.is_retired]
        )
        self._observed: dict[str, dict[str, StatedRelation]] = {}
        for source, target, stated in sorted(_observed(view), key=lambda one: one[2].is_correction):
            self._observed.setdefault(source, {})[target] = stated
        self._is_private = cache(view.is_private)
        self._alike = lru_cache(1)(lambda path: _most(self._similarity.near(path), FEWEST_WORDS))
        self._peers = lru_cache(1)(self._find_peers)

    def near(self, path: str) -> set[str]:
        """Return the pages related to this one by neighbours, words or an observation."""
        by_neighbours = _most(self.graph.near(path), FEWEST_NEIGHBOURS)
        return {*by_neighbours, *self._alike(path), *self._observed.get(path, ())}

    def pointing_at(self, targets: set[str]) -> tuple[set[Phrase], set[str]]:
        """Return the phrases for `targets` and the pages they supersede, and the pages that may use them."""
        superseded = [old for old, new in self._successors.items() if new in targets]
        phrases = self.phrases.phrases_for([*targets, *superseded])
        citing = (self.graph.neighbours[old] for old in superseded)
        return phrases, set(superseded).union(*citing, *map(self.phrases.holders, phrases))

    def candidates(
        self, source: str, near: set[str], wanted: Callable[[str], bool], phrases: set[Phrase] | None = None
    ) -> Iterator[Candidate]:
        """Yield the `wanted` pages that the source has a reason to link to, and does not."""
        cited, mentions = self.graph.cited[source], self.phrases.mentions(source, phrases)
        stated = dict(self._observed.get(source, {}))
        for verb, pages in (("mentions", mentions), ("links to", cited), ("is", [source])):
            for old in sorted(filter(self._successors.__contains__, pages)):
                stated[self._successors[old]] = _supersession(self._view, source, old, verb)
        for target in {*mentions, *near, *stated} - cited - {source}:
            if target in self._pages and wanted(target) and self._may_name(target, source):
                evidence = self._evidence(source, target, mentions.get(target, []), target in stated)
                yield Candidate(source, target, score(evidence), evidence, stated.get(target))

    def _all_words(self, path: str) -> str:
        features = self._pages[path]
        return fold("\n".join([features.text, features.headings, *features.names]))

    def _may_name(self, path: str, source: str) -> bool:
        return not self._is_private(path) or self._is_private(source)

    def _find_peers(self, path: str) -> list[tuple[float, set[str]]]:
        """Return, for the pages most like this one, each one's share of the similarity and its links."""
        peers = nlargest(PEERS, ((self._similarity.cosine(path, peer), peer) for peer in self._alike(path)))
        whole = sum(likeness for likeness, _ in peers)
        return [(likeness / whole, self.graph.cited[peer]) for likeness, peer in peers]

    def _evidence(
        self, source: str, target: str, mentions: list[PlainMention], is_stated: bool
    ) -> LinkSignals:
        popularity = len(self.graph.labels[target])
        peers = self._peers(source) if popularity else []
        return LinkSignals(
            mentions=mentions,
            echo=0 if mentions else self._similarity.echo(source, target),
            hints=self._similarity.hints(source, target),
            similarity=self._similarity.cosine(source, target),
            shared=len(self.graph.shared(source, target)),
            peers=sum(share for share, cited in peers if target in cited),
            popularity=popularity,
            is_returned=source in self.graph.cited[target],
            is_sibling=folder_of(source) == folder_of(target),
            is_new=target in self._recent,
            is_stated=is_stated,
            is_retired=self._pages[target].is_retired,
        )

    def kind(self, one: Candidate) -> str:
        """Return `correction` (of a stale claim), `bridge` (between separate topics) or `enrichment`."""
        if one.stated and one.stated.is_correction:
            return "correction"
        return "bridge" if self.graph.is_bridge(one.source, one.target) else "enrichment"

    def reason(self, one: Candidate, seen: PlainMention | None) -> tuple[str, tuple[str, ...]]:
        """Return why the source should link, in words, and the other pages that those words name."""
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


def _observed(view: View) -> Iterator[tuple[str, str, StatedRelation]]:
    """Yield each pair of pages that a pending observation involves. Its text is not passed on."""
    for path in pending_observations(view):
        page, involved = view.page(path), named_in(view, path, "involves")
        if not view.is_private(path):
            category, day = fields.word(page, "category"), read_date(fields.value(page, "observed"))
            what = f"{category} observation" if category in CATEGORIES else "observation"
            stated = StatedRelation(
                f"a pending {what}{f' of {day}' if day else ''} involves both", category == "contradiction"
            )
            for source, target in permutations(involved if len(involved) <= MAX_INVOLVED else (), 2):
                yield source, target, stated


def _successors(view: View, superseded: Collection[str]) -> dict[str, str]:
    """Map each superseded page to its last successor. A cycle has none."""
    last = {path: line[-1] for path in superseded if (line := successor_chain(view, path))}
    return {path: new for path, new in last.items() if not named_in(view, new, "superseded_by")}


def _supersession(view: View, source: str, old: str, verb: str) -> StatedRelation:
    """Return the reason for a source to link to the successor of `old`."""
    if old == source:
        return StatedRelation("is superseded by it", True)
    if not view.may_name(old, source):
        return StatedRelation(f"{verb} a page that it supersedes", True)
    return StatedRelation(f"{verb} {fields.title(old, view.page(old))!r}, which it supersedes", True, (old,))
