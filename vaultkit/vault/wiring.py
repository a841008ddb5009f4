"""Builds the components behind an open vault. The costly ones are imported and built on first use."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from vaultkit.disk.files import find_root
from vaultkit.errors import VaultError
from vaultkit.git import Repository
from vaultkit.storage import Storage
from vaultkit.writer.manager import TransactionManager

if TYPE_CHECKING:
    from vaultkit.evidence.judging import JudgeModel
    from vaultkit.resolvers.registry import ResolverRegistry
    from vaultkit.schedule.notices import Notices
    from vaultkit.schedule.scheduler import Scheduler
    from vaultkit.search.finder import Finder
    from vaultkit.watch.steps import Event

StrPath: TypeAlias = str | os.PathLike[str]
Names: TypeAlias = str | Iterable[str]


def several(names: Names) -> list[str]:
    """Return a list of names, given one name or many. A string is not split into letters."""
    return [names] if isinstance(names, str) else list(names)


class Wiring:
    """The components of one open vault: storage, transactions, search, resolvers and the scheduler."""

    def __init__(self, path: StrPath | None, *, dry_run: bool = False) -> None:
        root = find_root(Path.cwd()) if path is None else Path(path).expanduser()
        if not root.is_dir():
            raise VaultError(
                f"{root} is not a folder; check the path, or make a vault there with `vault init`"
            )
        self.storage = Storage(root.resolve())
        self.manager = TransactionManager(self.storage, dry_run=dry_run)
        with suppress(VaultError):  # reading needs no git
            if not dry_run and Repository.has_journal(self.storage.root):
                from vaultkit.git.commit import recover

                recover(self.storage.require_repository())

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
    def registry(self) -> ResolverRegistry:
        from vaultkit.resolvers.registry import ResolverRegistry

        return ResolverRegistry(self.storage, self.manager.view)

    def judge_model(self) -> JudgeModel | None:
        """Return the model that judges claims. A dry run pays for none."""
        from vaultkit.evidence.models import load_model

        return load_model(self.storage.root, None if self.manager.dry_run else lambda: self.registry)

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
    """Base class for a group of `Vault` methods, such as `vault.sync`."""

    def __init__(self, wiring: Wiring) -> None:
        self._wiring, self._manager = wiring, wiring.manager


def watch(
    root: Path, report: Callable[[Event], None], *, settle: float, commit: bool, triage_only: bool
) -> None:
    """Watch a vault until interrupted. `report` receives each triage, each commit, and other messages."""
    from vaultkit.watch.redaction import EventRedactor
    from vaultkit.watch.steps import Steps

    with closing(Wiring(root)) as wiring:
        redacted = EventRedactor(wiring.storage)
        steps = Steps(wiring.manager, wiring.notices, settle, lambda event: report(redacted(event)))
        if triage_only:
            steps.run_triage()
        else:
            steps.run(wiring.scheduler, commit=commit)
