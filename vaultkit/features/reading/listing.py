"""`vault list`: filters and sorts pages by their properties."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from copy import deepcopy
from datetime import date
from functools import partial
from typing import NamedTuple

from vaultkit.checks.counting import is_asked_for, is_counted
from vaultkit.checks.lookup import select_files
from vaultkit.checks.query_hints import unknown_names, values_of
from vaultkit.checks.scores import completeness, confidence
from vaultkit.checks.view import View
from vaultkit.errors import VaultError
from vaultkit.features.reading.results import ResultList
from vaultkit.markdown import fields
from vaultkit.markdown.comparing import comparable, sort_keys
from vaultkit.markdown.conditions import TEXT_KEYS, Comparison, Values, read_conditions
from vaultkit.markdown.model import Page, Value
from vaultkit.markdown.paths import is_markdown
from vaultkit.markdown.secrets import redact
from vaultkit.wording import some

NAMED = 3  # pages in a note

_DIRECTION = re.compile(r"(?i)(.+?)[ :](?:asc|desc)")


class ListedPage(NamedTuple):
    """One page in a listing, with its secrets redacted."""

    path: str
    title: str
    description: str  # or else its first sentence
    properties: Mapping[str, Value]


def _listed(path: str, page: Page) -> ListedPage:
    title, description = fields.title(path, page), fields.description(page)
    properties = deepcopy(dict(page.properties))  # the caller may change a list, and the view keeps the page
    if page.secrets:
        return ListedPage(path, redact(title), redact(description), _masked(properties))
    return ListedPage(path, title, description, properties)


def _masked(properties: Mapping[str, Value]) -> dict[str, Value]:
    """Redact secret values. Each value is scanned with its key, which may give it away."""
    return {
        key: "[secret]" if redact(line := f"{key}: {value}") != line else value
        for key, value in properties.items()
    }


def _scored(view: View, path: str, asked: Collection[str], today: date) -> Page:
    """Return the page with today's scores among its properties, if the query uses them."""
    page = view.page(path)
    live: dict[str, Value] = {}
    if "completeness" in asked and view.is_knowledge(path):
        live[fields.key_as_written(page, "completeness")] = completeness(view, path, today)
    if "confidence" in asked and not fields.has(page, "confidence"):
        live[fields.key_as_written(page, "confidence")] = confidence(view, path, today)
    return page._replace(properties={**page.properties, **live}) if live else page


def list_pages(
    view: View, folders: Iterable[str], where: Iterable[str], sort: str, limit: int
) -> ResultList[ListedPage]:
    """Return the pages that match. `sort` is a key, or -key for descending; pages without it come last."""
    condition, folders, today = read_conditions(where), list(folders), date.today()
    terms, order = list(condition.terms()), sort.strip().removeprefix("-") or "path"
    asked = {key.lower() for key in (order, *(term.key for term in terms))}
    pages = {path: _scored(view, path, asked, today) for path in _candidates(view, folders, terms)}
    values = {path: partial(values_of, view, path, page) for path, page in pages.items()}
    if (direction := _DIRECTION.fullmatch(order)) and not any(own(order) for own in values.values()):
        raise VaultError(f"sort by {direction[1]}, or in descending order by -{direction[1]}")
    answers = {path: condition.holds(values[path]) for path in pages}
    found = [path for path, answer in answers.items() if answer]
    notes = [
        *unknown_names(view, [*terms, Comparison(order, "", "")], values.values(), is_empty=not found),
        *_uncompared(terms, values, [path for path, answer in answers.items() if answer is None]),
    ]
    firsts = {path: comparable(items[0]) for path in found if (items := values[path](order))}
    if order.lower() in TEXT_KEYS:
        firsts = {path: first.as_text() for path, first in firsts.items()}
    keys = {path: key for path, key in zip(firsts, sort_keys(list(firsts.values())), strict=True) if key}
    if odd := [path for path in firsts if path not in keys]:
        notes.append(
            f"sorted last, as their `{order}` can't be compared with the others': {some(odd, NAMED)}"
        )
    ranked = sorted(keys, key=keys.__getitem__, reverse=sort.strip().startswith("-"))
    chosen = [*ranked, *odd, *(path for path in found if path not in firsts)][: limit or None]
    return ResultList((_listed(path, pages[path]) for path in chosen), notes)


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
