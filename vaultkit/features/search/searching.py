"""Searching as the owner or as an agent, who is shown no private page and no link's name for one."""

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from vaultkit.errors import VaultError
from vaultkit.features.reading.notes import Noted
from vaultkit.markdown.conditions import Term
from vaultkit.search.candidates import Request
from vaultkit.search.context import PAGES, Context, best_text, gather
from vaultkit.search.finder import Finder
from vaultkit.search.function_words import on_its_subject
from vaultkit.search.operators import read_operators
from vaultkit.search.query import read_query
from vaultkit.search.results import Found, Hit
from vaultkit.search.scope import Scope
from vaultkit.writer.manager import Desk

MODES = ("keyword", "vector", "deep")
SAMPLES = 5  # pages that tell the language of a question


class Question(NamedTuple):
    query: str
    mode: str
    scope: Scope
    agent: str | None
    half_life: float | None = None


def search(desk: Desk, finder: Finder, question: Question, limit: int) -> Noted[Hit]:
    if limit < 0:
        raise VaultError("the limit cannot be negative; give a number of pages, or 0 for all")
    terms = read_query(read_operators(question.query).words).terms
    found = _find(desk, finder, question, limit)
    return Noted((one.hit(terms) for one in found), found.notes)


def context(desk: Desk, finder: Finder, question: Question, tokens: int, *, light: bool) -> Context:
    if tokens < 1:
        raise VaultError("the budget must be at least one token; try 2000")
    found = _find(desk, finder, question, PAGES, on_subject=True)
    gathered = gather(found, tokens, light=light)
    return gathered._replace(note="\n".join(filter(None, [gathered.note, *found.notes])))


def _find(
    desk: Desk,
    finder: Finder,
    question: Question,
    limit: int,
    *,
    on_subject: bool = False,
    plain: Collection[Term] = (),
) -> Noted[Found]:
    """`plain` has what is written like a filter, and is to be taken as words."""
    if question.mode not in MODES:
        raise VaultError(f"{question.mode!r} is not a mode of search; use one of: {', '.join(MODES)}")
    if question.half_life is not None and not (question.mode == "deep" and question.half_life > 0):
        raise VaultError("a half-life is a number of days above zero, and needs the mode `deep`")
    actor, disk = desk.actor(question.agent), desk.storage.disk()
    sees = partial(actor.sees, disk)
    words, filters, notes = read_operators(question.query, plain)
    query, scope = read_query(words), question.scope._replace(filters=filters)
    scope.require_known(disk, sees)
    if not (query.terms if question.mode == "keyword" else query.text.strip()):
        return Noted((), ["the query has no word to search for", *notes])
    request = Request(
        query,
        question.mode,
        limit or len(disk.files),
        scope,
        question.half_life,
        None if actor.sees_private else sees,
    )
    if not (found := finder.find(disk, request)):
        unknown = dict(scope.unknown(partial(desk.view_for, question.agent)))
        if unmet := [term for term in filters if term in unknown]:
            again = _find(desk, finder, question, limit, on_subject=on_subject, plain=[*plain, *unmet])
            told = (f"a filter was taken as plain words, since {unknown[term]}" for term in unmet)
            return Noted(again, [*told, *again.notes])
        notes += unknown.values()
    if on_subject and question.mode == "keyword":
        narrowed = on_its_subject(query, map(best_text, found[:SAMPLES]))
        found = found if narrowed == query else finder.find(disk, request._replace(query=narrowed))
    return Noted(found, notes)
