"""How a path is spelled on a disk that ignores letter case, as those of Windows and macOS do."""

import os
import posixpath
import unicodedata
from pathlib import Path


class Spellings:
    """Looks up the real letter case of paths. Each folder is listed once at most."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._listings: dict[str, dict[str, list[str]]] = {}

    def of(self, path: str) -> str:
        """Return the path as the disk spells it, as far as it exists. Where case matters, it is unchanged."""
        spelled = ""
        for name in path.split("/"):
            spelled = posixpath.join(spelled, self._name(spelled, name))
        return spelled

    def _name(self, folder: str, name: str) -> str:
        other_case = name.encode(errors="surrogatepass").swapcase().decode(errors="surrogatepass")
        if not all(os.path.lexists(self._root / folder / one) for one in (other_case, name)):
            return name
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            for entry in os.listdir(self._root / folder):
                listing.setdefault(_composed(entry).casefold(), []).append(entry)
        found = self._listings[folder].get(_composed(name).casefold(), [name])
        # On macOS git composes a name that the disk keeps decomposed, and both mean the one file.
        return name if _composed(name) in map(_composed, found) else found[0]


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)
