"""Detecting that a request replaces, or conflicts with, one that waits for approval."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from vaultkit.agents.request import Request
from vaultkit.checks.daily import daily_day
from vaultkit.checks.lookup import find_page
from vaultkit.checks.view import View
from vaultkit.errors import VaultError
from vaultkit.markdown.names import name_key
from vaultkit.schema import Json
from vaultkit.writer.operations.create_note import note_path
from vaultkit.writer.operations.declaration import WHOLE_PAGE, one_property
from vaultkit.writer.operations.table import OPERATIONS

PROPERTY_OPERATIONS = [name for name, operation in OPERATIONS.items() if operation.sets is one_property]
IN_PLACE_OPERATIONS = (
    *(
        "replace_text",
        "append_text",
        "create_note",
        "set_task",
        "set_fact",
        "add_to_list",
        "remove_from_list",
    ),
    *("set_where", "rename_tag", "relink", "unlink"),
)


class Footprint(NamedTuple):
    """The parts of pages that a request would change. Two requests that set the same part conflict."""

    parts: frozenset[tuple[str, str]]  # each is a page and what is set in it
    pinned: frozenset[str]  # the pages that must stay as they were read, or the request fails
    only_properties: bool  # then it survives a change to other properties

    @property
    def pages(self) -> set[str]:
        return {page for page, _ in self.parts}

    def covers(self, other: "Footprint") -> bool:
        return bool(other.parts) and other.parts <= self.parts

    def collides_in(self, other: "Footprint") -> list[str]:
        """Return the pages in which committing one request would overwrite the other or make it fail."""
        both = self.parts | other.parts
        clashing = {page for page, _ in self.parts & other.parts}
        if not (self.only_properties and other.only_properties):
            clashing |= self.pinned | other.pinned
        return sorted(
            page for page in self.pages & other.pages if page in clashing or (page, WHOLE_PAGE) in both
        )


def footprint(view: View, request: Request) -> Footprint:
    """Return the footprint of a validated request. A page that is not in the view goes by its given name."""
    operations = request.payload.get("ops", ()) if request.action == "apply" else ()
    parts, pinned = set(_new_pages(request)), set()
    for operation in (one for one in operations if "title" not in one):  # those are new pages
        page = _page_of(view, operation)
        parts.add((page, OPERATIONS[operation["op"]].sets(operation)))
        if "revision" in operation:
            pinned.add(page)
    return Footprint(frozenset(parts), frozenset(pinned), sets_only_properties(request))


def _page_of(view: View, operation: Json) -> str:
    """Return the path of the page that an operation changes or makes, or else a name that is no path."""
    name = operation.get("page") or operation.get("from") or operation.get("path")
    if not name:  # it changes many pages
        return f"({operation['op']})"
    with suppress(VaultError):
        if "path" in operation or daily_day(name):
            return note_path(view, name)
    return find_page(view, name) or find_page(view, name.partition("#")[0]) or f"[[{name}]]"


def sets_only_properties(request: Request) -> bool:
    """Return whether a request, valid or not, only sets or unsets properties."""
    return _has_only(request, PROPERTY_OPERATIONS)


def only_ticks(request: Request) -> bool:
    """Return whether a request only ticks or clears tasks."""
    return _has_only(request, ["set_task"])


def edits_only_in_place(request: Request) -> bool:
    """Return whether a request means the same whatever else is written in its pages meanwhile."""
    return _has_only(request, IN_PLACE_OPERATIONS)


def _has_only(request: Request, names: Sequence[str]) -> bool:
    operations = request.payload.get("ops") if request.action == "apply" else None
    return isinstance(operations, list) and all(
        isinstance(one, dict) and one.get("op") in names for one in operations
    )


def _new_pages(request: Request) -> Iterator[tuple[str, str]]:
    payload = request.payload
    new = [payload] if request.action == "add" else payload.get("ops", ())
    for one in new:
        if "title" in one and not one.get("force"):
            yield name_key(f"{one['title']} {one.get('disambiguator', '')}"), WHOLE_PAGE
