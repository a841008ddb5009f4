"""Local state is JSON with a `format` number, so that no release misreads or overwrites a later one's."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vaultkit.errors import VaultError


def stamped(format: int, fields: Mapping[str, object]) -> bytes:
    return json.dumps({"format": format, **fields}).encode() + b"\n"


def fields_in(data: bytes, format: int, file: Path) -> dict[str, Any]:
    """What was stamped, or nothing if it is damaged. A newer format is an error."""
    try:
        stored = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    match stored:
        case {"format": int(number), **fields} if number == format:
            return {str(key): value for key, value in fields.items()}
        case {"format": int(number)} if number > format:
            raise VaultError(f"{file} was written by a newer vaultkit; upgrade this one")
    return {}


def load_state(file: Path, format: int) -> dict[str, Any]:
    """Nothing if the file is missing or damaged."""
    try:
        return fields_in(file.read_bytes(), format, file)
    except FileNotFoundError:
        return {}


def save_state(file: Path, format: int, fields: Mapping[str, object]) -> None:
    """Replace a file that `load_state` has read."""
    from vaultkit.disk.atomic import overwrite  # here, as the hook imports this module

    overwrite(file, stamped(format, fields), 0o600)
