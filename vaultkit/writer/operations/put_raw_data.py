"""The `put_raw_data` operation."""

from vaultkit.writer.changeset import Changeset
from vaultkit.writer.operations.declaration import Operation
from vaultkit.writer.operations.field_types import PageName, Revision, Text
from vaultkit.writer.operations.rights import writable
from vaultkit.writer.sidecars import put_sidecar


def _put_raw_data(
    changeset: Changeset, page: PageName, source: Text, data: object, *, revision: Revision = None
) -> str:
    """Keep JSON in a sidecar of the page. Earlier sidecars are never overwritten."""
    return put_sidecar(changeset, page, source, data)


put_raw_data = Operation(_put_raw_data, rights=writable)
