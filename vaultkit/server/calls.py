"""What each tool and route does: the library call that the command of that name makes."""

from typing import Any, NamedTuple

from vaultkit.agents.gateway import Receipt
from vaultkit.errors import VaultError
from vaultkit.resolvers.errors import ResolverError
from vaultkit.serialize import as_json
from vaultkit.server.bounds import Json, fitting, part_of_list, part_of_text, worst
from vaultkit.vault import Vault

_NOTES = {
    "done": "Done.",
    "repeated": "This was carried out before, so nothing was done now. Do not send it again.",
    "undone": "This was carried out before, but its change is gone, and stays so. Do not send it again.",
    "waiting": "Nothing has changed yet: the owner has to approve this. It is kept, so do not send it again.",
}


def _shown(receipt: Receipt) -> Json:
    is_idle = receipt.status == "done" and not receipt.changed
    note = "There was nothing to change." if is_idle else _NOTES[receipt.status]
    return receipt._asdict() | {
        "changed": fitting(receipt.changed),
        "findings": worst(receipt.findings),
        "note": note,
    }


class Caller(NamedTuple):
    agent: str
    channel: str


class Calls:
    def __init__(self, vault: Vault, caller: Caller) -> None:
        self._vault, self._agent, self._channel = vault, caller.agent, caller.channel

    def _admitted(self) -> Vault:
        self._vault.requests.admit(self._agent, channel=self._channel)
        return self._vault

    def _submit(self, action: str, payload: Json) -> Json:
        return _shown(self._vault.requests.submit(self._agent, action, payload, channel=self._channel))

    def search(self, query: str, **options: Any) -> Json:
        found = self._admitted().search(query, agent=self._agent, **options)
        return {"results": fitting(found), "notes": found.notes}

    def context(self, query: str, **options: Any) -> Json:
        return dict(as_json(self._admitted().context(query, agent=self._agent, **options)))

    def read(self, page: str, offset: int = 0) -> Json:
        return part_of_text(self._admitted().read(page, agent=self._agent), offset)

    def pages(
        self, folder: str = "", where: str = "", sort: str = "path", *, offset: int, limit: int
    ) -> Json:
        folders, conditions = [folder] if folder else [], [where] if where else []
        found = self._admitted().pages(folders, where=conditions, sort=sort, agent=self._agent)
        return part_of_list("pages", found, offset, limit) | {"notes": found.notes}

    def links(self, page: str, direction: str, offset: int, limit: int) -> Json:
        if direction != "out":
            return part_of_list("links", self._admitted().backlinks(page, agent=self._agent), offset, limit)
        found = self._admitted().links(page, agent=self._agent)
        return part_of_list("links", found, offset, limit) | {"notes": found.notes}

    def duplicates(self, title: str) -> Json:
        return {"duplicates": fitting(self._admitted().intake.duplicates(title, agent=self._agent))}

    def status(self) -> Json:
        return dict(as_json(self._admitted().overview.status(agent=self._agent)))

    def state(self, offset: int = 0) -> Json:
        return part_of_text(self._admitted().agents.state(self._agent), offset)

    def add(self, title: str, text: str = "", force: bool = False, **properties: Any) -> Json:
        given = {key: value for key, value in properties.items() if value}
        return self._submit(
            "add", {"title": title, "text": text, "properties": given, "force": force or None}
        )

    def observe(self, **payload: Any) -> Json:
        return self._submit("observe", payload)

    def apply(self, /, **request: Any) -> Json:
        return self._submit("apply", request)

    def save_state(self, **payload: Any) -> Json:
        return self._submit("save_state", payload)

    def fetch(self, url: str) -> Json:
        from vaultkit.resolvers.network.guard import web_url

        try:
            web_url(url.strip())
        except ResolverError as error:  # the sender's fault, and no site's
            raise VaultError(f"url: {error}") from None
        return _shown(self._vault.imports.url(url, agent=self._agent, channel=self._channel))
