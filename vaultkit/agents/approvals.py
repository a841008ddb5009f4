"""A request that waits: what it would change today, and the owner's yes or no."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from vaultkit.agents.actions import perform
from vaultkit.agents.collisions import sets_only_properties
from vaultkit.agents.errand import Approved, Proposal, Rehearsal, RepeatedError, revision_of
from vaultkit.agents.policy import decide, denial
from vaultkit.agents.queue import ApprovalQueue
from vaultkit.agents.receipts import Receipts
from vaultkit.agents.request import Request
from vaultkit.disk.files import blob_id
from vaultkit.disk.settings import load_settings
from vaultkit.errors import Finding, RefusedError, VaultError
from vaultkit.git import run_git
from vaultkit.markdown import fields
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import fold
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.writer.changeset import Result
from vaultkit.writer.diffs import unified_diff
from vaultkit.writer.manager import TransactionManager

_CHANGED_SINCE = "the same request was carried out before, and someone else has changed its page since"


class WaitingRequest(NamedTuple):
    fingerprint: str
    agent: str
    action: str
    diff: str = ""
    revision: str = ""  # names this diff; empty if the request cannot be carried out
    problem: str = ""  # why it cannot
    private: bool = False  # whether the diff tells of a private page
    findings: tuple[Finding, ...] = ()  # the warnings that it would land with


class Approvals:
    def __init__(self, manager: TransactionManager) -> None:
        self.manager = manager

    @cached_property
    def queue(self) -> ApprovalQueue:
        return ApprovalQueue(self.manager.storage.require_repository(), dry_run=self.manager.dry_run)

    @cached_property
    def receipts(self) -> Receipts:
        return Receipts(self.manager.storage.require_repository())

    def rehearse(self, envelope: Request) -> WaitingRequest:
        """Raises what the request would raise, and RepeatedError if it has been carried out."""
        rehearsal = Rehearsal(self.manager, self.receipts, envelope)
        result = self._perform(rehearsal, envelope)
        return _waiting(envelope)._replace(
            diff=unified_diff(rehearsal.edits),
            revision=revision_of(envelope, rehearsal.edits),
            private=rehearsal.is_private,
            findings=result.findings,
        )

    def waiting(self, sender: str | None = None) -> list[WaitingRequest]:
        """All that wait, or one agent's."""
        found = []
        for envelope in self.queue.waiting():
            if sender and fold(sender) != fold(envelope.agent):
                continue
            try:
                found.append(self.rehearse(envelope))
            except RepeatedError as earlier:
                if earlier.outcome.lost:
                    found.append(_waiting(envelope)._replace(problem=_CHANGED_SINCE))
                else:  # a crash came between its commit and its removal
                    self.queue.take(envelope)
            except VaultError as error:
                found.append(_waiting(envelope)._replace(problem=str(error)))
        return found

    def approve(self, fingerprint: str, revision: str, trailers: Mapping[str, str] | None = None) -> Result:
        """Land the diff that has this revision, or nothing."""
        envelope = self._find(fingerprint)
        approved = Approved(self.manager, self.receipts, envelope, revision)
        approved.trailers |= trailers or {}
        try:
            result = self._perform(approved, envelope)
        except RepeatedError as earlier:
            if earlier.outcome.lost:
                raise RefusedError(_CHANGED_SINCE) from None
            result = Result(earlier.commit)
        self.queue.take(envelope)
        self.queue.audit(envelope, "approve", "done", result.commit)
        return result

    def reject(self, fingerprint: str) -> None:
        envelope = self._find(fingerprint)
        self.queue.reject(envelope)
        self.queue.audit(envelope, "approve", "rejected")

    def _perform(self, proposal: Proposal, envelope: Request) -> Result:
        """The config may have changed while the request waited."""
        grant, settings = self.manager.actor(envelope.agent).grant, load_settings(self.manager.storage.root)
        if decide(grant, settings, envelope.action) == "deny":
            raise denial(envelope.agent, envelope.action)
        if sets_only_properties(envelope) and self.queue.holds(envelope):
            operations = [self._renewed(envelope.agent, one) for one in envelope.payload["ops"]]
            envelope = envelope._replace(payload={**envelope.payload, "ops": operations})
        return perform(proposal, envelope)

    def _renewed(self, agent: str, operation: Mapping[str, Any]) -> Mapping[str, Any]:
        """The operation with its page's present revision, if only other properties have changed since."""
        view, revision = self.manager.view(), operation.get("revision", "").partition(":")[0]
        now = self.manager.scratch(view).content(self.manager.actor(agent).find(view, operation["page"]))
        if revision in ("", blob_id(now)):
            return operation
        with suppress(VaultError):  # git may never have held the text that was read
            then = run_git(self.manager.storage.root, "cat-file", "blob", "--end-of-options", revision)
            if _property_and_text(then, operation["key"]) == _property_and_text(now, operation["key"]):
                return {**operation, "revision": blob_id(now)}
        return operation

    def _find(self, fingerprint: str) -> Request:
        for envelope in self.queue.waiting():
            if envelope.fingerprint == fingerprint:
                return envelope
        raise VaultError("no such request waits; `vault review` lists those that do")


def _property_and_text(page: bytes, key: str) -> tuple[str, list[bytes]]:
    return repr(fields.value(parse(page), key)), page[read_frontmatter(page).body_start :].splitlines()


def _waiting(envelope: Request) -> WaitingRequest:
    return WaitingRequest(envelope.fingerprint, envelope.agent, envelope.action)
