"""The `delete` operation."""

from vaultkit.errors import RefusedError
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.operations.declaration import WHOLE_PAGE, Operation
from vaultkit.writer.operations.field_types import PageName, Revision
from vaultkit.writer.operations.rights import writable
from vaultkit.writer.revisions import text_at_revision
from vaultkit.writer.sidecars import delete_with_sidecars


def _delete(changeset: Changeset, page: PageName, *, revision: Revision = None) -> str:
    """Delete a file, with its sidecars."""
    if revision is not None and text_at_revision(changeset, page, revision).lines is not None:
        raise RefusedError(f"that revision is for a part of {page}; read all of it, and pass that revision")
    delete_with_sidecars(changeset, page)
    return page


delete = Operation(_delete, rights=writable, erases=True, sets=lambda _: WHOLE_PAGE)
