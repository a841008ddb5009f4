"""The parts of a `Vault` that deal with the outside: the network, exports, scheduled jobs and agents."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from vaultkit.errors import VaultError
from vaultkit.vault.wiring import Part
from vaultkit.writer.changeset import Result

if TYPE_CHECKING:
    from vaultkit.agents.state import AgentState
    from vaultkit.schedule.ledger import Event
    from vaultkit.schedule.scheduler import JobStatus


class Schedule(Part):
    """The scheduled jobs of a vault."""

    def jobs(self) -> list[JobStatus]:
        """Return the status of every job."""
        return self._wiring.scheduler.statuses()

    def run(self, job: str, *, force: bool = False, report: Callable[[str], None] | None = None) -> Event:
        """Run a job now, send its notices, and return its last event. `report` receives error messages."""
        from vaultkit.schedule.notices import SEND_TIMEOUT

        scheduler, notices = self._wiring.scheduler, self._wiring.notices
        scheduler.report = notices.report = report or (lambda _: None)
        try:
            event = scheduler.run(job, force=force)
        except VaultError:
            notices.flush(2 * SEND_TIMEOUT)  # damaged state leaves a notice
            raise
        notices.flush(2 * SEND_TIMEOUT)
        return event

    def pause(self, job: str) -> Event:
        """Start no more runs of a job. One that has begun goes on."""
        return self._wiring.scheduler.pause(job)

    def resume(self, job: str, *, reset: bool = False) -> Event:
        """End a pause and close the circuit. With `reset`, the state is set aside and starts afresh."""
        return self._wiring.scheduler.resume(job, reset=reset)

    def events(self, job: str | None = None, *, limit: int = 20) -> list[Event]:
        """Return the latest events of one job or all, oldest first."""
        return self._wiring.scheduler.events(job)[-limit:]


class Agents(Part):
    """The state that an agent keeps between sessions."""

    def state(self, agent: str) -> AgentState:
        """Return an agent's saved state, and its requests that wait for approval."""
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
