"""The `set_where` operation, which changes a property on every page that meets a condition."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

from vaultkit.checks.selecting import select_pages
from vaultkit.checks.view import View
from vaultkit.disk.files import blob_id
from vaultkit.errors import RefusedError, VaultError
from vaultkit.git.edits import Edit
from vaultkit.markdown import fields
from vaultkit.markdown.conditions import read_conditions
from vaultkit.markdown.paths import fold
from vaultkit.privacy.views import RedactedView
from vaultkit.schema import Json
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.operations.declaration import Operation
from vaultkit.writer.operations.field_types import Schema, Text
from vaultkit.writer.operations.frontmatter import set_frontmatter_field, unset_frontmatter_field
from vaultkit.writer.operations.lists import add_to_list, remove_from_list
from vaultkit.writer.reporting import warn

_CHANGES: Mapping[str, Operation[Any]] = {
    "set": set_frontmatter_field,
    "unset": unset_frontmatter_field,
    "add": add_to_list,
    "remove": remove_from_list,
}

Change = Annotated[str, Schema({"type": "string", "enum": list(_CHANGES)})]


def _set_where(changeset: Changeset, where: Text, key: Text, value: object, *, change: Change = "set") -> str:
    """Set a property on every page that meets a condition. One is `status = todo`, as for `list`."""
    view, actor = changeset.view, changeset.actor
    redacted = RedactedView(view, partial(actor.sees, view), changeset.peek, {})
    selection = select_pages(view if actor.sees_private else redacted, [], [where])
    if not selection.paths and selection.notes:
        raise VaultError("; ".join(selection.notes))
    # An agent replaces only what it has read. A condition on the key reads it, under the lock.
    is_read = any(fold(term.key) == fold(key) for term in read_conditions([where]).terms())
    for path in selection.paths:
        page = view.page(path)
        if page.unreadable or not view.is_editable(path):
            why = page.unreadable.what if page.unreadable else "it is a plugin's, or in another repository"
            warn(changeset, path, "left-out", f"it matches, and was left as it is: {why}")
            continue
        revision = {"revision": blob_id(changeset.content(path))} if is_read else {}
        try:
            _run_alone(
                changeset, view, _CHANGES[change], {"page": path, "key": key, "value": value, **revision}
            )
        except RefusedError as error:
            if error.code != "revision-needed":
                raise
            held = fields.key_as_written(page, key)
            hint = f"name it in the condition: `{held} = VALUE`, `{held}` or `!{held}`"
            raise RefusedError(f"to replace `{held}` in {path},", code=error.code, hint=hint) from None
    for note in selection.notes:
        warn(changeset, selection.paths[0], "left-out", note)
    return next(iter(selection.paths), "")


def _run_alone(changeset: Changeset, view: View, operation: Operation[Any], given: Json) -> None:
    """Run an operation on one page in a changeset of its own, so that it costs nothing for earlier pages."""
    path = given["page"]
    pending = {path: Edit(path, None, changeset.content(path))}
    own = Changeset(changeset.root, changeset.repository, view, changeset.actor, pending)
    operation.run(own, given)
    for edit in own.edits():
        changeset.write(edit.path, edit.after)
    changeset.origins |= own.origins
    changeset.checks += own.checks
    changeset.vacated += own.vacated


set_where = Operation(_set_where, rights=None)
