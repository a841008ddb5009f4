"""The operations of `vault apply`. Each is declared in a file of its own and listed in table.py."""

from vaultkit.writer.operations.rights import editable, writable

__all__ = ["editable", "writable"]
