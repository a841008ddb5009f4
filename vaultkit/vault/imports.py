"""`vault.imports`: bringing documents into intake."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from vaultkit.vault.wiring import Location, Names, Part, several

if TYPE_CHECKING:
    from vaultkit.agents.gateway import Receipt
    from vaultkit.features.imports.sources import Imported


class Imports(Part):
    def url(self, url: str, *, agent: str | None = None, channel: str = "library") -> Receipt:
        """Import a web page or a PDF, and never a local file. `repeated` names any page that has it."""
        from vaultkit.features.imports.importer import import_url

        return import_url(self._manager, self._wiring.registry, url, agent, channel)

    def run(
        self,
        sources: Location | Iterable[Location],
        *,
        channels: Names = (),
        thread: str | None = None,
        all: bool = False,
        again: bool = False,
        shared: bool = False,
    ) -> Imported:
        """Import URLs, files and exports, as the owner. This reads the disk, so it is not for servers."""
        from vaultkit.features.imports.sources import Selection, import_sources

        named = [os.fspath(one) for one in ([sources] if isinstance(sources, str | os.PathLike) else sources)]
        selection = Selection(several(channels), thread, all, again, shared)
        return import_sources(self._manager, self._wiring.registry, named, selection)
