"""Debouncing edits: a file has settled once its content has stayed the same for a while."""

import math
import time
from collections.abc import Mapping

from vaultkit.checks.view import View, in_view
from vaultkit.disk.files import blob_id
from vaultkit.git.edits import Edit
from vaultkit.index.snapshots import DiskView, parse_key
from vaultkit.markdown.paths import holds_links
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.manager import BusyError, Hooks, TransactionManager

GONE = ""
PRESENT = "present"  # all that matters of an attachment


class EditTracker:
    """Records when each file's content was first seen, since its mtime may be another device's."""

    def __init__(self, settle: float) -> None:
        self._settle = settle
        self._content: dict[str, str] = {}
        self._since: dict[str, float] = {}  # of the files that have yet to settle

    def see(self, name: str, content: str, *, settled: bool = False) -> None:
        """Record a key of a file's content. With `settled`, a change counts as settled at once."""
        if self._content.get(name, GONE) != content:
            self._since[name] = -math.inf if settled else time.monotonic()
            if content == GONE:
                del self._content[name]
            else:
                self._content[name] = content

    def see_all(self, contents: Mapping[str, str]) -> None:
        """Record the keys of all files. Any other file is gone."""
        if contents != self._content:
            for name in self._content.keys() | contents.keys():
                self.see(name, contents.get(name, GONE))

    def names(self) -> set[str]:
        """Return the files that were seen and are not gone."""
        return set(self._content)

    def is_unsettled(self, name: str) -> bool:
        """Whether a file changed too recently to be written."""
        return time.monotonic() < self._since.get(name, -math.inf) + self._settle

    def unsettled(self) -> set[str]:
        """Return the files that changed too recently to be written."""
        return set(filter(self.is_unsettled, self._since))

    def take_settled(self) -> bool:
        """Whether someone's change has settled since this was last asked."""
        settled = [self._since.pop(name) for name in self._since.keys() - self.unsettled()]
        return any(map(math.isfinite, settled))

    def wait(self) -> float:
        """Return the seconds until the next change settles."""
        first = min(filter(math.isfinite, self._since.values()), default=math.inf)
        return max(first + self._settle - time.monotonic(), 0)


def wait_for_quiet(manager: TransactionManager, pages: EditTracker) -> None:
    """Make a manager write to no page that is being edited. Its own writes count as settled."""

    def on_view(disk: View) -> None:
        assert isinstance(disk, DiskView)
        pages.see_all({path: disk.key(path) if holds_links(path) else PRESENT for path in disk.files})
        manager.busy = pages.unsettled()

    def before_commit(changeset: Changeset) -> None:
        for edit in _page_edits(changeset):
            pages.see(edit.path, _key(edit.path, edit.before))
            if pages.is_unsettled(edit.path):
                raise BusyError(f"{edit.path} is being edited; this waits until it is quiet")

    def after_commit(changeset: Changeset) -> None:
        for edit in _page_edits(changeset):
            pages.see(edit.path, _key(edit.path, edit.after), settled=True)

    manager.hooks.append(Hooks(on_view=on_view, before_commit=before_commit, after_commit=after_commit))


def _page_edits(changeset: Changeset) -> list[Edit]:
    settings = changeset.base.settings
    return [edit for edit in changeset.edits() if holds_links(edit.path) and in_view(edit.path, settings)]


def _key(path: str, data: bytes | None) -> str:
    return GONE if data is None else parse_key(path, blob_id(data))
