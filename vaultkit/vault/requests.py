"""`vault.requests`: the one path for what agents, servers and channels ask."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from vaultkit.vault.wiring import Part
from vaultkit.writer.changeset import Result

if TYPE_CHECKING:
    from vaultkit.agents.approvals import Approvals, WaitingRequest
    from vaultkit.agents.request import Receipt


class Requests(Part):
    @cached_property
    def _approvals(self) -> Approvals:
        from vaultkit.agents.approvals import Approvals

        return Approvals(self._manager)

    def admit(self, agent: str, *, action: str = "read", channel: str = "library") -> None:
        """Raise if the policy denies an agent this kind of request."""
        from vaultkit.agents.gateway import admit
        from vaultkit.agents.request import new_request

        admit(self._manager, new_request(agent, action, {}, channel))

    def submit(
        self, agent: str, action: str, payload: Mapping[str, Any], *, channel: str = "library"
    ) -> Receipt:
        """Carry a write out once, have it wait for approval, or refuse it."""
        from vaultkit.agents.gateway import Gateway
        from vaultkit.agents.request import new_request

        return Gateway(self._approvals).submit(new_request(agent, action, payload, channel))

    def waiting(self) -> list[WaitingRequest]:
        """The requests that need approval, each with the diff that it would land now."""
        return self._approvals.waiting()

    def approve(self, fingerprint: str, revision: str) -> Result:
        """Land exactly the diff that `waiting` showed with this revision."""
        from vaultkit.agents.reviewing import show_requests

        result = self._approvals.approve(fingerprint, revision)
        show_requests(self._approvals)
        return result

    def reject(self, fingerprint: str) -> None:
        from vaultkit.agents.reviewing import show_requests

        self._approvals.reject(fingerprint)
        show_requests(self._approvals)
