"""The `set_fact` operation: a property whose values over time are kept in the page's timeline."""

import json
from collections.abc import Iterable
from functools import partial
from typing import cast

from vaultkit.errors import RefusedError
from vaultkit.markdown import fields
from vaultkit.markdown.editing.escaping import escape_markdown
from vaultkit.markdown.editing.layout import append_entry, layout
from vaultkit.markdown.editing.properties import set_property
from vaultkit.markdown.model import Value
from vaultkit.markdown.paths import fold
from vaultkit.markdown.reading.links import link_in_property
from vaultkit.schema import Json
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.operations.declaration import Operation
from vaultkit.writer.operations.field_types import Cited, Date, PageName, Revision, Text
from vaultkit.writer.operations.frontmatter import change_property, require_seen, safe_property
from vaultkit.writer.operations.rights import editable
from vaultkit.writer.operations.text_builder import SOURCES_HINT, TextBuilder, iso_date
from vaultkit.writer.reporting import quoted, warn


def _set_fact(
    changeset: Changeset,
    page: PageName,
    key: Text,
    value: object,
    date: Date,
    sources: Iterable[Cited],
    *,
    revision: Revision = None,
) -> str:
    """Set a property as of a date, with a cited timeline entry. The latest date holds the property, in
    whatever order the values arrive.
    """
    if not sources:
        raise RefusedError(f"{page}: a fact needs a source;", code="source-needed", hint=SOURCES_HINT)
    key, new = safe_property(changeset, page, key, value)
    before, day = changeset.view.page(page), iso_date(str(date))
    opening = f"{escape_markdown(fields.key_as_written(before, key))} →"
    latest = max(_dates_of(changeset.content(page), opening), default="")
    entry = TextBuilder(changeset, page).entry(day, f"{opening} {_words(new)}", cast(Iterable[Json], sources))
    changeset.edit(page, partial(append_entry, entry=entry))
    if day < latest:
        warn(
            changeset, page, "left-out", f"only the timeline changed: `{key}` has a later value, of {latest}"
        )
        return page
    require_seen(changeset, page, key)
    is_changed = change_property(changeset, page, key, partial(set_property, value=new))
    if is_changed and not latest and fields.has(before, key):
        message = f"`{key}` was {quoted(before, key)}, which has no timeline entry"
        warn(changeset, page, "dropped", message, "to keep it, set it as a fact with its own date")
    return page


def _dates_of(data: bytes, opening: str) -> list[str]:
    """Return the dates of the timeline entries whose text begins with these words."""
    texts = ((date, data[start:end].decode().partition("|")[2]) for date, start, end in layout(data).entries)
    return [date for date, text in texts if fold(text.lstrip()).startswith(fold(opening))]


def _words(value: Value) -> str:
    """Return a value as an entry shows it: a link stays a link, and all else is plain text."""
    if value in (None, "", []):
        return "none"
    if isinstance(value, list):
        return ", ".join(map(_words, value))
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if link_in_property(text.encode(), 1) else escape_markdown(text)


set_fact = Operation(_set_fact, rights=editable)
