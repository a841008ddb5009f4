"""`vault.agents`: what an agent keeps between sessions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vaultkit.vault.wiring import Part
from vaultkit.writer.changeset import Result

if TYPE_CHECKING:
    from vaultkit.agents.state import AgentState


class Agents(Part):
    def state(self, agent: str) -> AgentState:
        """What the agent saved, and its requests that still wait."""
        from vaultkit.agents.approvals import Approvals
        from vaultkit.agents.state import OwnRequest, read_state

        state = read_state(self._manager, agent)
        waiting = Approvals(self._manager).waiting(state.agent) if self._manager.storage.repository else []
        return state._replace(
            requests=tuple(OwnRequest(one.fingerprint, one.action, one.problem) for one in waiting)
        )

    def save_state(
        self, agent: str, text: str = "", *, status: str | None = None, revision: str | None = None
    ) -> Result:
        """Write an agent's state as that agent, and count a session. Without text, the old text stays."""
        from vaultkit.agents.state import save_state

        return save_state(self._manager, agent, text, status, revision)
