"""Previewing, approving and rejecting the requests that wait for the owner."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from vaultkit.agents.collisions import edits_only_in_place, footprint, sets_only_properties
from vaultkit.agents.policy import decide, denial, load_policy
from vaultkit.agents.queue import ApprovalQueue
from vaultkit.agents.receipts import Receipts, RepeatedError
from vaultkit.agents.request import Request
from vaultkit.agents.writes import perform
from vaultkit.disk.files import blob_id
from vaultkit.errors import ConflictError, Finding, RefusedError, VaultError
from vaultkit.git import run_git
from vaultkit.git.edits import Edit
from vaultkit.git.messages import REVIEWED
from vaultkit.markdown import fields
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import fold
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.markdown.secrets import redact
from vaultkit.privacy.redaction import redact_links
from vaultkit.wording import shortened
from vaultkit.writer.changeset import Changeset, Result
from vaultkit.writer.diffs import unified_diff
from vaultkit.writer.manager import Hooks, TransactionManager

MAX_REASON = 500  # characters

_CHANGED_SINCE = "the same request was carried out before, and someone else has changed its page since"


class WaitingRequest(NamedTuple):
    """A request that waits for approval, with what it would change now."""

    fingerprint: str
    agent: str
    action: str
    diff: str = ""
    revision: str = ""  # identifies this diff; empty if the request cannot be carried out
    problem: str = ""  # why it cannot
    private: bool = False  # whether the diff reveals a private page
    findings: tuple[Finding, ...] = ()  # the warnings that it would be committed with


class Approvals:
    """The queue of waiting requests, and the owner's decisions on them."""

    def __init__(self, manager: TransactionManager) -> None:
        self.manager = manager

    @cached_property
    def queue(self) -> ApprovalQueue:
        return ApprovalQueue(self.manager.storage.require_repository(), dry_run=self.manager.dry_run)

    @cached_property
    def receipts(self) -> Receipts:
        return Receipts(self.manager.storage.require_repository())

    def preview(self, request: Request) -> WaitingRequest:
        """Return what approving would commit. Raise as the request would, or RepeatedError if it is done."""
        begun: list[Changeset] = []
        with self.manager.hooked(Hooks(on_begin=begun.append), preview=True):
            result = self._run_as_approved(request)
        changeset, edits = begun[-1], begun[-1].edits()
        private = any(
            view.is_private(edit.path) or redact_links(view, edit.path, data, read=self.manager.read) != data
            for edit in edits
            for view, data in ((changeset.base, edit.before or b""), (changeset.view, edit.after or b""))
        )
        return _waiting(request)._replace(
            diff=unified_diff(edits),
            revision=_revision_of(request, edits),
            private=private,
            findings=result.findings,
        )

    def waiting(self, sender: str | None = None) -> list[WaitingRequest]:
        """Return the previews of all waiting requests, or of one agent's."""
        found = []
        for request in self.queue.waiting():
            if sender and fold(sender) != fold(request.agent):
                continue
            try:
                found.append(self.preview(request))
            except RepeatedError as earlier:
                if earlier.outcome.lost:
                    found.append(_waiting(request)._replace(problem=_CHANGED_SINCE))
                else:  # a crash came between its commit and its removal
                    self.queue.take(request)
            except VaultError as error:
                found.append(_waiting(request)._replace(problem=str(error)))
        return found

    def approve(self, fingerprint: str, revision: str, trailers: Mapping[str, str] | None = None) -> Result:
        """Commit the diff that has this revision, or raise ConflictError."""
        request = self._find(fingerprint)

        def require_revision(changeset: Changeset) -> None:
            if _revision_of(request, changeset.edits()) != revision:
                raise ConflictError("the request would now change something else than was shown; look again")

        try:
            with self.manager.hooked(Hooks(before_commit=require_revision)):
                result = self._run_as_approved(request, trailers)
        except RepeatedError as earlier:
            if earlier.outcome.lost:
                raise RefusedError(_CHANGED_SINCE) from None
            result = Result(earlier.commit)
        self.queue.take(request)
        self.queue.record(request, "approved", result.changed, commit=result.commit)
        return result

    def reject(self, fingerprint: str, reason: str = "") -> None:
        request = self._find(fingerprint)
        self.queue.reject(request)
        pages = footprint(self.manager.view(), request).pages
        self.queue.record(request, "rejected", pages, reason=shortened(redact(reason.strip()), MAX_REASON))

    def _run_as_approved(self, request: Request, trailers: Mapping[str, str] | None = None) -> Result:
        """Run a request, letting it write where its agent may propose. The policy may have changed since."""
        grant, settings = load_policy(self.manager.storage.root, request.agent)
        if decide(grant, settings, request.action) == "deny":
            raise denial(request.agent, request.action)
        if sets_only_properties(request) and self.queue.holds(request):
            operations = [self._rebased(request.agent, one) for one in request.payload["ops"]]
            request = request._replace(payload={**request.payload, "ops": operations})
        once_only = self.receipts.once_only(request, {REVIEWED: "true", **(trailers or {})})

        def widen(changeset: Changeset) -> None:
            changeset.actor = changeset.actor._replace(proposed_at=self.queue.queued_at(request))

        with self.manager.hooked(Hooks(on_begin=widen)), self.manager.hooked(once_only):
            return perform(self.manager, request)

    def _rebased(self, agent: str, operation: Mapping[str, Any]) -> Mapping[str, Any]:
        """Update an operation's revision, if only other properties of its page have changed since."""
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
        for request in self.queue.waiting():
            if request.fingerprint == fingerprint:
                return request
        raise VaultError("no such request waits; `vault review` lists those that do")


def _revision_of(request: Request, edits: Sequence[Edit]) -> str:
    """Hash the edits. Where a request only sets properties, or edits in place, the rest does not count."""
    in_place = _lines_removed if edits_only_in_place(request) else tuple
    named = _lines_changed if sets_only_properties(request) else in_place
    return hashlib.sha256(ascii([named(edit) for edit in edits]).encode()).hexdigest()


def _lines_changed(edit: Edit) -> tuple[object, ...]:
    before, after = edit.before or b"", edit.after or b""
    old, new = Counter(before.splitlines()), Counter(after.splitlines())
    return edit.path, edit.origin, before[read_frontmatter(before).body_start :], old - new, new - old


def _lines_removed(edit: Edit) -> tuple[object, ...]:
    """Identify an edit by what it takes away. What it adds is fixed by the request."""
    old, new = (Counter((data or b"").splitlines()) for data in (edit.before, edit.after))
    return edit.path, sorted(line for line in (old - new).elements() if line.strip())


def _property_and_text(page: bytes, key: str) -> tuple[str, list[bytes]]:
    return repr(fields.value(parse(page), key)), page[read_frontmatter(page).body_start :].splitlines()


def _waiting(request: Request) -> WaitingRequest:
    return WaitingRequest(request.fingerprint, request.agent, request.action)
