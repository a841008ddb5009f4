"""`vault.overview`: the vault at a glance."""

from __future__ import annotations

from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from vaultkit.markdown.paths import fold
from vaultkit.vault.wiring import Location, Part
from vaultkit.writer.changeset import Result

if TYPE_CHECKING:
    from vaultkit.features.health.report import Report
    from vaultkit.features.health.status import Status


class Overview(Part):
    def status(self, *, agent: str | None = None) -> Status:
        """Return today's figures. For an agent, they leave out the pages and requests that it may not see."""
        from vaultkit.features.health.status import Figures

        view, actor = self._manager.view(), self._manager.actor(agent)
        figures = Figures(view, self._manager.storage.repository, date.today(), partial(actor.sees, view))
        return figures.status(self._waiting_requests(None if actor.sees_private else actor.name))

    def write_status(self) -> Result:
        """Put the status into the day's note, in place of an earlier one and without private pages."""
        from vaultkit.features.health.daily_note import write_status

        return write_status(self._manager, datetime.now(), self._waiting_requests())

    def report(self, out: Location | None = None, *, with_private: bool = False) -> Report:
        """Write the HTML report, by default into the user's cache folder."""
        from vaultkit.features.health.report import write_report

        file = None if out is None else Path(out)
        return write_report(self._manager, file, date.today(), self._waiting_requests(), private=with_private)

    def _waiting_requests(self, sender: str | None = None) -> int:
        from vaultkit.agents.queue import ApprovalQueue

        repo = self._manager.storage.repository
        waiting = ApprovalQueue(repo, dry_run=True).waiting() if repo else []
        return sum(sender is None or fold(one.agent) == fold(sender) for one in waiting)
