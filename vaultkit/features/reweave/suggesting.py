"""Suggesting missing links, for the whole vault or to and from recently promoted pages."""

import datetime
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from heapq import nsmallest
from itertools import chain
from typing import NamedTuple

from vaultkit.checks.scores import type_of
from vaultkit.checks.view import View
from vaultkit.disk.files import read_file
from vaultkit.errors import VaultError
from vaultkit.features.reweave.entries import Dismissals, pair_mark
from vaultkit.features.reweave.originals import Originals
from vaultkit.features.reweave.page_features import PostponedError, load_page_features, promoted_on
from vaultkit.features.reweave.phrases import PlainMention
from vaultkit.features.reweave.ranking import Candidate, LinkRanker
from vaultkit.features.reweave.scoring import is_confident, is_weak, strength
from vaultkit.git.undone import undone_inputs
from vaultkit.markdown.reading.phrases import Mention, phrase_of
from vaultkit.markdown.secrets import redact
from vaultkit.search.common_words import CommonWords
from vaultkit.writer.manager import TransactionManager

RECENT = datetime.timedelta(days=30)
FEW_PAGES = 30  # up to here, searching for their phrases is quicker than reading every page
SLIGHT = 0.01  # of the best score; what is below it would only pad a list
WELL_LINKED = 10  # with links in so many pages, a vault's link rates mean something


class Suggestion(NamedTuple):
    """A link that a page lacks. A `confident` one can be made without asking."""

    source: str  # the page that would gain the link
    target: str
    score: float
    kind: str
    reason: str
    confident: bool = False
    words: str = ""  # the mention that would become the link
    via: tuple[str, ...] = ()  # the other pages that the reason names


def _is_recent(promoted: str) -> bool:
    return bool(promoted) and promoted >= (datetime.date.today() - RECENT).isoformat()


def recent_pages(view: View) -> set[str]:
    """Return the durable pages that were promoted in the last 30 days."""
    return {path for path in view.pages("durable") if _is_recent(promoted_on(view.page(path)))}


def suggest(
    manager: TransactionManager,
    *,
    everything: bool,
    per_page: int,
    limit: int,
    among: Collection[str] | None = None,
    gives_way: Callable[[], bool] = bool,
) -> list[Suggestion]:
    """Return the missing links, best first. A limit of 0 is unlimited. `among` narrows the recent pages.

    Raise PostponedError as soon as `gives_way` says so.
    """

    def go_on() -> None:
        if gives_way():
            raise PostponedError

    view = manager.view()
    pages = load_page_features(manager, view, gives_way)
    recent = {
        path for path, features in pages.items() if _is_recent(features.promoted) and view.is_knowledge(path)
    }
    focus = recent if among is None else recent.intersection(among)
    if not everything and not focus:
        return []
    go_on()
    ranking = LinkRanker(view, pages, recent)
    go_on()
    if everything or len(focus) > FEW_PAGES:
        ranking.phrases.read_everything()
    dismissals = Dismissals(view, partial(read_file, manager.storage.root))
    changeset = manager.scratch(view)
    originals = Originals(view, changeset.read)

    def may_edit(path: str) -> bool:
        return view.is_editable(path) and path not in originals

    is_well_linked = sum(map(bool, ranking.graph.cited.values())) >= WELL_LINKED
    undone = cache(partial(_undone, manager))

    common = CommonWords()

    @cache
    def occurrences(path: str) -> tuple[bytes, list[Mention]]:
        data = changeset.read(path) or b""
        return data, list(ranking.phrases.book.mentions(data))

    def as_a_name(one: Candidate, seen: PlainMention) -> PlainMention | None:
        """Return the mention as it is written where it can be linked and is no common word."""
        (data, found), phrase = occurrences(one.source), phrase_of(seen.words)
        kind = type_of(view.settings, one.target, view.page(one.target))
        own = (at for at in found if at.phrase == phrase and (at.words.isupper() or not seen.words.isupper()))
        return next(
            (seen._replace(words=at.words) for at in own if not common.is_common(at, data, kind)), None
        )

    def certain_mention(one: Candidate) -> PlainMention | None:
        trusted = partial(
            is_confident, score=one.score, is_new=one.evidence.is_new, is_well_linked=is_well_linked
        )
        named = filter(None, (as_a_name(one, seen) for seen in filter(trusted, one.evidence.mentions)))
        return None if one.evidence.is_retired else next(named, None)

    def as_suggestion(one: Candidate) -> Suggestion:
        go_on()
        sure = certain_mention(one)
        seen = sure or max(one.evidence.mentions, key=strength, default=None)
        reason, via = ranking.reason(one, seen)
        confident = bool(sure) and pair_mark(view, one.source, one.target) not in undone()
        rounded, words = float(f"{one.score:.3g}"), seen.words if seen else ""
        return Suggestion(
            one.source, one.target, rounded, ranking.kind(one), redact(reason), confident, words, via
        )

    def best_of_page(candidates: Iterable[Candidate]) -> list[Candidate]:
        go_on()
        fair = (one for one in candidates if everything or not is_weak(one.evidence))
        ranked = _best((one for one in fair if not dismissals.holds(one.source, one.target)), 0)
        if 0 < per_page < len(ranked):  # guesses must not crowd out a certain link to a new page
            ranked.sort(key=lambda one: not (one.evidence.is_new and certain_mention(one)))
        return ranked[: per_page or None]

    by_page = (
        _everywhere(view, ranking, pages, may_edit) if everything else _around(view, ranking, focus, may_edit)
    )
    best = _best(chain.from_iterable(map(best_of_page, by_page)), limit)
    return [as_suggestion(one) for one in best if not limit or one.score >= SLIGHT * best[0].score]


def _everywhere(
    view: View, ranking: LinkRanker, pages: Collection[str], may_edit: Callable[[str], bool]
) -> Iterator[Iterable[Candidate]]:
    view.load(pages)
    for source in filter(may_edit, pages):
        yield ranking.candidates(source, ranking.near(source), lambda target: True)


def _around(
    view: View, ranking: LinkRanker, focus: set[str], may_edit: Callable[[str], bool]
) -> Iterator[Iterable[Candidate]]:
    """Yield candidates to and from the pages in focus. Drafts take no part; daily notes are no targets."""
    tier = view.settings.tier
    phrases, sources = ranking.pointing_at(focus)
    near = {path: ranking.near(path) for path in focus}
    for target, others in list(near.items()):
        for source in others - focus:
            near.setdefault(source, set()).add(target)
    sources = (sources | near.keys()) & ranking.graph.cited.keys()
    view.load(sources)
    for source in filter(may_edit, sorted(sources)):
        if source in focus:
            yield ranking.candidates(source, near[source], lambda page: tier(page) in ("durable", "other"))
        elif tier(source) != "intake":
            yield ranking.candidates(source, near.get(source, set()), focus.__contains__, phrases)


def _best(candidates: Iterable[Candidate], limit: int) -> list[Candidate]:
    def rank(one: Candidate) -> tuple[float, str, str]:
        return -one.score, one.source, one.target

    return nsmallest(limit, candidates, key=rank) if limit else sorted(candidates, key=rank)


def _undone(manager: TransactionManager) -> set[str]:
    with suppress(VaultError):  # reading needs no git
        if repo := manager.storage.repository:
            return undone_inputs(repo)
    return set()
