"""A desk for one request. It does the work only if nobody has, and lands only what was approved."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from vaultkit.agents.collisions import sets_only_properties
from vaultkit.agents.outcome import Outcome, outcome_of
from vaultkit.agents.policy import proposable
from vaultkit.agents.receipts import TRAILER, Receipts
from vaultkit.agents.request import Envelope
from vaultkit.checks.view import View
from vaultkit.disk.settings import load_settings
from vaultkit.errors import ConflictError
from vaultkit.git.edits import Edit
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.privacy.redaction import redact_links
from vaultkit.writer.access import Actor
from vaultkit.writer.changeset import Workspace
from vaultkit.writer.manager import Desk


class RepeatedError(Exception):
    """The request has been carried out before, by this commit."""

    def __init__(self, commit: str, outcome: Outcome) -> None:
        self.commit, self.outcome = commit, outcome


def revision_of(envelope: Envelope, edits: Sequence[Edit]) -> str:
    """A name for exactly these changes to exactly these bytes, or to properties above exactly this text."""
    named = _lines_changed if sets_only_properties(envelope) else tuple
    return hashlib.sha256(ascii([named(edit) for edit in edits]).encode()).hexdigest()


def _lines_changed(edit: Edit) -> tuple[object, ...]:
    before, after = edit.before or b"", edit.after or b""
    old, new = Counter(before.splitlines()), Counter(after.splitlines())
    return edit.path, edit.origin, before[read_frontmatter(before).body_start :], old - new, new - old


class Errand(Desk):
    """It sees what the given desk sees and lands through it, so a dry run or a watcher stays one."""

    def __init__(self, desk: Desk, receipts: Receipts, envelope: Envelope) -> None:
        super().__init__(desk.storage, dry_run=desk.dry_run)
        self.busy, self.effects, self._rehearsed = desk.busy, desk.effects, desk._rehearsed
        self._desk, self._receipts, self._envelope = desk, receipts, envelope
        self.trailers = {TRAILER: receipts.mark(envelope)}

    def view(self) -> View:
        return self._desk.view()

    @contextmanager
    def work(self, operation: str, message: str = "", **options: Any) -> Iterator[Workspace]:
        with super().work(operation, message, **options) as work:
            if commit := self._receipts.commit_of(self._envelope):  # under the lock, so no twin is under way
                self._refuse_repeat(work, commit)
            yield work

    def _refuse_repeat(self, work: Workspace, commit: str) -> None:
        """An agent may return to what it once wrote, but not over what someone else has done since."""
        is_state = self._envelope.action == "save_state"
        outcome = outcome_of(work, self.storage.require_repository(), commit, new_text_counts=is_state)
        if not (outcome.lost_by_sender or (outcome.lost and is_state)):
            raise RepeatedError(commit, outcome)

    def _land(self, work: Workspace, edits: list[Edit]) -> str | None:
        work.trailers |= self.trailers
        return self._desk._land(work, edits)


class Proposal(Errand):
    """The same with the wider bounds that an approval gives."""

    def actor(self, agent: str | None) -> Actor:
        name, grant = super().actor(agent)
        wider = (*grant.write, *proposable(grant, load_settings(self.storage.root)))
        return Actor(name, grant._replace(write=wider))


class Approved(Proposal):
    def __init__(self, desk: Desk, receipts: Receipts, envelope: Envelope, revision: str) -> None:
        super().__init__(desk, receipts, envelope)
        self._revision = revision

    def _land(self, work: Workspace, edits: list[Edit]) -> str | None:
        if revision_of(self._envelope, edits) != self._revision:
            raise ConflictError("the request would now change something else than was shown; look again")
        return super()._land(work, edits)


class Rehearsal(Proposal):
    """It lands nothing, and keeps what an approval would land."""

    def __init__(self, desk: Desk, receipts: Receipts, envelope: Envelope) -> None:
        super().__init__(desk, receipts, envelope)
        self.dry_run, self.busy = True, set()
        self.edits: list[Edit] = []
        self.is_private = False

    def _land(self, work: Workspace, edits: list[Edit]) -> None:
        self.edits = edits
        self.is_private = any(
            self._tells_of_private(view, edit.path, data or b"")
            for edit in edits
            for view, data in ((work.base, edit.before), (work.view, edit.after))
        )

    def _tells_of_private(self, view: View, path: str, data: bytes) -> bool:
        return view.is_private(path) or redact_links(view, path, data, read=self._read) != data
