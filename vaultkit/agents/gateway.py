"""The gateway, `vault.requests`: every agent's request passes it, from any channel."""

from collections.abc import Iterator, Mapping
from typing import Any

from vaultkit.agents.approvals import Approvals, WaitingRequest
from vaultkit.agents.collisions import footprint
from vaultkit.agents.policy import Decision, DeniedError, decide, denial, load_policy
from vaultkit.agents.receipts import RepeatedError
from vaultkit.agents.request import Receipt, Request, new_request
from vaultkit.agents.reviewing import show_requests
from vaultkit.agents.writes import DECISIONS, perform
from vaultkit.errors import Finding, RefusedError, VaultError
from vaultkit.git.undone import undone_commits
from vaultkit.markdown.paths import fold
from vaultkit.writer.access import BoundsError
from vaultkit.writer.changeset import Result
from vaultkit.writer.manager import TransactionManager

MAX_WAITING = 20  # for one agent, so that none can bury the review page


class Gateway:
    """Passes agents' requests through the policy, and lets the owner decide on those that wait."""

    def __init__(self, manager: TransactionManager) -> None:
        self._manager, self._approvals = manager, Approvals(manager)

    def admit(self, agent: str, *, action: str = "read", channel: str = "library") -> None:
        """Raise if the policy denies an agent this kind of request."""
        self._decide(new_request(agent, action, {}, channel))

    def submit(
        self, agent: str, action: str, payload: Mapping[str, Any], *, channel: str = "library"
    ) -> Receipt:
        """Carry out a write once, queue it for approval, or refuse it.

        When this returns, the request is on the disk: as a commit, or in the queue.
        """
        request = new_request(agent, action, payload, channel)
        decision = self._decide(request)
        if decision == "allow" and self._manager.storage.repository is None:
            # A synced copy takes drafts and observations, and has no place for a receipt or an audit.
            return Receipt("done", request.fingerprint, *perform(self._manager, request))
        queue = self._approvals.queue
        waited, receipt = queue.waiting(), None
        try:
            if decision == "allow":
                try:
                    with self._manager.hooked(self._approvals.receipts.once_only(request)):
                        receipt = Receipt("done", request.fingerprint, *perform(self._manager, request))
                except BoundsError as error:
                    self._decide(request, error)  # raises unless the owner may approve it
            receipt = receipt or self._hold(request)
        except RepeatedError as earlier:
            receipt = self._repeated(request, earlier)
        except DeniedError:
            raise
        except VaultError:
            queue.audit(request, decision, "refused")
            raise
        if receipt.status in ("done", "waiting"):
            receipt = receipt._replace(findings=(*receipt.findings, *self._settle_collisions(request)))
        if not self._manager.dry_run and waited != queue.waiting():  # a dry run's diff is shown to the sender
            show_requests(self._approvals)
        decision = "approve" if receipt.status == "waiting" else decision
        queue.audit(request, decision, receipt.status, receipt.commit)
        return receipt

    def waiting(self) -> list[WaitingRequest]:
        """Return the requests that need approval, each with the diff that it would commit now."""
        return self._approvals.waiting()

    def approve(self, fingerprint: str, revision: str) -> Result:
        """Commit exactly the diff that `waiting` showed with this revision."""
        result = self._approvals.approve(fingerprint, revision)
        show_requests(self._approvals)
        return result

    def reject(self, fingerprint: str, reason: str = "") -> None:
        """Drop a waiting request. It is refused if it comes again, and its agent can read the reason."""
        self._approvals.reject(fingerprint, reason)
        show_requests(self._approvals)

    def _decide(self, request: Request, beyond: BoundsError | None = None) -> Decision:
        """Return the policy's decision, or audit a denial and raise it."""
        if request.action not in DECISIONS:
            raise VaultError(f"{request.action[:40]!r} is not an action; use one of: {', '.join(DECISIONS)}")
        grant, settings = load_policy(self._manager.storage.root, request.agent)
        decision = decide(grant, settings, request.action, beyond.path if beyond else None)
        if decision != "deny":
            return decision
        if self._manager.storage.repository:
            self._approvals.queue.audit(request, "deny", "refused")
        raise DeniedError(str(beyond)) if beyond else denial(request.agent, request.action)

    def _hold(self, request: Request) -> Receipt:
        """Queue a request, but only if it could be committed as it is, so that errors are reported now."""
        queue = self._approvals.queue
        if queue.is_rejected(request):
            raise RefusedError("the owner has rejected this request; do not send it again")
        try:
            preview = self._approvals.preview(request)
        except BoundsError as error:
            self._decide(request, error)
            raise
        if not preview.diff:
            return Receipt("done", request.fingerprint, findings=preview.findings)
        own = [one for one in queue.waiting() if fold(one.agent) == fold(request.agent)]
        if request.fingerprint not in (one.fingerprint for one in own):
            if len(own) - len(self._corrected_by(request, own)) >= MAX_WAITING:
                raise RefusedError(
                    f"{MAX_WAITING} of your requests wait for the owner already; add a draft instead"
                )
            queue.put(request)
        return Receipt("waiting", request.fingerprint, findings=preview.findings)

    def _corrected_by(self, request: Request, waiting: list[Request]) -> list[Request]:
        """Return the sender's waiting requests whose changes this one replaces completely."""
        view = self._manager.actor(request.agent).visible(self._manager.view())
        new = footprint(view, request)
        own = (one for one in waiting if fold(one.agent) == fold(request.agent))
        return [one for one in own if new.covers(footprint(view, one))]

    def _settle_collisions(self, request: Request) -> Iterator[Finding]:
        """Withdraw the waiting requests that this one corrects, and warn of others that it collides with."""
        queue = self._approvals.queue
        if not (others := [one for one in queue.waiting() if one.fingerprint != request.fingerprint]):
            return
        view = self._manager.actor(request.agent).visible(self._manager.view())
        new, corrected = footprint(view, request), self._corrected_by(request, others)
        for other in others:
            name, pages = other.fingerprint[:8], new.collides_in(footprint(view, other))
            if other in corrected:
                queue.take(other)
                queue.record(other, "replaced", pages)
                yield Finding(
                    pages[0], 1, "warning", "replaced", f"this replaces your waiting request {name}"
                )
                continue
            is_own = fold(other.agent) == fold(request.agent)
            whose = f"your request {name}" if is_own else "another agent's request"
            message = f"{whose} waits to change this page too, and the two conflict"
            hint = "send both changes as one request" if is_own else "your state shows if yours still applies"
            yield from (Finding(page, 1, "warning", "collision", message, hint) for page in pages)

    def _repeated(self, request: Request, earlier: RepeatedError) -> Receipt:
        commit, outcome = earlier.commit, earlier.outcome
        if commit in undone_commits(self._manager.storage.require_repository()):
            return Receipt("undone", request.fingerprint, commit)
        if outcome.lost:
            return Receipt("undone", request.fingerprint, commit, (), outcome.lost)
        return Receipt("repeated", request.fingerprint, commit, outcome.pages, outcome.moved)
