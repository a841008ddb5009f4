"""Expanding the page and folder arguments of a command into files."""

from collections.abc import Iterable

from vaultkit.checks.lookup import require_page
from vaultkit.checks.view import View
from vaultkit.checks.vocabulary import meant_folder
from vaultkit.config import inside
from vaultkit.errors import VaultError


def selected(view: View, names: Iterable[str]) -> list[str]:
    """Return the files that the pages and folders name, loaded and sorted. No names means every file."""
    paths = set() if (names := list(names)) else set(view.files)
    for name in names:
        folder = name.removeprefix("./").rstrip("/")
        below = [path for path in view.files if folder in ("", ".") or inside(path, folder)]
        if not below and not view.find(name):
            if folder in view.settings.folders:
                continue  # it is empty
            if near := meant_folder(view.files, folder):
                raise VaultError(f"nothing is named {name!r}; did you mean {near}/?")
        paths.update(below or [require_page(view, name)])
    view.load(paths)
    return sorted(paths)
