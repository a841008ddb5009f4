"""The operations that add to a page and remove nothing."""

from collections.abc import Iterable
from functools import partial
from typing import cast

from vaultkit.errors import RefusedError
from vaultkit.markdown.editing.layout import add_related, append_entry
from vaultkit.schema import Json
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.linking import link_to
from vaultkit.writer.operations.declaration import Operation
from vaultkit.writer.operations.field_types import Cited, Date, PageName, Revision, Text
from vaultkit.writer.operations.rights import editable, writable
from vaultkit.writer.operations.text_builder import TextBuilder
from vaultkit.writer.sidecars import put_sidecar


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


def _put_raw_data(
    changeset: Changeset, page: PageName, source: Text, data: object, *, revision: Revision = None
) -> str:
    """Keep JSON in a sidecar of the page. Earlier sidecars are never overwritten."""
    return put_sidecar(changeset, page, source, data)


put_raw_data = Operation(_put_raw_data, rights=writable)


def _add_link(
    changeset: Changeset,
    from_: PageName,
    to: PageName,
    context: str | None = None,
    *,
    revision: Revision = None,
) -> str:
    """List one page under another's Related heading."""
    path, target = from_, changeset.actor.find(changeset.view, to)
    if target == path:
        raise RefusedError(f"{path} cannot be related to itself; name another page")
    if not changeset.view.may_name(target, path):
        raise RefusedError(f"{path} is not private, so a link made by code cannot name a private page")
    link = link_to(changeset.view, target, path)
    if words := (context or "").strip():
        link = f"{link}\n\n{words}" if "\n" in words else f"{link} ({words})"
    changeset.edit(path, partial(add_related, item=TextBuilder(changeset, path).item(link)))
    return path


add_link = Operation(_add_link, rights=editable)
