"""What the watcher does each time a change has settled, and in which order."""

import gc
from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeAlias

from vaultkit.errors import ConflictError
from vaultkit.features.check.fixing import keep_backlinks
from vaultkit.features.intake.triage import Triage, triage
from vaultkit.features.reweave.reviewing import list_for_review
from vaultkit.features.reweave.suggesting import recent_pages, suggest
from vaultkit.features.sync.arrivals import Arrivals
from vaultkit.schedule.notices import Notices
from vaultkit.schedule.scheduler import Scheduler
from vaultkit.storage import Storage
from vaultkit.watch.announcing import announce
from vaultkit.watch.committing import commit_quiet_edits
from vaultkit.watch.loop import Chore, Step, Watcher
from vaultkit.watch.quiet import PatientDesk
from vaultkit.writer.changeset import Result

Event: TypeAlias = Triage | tuple[str, Result] | str  # a triage, a named write, or a remark


class Rounds:
    def __init__(
        self, storage: Storage, notices: Notices, settle: float, report: Callable[[Event], None]
    ) -> None:
        self.manager = PatientDesk(storage, settle)
        self._notices, self._report = notices, report
        self._greeting = f"Watching {storage.root}, for pages that are quiet for {settle:g} s."
        self._watcher = Watcher(self.manager, report)
        self._last = Triage([], [], [], [])
        self._rewoven: set[str] = set()
        notices.report = report

    def run_triage(self) -> None:
        self._watch([self._triage, self._reweave])

    def run(self, scheduler: Scheduler, *, commit: bool) -> None:
        steps = [self._merge, self._backlinks, self._triage, self._reweave]
        if commit:
            steps.append(self._commit)
        scheduler.report, scheduler.busy = self._report, self.manager.restless
        try:
            self._watch(steps, scheduler.tick)
        finally:
            scheduler.stop()

    def _watch(self, steps: Iterable[Step], *chores: Chore) -> None:
        self._watcher.run(
            steps,
            [*chores, partial(self._notices.flush, patience=0.2)],
            started=lambda: self._report(self._greeting),
        )

    def _triage(self) -> None:
        outcome, last = triage(self.manager, self._watcher.is_ready), self._last
        self._last = outcome
        news = outcome._replace(
            held=[one for one in outcome.held if one not in last.held],
            notes=[note for note in outcome.notes if note not in last.notes],
        )
        if any(news):
            self._report(news)
        announce(self.manager, self._notices, outcome.held)

    def _reweave(self) -> None:
        """List links for the pages that were promoted since the last time, by whomever."""
        recent = recent_pages(self.manager.view())
        if new := recent - self._rewoven:
            found = suggest(self.manager, everything=False, per_page=5, limit=50, among=new)
            gc.collect()  # a ranking is large, its memos refer back to it, and the command seldom collects
            try:
                result = list_for_review(self.manager, found, keep=True)
            except ConflictError:
                return  # someone is at the page; the next turn writes it
            if result.commit:
                self._report(("reweave", result))
        self._rewoven = recent

    def _merge(self) -> None:
        for one in Arrivals(self.manager, self.manager.view()).merge().merged:
            self._report(("sync", Result(one.commit, (one.path, one.to))))

    def _backlinks(self) -> None:
        if (result := keep_backlinks(self.manager)).commit:
            self._report(("backlinks", result))

    def _commit(self) -> None:
        for result in commit_quiet_edits(self.manager):
            self._report(("edit", result))
