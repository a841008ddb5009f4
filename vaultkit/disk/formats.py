"""Versioned JSON records. The `format` number keeps a release from misreading a newer one's."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vaultkit.errors import VaultError


class UnreadableStateError(VaultError):
    """Stored state is damaged, or a newer release wrote it. The file is left as it is."""


def require_format(stored: int, supported: int, file: Path) -> None:
    """Raise if a file's format number is newer than the supported one."""
    if stored > supported:
        raise UnreadableStateError(f"{file} was written by a newer vaultkit; upgrade this one")


def encode_record(format: int, fields: Mapping[str, object]) -> bytes:
    """Return the fields and their format number as one line of JSON."""
    return json.dumps({"format": format, **fields}).encode() + b"\n"


def decode_record(data: bytes, format: int, file: Path) -> dict[str, Any]:
    """Return a record's fields, or no fields if it is damaged. Raise if its format is newer."""
    try:
        stored = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    if not isinstance(stored, dict) or not isinstance(number := stored.pop("format", None), int):
        return {}
    require_format(number, format, file)
    return stored if number == format else {}
