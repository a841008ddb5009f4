"""Where every request arrives."""

from collections.abc import Iterator

from vaultkit.agents.actions import DECISIONS, perform
from vaultkit.agents.approvals import Approvals
from vaultkit.agents.collisions import footprint
from vaultkit.agents.policy import Decision, DeniedError, decide, denial
from vaultkit.agents.queue import ApprovalQueue
from vaultkit.agents.receipts import RepeatedError
from vaultkit.agents.request import Receipt as Receipt
from vaultkit.agents.request import Request
from vaultkit.agents.reviewing import show_requests
from vaultkit.disk.settings import load_settings
from vaultkit.errors import Finding, RefusedError, VaultError
from vaultkit.git.undone import undone_commits
from vaultkit.markdown.paths import fold
from vaultkit.writer.access import BoundsError
from vaultkit.writer.manager import TransactionManager

MAX_WAITING = 20  # for one agent, so that none can bury the review page


def admit(manager: TransactionManager, request: Request, beyond: BoundsError | None = None) -> Decision:
    """Ask the policy, and raise if it denies. This is all that a read needs."""
    if request.action not in DECISIONS:
        raise VaultError(f"{request.action[:40]!r} is not an action; use one of: {', '.join(DECISIONS)}")
    grant, settings = manager.actor(request.agent).grant, load_settings(manager.storage.root)
    decision = decide(grant, settings, request.action, beyond.path if beyond else None)
    if decision != "deny":
        return decision
    if repo := manager.storage.repository:
        ApprovalQueue(repo, dry_run=manager.dry_run).audit(request, "deny", "refused")
    raise DeniedError(str(beyond)) if beyond else denial(request.agent, request.action)


class Gateway:
    def __init__(self, approvals: Approvals) -> None:
        self._approvals, self._manager = approvals, approvals.manager

    def submit(self, request: Request) -> Receipt:
        """What is acknowledged is on the disk: as a commit, or as a request that waits."""
        decision = admit(self._manager, request)
        if decision == "allow" and self._manager.storage.repository is None:
            # A synced copy takes drafts and observations, and has no place for a receipt or an audit.
            return Receipt("done", request.fingerprint, *perform(self._manager, request))
        queue = self._approvals.queue
        waited = queue.waiting()
        try:
            receipt = self._carry_out(request) if decision == "allow" else self._hold(request)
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
        queue.audit(
            request, "approve" if receipt.status == "waiting" else decision, receipt.status, receipt.commit
        )
        return receipt

    def _carry_out(self, request: Request) -> Receipt:
        try:
            with self._manager.hooked(self._approvals.receipts.once_only(request)):
                result = perform(self._manager, request)
        except BoundsError as error:
            admit(self._manager, request, error)
            return self._hold(request)
        return Receipt("done", request.fingerprint, *result)

    def _hold(self, request: Request) -> Receipt:
        """A request waits only if it could land as it is, so that its sender hears of a flaw at once."""
        queue = self._approvals.queue
        if queue.is_rejected(request):
            raise RefusedError("the owner has rejected this request; do not send it again")
        try:
            preview = self._approvals.preview(request)
        except BoundsError as error:
            admit(self._manager, request, error)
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
        """The sender's requests of which this one sets every part anew."""
        view = self._manager.actor(request.agent).visible(self._manager.view())
        new, own = (
            footprint(view, request),
            (one for one in waiting if fold(one.agent) == fold(request.agent)),
        )
        return [one for one in own if new.covers(footprint(view, one))]

    def _settle_collisions(self, request: Request) -> Iterator[Finding]:
        """Withdraw the waiting requests that this one corrects, and tell of others that it collides with."""
        queue = self._approvals.queue
        if not (others := [one for one in queue.waiting() if one.fingerprint != request.fingerprint]):
            return
        view = self._manager.actor(request.agent).visible(self._manager.view())
        new, corrected = footprint(view, request), self._corrected_by(request, others)
        for other in others:
            name, pages = other.fingerprint[:8], new.collides_in(footprint(view, other))
            if other in corrected:
                queue.take(other)
                queue.audit(other, "approve", "replaced")
                yield Finding(
                    pages[0], 1, "warning", "replaced", f"this replaces your waiting request {name}"
                )
                continue
            is_own = fold(other.agent) == fold(request.agent)
            whose = f"your request {name}" if is_own else "another agent's request"
            message = f"{whose} waits to change this page too, and the two cannot both stand as they are"
            hint = "send both changes as one request" if is_own else "your state will show if yours can land"
            yield from (Finding(page, 1, "warning", "collision", message, hint) for page in pages)

    def _repeated(self, request: Request, earlier: RepeatedError) -> Receipt:
        commit, outcome = earlier.commit, earlier.outcome
        if commit in undone_commits(self._manager.storage.require_repository()):
            return Receipt("undone", request.fingerprint, commit)
        if outcome.lost:
            return Receipt("undone", request.fingerprint, commit, (), outcome.lost)
        return Receipt("repeated", request.fingerprint, commit, outcome.pages, outcome.moved)
