"""`vault.requests`: the one path for what agents, servers and channels ask."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from vaultkit.vault.wiring import Part
from vaultkit.writer.changeset import Result

if TYPE_CHECKING:
    from vaultkit.agents.approvals import WaitingRequest
    from vaultkit.agents.gateway import Gateway
    from vaultkit.agents.request import Receipt


class Requests(Part):
    @cached_property
    def _gateway(self) -> Gateway:
        from vaultkit.agents.gateway import Gateway

        return Gateway(self._manager)

    def admit(self, agent: str, *, action: str = "read", channel: str = "library") -> None:
        self._gateway.admit(agent, action=action, channel=channel)

    def submit(
        self, agent: str, action: str, payload: Mapping[str, Any], *, channel: str = "library"
    ) -> Receipt:
        return self._gateway.submit(agent, action, payload, channel=channel)

    def waiting(self) -> list[WaitingRequest]:
        return self._gateway.waiting()

    def approve(self, fingerprint: str, revision: str) -> Result:
        return self._gateway.approve(fingerprint, revision)

    def reject(self, fingerprint: str) -> None:
        self._gateway.reject(fingerprint)
