"""The `append_timeline` operation."""

from collections.abc import Iterable
from functools import partial
from typing import cast

from vaultkit.markdown.editing.layout import append_entry
from vaultkit.schema import Json
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.operations.declaration import Operation
from vaultkit.writer.operations.field_types import Cited, Date, PageName, Revision, Text
from vaultkit.writer.operations.rights import editable
from vaultkit.writer.operations.text_builder import TextBuilder


def _append_timeline(
    changeset: Changeset,
    page: PageName,
    date: Date,
    summary: Text,
    sources: Iterable[Cited] = (),
    *,
    detail: str | None = None,
    revision: Revision = None,
) -> str:
    """Add dated evidence to the end of a page's timeline, once."""
    cited = cast(Iterable[Json], sources)  # a Source has become JSON on its way here
    entry = TextBuilder(changeset, page).entry(str(date), summary, cited, detail or "")
    changeset.edit(page, partial(append_entry, entry=entry))
    return page


append_timeline = Operation(_append_timeline, rights=editable, rescores=True)
