"""`vault.schedule`: the jobs that run by the clock. They have no dry run."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from vaultkit.errors import VaultError
from vaultkit.vault.wiring import Part

if TYPE_CHECKING:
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
