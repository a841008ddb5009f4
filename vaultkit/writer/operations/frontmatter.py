"""The operations that set and remove a property."""

from collections.abc import Callable
from functools import partial
from typing import cast

from vaultkit.errors import RefusedError
from vaultkit.markdown import fields
from vaultkit.markdown.editing.properties import set_property, unset_property
from vaultkit.markdown.model import Page, Value
from vaultkit.markdown.paths import fold
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.operations.declaration import Operation, one_property
from vaultkit.writer.operations.field_types import PageName, Revision, Text
from vaultkit.writer.operations.rights import editable, require_revision
from vaultkit.writer.sidecars import move_sidecars
from vaultkit.writer.untrusted import is_provenance_key, sanitize_property, vouches_for_draft


def _set_frontmatter_field(
    changeset: Changeset, page: PageName, key: Text, value: object, *, revision: Revision = None
) -> str:
    """Set one property, and change no other line."""
    key, new = safe_property(changeset, page, key, value)
    return _replace_property(changeset, page, key, partial(set_property, value=new), revision)


def _unset_frontmatter_field(
    changeset: Changeset, page: PageName, key: Text, *, revision: Revision = None
) -> str:
    """Remove one property."""
    return _replace_property(changeset, page, key, unset_property, revision)


def _replace_property(
    changeset: Changeset, path: str, key: str, change: Callable[..., bytes], revision: str | None
) -> str:
    """Change a whole property. An agent must have read the value that it replaces."""
    require_seen(changeset, path, key)
    had_value = fields.texts(changeset.base.page(changeset.origins.get(path, path)), key)
    if change_property(changeset, path, key, change) and had_value:
        require_revision(changeset, path, revision)
    return path


def safe_property(changeset: Changeset, path: str, key: str, value: object) -> tuple[str, Value]:
    """Return a property's name and value as they may be stored: an agent's are sanitized."""
    new = cast(Value, value)
    if changeset.actor.is_owner:
        return key, new
    changeset.actor.require_no_url(changeset.view, path, (key, new))
    return str(sanitize_property(changeset, path, key)), sanitize_property(changeset, path, new)


def seen_value(changeset: Changeset, path: str, key: str) -> Value:
    """Return a property's value as the caller sees it, without links to hidden pages."""
    shown = changeset.actor.shown(changeset.view, path, changeset.content(path))
    return read_frontmatter(shown).properties.get(fields.key_as_written(changeset.view.page(path), key))


def require_seen(changeset: Changeset, path: str, key: str) -> None:
    """Refuse an agent that would replace a value of which it sees only a part."""
    actor, page = changeset.actor, changeset.view.page(path)
    if not actor.sees_private and seen_value(changeset, path, key) != fields.value(page, key):
        raise RefusedError(f"{path}: that property holds a link that {actor.label} cannot see")


def change_property(changeset: Changeset, path: str, key: str, change: Callable[..., bytes]) -> bool:
    """Apply `change(data, key=…)` if the caller may, and return whether a value changed."""
    before = changeset.view.page(path)
    key = fields.key_as_written(before, key)
    changeset.edit(path, partial(change, key=key))
    after = changeset.view.page(path)
    is_changed = repr(before.properties) != repr(after.properties)  # true is not 1
    if is_changed and not changeset.actor.is_owner:
        _require_right_to_change(changeset, path, key, before, after)
    if changeset.view.is_private(path):
        move_sidecars(changeset, path, path, private=True)
    return is_changed


def _require_right_to_change(changeset: Changeset, path: str, key: str, before: Page, after: Page) -> None:
    """Refuse an agent's change that makes a page look less private or more trustworthy."""
    if fields.secrecy(after) < fields.secrecy(before):
        raise RefusedError(f"{path}: only the owner can lower a page's sensitivity")
    is_draft = changeset.view.settings.tier(path) == "intake"
    if is_provenance_key(key) or (is_draft and vouches_for_draft(key, after.properties.get(key))):
        raise RefusedError(f"{path}: `{key}` vouches for the page; it is stamped by vaultkit or the owner")
    if fields.word(before, "source_status") == "verified" and fold(key) in ("source", "source_url", "url"):
        raise RefusedError(f"{path}: its source was verified, so only the owner can change `{key}`")


set_frontmatter_field = Operation(_set_frontmatter_field, rights=editable, sets=one_property)
unset_frontmatter_field = Operation(_unset_frontmatter_field, rights=editable, sets=one_property)
