"""`vault.imports`: import documents as drafts in intake."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from vaultkit.vault.wiring import Location, Names, Part, several

if TYPE_CHECKING:
    from vaultkit.agents.request import Receipt
    from vaultkit.features.imports.importer import Importer, ImportOptions
    from vaultkit.features.imports.sources import Imported
    from vaultkit.schema import Json


class Imports(Part):
    """Import web pages, files and exports as drafts."""

    def url(self, url: str, *, agent: str | None = None, channel: str = "library") -> Receipt:
        """Import a web page or a PDF, and never a local file. `repeated` names any page that has it."""
        from vaultkit.agents.request import Receipt, new_request
        from vaultkit.features.imports.importer import ImportOptions, WouldPayError
        from vaultkit.features.imports.known import LABEL, url_key
        from vaultkit.features.imports.urls import import_url

        importer, receipts = self._importer(ImportOptions(), agent, channel)
        fingerprint = new_request(agent or LABEL, "import", {"url": url_key(url)}, channel).fingerprint
        try:
            import_url(importer, url)
        except WouldPayError:
            return Receipt("done", fingerprint)
        (outcome,) = importer.items
        if outcome.status == "discarded":
            return Receipt("undone", fingerprint)
        if outcome.status == "known":
            return Receipt("repeated", fingerprint, changed=(outcome.path,) if outcome.path else ())
        return receipts[-1]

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
        from vaultkit.features.imports.importer import ImportOptions
        from vaultkit.features.imports.sources import import_sources

        named = [os.fspath(one) for one in ([sources] if isinstance(sources, str | os.PathLike) else sources)]
        importer, _ = self._importer(
            ImportOptions(several(channels), thread, all, again, shared), None, "owner"
        )
        return import_sources(importer, named)

    def _importer(
        self, options: ImportOptions, agent: str | None, channel: str
    ) -> tuple[Importer, list[Receipt]]:
        """Return an importer that submits through the gateway, and the list that collects its receipts."""
        from vaultkit.agents.gateway import Gateway
        from vaultkit.features.imports.importer import Importer
        from vaultkit.features.imports.known import LABEL

        gateway = Gateway(self._manager)
        receipts: list[Receipt] = []

        def submit(actor: str, payload: Json, channel: str) -> Receipt:
            receipts.append(gateway.submit(actor, "import", payload, channel=channel))
            return receipts[-1]

        importer = Importer(self._manager, self._wiring.registry, submit, options, agent, channel)
        gateway.admit(LABEL if agent is None else agent, action="import", channel=channel)
        return importer, receipts
