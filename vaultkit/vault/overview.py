"""`vault.overview`: the vault at a glance."""

from __future__ import annotations

from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from vaultkit.vault.wiring import Location, Part
from vaultkit.writer.changeset import Result

if TYPE_CHECKING:
    from vaultkit.features.health.report import Report
    from vaultkit.features.health.status import Status


class Overview(Part):
    def status(self, *, agent: str | None = None) -> Status:
        """Today's figures. For an agent, they leave out the pages and requests that it may not see."""
        from vaultkit.features.health.status import Figures

        view, actor = self._manager.view(), self._manager.actor(agent)
        figures = Figures(view, self._manager.storage.repository, date.today(), partial(actor.sees, view))
        return figures.status(None if actor.sees_private else actor.name)

    def write_status(self) -> Result:
        """Put the status into the day's note, in place of an earlier one and without private pages."""
        from vaultkit.features.health.daily_note import write_status

        return write_status(self._manager, datetime.now())

    def report(self, out: Location | None = None, *, with_private: bool = False) -> Report:
        """Write the HTML report, by default into the user's cache folder."""
        from vaultkit.features.health.report import write_report

        return write_report(
            self._manager, None if out is None else Path(out), date.today(), private=with_private
        )
