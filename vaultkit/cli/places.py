"""Paths as a shell spells them, turned into the paths from the vault's root that the library takes."""

import os
from pathlib import Path

from vaultkit.disk.files import find_root
from vaultkit.errors import VaultError

# How the help calls the arguments and options that name something in the vault.
PLACES = ("PAGE", "PATH", "FOLDER", "FROM", "TO", "KEEP", "DUPLICATE", "OLD", "NEW")


def in_vault(name: str, folder: Path | None) -> str:
    """Only a full path, or one that begins with `.` or `..`, is respelled. `folder` is that of -C."""
    if not os.path.isabs(name) and name.partition("/")[0] not in (".", ".."):
        return name
    try:
        here = Path(folder or "").expanduser().resolve()
        root = here if folder else find_root(here)
        place = Path(os.path.normpath(here / name))
        path = (root if place.resolve() == root else place.parent.resolve() / place.name).relative_to(root)
    except (VaultError, OSError, ValueError):  # the command says what is wrong
        return name
    spelled = path.as_posix() if len(path.parts) != 1 else f"./{path}"  # a bare name could be in any folder
    return spelled + "/" * (name.endswith("/") or place == here != root)
