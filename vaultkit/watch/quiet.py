"""Telling which pages someone is still editing."""

import math
import time
from collections.abc import Mapping

from vaultkit.checks.view import View, in_view
from vaultkit.disk.files import blob_id
from vaultkit.git.edits import Edit
from vaultkit.index.snapshots import parse_key
from vaultkit.markdown.paths import holds_links
from vaultkit.storage import Storage
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.manager import BusyError, TransactionManager

GONE = ""
PRESENT = "present"  # all that matters of an attachment


class EditTracker:
    """When each file's present content was first seen. Its mtime may be that of another device."""

    def __init__(self, settle: float) -> None:
        self._settle = settle
        self._content: dict[str, str] = {}
        self._since: dict[str, float] = {}  # of the files that have yet to settle

    def see(self, name: str, content: str, *, settled: bool = False) -> None:
        if self._content.get(name, GONE) != content:
            self._since[name] = -math.inf if settled else time.monotonic()
            if content == GONE:
                del self._content[name]
            else:
                self._content[name] = content

    def see_all(self, contents: Mapping[str, str]) -> None:
        if contents != self._content:
            for name in self._content.keys() | contents.keys():
                self.see(name, contents.get(name, GONE))

    def names(self) -> set[str]:
        return set(self._content)

    def is_restless(self, name: str) -> bool:
        return time.monotonic() < self._since.get(name, -math.inf) + self._settle

    def restless(self) -> set[str]:
        return set(filter(self.is_restless, self._since))

    def take_settled(self) -> bool:
        """Whether someone's change has settled since this was last asked."""
        settled = [self._since.pop(name) for name in self._since.keys() - self.restless()]
        return any(map(math.isfinite, settled))

    def wait(self) -> float:
        """The seconds until the next change settles."""
        first = min(filter(math.isfinite, self._since.values()), default=math.inf)
        return max(first + self._settle - time.monotonic(), 0)


class PatientDesk(TransactionManager):
    """A desk that writes to no page until it has been quiet, and takes its own writes as settled."""

    def __init__(self, storage: Storage, settle: float) -> None:
        super().__init__(storage)
        self.quiet = EditTracker(settle)
        self.outside = EditTracker(settle)  # of what is no page: the settings, and outboxes

    def restless(self) -> set[str]:
        return self.quiet.restless() | self.outside.restless()

    def view(self) -> View:
        disk = self.storage.disk()
        self.quiet.see_all({path: disk.key(path) if holds_links(path) else PRESENT for path in disk.files})
        self.busy = self.quiet.restless()
        return disk

    def _land(self, changeset: Changeset, edits: list[Edit]) -> str | None:
        watched = [
            edit for edit in edits if holds_links(edit.path) and in_view(edit.path, changeset.base.settings)
        ]
        for edit in watched:
            self.quiet.see(edit.path, _key(edit.path, edit.before))
            if self.quiet.is_restless(edit.path):
                raise BusyError(f"{edit.path} is being edited; this waits until it is quiet")
        commit = super()._land(changeset, edits)
        for edit in watched:
            self.quiet.see(edit.path, _key(edit.path, edit.after), settled=True)
        return commit


def _key(path: str, data: bytes | None) -> str:
    return GONE if data is None else parse_key(path, blob_id(data))
