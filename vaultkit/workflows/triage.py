"""Triage: promote the drafts that pass every gate, and hold the rest for a person."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from vaultkit.checks.judge import errors
from vaultkit.checks.view import View
from vaultkit.errors import ConflictError, RefusedError, VaultError
from vaultkit.pages.paths import is_hub
from vaultkit.pages.sensitive import redact
from vaultkit.store.files import blob_id
from vaultkit.store.snapshots import parse_file
from vaultkit.store.undone import undone_inputs
from vaultkit.workflows.gates import failed_gates
from vaultkit.workflows.intake import collect_outboxes
from vaultkit.workflows.promotion import plan_promotion
from vaultkit.workflows.review_page import Held, write_review
from vaultkit.writer.brain import BusyError, Desk
from vaultkit.writer.registry import Registry
from vaultkit.writer.vetting import refuse, vet


class Promoted(NamedTuple):
    from_: str
    to: str
    commit: str | None


class Triage(NamedTuple):
    promoted: list[Promoted]
    held: list[Held]
    notes: list[str]  # what could not be done besides


def triage(desk: Desk, outbox_ready: Callable[[Path], bool] = lambda file: True) -> Triage:
    desk.storage.require_repository()
    notes = list(collect_outboxes(desk, outbox_ready))
    run = _Run(desk)
    waiting = [path for path in run.view.pages("intake") if not is_hub(path)]
    # A promotion gives its page a new name, which may be what another draft's link was waiting for.
    while True:
        count = len(run.promoted)
        held = [outcome for path in waiting if (outcome := run.consider(path))]
        waiting = [one.path for one in held]
        if len(run.promoted) == count or not waiting:
            break
    try:
        write_review(desk, held)
    except RefusedError as error:
        notes.append(f"the review page was not updated: {error}")
    return Triage(run.promoted, held, notes)


class _Run:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.view: View = desk.view()
        self.promoted: list[Promoted] = []
        self._durable = Registry(self.view, self.view.pages("durable"))

    @cached_property
    def _undone(self) -> set[str]:
        return undone_inputs(self._desk.storage.require_repository())

    def consider(self, path: str) -> Held | None:
        """Promote a draft, or say why it is held. One that is being edited is left for the next run."""
        if path not in self.view.files:
            return None
        failed = {} if self.view.page(path).unreadable else dict(failed_gates(self.view, path, self._durable))
        try:
            if failed:
                self._try_out(path)
            elif not self._promote(path):
                failed["undone"] = "its promotion was undone"
        except BusyError:
            pass
        except RefusedError as error:
            failed["checks"] = _first_cause(error)
        return Held(path, tuple(failed), redact("; ".join(failed.values()))) if failed else None

    def _try_out(self, path: str) -> None:
        work = self._desk.sketch(self.view)
        plan_promotion(work, path)
        refuse(errors(vet(work)))

    def _promote(self, path: str) -> bool:
        with self._desk.work("promote") as work:
            data = work.read(path)
            if data is None or parse_file(path, data) != self.view.page(path):
                raise ConflictError(f"{path} changed while it was being judged; triage again")
            if blob_id(data) in self._undone:
                return False
            destination = plan_promotion(work, path)
        self.promoted.append(Promoted(path, destination, work.result.commit))
        self.view = work.view
        self._durable.add(self.view, destination)
        return True


def _first_cause(error: VaultError) -> str:
    found = errors(error.findings) if isinstance(error, RefusedError) else []
    causes = list(dict.fromkeys(f"{finding.rule}: {finding.message}" for finding in found))
    return ", ".join(causes[:3]) + (f", and {len(causes) - 3} more" if causes[3:] else "") or str(error)
