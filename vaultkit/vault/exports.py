"""`vault.exports`: export the shareable pages to a folder or to Onyx."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from vaultkit.vault.wiring import Location, Part

if TYPE_CHECKING:
    from vaultkit.features.export.run import Exported


class Exports(Part):
    """Export the shareable pages."""

    def to_folder(self, out: Location) -> Exported:
        """Update a folder to hold the shareable pages. It must be new, empty or this vault's export."""
        from vaultkit.features.export.folder import Folder
        from vaultkit.features.export.run import export

        return export(self._manager, Folder(Path(out), self._manager.storage.root))

    def to_onyx(self) -> Exported:
        """Update the configured Onyx connector to hold the shareable pages. Deletions go first."""
        from vaultkit.features.export.onyx import Connector
        from vaultkit.features.export.run import export

        return export(self._manager, Connector(self._manager.storage, self._wiring.registry.state))
