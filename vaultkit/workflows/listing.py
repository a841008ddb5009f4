"""Pages chosen and ordered by their properties."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from vaultkit.checks.view import View
from vaultkit.pages import fields
from vaultkit.pages.conditions import comparable, condition, values_of
from vaultkit.pages.model import Value
from vaultkit.pages.paths import is_markdown
from vaultkit.workflows.reading import selected


class Listed(NamedTuple):
    path: str
    title: str
    description: str  # or else its first sentence
    properties: Mapping[str, Value]


def list_pages(
    view: View, folders: Iterable[str], where: Iterable[str], sort: str, limit: int
) -> list[Listed]:
    """`sort` is a key, with a leading minus for descending order. Pages that lack it come last."""
    conditions = list(map(condition, where))
    pages = ((path, view.page(path)) for path in selected(view, folders) if is_markdown(path))
    found = {path: page for path, page in pages if all(holds(path, page) for holds in conditions)}
    values = {path: values_of(path, page, sort.removeprefix("-")) for path, page in found.items()}
    ranked = sorted(
        filter(values.get, found), key=lambda path: comparable(values[path][0]), reverse=sort.startswith("-")
    )
    chosen = [*ranked, *(path for path in found if not values[path])][: limit or None]
    return [
        Listed(path, fields.title(path, page), fields.description(page), dict(page.properties))
        for path, page in zip(chosen, map(found.__getitem__, chosen), strict=True)
    ]
