"""The `add_link` operation."""

from functools import partial

from vaultkit.errors import RefusedError
from vaultkit.markdown.editing.layout import add_related
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.linking import link_to
from vaultkit.writer.operations.declaration import Operation
from vaultkit.writer.operations.field_types import PageName, Revision
from vaultkit.writer.operations.rights import editable
from vaultkit.writer.operations.text_builder import TextBuilder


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
