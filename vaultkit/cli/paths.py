"""Converts paths typed in a shell to paths relative to the vault's root, which the library takes."""

import os
from pathlib import Path

from vaultkit.disk.files import find_root
from vaultkit.errors import VaultError
from vaultkit.markdown.paths import with_slashes

# The metavars of the arguments and options that name something in the vault.
PATH_METAVARS = ("PAGE", "PATH", "FOLDER", "FROM", "TO", "KEEP", "DUPLICATE", "OLD", "NEW")


def vault_path(name: str, folder: Path | None) -> str:
    """Convert an absolute path, or one that begins with `.` or `..`. `folder` is the value of -C."""
    name = with_slashes(name)
    if not os.path.isabs(name) and name.partition("/")[0] not in (".", ".."):
        return name
    try:
        here = Path(folder or "").expanduser().resolve()
        root = here if folder else find_root(here)
        place = Path(os.path.normpath(here / name))
        path = (root if place.resolve() == root else place.parent.resolve() / place.name).relative_to(root)
    except (VaultError, OSError, ValueError):  # the command says what is wrong
        return name
    relative = path.as_posix() if len(path.parts) != 1 else f"./{path}"  # a bare name could be in any folder
    return relative + "/" * (name.endswith("/") or place == here != root)
