"""Finds the pages that answer "who" or "which" where no relation does."""

import re
from collections.abc import Sequence
from datetime import date

from vaultkit.features.answers.excerpts import Excerpt
from vaultkit.markdown import fields
from vaultkit.markdown.paths import is_markdown
from vaultkit.relations.entities import Entities
from vaultkit.relations.graph import Graph
from vaultkit.relations.question_words import read_words
from vaultkit.search.question import Word
from vaultkit.search.words import tokens

_WHO = re.compile(r"(?i)^\W*(?:\w+ )?(?:who|whom)\b")
_WHICH = re.compile(r"(?i)^\W*(?:\w+ )?which\b")


def pages_named(entities: Entities, question: str, words: Sequence[str], excerpt: Excerpt) -> list[str]:
    """Return the people an excerpt links to, or for "which" a property's pages, but not those asked of.

    If it links only to those, its own page is the answer, as a film's is to "which films did Ozu direct?".
    """
    if not (_WHO.match(question) or (excerpt.is_property and _WHICH.match(question))):
        return []
    view, quote, asked = entities.view, excerpt.quote, set(tokens(" ".join(words)))

    def names(page: str) -> list[list[str]]:
        return [*filter(None, map(tokens, fields.names(page, view.page(page))))]

    def is_asked(page: str) -> bool:
        return any(name[0] in asked or name[-1] in asked for name in names(page))

    said, last = set(tokens(" ".join(excerpt.closest(words)))), quote.line + quote.quote.count("\n")
    targets = (to or link.target for link, to in view.links(quote.path) if quote.line <= link.line <= last)
    linked = [page for page in targets if excerpt.is_property or any(name[0] in said for name in names(page))]
    if not linked or any(asked <= {*name} for page in (quote.path, *linked) for name in names(page)):
        return []  # "who is Mina?" asks about her
    others = [page for page in linked if not is_asked(page)] or [quote.path] * (not is_asked(quote.path))
    pages = (page for page in others if page in view.files and is_markdown(page))
    return [page for page in pages if _WHICH.match(question) or entities.is_someone(page)]


def people_around(graph: Graph, question: str, pages: Sequence[str]) -> list[str]:
    """Return the people linked with the organization or event in a who-question, in the order of `pages`."""
    words = read_words(graph, question, date.today())[0] if _WHO.match(question) else []
    named, view = [word.page for word in words if word.page], graph.view
    if len(named) != 1 or graph.entities.kind(named[0]) not in ("organization", "event"):
        return []
    linked = dict.fromkeys([*view.cited(named[0]), *(one for one in pages if named[0] in view.cited(one))])
    ranked = dict.fromkeys([*filter(linked.__contains__, pages), *linked])
    return [page for page in ranked if graph.entities.kind(page) == "person"]


def asks_of_a_stranger(question: str, words: Sequence[Word]) -> bool:
    """Whether a who-question has a name that no page has."""
    names = tokens(" ".join(filter(str.istitle, question.split()[1:])))
    return bool(_WHO.match(question)) and any(one.text in names and not one.is_known for one in words)
