"""The operations of `vault apply`. Each is declared in a file of its own and listed in table.py."""

from vaultkit.writer.changeset import Changeset
from vaultkit.writer.operations.rights import editable, writable
from vaultkit.writer.sidecars import delete_with_sidecars

__all__ = ["delete", "editable", "writable"]


def delete(changeset: Changeset, page: str) -> None:
    delete_with_sidecars(changeset, writable(changeset, page))
