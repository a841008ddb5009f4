"""`vault.integrity`: the checks that need the network."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from vaultkit.disk.progress import remarks
from vaultkit.errors import VaultError
from vaultkit.vault.wiring import Names, Part, several

if TYPE_CHECKING:
    from vaultkit.features.integrity.problems import Inspection

CONFIDENCE = 0.8


class Integrity(Part):
    """Find and repair bare tweet references and dead URLs."""

    def check(self, paths: Names = ()) -> Inspection:
        """Report bare tweets, dead URLs and unverified ones. This requests each URL, and spends nothing."""
        return self._run(paths, None)

    def repair(self, paths: Names = (), *, confidence: float = CONFIDENCE) -> Inspection:
        """Make the repairs that reach the confidence, and list the others for review."""
        if not 0 <= confidence <= 1:
            raise VaultError(f"a confidence lies between 0 and 1; try {CONFIDENCE}")
        return self._run(paths, confidence)

    def review(self, paths: Names = ()) -> Inspection:
        """List every repair for review, and make none."""
        return self._run(paths, math.inf)

    def _run(self, paths: Names, confidence: float | None) -> Inspection:
        from vaultkit.features.integrity.run import examine

        registry = self._wiring.registry
        return examine(self._manager, registry, several(paths), confidence=confidence, progress=remarks())
