"""Reweave: find where pages are mentioned without a link, and link them."""

import datetime
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from vaultkit.checks.view import View
from vaultkit.pages import fields
from vaultkit.pages.dates import read_date
from vaultkit.pages.names import columns
from vaultkit.pages.paths import conflict_original, fold, is_hub
from vaultkit.pages.phrases import Mention, Phrase, Phrasebook, is_distinct, phrase_of
from vaultkit.pages.splice import Splice, spliced
from vaultkit.store.files import read_file
from vaultkit.writer.brain import Desk
from vaultkit.writer.linking import link_to
from vaultkit.writer.workspace import Result

RECENT = datetime.timedelta(days=30)
FEW_NAMES = 200  # up to here, a substring test spares most pages their parse


class Suggestion(NamedTuple):
    source: str  # the page that would gain the link
    target: str
    score: float
    kind: str
    reason: str


class Names:
    """The names of a vault's pages. All are looked for, so that `Raku` is not found within `Raku ware`."""

    def __init__(self, view: View) -> None:
        self._view = view
        self.pages = [path for path in view.pages() if _takes_part(view, path)]
        self._named: dict[Phrase, dict[str, str]] = {}
        for path in self.pages:
            for name in filter(is_distinct, fields.names(path, view.page(path))):
                self._named.setdefault(phrase_of(name), {}).setdefault(path, name)
        self._book = Phrasebook(self._named)

    def clues(self, targets: Collection[str]) -> set[str]:
        """For each name of the targets, a word that a page must hold to mention it."""
        return {
            max(phrase, key=len)
            for phrase, pages in self._named.items()
            if any(map(targets.__contains__, pages))
        }

    def unlinked(self, source: str, data: bytes) -> Iterator[tuple[str, Mention]]:
        """The mentions in a page of other pages that its own words do not link to."""
        view = self._view
        for mention in self._book.mentions(data):
            target = self._meant(mention, source)
            if target and target not in view.cited(source) and view.may_name(target, source):
                yield target, mention

    def _meant(self, mention: Mention, source: str) -> str | None:
        """The one page with this name, or the one durable page. An acronym must keep its capitals."""
        named = self._named[mention.phrase]
        pages = [path for path, name in named.items() if not name.isupper() or mention.words.isupper()]
        pages = list(filter(self._view.is_knowledge, pages)) or pages
        return pages[0] if len(pages) == 1 and source not in named else None


def _takes_part(view: View, path: str) -> bool:
    tier = view.settings.tier(path)
    return tier in ("durable", "intake", "journal", "other") and not (is_hub(path) or conflict_original(path))


def _is_recent(view: View, path: str) -> bool:
    promoted = view.is_knowledge(path) and read_date(fields.value(view.page(path), "promoted_date"))
    return bool(promoted and datetime.date.today() - promoted <= RECENT)


def suggest(desk: Desk, *, everything: bool, per_page: int, limit: int) -> list[Suggestion]:
    """Links that are missing, best first. Zero means no limit."""
    view = desk.view()
    names = Names(view)
    targets = {path for path in names.pages if everything or _is_recent(view, path)}
    clues = names.clues(targets)
    found: list[Suggestion] = []
    for source in filter(view.is_editable, names.pages if targets else ()):
        if not everything and view.settings.tier(source) == "intake":
            continue
        data = read_file(desk.storage.root, source) or b""
        text = fold(data.decode(errors="replace"))
        if len(clues) > FEW_NAMES or any(clue in text for clue in clues):
            mentions = [
                (target, mention) for target, mention in names.unlinked(source, data) if target in targets
            ]
            found += _best(_suggestions(source, mentions), per_page)
    return _best(found, limit)


def _suggestions(source: str, mentions: list[tuple[str, Mention]]) -> Iterator[Suggestion]:
    first = dict(reversed(mentions))
    for target, times in Counter(target for target, _ in mentions).items():
        words = first[target].words
        score = 1 - 1 / (1 + times * columns(words) / 8)  # a long name is seldom there by chance
        reason = f"mentions {words!r} {'once' if times == 1 else f'{times} times'} without a link"
        yield Suggestion(source, target, round(score, 3), "enrichment", reason)


def _best(suggestions: Iterable[Suggestion], limit: int) -> list[Suggestion]:
    return sorted(suggestions, key=lambda one: (-one.score, one.source, one.target))[: limit or None]


def weave(desk: Desk, suggestions: Iterable[Suggestion]) -> Result:
    """Link the first mention behind each suggestion, in one commit. The sentence keeps its words."""
    wanted: dict[str, set[str]] = {}
    for suggestion in suggestions:
        wanted.setdefault(suggestion.source, set()).add(suggestion.target)
    with desk.work("reweave") as work:
        view, count = work.view, 0
        names = Names(view)
        for source in filter(view.is_editable, wanted.keys() & view.files):
            data = work.content(source)
            first = dict(reversed(list(names.unlinked(source, data))))
            splices = [
                Splice(
                    one.start,
                    one.end,
                    link_to(view, target, source, one.words, in_table=one.in_table).encode(),
                )
                for target, one in first.items()
                if target in wanted[source]
            ]
            work.write(source, spliced(data, splices))
            count += len(splices)
        work.message = f"Link {count} {'mention' if count == 1 else 'mentions'}"
    return work.result
