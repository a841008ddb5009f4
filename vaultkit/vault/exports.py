"""`vault.exports`: the shareable part of the vault, in a folder or in Onyx."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from vaultkit.vault.wiring import Location, Part

if TYPE_CHECKING:
    from vaultkit.features.export.run import Exported


class Exports(Part):
    def to_folder(self, out: Location) -> Exported:
        """Bring a folder in step with the shareable pages. It must be new, empty or this vault's export."""
        from vaultkit.features.export.folder import Folder
        from vaultkit.features.export.run import export

        return export(self._manager, Folder(Path(out), self._manager.storage.root))

    def to_onyx(self) -> Exported:
        """Bring the connector that the machine's config names in step with them, deletions first."""
        from vaultkit.features.export.onyx import Connector
        from vaultkit.features.export.run import export

        return export(self._manager, Connector(self._manager.storage, self._wiring.registry.state))
