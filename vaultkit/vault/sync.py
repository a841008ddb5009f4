"""`vault.sync`: Syncthing's rules and conflicts."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vaultkit.vault.wiring import Part

if TYPE_CHECKING:
    from vaultkit.features.sync.arrivals import Merges
    from vaultkit.features.sync.roles import SyncSetup, SyncStatus


class Sync(Part):
    """Set up Syncthing's ignore rules, and merge its conflict copies."""

    def setup(self, *, role: str | None = None) -> SyncSetup:
        """Write this device's Syncthing rules, for the role `all`, `shared` or `intake`."""
        from vaultkit.features.sync.roles import setup

        return setup(self._manager, role)

    def status(self) -> SyncStatus:
        """Return the rules that are not in effect, and the conflicts that are not merged."""
        from vaultkit.features.sync.roles import status

        return status(self._manager)

    def merge(self) -> Merges:
        """Merge conflict copies, and drafts that came back after their promotion, a commit for each."""
        from vaultkit.features.sync.arrivals import Arrivals

        return Arrivals(self._manager, self._manager.view()).merge()
