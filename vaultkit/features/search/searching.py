"""Searching as the owner or as an agent, who is shown no private page and no link's name for one."""

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from vaultkit.errors import VaultError
from vaultkit.features.reading.notes import Noted
from vaultkit.markdown.conditions import Comparison
from vaultkit.search.candidates import SearchRequest
from vaultkit.search.context import PAGES, Context, best_text, gather
from vaultkit.search.finder import Finder
from vaultkit.search.function_words import on_its_subject
from vaultkit.search.operators import read_operators
from vaultkit.search.query import read_query
from vaultkit.search.results import Hit, RankedPage
from vaultkit.search.scope import Scope
from vaultkit.writer.manager import TransactionManager

MODES = ("keyword", "vector", "deep")
SAMPLES = 5  # pages that tell the language of a question


class SearchQuestion(NamedTuple):
    query: str
    mode: str
    scope: Scope
    agent: str | None
    half_life: float | None = None


def search(manager: TransactionManager, finder: Finder, question: SearchQuestion, limit: int) -> Noted[Hit]:
    if limit < 0:
        raise VaultError("the limit cannot be negative; give a number of pages, or 0 for all")
    terms = read_query(read_operators(question.query).words).terms
    found = _find(manager, finder, question, limit)
    return Noted((one.hit(terms) for one in found), found.notes)


def context(
    manager: TransactionManager, finder: Finder, question: SearchQuestion, tokens: int, *, light: bool
) -> Context:
    if tokens < 1:
        raise VaultError("the budget must be at least one token; try 2000")
    found = _find(manager, finder, question, PAGES, on_subject=True)
    gathered = gather(found, tokens, light=light)
    return gathered._replace(note="\n".join(filter(None, [gathered.note, *found.notes])))


def _find(
    manager: TransactionManager,
    finder: Finder,
    question: SearchQuestion,
    limit: int,
    *,
    on_subject: bool = False,
    plain: Collection[Comparison] = (),
) -> Noted[RankedPage]:
    """`plain` has what is written like a filter, and is to be taken as words."""
    if question.mode not in MODES:
        raise VaultError(f"{question.mode!r} is not a mode of search; use one of: {', '.join(MODES)}")
    if question.half_life is not None and not (question.mode == "deep" and question.half_life > 0):
        raise VaultError("a half-life is a number of days above zero, and needs the mode `deep`")
    actor, disk = manager.actor(question.agent), manager.storage.disk()
    sees = partial(actor.sees, disk)
    words, filters, notes = read_operators(question.query, plain)
    query, scope = read_query(words), question.scope._replace(filters=filters)
    scope.require_known(disk, sees)
    if not (query.terms if question.mode == "keyword" else query.text.strip()):
        return Noted((), ["the query has no word to search for", *notes])
    request = SearchRequest(
        query,
        question.mode,
        limit or len(disk.files),
        scope,
        question.half_life,
        None if actor.sees_private else sees,
    )
    if not (found := finder.find(disk, request)):
        unknown = dict(scope.unknown(partial(manager.view_for, question.agent)))
        if unmet := [term for term in filters if term in unknown]:
            again = _find(manager, finder, question, limit, on_subject=on_subject, plain=[*plain, *unmet])
            told = (f"a filter was taken as plain words, since {unknown[term]}" for term in unmet)
            return Noted(again, [*told, *again.notes])
        notes += unknown.values()
    if on_subject and question.mode == "keyword":
        narrowed = on_its_subject(query, map(best_text, found[:SAMPLES]))
        found = found if narrowed == query else finder.find(disk, request._replace(query=narrowed))
    return Noted(found, notes)
