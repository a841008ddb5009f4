"""`vault list`: filters and sorts pages by their properties."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from copy import deepcopy
from functools import partial
from typing import NamedTuple

from vaultkit.checks.counting import is_counted
from vaultkit.checks.query_hints import values_of
from vaultkit.checks.selecting import NAMED, select_pages
from vaultkit.checks.unlinked import orphans, unused_attachments
from vaultkit.checks.view import View
from vaultkit.errors import VaultError
from vaultkit.features.reading.results import ResultList
from vaultkit.markdown import fields
from vaultkit.markdown.comparing import comparable, sort_keys
from vaultkit.markdown.conditions import TEXT_KEYS
from vaultkit.markdown.model import Page, Value
from vaultkit.markdown.paths import fold
from vaultkit.markdown.secrets import redact
from vaultkit.wording import some
from vaultkit.writer.manager import TransactionManager

_DIRECTION = re.compile(r"(?i)(.+?)[ :](?:asc|desc)")


class ListedPage(NamedTuple):
    """One page in a listing, with its secrets redacted."""

    path: str
    title: str
    description: str  # or else its first sentence
    properties: Mapping[str, Value]


class TagCount(NamedTuple):
    """A tag, and the number of pages that have it."""

    tag: str
    pages: int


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


def list_pages(
    view: View,
    folders: Iterable[str],
    where: Iterable[str],
    sort: str,
    limit: int,
    among: Collection[str] | None = None,
) -> ResultList[ListedPage]:
    """Return the pages that match. `sort` is a key, or -key for descending; pages without it come last."""
    order = sort.strip().removeprefix("-") or "path"
    found, notes, pages = select_pages(view, folders, where, order, among)
    values = {path: partial(values_of, view, path, page) for path, page in pages.items()}
    if (direction := _DIRECTION.fullmatch(order)) and not any(own(order) for own in values.values()):
        raise VaultError(f"sort by {direction[1]}, or in descending order by -{direction[1]}")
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


def unlinked_files(
    manager: TransactionManager, view: View, *, pages: bool, attachments: bool
) -> set[str] | None:
    """Return the orphans in a reader's view, the unused attachments, or both. None if neither is wanted."""
    if not (pages or attachments):
        return None
    alone = orphans(view, (path for path in view.pages() if is_counted(view, path))) if pages else []
    # An attachment is in use even if only a page that the reader can't see uses it.
    return {*alone, *(unused_attachments(manager.view(), manager.read) if attachments else ())}


def list_tags(view: View) -> list[TagCount]:
    """Return each tag in its most common spelling, the most used first. A nested tag counts on its own."""
    spellings: dict[str, Counter[str]] = {}
    for path in view.pages():
        for key, tag in {fold(one): one for one in view.page(path).tags if is_counted(view, path)}.items():
            spellings.setdefault(key, Counter())[tag] += 1
    found = (TagCount(redact(own.most_common(1)[0][0]), own.total()) for own in spellings.values())
    return sorted(found, key=lambda one: (-one.pages, fold(one.tag)))
