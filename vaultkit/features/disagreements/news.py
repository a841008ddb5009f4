"""Remembers, in the index, which texts have been compared with the rest of the vault."""

import os
from contextlib import suppress
from itertools import accumulate, takewhile

from vaultkit.checks.overlay import Overlay
from vaultkit.checks.view import View
from vaultkit.disk.files import blob_id
from vaultkit.markdown.paths import is_markdown
from vaultkit.writer.manager import TransactionManager

MOST_PER_RUN = 500  # paragraphs, lists and timeline entries
_NOTE = "compared"
_KEY_LENGTH = 10


class NewPages:
    """The pages whose text is new since the last run, the latest first. Those over the limit wait their turn.

    A first run starts with the latest pages, and takes the others for known.
    """

    def __init__(self, manager: TransactionManager, view: View) -> None:
        self._manager, self._disk = manager, manager.storage.latest or manager.storage.disk()
        written = view.changes if isinstance(view, Overlay) else {}
        contents = self._disk.contents() | {path: blob_id(manager.read(path)) for path in written}
        reviews = set(view.paths("review"))
        self._keys = keys = {
            path: key[:_KEY_LENGTH]
            for path, key in contents.items()
            if is_markdown(path) and path not in reviews and written.get(path, True)
        }
        stored = self._disk.recall(_NOTE)
        known = set((stored or "").split())
        new = [path for path, key in keys.items() if key not in known]
        new.sort(key=self._modified, reverse=True)
        sizes = accumulate((max(view.page(path).evidence.claims, 1) for path in new), initial=0)
        count = sum(1 for _ in takewhile(lambda size: size < MOST_PER_RUN, sizes))
        waiting = new[count:] if stored else []
        self._compared = set(keys.values()).difference(keys[path] for path in waiting)
        self.any_gone = not known <= self._compared
        unsaved = manager.effects if manager.dry_run else ()
        self.paths = [path for path in dict.fromkeys([*new[:count], *unsaved]) if path in view.files]

    def _modified(self, path: str) -> float:
        with suppress(OSError):
            return os.stat(f"{self._manager.storage.root}/{path}").st_mtime
        return 0

    def postpone(self, path: str) -> None:
        """Leave one of the pages for the next run."""
        self._compared.discard(self._keys.get(path, ""))

    def remember(self) -> None:
        if not self._manager.dry_run:
            self._disk.remember(_NOTE, " ".join(self._compared))
