"""One import run: skip the documents that the vault already has, and submit the others in batches."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from vaultkit.disk.machine import Grant, load_grants
from vaultkit.disk.progress import report_progress
from vaultkit.errors import RefusedError, VaultError
from vaultkit.features.imports import files
from vaultkit.features.imports.document import REDACTED, ImportedDocument, without_secrets
from vaultkit.features.imports.known import ImportIndex, mark, marks_in_history
from vaultkit.features.imports.writing import InvalidDocumentError
from vaultkit.markdown.origins import LABEL, key_of
from vaultkit.markdown.paths import fold, in_private_folder
from vaultkit.markdown.secrets import redact
from vaultkit.resolvers.registry import ResolverRegistry
from vaultkit.schema import Json
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.validation import bisect_failures

BATCH = 500  # documents in one commit, which holds the lock for some seconds
MAX_THREADS = 50  # new ones in a run, unless all are asked for

Status = Literal["added", "extended", "known", "discarded", "waiting", "unread", "skipped"]
Documents = Sequence[ImportedDocument]


class Submitted(Protocol):
    """The part of a request's receipt that the importer reads."""

    @property
    def status(self) -> str: ...
    @property
    def commit(self) -> str | None: ...
    @property
    def changed(self) -> Sequence[str]: ...


Submit = Callable[[str, Json, str], Submitted]  # sends an `import` request: actor, payload, channel


class Format(NamedTuple):
    """A kind of file or folder that can be imported."""

    name: str  # as error messages list it
    accepts: Callable[[Path], bool]
    read: Callable[[Path, "Importer"], None]  # converts the source, and adds its documents to the importer
    marker: str = ""  # what identifies a folder in this format, for error messages


class ImportOptions(NamedTuple):
    """The flags of `vault import`."""

    channels: Sequence[str] = ()
    thread: str | None = None
    all: bool = False
    again: bool = False
    shared: bool = False  # whether the Discord channels are open to all who share the vault
    cited: bool = False  # whether a URL is fetched as the evidence for a claim


class ItemOutcome(NamedTuple):
    """What became of one document."""

    what: str  # a title, or the name of what could not be read
    status: Status
    path: str | None = None
    note: str = ""


class WouldPayError(Exception):
    """A dry run has reached a paid call."""


def _join_parts(threads: Documents) -> list[ImportedDocument]:
    """Return one document for each thread, which may have been exported in several files."""
    parts: dict[str, list[ImportedDocument]] = {}
    for one in sorted(threads, key=lambda one: one.messages[0].time):
        parts.setdefault(one.keys[0], []).append(one)
    return [
        group[0]._replace(
            messages=[*{message.key: message for one in group for message in one.messages}.values()],
            private=any(one.private for one in group),
        )
        for group in parts.values()
    ]


class Importer:
    """Takes documents from the formats, submits them, and records the outcomes in `items`.

    Without an agent, the owner imports.
    """

    def __init__(
        self,
        manager: TransactionManager,
        registry: ResolverRegistry,
        submit: Submit,
        options: ImportOptions,
        agent: str | None,
        channel: str,
    ) -> None:
        self.registry, self.options, self.agent = registry, options, agent
        self._manager, self._send, self._channel = manager, submit, channel
        self._repo = manager.storage.require_repository()
        self.items: list[ItemOutcome] = []
        self.commits: list[str] = []
        self.cost = 0.0
        self.is_bulk = False  # whether threads came from an export, and were not named one by one
        self._threads: dict[Callable[[Documents], Documents], list[ImportedDocument]] = {}

    @cached_property
    def known(self) -> ImportIndex:
        """The index of the imported pages that the importing actor sees."""
        return ImportIndex(self._manager.view(), self._manager.actor(self.agent))

    @cached_property
    def _marks(self) -> set[str]:
        return marks_in_history(self._repo, self.agent)

    def was_imported(self, document: ImportedDocument) -> bool:
        """Return whether git's history records an import of this version of the document."""
        return mark(self._repo, document.version) in self._marks

    def add(self, document: ImportedDocument, *, again: bool) -> None:
        """Submit a document at once if it is new, so that a later failure loses no paid result."""
        new, old = self.partition([document], again=again)
        self.items += [*old, *self.submit(new)]

    def add_file(self, path: Path, convert: Callable[[bytes, ImportedDocument], ImportedDocument]) -> None:
        """Import a file as one document. `convert` fills in its text, unless the vault has it already."""
        data, today = files.read(path), date.today().isoformat()
        outline = ImportedDocument([key_of("file", data)], path.stem, f"file {path.name}", date=today)
        (document,) = self.with_privacy(path, [outline])
        self.add(document if self.known.holds(document) else convert(data, document), again=True)

    def add_threads(
        self, path: Path, parts: Documents, join: Callable[[Documents], Documents] = _join_parts
    ) -> None:
        """Keep parts of threads for `submit_threads`, which calls `join` on those of all the sources."""
        self._threads.setdefault(join, []).extend(self.with_privacy(path, parts))

    def skip(self, what: str, reason: str) -> None:
        """Record that a source, or a part of one, could not be read."""
        self.items.append(ItemOutcome(redact(what), "skipped", note=reason))

    def extract_text(self, resolver: str, request: Json, document: ImportedDocument) -> ImportedDocument:
        """Return the document with the text that a paid resolver finds in a file."""
        if self._manager.dry_run:
            worst = self.registry.get(resolver).worst_case(request, self.registry.service(resolver))
            raise WouldPayError(f"{resolver} would read it, for at most ${worst:.4f}")
        found = self.registry.run(resolver, request, private=document.private)
        self.cost += found.cost
        if found.value is None:
            raise VaultError(f"{resolver} found no words in it; check the file")
        return document._replace(text=found.value["text"], raw={**document.raw, resolver: found.raw})

    def with_privacy(self, path: Path, documents: Documents) -> list[ImportedDocument]:
        """Mark documents as private if their file is in the private folder, directly or by a link."""
        places = (path.resolve(), *(folder.resolve() / "x" for folder in path.absolute().parents))
        root = f"{self._manager.storage.root.as_posix().lower().rstrip('/')}/"
        inner = (f"{place.as_posix().lower()}/" for place in places)
        private = any(one.startswith(root) and in_private_folder(one.removeprefix(root)) for one in inner)
        return [one._replace(private=one.private or private) for one in documents]

    def submit_threads(self) -> None:
        """Join and submit the threads that were added. Too many new ones are refused."""
        joins = sorted(self._threads, key=lambda join: join is _join_parts)
        threads = [thread for join in joins for thread in join(self._threads[join])]
        again = self.options.again or (len(threads) == 1 and not self.is_bulk)
        new, old = self.partition(threads, again=again)
        fresh = [one.source for one in new if not self.known.holders(one)]
        if len(fresh) > MAX_THREADS and not self.options.all:
            busiest = ", ".join(f"{source}: {number:,}" for source, number in Counter(fresh).most_common(8))
            raise RefusedError(
                f"these threads would make {len(fresh):,} pages ({busiest}); name fewer files, "
                "choose with --channel or --thread, or take them with --all"
            )
        self.items += [*old, *self.submit(new)]

    def partition(
        self, documents: Iterable[ImportedDocument], *, again: bool
    ) -> tuple[list[ImportedDocument], list[ItemOutcome]]:
        """Return the new documents, and the others' outcomes. With `again`, a discarded one is new."""
        new, old = [], []
        for document in documents:
            if self.known.holds(document):
                old.append(ItemOutcome(redact(document.title), "known", self.known.holders(document)[0]))
            elif not again and self.was_imported(document):
                old.append(ItemOutcome(redact(document.title), "discarded"))
            else:
                new.append(document)
        return new, old

    def submit(self, documents: Documents) -> list[ItemOutcome]:
        """Submit documents in batches. A lone document's failure is raised; others are reported."""
        grants, before = load_grants(self._manager.storage.root), self.known
        by_sender: dict[tuple[str, str], list[ImportedDocument]] = {}
        for document in documents:
            opener = document.messages[0].handle if document.messages else ""
            sender = (
                self.agent or actor_of(opener, grants) or LABEL,
                opener.partition(":")[0] or self._channel,
            )
            by_sender.setdefault(sender, []).append(_with_known_names(document, grants))
        results: list[tuple[ImportedDocument, Submitted | VaultError]] = []

        def attempt(actor: str, channel: str, batch: Documents) -> None:
            result: Submitted | VaultError
            try:
                result = self._request(actor, channel, batch)
            except VaultError as error:
                if isinstance(error, InvalidDocumentError) or (
                    isinstance(error, RefusedError) and error.findings
                ):
                    raise  # one document is at fault, so the batch is split
                result = error
            results.extend((document, result) for document in batch)

        for sender, own in by_sender.items():
            for at in range(0, len(own), BATCH):
                for failure in bisect_failures(
                    own[at : at + BATCH], partial(attempt, *sender), (VaultError,)
                ):
                    results.append(failure)
                report_progress("Writing drafts", len(results), len(documents))
        if len(results) == 1 and isinstance(results[0][1], VaultError):
            raise results[0][1]
        if results:
            self.known = ImportIndex(self._manager.recent_view(), self._manager.actor(self.agent))
        return [self._outcome(document, result, before) for document, result in results]

    def _request(self, actor: str, channel: str, batch: Documents) -> Submitted:
        """Send one request. The owner's repeated import is resent with `after`, to skip deduplication."""
        payload = {"documents": [document.as_json() for document in batch], "by_owner": self.agent is None}
        while True:
            receipt = self._send(actor, payload, channel)
            if receipt.commit and receipt.status == "done":
                self.commits.append(receipt.commit)
            if receipt.status not in ("repeated", "undone") or self.agent:
                return receipt
            payload["after"] = receipt.commit

    def _outcome(
        self, document: ImportedDocument, result: Submitted | VaultError, before: ImportIndex
    ) -> ItemOutcome:
        title = redact(document.title)
        if isinstance(result, VaultError):
            return ItemOutcome(title, "skipped", note=str(result))
        if result.status == "waiting":
            return ItemOutcome(title, "waiting")
        holders, earlier = self.known.holders(document), before.holders(document)
        if not holders:
            return ItemOutcome(title, "discarded")
        added = [path for path in holders if path not in earlier]
        grown = [path for path in earlier if self.known.view.page(path) != before.view.page(path)]
        if result.status != "done" or not (result.commit or self._manager.dry_run or result.changed):
            return ItemOutcome(title, "known", holders[0])
        texts = [document.title, document.text, *(message.text for message in document.messages)]
        notes = {
            REDACTED: any(without_secrets(one) != one for one in texts),
            "some characters could not be read, and show as \ufffd": any("\ufffd" in one for one in texts),
        }
        note = "; ".join(dict.fromkeys([*document.notes, *filter(notes.get, notes)]))
        return ItemOutcome(title, "added" if added else "extended", (added or grown or holders)[0], note)


def _with_known_names(document: ImportedDocument, grants: Mapping[str, Grant]) -> ImportedDocument:
    """Return the document with each person named as in the machine's config, whatever the channel."""
    messages = [one._replace(author=actor_of(one.handle, grants) or one.author) for one in document.messages]
    people = [one._replace(name=actor_of(one.handle, grants) or one.name) for one in document.participants]
    return document._replace(messages=messages, participants=people)


def actor_of(handle: str, grants: Mapping[str, Grant]) -> str | None:
    """Return the name that the machine's config gives a handle such as `slack:U024BE7LH`."""
    return next((name for name, grant in grants.items() if fold(handle.strip()) in grant.handles), None)
