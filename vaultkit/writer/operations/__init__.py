"""The operations of `vault apply`. table.py lists them, and declaration.py says how to declare one."""

from vaultkit.writer.operations.rights import editable, writable

__all__ = ["editable", "writable"]
