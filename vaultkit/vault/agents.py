"""`vault.agents`: what an agent keeps between sessions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vaultkit.vault.wiring import Part
from vaultkit.writer.workspace import Result

if TYPE_CHECKING:
    from vaultkit.workflows.agent_state import AgentState


class Agents(Part):
    def state(self, agent: str) -> AgentState:
        from vaultkit.workflows.agent_state import read_state

        return read_state(self._desk, agent)

    def save_state(
        self, agent: str, text: str = "", *, status: str | None = None, revision: str | None = None
    ) -> Result:
        """Write an agent's state as that agent, and count a session. Without text, the old text stays."""
        from vaultkit.workflows.agent_state import save_state

        return save_state(self._desk, agent, text, status, revision)
