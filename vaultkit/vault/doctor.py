"""`vault.doctor`: how healthy the vault is, and mending it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vaultkit.vault.wiring import Part

if TYPE_CHECKING:
    from vaultkit.features.health.doctor import Examination
    from vaultkit.features.health.mending import Mended


class Doctor(Part):
    def examine(self) -> Examination:
        """The seven gates, the installation and the findings. A dry run leaves the jobs out."""
        from vaultkit.features.health.doctor import examine

        return examine(
            self._manager, None if self._manager.dry_run else lambda: self._wiring.scheduler.statuses()
        )

    def mend(self) -> Mended:
        """Mend all that has one right answer, in one commit."""
        from vaultkit.features.health.mending import mend

        return mend(self._manager)
