"""Selecting pages by conditions on their properties, for a listing or for a change to all of them."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import date
from functools import partial
from typing import NamedTuple

from vaultkit.checks.counting import is_asked_for, is_counted
from vaultkit.checks.lookup import select_files
from vaultkit.checks.query_hints import unknown_names, values_of
from vaultkit.checks.scores import completeness, confidence
from vaultkit.checks.view import View
from vaultkit.errors import VaultError
from vaultkit.markdown import fields
from vaultkit.markdown.conditions import Comparison, Values, read_conditions
from vaultkit.markdown.model import Page, Value
from vaultkit.markdown.paths import is_markdown
from vaultkit.markdown.secrets import redact
from vaultkit.wording import some

NAMED = 3  # pages in a note


class Selection(NamedTuple):
    """The pages that meet a condition, and notes on what matched nothing or had to be left out."""

    paths: list[str]
    notes: list[str]
    tried: dict[str, Page]  # every candidate, with today's scores if they were asked for


def select_pages(
    view: View,
    folders: Iterable[str],
    where: Iterable[str],
    order: str = "path",
    among: Collection[str] | None = None,
) -> Selection:
    """Return the pages in the folders that match. `order` is a key to sort by; `among` limits the files."""
    condition, folders, today = read_conditions(where), list(folders), date.today()
    terms = list(condition.terms())
    asked = {key.lower() for key in (order, *(term.key for term in terms))}
    paths = (
        _candidates(view, folders, terms)
        if among is None
        else [path for path in select_files(view, folders) if path in among]
    )
    pages = {path: _scored(view, path, asked, today) for path in paths}
    values = {path: partial(values_of, view, path, page) for path, page in pages.items()}
    answers = {path: condition.holds(values[path]) for path in pages}
    found = [path for path, answer in answers.items() if answer]
    notes = [
        *unknown_names(view, [*terms, Comparison(order, "", "")], values.values(), is_empty=not found),
        *_uncompared(terms, values, [path for path, answer in answers.items() if answer is None]),
    ]
    return Selection(found, notes, pages)


def _scored(view: View, path: str, asked: Collection[str], today: date) -> Page:
    """Return the page with today's scores among its properties, if the query uses them."""
    page = view.page(path)
    live: dict[str, Value] = {}
    if "completeness" in asked and view.is_knowledge(path):
        live[fields.key_as_written(page, "completeness")] = completeness(view, path, today)
    if "confidence" in asked and not fields.has(page, "confidence"):
        live[fields.key_as_written(page, "confidence")] = confidence(view, path, today)
    return page._replace(properties={**page.properties, **live}) if live else page


def _candidates(view: View, folders: list[str], terms: list[Comparison]) -> list[str]:
    """Return the pages in the folders. Templates and the like are included only if asked for."""
    wanted = [(term.key.lower(), term.value) for term in terms if not term.negated]
    places = [*folders, *(value for key, value in wanted if key in ("path", "folder"))]
    if ("type", "observation") in wanted:
        places.append(view.settings.folders.observations)
    named = {view.find(name) for name in folders}
    return [
        path
        for path in filter(is_markdown, select_files(view, folders))
        if is_counted(view, path) or path in named or is_asked_for(view, path, places)
    ]


def _uncompared(terms: list[Comparison], values: Mapping[str, Values], undecided: list[str]) -> Iterator[str]:
    """Yield a note for each comparison that left pages out. Raise if words can be compared with no page."""
    for term in terms if undecided else ():
        if paths := [path for path in undecided if term.holds(values[path]) is None]:
            what = f"`{term.key}` can't be compared with {term.value!r} in {some(paths, NAMED)}"
            fits_none = all(term.holds(own) is None for own in values.values() if own(term.key))
            if fits_none and term.is_wordy:
                raise VaultError(redact(f"{what}; compare like with like, and write dates as 2026-03-04"))
            yield f"left out, since {what}"
