"""What the watcher does each time a change has settled, and in which order."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from vaultkit.store.storage import Storage
from vaultkit.workflows.own_edits import commit_quiet_edits, keep_backlinks
from vaultkit.workflows.quiet import PatientDesk
from vaultkit.workflows.triage import Triage, triage
from vaultkit.workflows.watching import Chore, Watcher
from vaultkit.writer.workspace import Result

Event: TypeAlias = Triage | tuple[str, Result] | str  # a triage, a named write, or a remark


class Tending:
    def __init__(self, storage: Storage, settle: float, report: Callable[[Event], None]) -> None:
        self.desk = PatientDesk(storage, settle)
        self._report, self._settle = report, settle
        self._watcher = Watcher(self.desk, report)
        self._last = Triage([], [], [], [])

    def run(self, *, triage_only: bool, commit: bool, chores: Iterable[Chore] = ()) -> None:
        steps = [self._triage] if triage_only else [self._backlinks, self._triage]
        if commit:
            steps.append(self._commit)
        greeting = f"Watching {self.desk.storage.root}, for pages that are quiet for {self._settle:g} s."
        self._watcher.run(steps, chores, started=lambda: self._report(greeting))

    def _triage(self) -> None:
        outcome, last = triage(self.desk, self._watcher.is_ready), self._last
        self._last = outcome
        news = outcome._replace(
            held=[one for one in outcome.held if one not in last.held],
            notes=[note for note in outcome.notes if note not in last.notes],
        )
        if any(news):
            self._report(news)

    def _backlinks(self) -> None:
        if (result := keep_backlinks(self.desk)).commit:
            self._report(("backlinks", result))

    def _commit(self) -> None:
        for result in commit_quiet_edits(self.desk):
            self._report(("edit", result))
