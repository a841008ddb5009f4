"""The layers below, put together for one open vault. Each is imported and built when it is first used."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from vaultkit.disk.files import find_root
from vaultkit.errors import VaultError
from vaultkit.git.commit import recover
from vaultkit.storage import Storage
from vaultkit.writer.manager import TransactionManager

if TYPE_CHECKING:
    from vaultkit.resolvers.registry import Registry
    from vaultkit.schedule.notices import Notices
    from vaultkit.schedule.scheduler import Scheduler
    from vaultkit.search.finder import Finder

Location: TypeAlias = str | os.PathLike[str]
Names: TypeAlias = str | Iterable[str]


def several(names: Names) -> list[str]:
    """One name is not taken for a list of letters."""
    return [names] if isinstance(names, str) else list(names)


class Wiring:
    def __init__(self, path: Location | None, *, dry_run: bool = False) -> None:
        root = find_root(Path.cwd()) if path is None else Path(path).expanduser()
        if not root.is_dir():
            raise VaultError(
                f"{root} is not a folder; check the path, or make a vault there with `vault init`"
            )
        self.storage = Storage(root.resolve())
        self.manager = TransactionManager(self.storage, dry_run=dry_run)
        with suppress(VaultError):  # reading needs no git
            if not dry_run and (repository := self.storage.repository):
                recover(repository)

    def close(self) -> None:
        self.storage.index.close()
        if "finder" in vars(self):
            self.finder.close()

    @cached_property
    def finder(self) -> Finder:
        from vaultkit.features.reading.searching import load_embedder
        from vaultkit.search.finder import Finder

        return Finder(self.storage, lambda: load_embedder(self.manager, lambda: self.registry))

    @cached_property
    def registry(self) -> Registry:
        from vaultkit.resolvers.registry import Registry

        return Registry(self.storage, self.manager.view)

    @cached_property
    def notices(self) -> Notices:
        from vaultkit.schedule.notices import Notices

        if self.manager.dry_run:
            raise VaultError("jobs and notices have no dry run; open the vault without one")
        return Notices(self.storage.require_repository())

    @cached_property
    def scheduler(self) -> Scheduler:
        from vaultkit.schedule.scheduler import Scheduler
        from vaultkit.watch.tasks import TASKS

        command = [sys.executable, "-P", "-m", "vaultkit.jobs"]  # -P: nothing is imported from the vault
        return Scheduler(self.storage.require_repository(), TASKS, command, self.notices)


class Part:
    """The calls of one feature, such as `vault.sync`."""

    def __init__(self, wiring: Wiring) -> None:
        self._wiring, self._manager = wiring, wiring.manager
