"""Promoting the drafts that pass every gate, and the results that triage reports."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from vaultkit.checks.runner import errors
from vaultkit.checks.view import View
from vaultkit.disk.files import blob_id
from vaultkit.disk.progress import report_progress
from vaultkit.errors import ConflictError, Finding, RefusedError
from vaultkit.features.intake.choices import Choice, Held, choices_for
from vaultkit.features.intake.evidence_gate import EvidenceGate, Judged
from vaultkit.features.intake.gates import Gates
from vaultkit.git.undone import undone_inputs
from vaultkit.index.snapshots import parse_file
from vaultkit.markdown.paths import is_hub
from vaultkit.markdown.secrets import redact
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.promotion import plan_promotion
from vaultkit.writer.validation import refusal_summary, refuse, validate_changes

BATCH_SIZE = 50  # promotions that are committed together, while other writers wait


class Promoted(NamedTuple):
    """A draft that triage promoted."""

    from_: str
    to: str
    commit: str | None


class Decided(NamedTuple):
    """A decision that triage applied. `to` is the page that got the draft's text."""

    path: str
    verb: str
    to: str | None
    commit: str | None


class Triage(NamedTuple):
    """The result of one run of triage."""

    promoted: list[Promoted]  # by the gates, or by a tick
    held: list[Held]
    decided: list[Decided]  # the other ticks that were carried out, and what Syncthing brought to merge
    notes: list[str]  # what else was done, or could not be


class SyncHold(NamedTuple):
    """Why a file in intake waits for a sync conflict to be merged."""

    reason: str
    promoted_to: str | None  # for a draft that came back after its promotion
    passing: bool  # it needs no person, only another try


class Promoter:
    """Promotes the drafts that pass every gate, and says why the others are held."""

    def __init__(
        self,
        manager: TransactionManager,
        view: View,
        unmerged: Mapping[str, SyncHold],
        evidence: EvidenceGate,
    ) -> None:
        self._manager, self.view, self._unmerged, self._evidence = manager, view, unmerged, evidence
        self._relinked: list[str] = []  # drafts that a promotion changed after their claims were judged
        later = manager.busy | {path for path, one in unmerged.items() if one.passing}
        self.drafts = [path for path in view.pages("intake") if not is_hub(path) and path not in later]
        self._moves: list[tuple[str, str, Changeset]] = []  # since the last batch began
        self._gates = Gates(manager.storage.root, view)
        self.promoted: list[Promoted] = []
        self.findings: list[Finding] = []  # of the promotions

    @cached_property
    def _undone(self) -> set[str]:
        return undone_inputs(self._manager.storage.require_repository())

    def choices(self, path: str) -> tuple[Choice, ...]:
        if unmerged := self._unmerged.get(path):
            offered = choices_for(self.view, path, unmerged.promoted_to)
            return tuple(choice for choice in offered if choice.verb not in ("absorb", "promote"))
        return tuple(choices_for(self.view, path, self._gates.duplicate_of(self.view, path)))

    def promote_all(self, undecided: Collection[object]) -> list[Held]:
        """Promote in passes, as a new name may repair another draft's link. Return the held drafts."""
        waiting = self.drafts
        while True:
            count = len(self.promoted)
            held, self._relinked = [], []
            for at in range(0, len(waiting), BATCH_SIZE):
                report_progress("Judging drafts", at, len(waiting))
                held += self._consider_all(waiting[at : at + BATCH_SIZE], undecided)
            waiting = sorted({*(one.path for one in held), *self._relinked})
            if len(self.promoted) == count or not waiting:
                return held

    def _consider_all(self, paths: Sequence[str], undecided: Collection[object]) -> list[Held]:
        """Commit the promotions as one batch or, if that is refused, one by one."""
        present = [path for path in paths if path in self.view.files]
        verdicts = self._evidence.judge(self.view, present, self._is_ready)  # before the lock is taken

        def consider() -> list[Held]:
            self._moves = []
            considered = (self._consider(path, verdicts[path], path in undecided) for path in present)
            return list(filter(None, considered))

        view = self.view
        try:
            with self._manager.batch():
                held = consider()
        except RefusedError:
            self.view = view
            held = consider()
        self.promoted += (Promoted(old, new, changeset.result.commit) for old, new, changeset in self._moves)
        self.findings += (finding for _, _, changeset in self._moves for finding in changeset.result.findings)
        return held

    def _is_ready(self, path: str) -> bool:
        return not any(self._gates.failed(self.view, path, self._manager.read(path)))

    def _consider(self, path: str, judged: Judged, is_ticked: bool) -> Held | None:
        """Promote a draft, or return why it is held."""
        if unmerged := self._unmerged.get(path):
            return Held(path, ("sync",), unmerged.reason, self.choices(path))
        failed: dict[str, str] = {}
        try:
            if not self.view.page(path).unreadable:
                if (data := self._judged(self._manager.scratch(self.view), path)) != judged.data:
                    self._relinked.append(path)
                    return None
                failed |= self._gates.failed(self.view, path, data)
            if judged.reason:
                failed["evidence"] = judged.reason
            if failed:
                self._dry_run(path)
            elif is_ticked:
                self._dry_run(path)
                failed["tick"] = "it has a tick that was not carried out"
            elif judged.is_final and not self._promote(path, judged.data):
                failed["undone"] = "its promotion was undone"
        except ConflictError:
            pass  # it, or a page that it links to, is being edited; the next run tries again
        except RefusedError as error:
            failed["checks"] = refusal_summary(error)
        reason = redact("; ".join(filter(None, failed.values())))
        return Held(path, tuple(failed), reason, self.choices(path), judged.failing) if failed else None

    def _dry_run(self, path: str) -> None:
        changeset = self._manager.scratch(self.view)
        plan_promotion(changeset, path)
        refuse(errors(validate_changes(changeset)))

    def _promote(self, path: str, data: bytes) -> bool:
        with self._manager.begin("promote") as changeset:
            if changeset.read(path) != data:
                raise ConflictError(f"{path} changed while it was being judged")
            if blob_id(data) in self._undone:
                return False
            destination = plan_promotion(changeset, path)
        self._moves.append((path, destination, changeset))
        self.view = changeset.view
        return True

    def _judged(self, changeset: Changeset, path: str) -> bytes:
        """Return a draft's bytes. Raise ConflictError if it has changed since this run read it."""
        data = changeset.read(path)
        if data is None or parse_file(path, data) != self.view.page(path):
            raise ConflictError(f"{path} changed while it was being judged")
        return data
