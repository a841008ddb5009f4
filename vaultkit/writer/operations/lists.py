"""The operations that add and remove an item of a list property."""

from functools import partial
from typing import cast

from vaultkit.errors import RefusedError
from vaultkit.markdown import fields
from vaultkit.markdown.editing.properties import set_property
from vaultkit.markdown.model import Value
from vaultkit.markdown.paths import fold
from vaultkit.markdown.reading.links import link_in_property
from vaultkit.markdown.reading.outline import tags_in_property
from vaultkit.markdown.secrets import redact
from vaultkit.schema import Json
from vaultkit.wording import some
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.operations.declaration import Operation
from vaultkit.writer.operations.field_types import PageName, Revision, Text
from vaultkit.writer.operations.frontmatter import change_property, safe_property, seen_value
from vaultkit.writer.operations.rights import editable
from vaultkit.writer.reporting import warn

MOST_LISTED = 10


def _add_to_list(
    changeset: Changeset, page: PageName, key: Text, value: object, *, revision: Revision = None
) -> str:
    """Add an item to a list property, unless it is there. A single value becomes a list."""
    key, value = safe_property(changeset, page, key, value)
    listed = _ListProperty(changeset, page, key)
    present = {listed.identity(item) for item in listed.seen}
    given = {listed.identity(item): item for item in _given(value)}
    if new := [item for identity, item in given.items() if identity not in present]:
        listed.store([*listed.items, *new])
    return page


def _remove_from_list(
    changeset: Changeset, page: PageName, key: Text, value: object, *, revision: Revision = None
) -> str:
    """Remove an item from a list property."""
    listed = _ListProperty(changeset, page, key)
    unwanted = {listed.identity(item) for item in _given(value)}
    if gone := [item for item in listed.seen if listed.identity(item) in unwanted]:
        listed.store([item for item in listed.items if not any(item is one for one in gone)])
    else:
        held = some([repr(redact(str(item))) for item in listed.seen], MOST_LISTED) or "nothing"
        warn(changeset, page, "left-out", f"nothing was removed, as `{key}` lacks that item; it has {held}")
    return page


def _given(value: object) -> list[Value]:
    items = cast(list[Value], value if isinstance(value, list) else [value])
    if not items or any(item is None or not str(item).strip() for item in items):
        raise RefusedError("the item is empty; give a value")
    return items


class _ListProperty:
    """A property's items, however the page writes them: as a list, one value, or `a, b`."""

    def __init__(self, changeset: Changeset, path: str, key: str) -> None:
        self._changeset, self._path, self._key = changeset, path, key
        self.items = self._split(fields.value(changeset.view.page(path), key))
        shown = self._split(seen_value(changeset, path, key))
        self.seen = [item for item in self.items if item is not None and item in shown]

    def _split(self, value: Value) -> list[Value]:
        if isinstance(value, dict):
            raise RefusedError(f"{self._path}: `{self._key}` is not a list; set it as a whole")
        match value:
            case [[str(name)]]:  # which is how YAML reads a link without quotes
                return [f"[[{name}]]"]
            case list():
                return value
        if isinstance(value, str) and fold(self._key) == "tags":
            return [*tags_in_property(value)]
        if isinstance(value, str) and fold(self._key) == "aliases":
            return [alias.strip() for alias in value.split(",") if alias.strip()]
        return [] if value in (None, "") else [value]

    def identity(self, item: Value) -> str:
        """Return what makes two items the same: a link's page, a tag in any case, or else the text."""
        text = str(item).strip()
        if site := link_in_property(text.encode(), 1):
            view = self._changeset.actor.visible(self._changeset.view)
            target = view.resolver.resolve(site.link.target, self._path) or site.link.target
            return fold(f"[[{target}#{site.link.anchor}]]")
        return fold(text).lstrip("#") if fold(self._key) == "tags" else text

    def store(self, items: list[Value]) -> None:
        change_property(self._changeset, self._path, self._key, partial(set_property, value=items))


def _one_item(given: Json) -> str:
    return f"item {given['value']!r} of {fold(given['key'])}"


add_to_list = Operation(_add_to_list, rights=editable, sets=_one_item)
remove_from_list = Operation(_remove_from_list, rights=editable, sets=_one_item)
