"""A desk for one request. It does the work only if nobody has, and lands only what was approved."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from vaultkit.agents.collisions import sets_only_properties
from vaultkit.agents.outcome import RequestOutcome, outcome_of
from vaultkit.agents.policy import proposable_folders
from vaultkit.agents.receipts import TRAILER, Receipts
from vaultkit.agents.request import Request
from vaultkit.checks.view import View
from vaultkit.disk.settings import load_settings
from vaultkit.errors import ConflictError
from vaultkit.git.edits import Edit
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.privacy.redaction import redact_links
from vaultkit.writer.access import Actor
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.manager import TransactionManager


class RepeatedError(Exception):
    """The request has been carried out before, by this commit."""

    def __init__(self, commit: str, outcome: RequestOutcome) -> None:
        self.commit, self.outcome = commit, outcome


def revision_of(envelope: Request, edits: Sequence[Edit]) -> str:
    """A name for exactly these changes to exactly these bytes, or to properties above exactly this text."""
    named = _lines_changed if sets_only_properties(envelope) else tuple
    return hashlib.sha256(ascii([named(edit) for edit in edits]).encode()).hexdigest()


def _lines_changed(edit: Edit) -> tuple[object, ...]:
    before, after = edit.before or b"", edit.after or b""
    old, new = Counter(before.splitlines()), Counter(after.splitlines())
    return edit.path, edit.origin, before[read_frontmatter(before).body_start :], old - new, new - old


class Errand(TransactionManager):
    """It sees what the given desk sees and lands through it, so a dry run or a watcher stays one."""

    def __init__(self, manager: TransactionManager, receipts: Receipts, envelope: Request) -> None:
        super().__init__(manager.storage, dry_run=manager.dry_run)
        self.busy, self.effects, self._rehearsed = manager.busy, manager.effects, manager._rehearsed
        self._manager, self._receipts, self._envelope = manager, receipts, envelope
        self.trailers = {TRAILER: receipts.mark(envelope)}

    def view(self) -> View:
        return self._manager.view()

    @contextmanager
    def begin(self, operation: str, message: str = "", **options: Any) -> Iterator[Changeset]:
        with super().begin(operation, message, **options) as changeset:
            if commit := self._receipts.commit_of(self._envelope):  # under the lock, so no twin is under way
                self._refuse_repeat(changeset, commit)
            yield changeset

    def _refuse_repeat(self, changeset: Changeset, commit: str) -> None:
        """An agent may return to what it once wrote, but not over what someone else has done since."""
        is_state = self._envelope.action == "save_state"
        outcome = outcome_of(changeset, self.storage.require_repository(), commit, new_text_counts=is_state)
        if not (outcome.lost_by_sender or (outcome.lost and is_state)):
            raise RepeatedError(commit, outcome)

    def _land(self, changeset: Changeset, edits: list[Edit]) -> str | None:
        changeset.trailers |= self.trailers
        return self._manager._land(changeset, edits)


class Proposal(Errand):
    """The same with the wider bounds that an approval gives."""

    def actor(self, agent: str | None) -> Actor:
        name, grant = super().actor(agent)
        wider = (*grant.write, *proposable_folders(grant, load_settings(self.storage.root)))
        return Actor(name, grant._replace(write=wider))


class Approved(Proposal):
    def __init__(
        self, manager: TransactionManager, receipts: Receipts, envelope: Request, revision: str
    ) -> None:
        super().__init__(manager, receipts, envelope)
        self._revision = revision

    def _land(self, changeset: Changeset, edits: list[Edit]) -> str | None:
        if revision_of(self._envelope, edits) != self._revision:
            raise ConflictError("the request would now change something else than was shown; look again")
        return super()._land(changeset, edits)


class Rehearsal(Proposal):
    """It lands nothing, and keeps what an approval would land."""

    def __init__(self, manager: TransactionManager, receipts: Receipts, envelope: Request) -> None:
        super().__init__(manager, receipts, envelope)
        self.dry_run, self.busy = True, set()
        self.edits: list[Edit] = []
        self.is_private = False

    def _land(self, changeset: Changeset, edits: list[Edit]) -> None:
        self.edits = edits
        self.is_private = any(
            self._tells_of_private(view, edit.path, data or b"")
            for edit in edits
            for view, data in ((changeset.base, edit.before), (changeset.view, edit.after))
        )

    def _tells_of_private(self, view: View, path: str, data: bytes) -> bool:
        return view.is_private(path) or redact_links(view, path, data, read=self._read) != data
