"""An import from end to end: ask the policy, pass over what is known, read and pay, and submit the rest."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import cached_property
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from vaultkit.agents.approvals import Approvals
from vaultkit.agents.gateway import Gateway, Receipt, admit
from vaultkit.agents.request import actor_of, new_request
from vaultkit.disk.machine import Grant, load_grants
from vaultkit.disk.progress import report_progress
from vaultkit.errors import RefusedError, VaultError
from vaultkit.features.imports import media
from vaultkit.features.imports.document import ImportedDocument, key_of, without_secrets
from vaultkit.features.imports.known import LABEL, ImportIndex, mark, marks_in_history, untracked, url_key
from vaultkit.features.imports.writing import UnfitError
from vaultkit.markdown.secrets import redact
from vaultkit.resolvers.network.guard import web_url
from vaultkit.resolvers.registry import Registry
from vaultkit.writer.manager import TransactionManager

BATCH = 500  # documents in one commit, which holds the lock for some seconds

Status = Literal["added", "extended", "known", "discarded", "waiting", "unread", "skipped"]


class ItemOutcome(NamedTuple):
    what: str  # a title, or the name of what could not be read
    status: Status
    path: str | None = None
    note: str = ""


class Sender(NamedTuple):
    actor: str
    channel: str


class Importer:
    """Without an agent, the owner imports."""

    def __init__(
        self, manager: TransactionManager, registry: Registry, agent: str | None, channel: str
    ) -> None:
        self._manager, self._agent, self._channel = manager, agent, channel
        self._repo = manager.storage.require_repository()
        admit(manager, new_request(LABEL if agent is None else agent, "import", {}, channel))
        self.services = media.Services(registry, dry_run=manager.dry_run)
        self.receipts: list[Receipt] = []

    @cached_property
    def known(self) -> ImportIndex:
        return ImportIndex(self._manager.view(), self._manager.actor(self._agent))

    @cached_property
    def _marks(self) -> set[str]:
        return marks_in_history(self._repo, self._agent)

    def was_imported(self, document: ImportedDocument) -> bool:
        return mark(self._repo, document.version) in self._marks

    def fetched(self, url: str) -> ImportedDocument:
        """What a URL serves. Its text is left unread if a page has it, or an agent asks a second time."""
        web_url(url := url.strip())
        document = ImportedDocument([url_key(url)], media.name_in(url), "")
        if self.known.holds(document) or (self._agent and self.was_imported(document)):
            return document
        data, reply = media.fetch(self.services.registry, url.partition("#")[0])
        final, is_pdf = untracked(reply["url"]), media.is_pdf(data)
        if redact(final) != final:  # a signed address, whose signature must not enter git
            final = reply["url"] = final.partition("?")[0]
        keys = [*document.keys, url_key(reply["url"]), *([key_of("file", data)] if is_pdf else [])]
        document = ImportedDocument(
            [*dict.fromkeys(keys)],
            media.name_in(final),
            (urlsplit(final).hostname or "").removeprefix("www."),
            url=final,
            date=date.today().isoformat(),
            fetched=True,
            raw={"url_fetch": reply | {"url": final, "sha256": hashlib.sha256(data).hexdigest()}},
        )
        if self.known.holds(document):
            return document
        if is_pdf:
            return media.pdf(data, document, self.services)
        kind = reply["type"].partition(";")[0].strip().lower()
        if kind not in ("", "text/html", "application/xhtml+xml"):
            raise VaultError(f"it serves {kind[:60]}, and only a web page or a PDF is taken from a URL")
        return media.web_page(data, document, reply["type"])

    def sift(
        self, documents: Iterable[ImportedDocument], *, again: bool
    ) -> tuple[list[ImportedDocument], list[ItemOutcome]]:
        """What is new, and what is not. `again` takes what was imported and then discarded as new."""
        new, old = [], []
        for document in documents:
            if self.known.holds(document):
                old.append(ItemOutcome(redact(document.title), "known", self.known.holders(document.keys)[0]))
            elif not again and self.was_imported(document):
                old.append(ItemOutcome(redact(document.title), "discarded"))
            else:
                new.append(document)
        return new, old

    def land(self, documents: Sequence[ImportedDocument]) -> list[ItemOutcome]:
        """A lone document's failure is raised. Among others it is told, and stops none of them."""
        grants, before = load_grants(self._manager.storage.root), self.known
        by_sender: dict[Sender, list[ImportedDocument]] = {}
        for document in documents:
            opener = document.messages[0].handle if document.messages else ""
            actor = self._agent or actor_of(opener, grants) or LABEL
            sender = Sender(actor, opener.partition(":")[0] or self._channel)
            by_sender.setdefault(sender, []).append(_with_known_names(document, grants))
        ends: list[tuple[ImportedDocument, Receipt | VaultError]] = []
        for sender, own in by_sender.items():
            for at in range(0, len(own), BATCH):
                ends += self._submit_apart(sender, own[at : at + BATCH])
                report_progress("Writing drafts", len(ends), len(documents))
        if len(ends) == 1 and isinstance(ends[0][1], VaultError):
            raise ends[0][1]
        if ends:
            del self.known
        return [self._outcome(document, end, before) for document, end in ends]

    def _submit_apart(
        self, sender: Sender, batch: Sequence[ImportedDocument]
    ) -> list[tuple[ImportedDocument, Receipt | VaultError]]:
        """A batch that fails is halved, until the document at fault stands alone."""
        end: Receipt | VaultError
        try:
            end = self._submit(sender, batch)
            self.receipts.append(end)
        except VaultError as error:
            is_flawed = isinstance(error, UnfitError) or (isinstance(error, RefusedError) and error.findings)
            if is_flawed and (half := len(batch) // 2):
                return [*self._submit_apart(sender, batch[:half]), *self._submit_apart(sender, batch[half:])]
            end = error
        return [(document, end) for document in batch]

    def _submit(self, sender: Sender, batch: Sequence[ImportedDocument]) -> Receipt:
        """A receipt is for ever. To bring a page back, the owner's request names the commit that had it."""
        gateway = Gateway(Approvals(self._manager))
        payload = {"documents": [document.as_json() for document in batch], "by_owner": self._agent is None}
        while True:
            receipt = gateway.submit(new_request(sender.actor, "import", payload, sender.channel))
            if receipt.status not in ("repeated", "undone") or self._agent:
                return receipt
            payload["after"] = receipt.commit

    def _outcome(
        self, document: ImportedDocument, end: Receipt | VaultError, before: ImportIndex
    ) -> ItemOutcome:
        title = redact(document.title)
        if isinstance(end, VaultError):
            return ItemOutcome(title, "skipped", note=str(end))
        if end.status == "waiting":
            return ItemOutcome(title, "waiting")
        holders, earlier = self.known.holders(document.keys), before.holders(document.keys)
        if not holders:
            return ItemOutcome(title, "discarded")
        added = [path for path in holders if path not in earlier]
        grown = [path for path in earlier if self.known.view.page(path) != before.view.page(path)]
        if end.status != "done" or not (end.commit or self._manager.dry_run or end.changed):
            return ItemOutcome(title, "known", holders[0])
        texts = [document.title, document.text, *(message.text for message in document.messages)]
        notes = {
            "what looked like a secret now reads [secret]": any(without_secrets(one) != one for one in texts),
            "some characters could not be read, and show as \ufffd": any("\ufffd" in one for one in texts),
        }
        note = "; ".join(note for note, holds in notes.items() if holds)
        return ItemOutcome(title, "added" if added else "extended", (added or grown or holders)[0], note)


def _with_known_names(document: ImportedDocument, grants: Mapping[str, Grant]) -> ImportedDocument:
    """Whoever the machine's config knows has one name, in every channel."""
    said = [one._replace(author=actor_of(one.handle, grants) or one.author) for one in document.messages]
    people = [one._replace(name=actor_of(one.handle, grants) or one.name) for one in document.participants]
    return document._replace(messages=said, participants=people)


def import_url(
    manager: TransactionManager, registry: Registry, url: str, agent: str | None, channel: str
) -> Receipt:
    importer = Importer(manager, registry, agent, channel)
    fingerprint = new_request(agent or LABEL, "import", {"url": url_key(url)}, channel).fingerprint
    try:
        new, old = importer.sift([importer.fetched(url)], again=agent is None)
    except media.WouldPayError:
        return Receipt("done", fingerprint)
    (outcome,) = old or importer.land(new)
    if outcome.status == "discarded":
        return Receipt("undone", fingerprint)
    if outcome.status == "known":
        return Receipt("repeated", fingerprint, changed=(outcome.path,) if outcome.path else ())
    return importer.receipts[0]
