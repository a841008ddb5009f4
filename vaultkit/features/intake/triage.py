"""Triage: carry out a person's ticks, promote the drafts that pass every gate, and hold the rest."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from vaultkit.agents.reviewing import carry_out_request_ticks
from vaultkit.checks.judge import errors
from vaultkit.checks.view import View
from vaultkit.config import RULES
from vaultkit.disk.files import blob_id
from vaultkit.disk.progress import report_progress
from vaultkit.errors import ConflictError, Finding, RefusedError
from vaultkit.features.intake.advice import advise
from vaultkit.features.intake.choices import Choice, Held, choices_for
from vaultkit.features.intake.decisions import Decided, carry_out_ticks
from vaultkit.features.intake.gates import Gates
from vaultkit.features.intake.outboxes import collect_outboxes
from vaultkit.features.intake.review_page import write_review
from vaultkit.features.integrity.reviewing import carry_out_repair_ticks
from vaultkit.features.reweave.reviewing import carry_out_link_ticks
from vaultkit.features.sync.arrivals import Arrivals, Unmerged
from vaultkit.git.undone import undone_inputs
from vaultkit.index.snapshots import parse_file
from vaultkit.markdown.paths import is_hub
from vaultkit.markdown.secrets import redact
from vaultkit.privacy.redaction import redact_text
from vaultkit.state.triaged import remember_triage
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.promotion import plan_promotion
from vaultkit.writer.validation import refusal_summary, refuse, validate_changes

SERIES = 50  # promotions that land together, while other writers wait


class Promoted(NamedTuple):
    from_: str
    to: str
    commit: str | None


class Triage(NamedTuple):
    promoted: list[Promoted]  # by the gates, or by a tick
    held: list[Held]
    decided: list[Decided]  # the other ticks that were carried out, and what Syncthing brought to merge
    notes: list[str]  # what else was done, or could not be


def triage(manager: TransactionManager, outbox_ready: Callable[[Path], bool] = lambda file: True) -> Triage:
    repo = manager.storage.require_repository()
    notes = list(collect_outboxes(manager, outbox_ready))
    notes += carry_out_link_ticks(
        manager
    )  # first, so that no new page inherits the dismissals of a deleted one
    # What belongs in another page must not pass the gates as a page of its own.
    arrivals = Arrivals(manager, manager.view())
    merged, unmerged = arrivals.merge("intake")
    run = _Run(manager, arrivals.view, unmerged)
    # Ticks come first: a promotion may respell links in a ticked page, which would void its tick.
    ticked, refused, findings = carry_out_ticks(manager, run.view, run.drafts, run.choices)
    run = _Run(manager, manager.view(), unmerged) if ticked else run
    held = run.promote_all(undecided=refused)
    notes += _notes(run.view, [*findings, *run.findings])
    notes += carry_out_repair_ticks(manager)
    notes += carry_out_request_ticks(manager, run.view)
    advice, troubles = advise(manager, held)
    notes += troubles
    try:
        write_review(manager, held, refused, advice, Arrivals(manager, run.view).why)
    except ConflictError:
        pass  # someone is at the page; the next run writes it
    except RefusedError as error:
        notes.append(f"the review page was not updated: {error}")
    notes += (f"the tick on {path} was not carried out: {why}" for path, why in refused.items())
    by_tick = [Promoted(one.path, one.to or "", one.commit) for one in ticked if one.verb == "promote"]
    decided = [Decided(one.path, "merge", one.to, one.commit) for one in merged]
    decided += (one for one in ticked if one.verb != "promote")
    if not manager.dry_run:
        remember_triage(repo, date.today())
    return Triage(by_tick + run.promoted, held, decided, notes)


def _notes(view: View, findings: Iterable[Finding]) -> Iterator[str]:
    """The warnings of promotions and merges that no later check repeats. The watcher logs them."""
    for one in findings:
        if (one.rule not in RULES or one.rule == "unreadable") and view.is_shared(one.path):
            yield f"{one.path}: {redact_text(view, one.path, one.message)}"


class _Run:
    def __init__(self, manager: TransactionManager, view: View, unmerged: Sequence[Unmerged]) -> None:
        self._manager, self.view = manager, view
        # A draft waits with its conflict copy.
        self._unmerged = {view.original_of(one.path): one for one in unmerged if not one.promoted_to}
        self._unmerged |= {one.path: one for one in unmerged}
        later = manager.busy | {path for path, one in self._unmerged.items() if one.passing}
        self.drafts = [path for path in view.pages("intake") if not is_hub(path) and path not in later]
        self._moves: list[tuple[str, str, Changeset]] = []  # since the last series began
        self._gates = Gates(manager.storage.root, view)
        self.promoted: list[Promoted] = []
        self.findings: list[Finding] = []  # of the promotions

    @cached_property
    def _undone(self) -> set[str]:
        return undone_inputs(self._manager.storage.require_repository())

    def choices(self, path: str) -> tuple[Choice, ...]:
        if unmerged := self._unmerged.get(path):
            offered = choices_for(self.view, path, unmerged.promoted_to)
            return tuple(choice for choice in offered if choice.verb != "promote")
        return tuple(choices_for(self.view, path, self._gates.duplicate_of(self.view, path)))

    def promote_all(self, undecided: Collection[str]) -> list[Held]:
        """Promote in passes: a new name may mend another draft's link. Returns the drafts that are held."""
        waiting = self.drafts
        while True:
            count = len(self.promoted)
            held = []
            for at in range(0, len(waiting), SERIES):
                report_progress("Judging drafts", at, len(waiting))
                held += self._consider_all(waiting[at : at + SERIES], undecided)
            waiting = [one.path for one in held]
            if len(self.promoted) == count or not waiting:
                return held

    def _consider_all(self, paths: Sequence[str], undecided: Collection[str]) -> list[Held]:
        """Promotions land together. If one can't, none has, and then each has a try of its own."""

        def consider() -> list[Held]:
            self._moves = []
            return [held for path in paths if (held := self._consider(path, path in undecided))]

        view = self.view
        try:
            with self._manager.batch():
                held = consider()
        except RefusedError:
            self.view, self._gates = view, Gates(self._manager.storage.root, view)
            held = consider()
        self.promoted += (Promoted(old, new, changeset.result.commit) for old, new, changeset in self._moves)
        self.findings += (finding for _, _, changeset in self._moves for finding in changeset.result.findings)
        return held

    def _consider(self, path: str, is_ticked: bool) -> Held | None:
        """Promote a draft, or say why it is held."""
        if path not in self.view.files:
            return None
        if unmerged := self._unmerged.get(path):
            reason = unmerged.reason if unmerged.path == path else "its conflict copy could not be merged"
            return Held(path, ("sync",), reason, self.choices(path))
        failed: dict[str, str] = {}
        try:
            if not self.view.page(path).unreadable:
                failed |= self._gates.failed(
                    self.view, path, self._judged(self._manager.scratch(self.view), path)
                )
            if failed:
                self._try_out(path)
            elif is_ticked:
                self._try_out(path)
                failed["tick"] = "it has a tick that was not carried out"
            elif not self._promote(path):
                failed["undone"] = "its promotion was undone"
        except ConflictError:
            pass  # it, or a page that it links to, is being edited; the next run looks again
        except RefusedError as error:
            failed["checks"] = refusal_summary(error)
        reason = redact("; ".join(filter(None, failed.values())))
        return Held(path, tuple(failed), reason, self.choices(path)) if failed else None

    def _try_out(self, path: str) -> None:
        changeset = self._manager.scratch(self.view)
        plan_promotion(changeset, path)
        refuse(errors(validate_changes(changeset)))

    def _promote(self, path: str) -> bool:
        with self._manager.begin("promote") as changeset:
            if blob_id(self._judged(changeset, path)) in self._undone:
                return False
            destination = plan_promotion(changeset, path)
        self._moves.append((path, destination, changeset))
        self.view = changeset.view
        self._gates.durable.add(self.view, destination)
        return True

    def _judged(self, changeset: Changeset, path: str) -> bytes:
        """A draft's bytes, if they are still those that this run knows."""
        data = changeset.read(path)
        if data is None or parse_file(path, data) != self.view.page(path):
            raise ConflictError(f"{path} changed while it was being judged")
        return data
