"""Finding orphans and likely duplicates among the pages."""

import re

from vaultkit.checks.scores import type_of
from vaultkit.features.health.survey import Case, Survey
from vaultkit.markdown import fields
from vaultkit.markdown.names import name_key, nearly_same
from vaultkit.markdown.paths import conflict_original, folder_of, holds_links

MAX_COMPARED = 20  # names with the same letters

_PLACEHOLDER = re.compile(r"\{\{|<%")  # a template's title, wherever it is kept


def orphans(survey: Survey) -> list[Case]:
    """Return the pages that have no written link to or from another page."""
    view, joined = survey.view, set[str]()
    for path in filter(holds_links, view.files):
        if view.settings.tier(path) not in ("review", "observation", "agent") and not conflict_original(path):
            targets = [target for target in view.cited(path) if holds_links(target)]
            joined.update([path, *targets] if targets else ())
    alone = [path for path in survey.current if path not in joined and not view.page(path).unreadable]
    return [Case(path, "no link leads to it or from it") for path in alone if len(survey.current) > 1]


def duplicates(survey: Survey) -> list[Case]:
    """Return each page that has the same name as an earlier page of its type, or nearly so.

    People keep namesakes apart by folders. So among their own notes, it takes one title in one folder.
    """
    view, found = survey.view, []
    met: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for path in survey.current:
        page, bound = view.page(path), survey.is_bound(path)
        title = fields.title(path, page)
        if fields.has(page, "disambiguator") or _PLACEHOLDER.search(title):
            continue
        twins = []
        for key in map(name_key, fields.names(path, page) if bound else [title]):
            group = (type_of(view.settings, path, page), _letters(key)) if bound else (folder_of(path), key)
            alike = met.setdefault(group, [])
            twins += [other for other, its in alike[:MAX_COMPARED] if other != path and nearly_same(key, its)]
            alike.append((path, key))
        if twins:
            other = twins[0] if survey.shown(twins[0]) else "another page"
            found.append(
                Case(path, f"shares a title or alias with {other.removeprefix(f'{folder_of(path)}/')}")
            )
    return found


def _letters(key: str) -> str:
    """Return a key that ignores spacing, word order, 'the', a plural's s and swapped letters."""
    return "".join(sorted(key.removeprefix("the ").replace(" ", "").replace("s", "")))
