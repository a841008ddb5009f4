"""Access to one vault's files, index and git repository."""

import weakref
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from vaultkit.checks.view import FormerNames
from vaultkit.disk.files import sweep
from vaultkit.disk.settings import load_settings
from vaultkit.errors import VaultError
from vaultkit.git import Repository
from vaultkit.index.parses import Index
from vaultkit.index.snapshots import DiskView

if TYPE_CHECKING:
    from vaultkit.disk.monitor import Monitor
    from vaultkit.git.former_names import NameHistory


class Storage:
    """A vault's root folder, index and repository."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.index = Index(root)
        self.latest: DiskView | None = None  # the last view of the disk
        self.monitor: Monitor | None = None  # of file events, in a process that stays up
        self._names: NameHistory | None = None

    def disk(self) -> DiskView:
        """Return an up-to-date view of the files, with the current settings."""
        settings = load_settings(self.root)
        found = self.monitor.sweep(settings) if self.monitor else sweep(self.root, settings)
        if self.latest:
            has_moved = self.latest.history is not None and self.latest.history != self._history_mark()
            self.latest = self.latest.refreshed(settings, found, anew=has_moved)
        else:
            self.latest = DiskView(self.index, settings, self.root, found)
        disk = weakref.proxy(self.latest)  # so that an old view is freed at once
        self.latest.read_former_names = lambda: self._former_names(disk)
        return self.latest

    def _former_names(self, disk: DiskView) -> FormerNames:
        from vaultkit.git.former_names import NameHistory  # here, since the hook reads no history

        disk.history = self._history_mark()
        try:
            repo = self.repository
        except VaultError:  # reading needs no git, so a vault where it can't run has no history
            return {}
        self._names = self._names or (repo and NameHistory(repo))
        return self._names.former_names(disk) if self._names else {}

    def _history_mark(self) -> list[bytes]:
        try:
            return self.repository.head_mark() if self.repository else []
        except VaultError:
            return []

    @cached_property
    def repository(self) -> Repository | None:
        return Repository.find(self.root)

    def require_repository(self) -> Repository:
        if self.repository is None:
            raise VaultError(
                f"{self.root} has no git repository, and this needs one. Run it on the machine that holds "
                "git or, if there is none yet, run `vault init`"
            )
        return self.repository
