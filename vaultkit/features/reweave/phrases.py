"""Which pages a phrase may mean, and how often the vault's authors link it or leave it plain."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache, cached_property
from typing import NamedTuple

from vaultkit.features.reweave.page_features import CUE, LinkGraph, PageFeatures, cues_of
from vaultkit.markdown.names import display_width
from vaultkit.markdown.paths import fold
from vaultkit.markdown.reading.phrases import Phrase, PhraseMatcher

SAMPLE = 30  # of the pages that hold a common phrase, this many are read and the rest estimated
SAMPLE_TEXT = 25_000  # characters that are read for their cues, unless everything is
CUE_DOUBT = 5  # a cue is taken as ordinary until it has been seen about so often
MAX_MEANINGS = 10  # a phrase that leads to more pages, as "here" does, means none of them


class PlainMention(NamedTuple):
    """An unlinked phrase in a page that may refer to one other page."""

    words: str  # as the page first has them
    columns: int
    is_name: bool  # the target's title or alias, not only words that authors link to it
    is_exact: bool  # spelled just as the target spells it
    is_capitalised: bool  # within a sentence
    is_clear: bool  # it can hardly mean another page
    is_taken: bool  # this page has that name itself, or links to another that has
    setting: float  # how much more often than elsewhere authors link between such words, as a logarithm
    linked: int  # the pages that link the phrase to the target
    elsewhere: int  # those that link it to another page
    plain: int  # those that leave it plain, and have no other link to the target


class _Use(NamedTuple):
    """How one page uses a phrase."""

    spellings: dict[str, bool]  # in order, and whether each stands within a sentence
    cues: list[tuple[str, str]]


class PhraseIndex:
    """Index of the names and link texts of all pages, with statistics of their use."""

    def __init__(
        self, pages: Mapping[str, PageFeatures], graph: LinkGraph, is_durable: Callable[[str], bool]
    ) -> None:
        self._pages, self._graph, self._is_durable = pages, graph, is_durable
        self._named: dict[Phrase, list[str]] = {}
        self._linked: dict[Phrase, list[str]] = {}
        for path, features in pages.items():
            for phrase in features.names:
                self._named.setdefault(phrase, []).append(path)
            for phrase in graph.labels[path]:
                self._linked.setdefault(phrase, []).append(path)
        # All are looked for, so that `Raku` is not found within `Raku ware`.
        self.book = PhraseMatcher(self._named.keys() | self._linked.keys())
        self._uses = cache(lambda path: self._uses_in(pages[path].text.split("\n")))
        self._usage = cache(self._count_usage)
        self._columns = cache(display_width)
        self._users: dict[Phrase, list[str]] | None = None

    def read_everything(self) -> None:
        """Read each page once, which is quicker than a search for each of very many phrases."""
        self._users = {}
        for path in self._pages:
            for phrase in self._uses(path):
                self._users.setdefault(phrase, []).append(path)

    @cached_property
    def _squeezed(self) -> dict[str, str]:
        return {path: _squeezed(features.text) for path, features in self._pages.items()}

    def _uses_among(self, path: str, phrases: Collection[Phrase]) -> dict[Phrase, _Use]:
        """Return a page's uses of at least these phrases. Only lines that may hold one are read."""
        if self._users is not None:
            return self._uses(path)
        clues = [clue for clue in map(_squeezed, phrases) if clue in self._squeezed[path]]
        pairs = zip(self._pages[path].text.split("\n"), self._squeezed[path].split("\n"), strict=True)
        return self._uses_in(line for line, squeezed in pairs if any(map(squeezed.__contains__, clues)))

    def _uses_in(self, lines: Iterable[str]) -> dict[Phrase, _Use]:
        uses: dict[Phrase, _Use] = {}
        for line in lines:
            for phrase, start, end in self.book.in_line(line):
                (spellings, cues), words = uses.setdefault(phrase, _Use({}, [])), line[start:end]
                cues.append(cues_of(line[max(start - CUE, 0) : start], line[end : end + CUE]))
                is_within = line[max(start - 2, 0) : start].rstrip()[-1:] not in ".!?。"
                spellings[words] = spellings.get(words, False) or is_within
        return uses

    @cached_property
    def _cue_lifts(self) -> dict[str, float]:
        size = sum(len(features.text) for features in self._pages.values())
        linked, plain = Counter[str](), Counter[str]()
        for path in list(self._pages)[:: 1 if self._users is not None else size // SAMPLE_TEXT + 1]:
            linked.update(self._pages[path].cues)
            plain.update(cue for use in self._uses(path).values() for sides in use.cues for cue in sides)
        usual = (linked.total() + 1) / (linked.total() + plain.total() + 1)
        return {
            cue: math.log((linked[cue] / usual + CUE_DOUBT) / (times + CUE_DOUBT))
            for cue, times in (linked + plain).items()
        }

    def _count_usage(self, phrase: Phrase) -> tuple[Counter[str], dict[str, int]]:
        """Count, for each page that a phrase may mean, the pages that link it and those that don't."""
        linked, named = Counter(self._linked.get(phrase, ())), self._named.get(phrase, [])
        meanings = sorted({*named, *linked})
        if len(meanings) > MAX_MEANINGS:
            meanings = named if len(named) <= MAX_MEANINGS else []
        holders = self.holders(phrase) if meanings else []
        sample = holders if self._users is not None else holders[:: len(holders) // SAMPLE + 1]
        users = [path for path in sample if phrase in self._uses_among(path, [phrase])]
        scale = len(holders) / (len(sample) or 1)
        cited = [(path, self._graph.cited[path]) for path in users if phrase not in self._pages[path].names]
        return linked, {
            target: round(scale * sum(target != path and target not in its for path, its in cited)) or 1
            for target in meanings
        }

    def phrases_for(self, targets: Iterable[str]) -> set[Phrase]:
        """Return the names of some pages, and the texts of the links to them."""
        return {
            phrase for path in targets for phrase in (*self._pages[path].names, *self._graph.labels[path])
        }

    def holders(self, phrase: Phrase) -> list[str]:
        """Return the pages whose text may contain a phrase."""
        if self._users is not None:
            return self._users.get(phrase, [])
        clue = _squeezed(phrase)
        return [path for path, text in self._squeezed.items() if clue in text]

    def mentions(self, source: str, only: Collection[Phrase] | None) -> dict[str, list[PlainMention]]:
        """Return a page's unlinked mentions of each other page, in the order of its text."""
        found: dict[str, list[PlainMention]] = {}
        for phrase, use in (self._uses(source) if only is None else self._uses_among(source, only)).items():
            if only is None or phrase in only:
                for target, mention in self._meanings(source, phrase, use):
                    found.setdefault(target, []).append(mention)
        return found

    def _meanings(self, source: str, phrase: Phrase, use: _Use) -> Iterator[tuple[str, PlainMention]]:
        (linked, plain), named = self._usage(phrase), self._named.get(phrase, [])
        spellings, lifts = use.spellings, self._cue_lifts
        setting = max(lifts.get(before, 0) + lifts.get(after, 0) for before, after in use.cues)
        is_taken = source in named or not self._graph.cited[source].isdisjoint(plain)
        durable = list(filter(self._is_durable, named)) if plain and len(named) > 1 else []
        rivals = durable or named
        for target, left in plain.items():
            name = self._pages[target].names.get(phrase, "")
            # An acronym must keep its capitals.
            usable = [words for words in spellings if words.isupper() or not name.isupper()]
            elsewhere = linked.total() - linked[target]
            if usable:
                yield (
                    target,
                    PlainMention(
                        words=usable[0],
                        columns=self._columns(usable[0]),
                        is_name=bool(name),
                        is_exact=name in spellings,
                        is_capitalised=any(words[0].isupper() and spellings[words] for words in usable),
                        is_clear=rivals in ([], [target]) and elsewhere <= linked[target] / 2,
                        is_taken=is_taken,
                        setting=setting,
                        linked=linked[target],
                        elsewhere=elsewhere,
                        plain=left,
                    ),
                )


def _squeezed(text: str) -> str:
    """Fold text and drop its spaces, so that a substring test finds a phrase however it is spaced."""
    for space in (" ", "\t", "\u00a0", "\u3000"):
        text = text.replace(space, "")
    return fold(text)
