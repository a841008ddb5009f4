"""Searching as the owner or as an agent, who is shown no private page and no link's name for one."""

from functools import partial
from typing import NamedTuple

from vaultkit.errors import VaultError
from vaultkit.search.candidates import Reader, Request
from vaultkit.search.context import PAGES, Context, best_text, gather
from vaultkit.search.finder import Finder
from vaultkit.search.function_words import on_its_subject
from vaultkit.search.operators import read_operators
from vaultkit.search.query import read_query
from vaultkit.search.results import Found, Hit
from vaultkit.search.scope import Scope
from vaultkit.writer.desk import Desk

MODES = ("keyword", "vector", "deep")
SAMPLES = 5  # pages that tell the language of a question


class Question(NamedTuple):
    query: str
    mode: str
    scope: Scope
    agent: str | None
    half_life: float | None = None


def search(desk: Desk, finder: Finder, question: Question, limit: int) -> list[Hit]:
    if limit < 0:
        raise VaultError("the limit cannot be negative; give a number of pages, or 0 for all")
    terms = read_query(read_operators(question.query)[0]).terms
    return [found.hit(terms) for found in _find(desk, finder, question, limit)]


def context(desk: Desk, finder: Finder, question: Question, tokens: int, *, light: bool) -> Context:
    if tokens < 1:
        raise VaultError("the budget must be at least one token; try 2000")
    return gather(_find(desk, finder, question, PAGES, on_subject=True), tokens, light=light)


def _find(
    desk: Desk, finder: Finder, question: Question, limit: int, *, on_subject: bool = False
) -> list[Found]:
    if question.mode not in MODES:
        raise VaultError(f"{question.mode!r} is not a mode of search; use one of: {', '.join(MODES)}")
    if question.half_life is not None and not (question.mode == "deep" and question.half_life > 0):
        raise VaultError("a half-life is a number of days above zero, and needs the mode `deep`")
    actor, disk = desk.actor(question.agent), desk.storage.disk()
    sees = partial(actor.sees, disk)
    words, filters = read_operators(question.query)
    query, scope = read_query(words), question.scope._replace(filters=filters)
    if not (query.terms if question.mode == "keyword" else query.text.strip()):
        hint = "add one, or list pages by tag or path with `vault list --where`" if filters else "add one"
        raise VaultError(f"the query has no word to search for; {hint}")
    scope.require_known(disk, sees)
    request = Request(
        query,
        question.mode,
        limit or len(disk.files),
        scope,
        question.half_life,
        None if actor.sees_private else Reader(actor.label, sees),
    )
    if not (found := finder.find(disk, request)):
        scope.explain_nothing(partial(desk.view_for, question.agent))
    if on_subject and question.mode == "keyword":
        narrowed = on_its_subject(query, map(best_text, found[:SAMPLES]))
        return found if narrowed == query else finder.find(disk, request._replace(query=narrowed))
    return found
