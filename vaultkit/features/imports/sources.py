"""`vault import`: which normalizer reads what a person names."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import date
from pathlib import Path
from typing import NamedTuple

from vaultkit.disk.progress import counting
from vaultkit.errors import RefusedError, VaultError, explain
from vaultkit.features.export.folder import MANIFEST
from vaultkit.features.imports import discord, files, mail, media, slack, vaults
from vaultkit.features.imports.document import ImportedDocument, Skipped, key_of
from vaultkit.features.imports.importer import Importer, ItemOutcome
from vaultkit.markdown.paths import in_private_folder
from vaultkit.markdown.secrets import redact
from vaultkit.resolvers.builtin.media import AUDIO_FORMATS
from vaultkit.resolvers.registry import Registry
from vaultkit.writer.manager import TransactionManager

MAX_THREADS = 50  # new ones in a run, unless all are asked for

_KINDS = "a URL, .html, .pdf, .eml, a recording, Discord's .json, or a Slack or vault export"


class Selection(NamedTuple):
    channels: Sequence[str] = ()
    thread: str | None = None
    all: bool = False
    again: bool = False
    shared: bool = False  # whether the Discord channels are open to all who share the vault


class Imported(NamedTuple):
    items: list[ItemOutcome]
    commits: list[str]
    cost: float  # US dollars


def import_sources(
    manager: TransactionManager, registry: Registry, sources: Sequence[str], choice: Selection
) -> Imported:
    """A lone source's failure is raised. Among others it is told, and stops none of them."""
    run = _Run(Importer(manager, registry, None, "owner"), manager.storage.root, choice)
    if (choice.channels or choice.thread) and not any(map(_may_be_slack, sources)):
        raise VaultError("--channel and --thread choose from a Slack export; name its folder or zip")
    for source in counting("Importing", sources):
        name = redact(source)
        try:
            run.take(source)
        except media.WouldPayError as error:
            run.items.append(ItemOutcome(name, "unread", note=str(error)))
        except (VaultError, OSError) as error:
            if len(sources) == 1:
                if isinstance(error, VaultError):
                    error.args = (f"{name}: {error}",)
                raise
            run.items.append(ItemOutcome(name, "skipped", note=explain(error)))
    run.land_threads()
    commits = [one.commit for one in run.importer.receipts if one.commit and one.status == "done"]
    return Imported(run.items, commits, round(run.importer.services.cost, 6))


def _may_be_slack(source: str) -> bool:
    return source.lower().endswith(".zip") or os.path.isdir(os.path.expanduser(source))


class _Run:
    def __init__(self, importer: Importer, root: Path, choice: Selection) -> None:
        self.importer, self._root, self._choice = importer, root, choice
        self.items: list[ItemOutcome] = []
        self._mails: list[ImportedDocument] = []
        self._threads: list[ImportedDocument] = []
        self._is_bulk = False  # whether threads came from an export, and were not named one by one

    def take(self, source: str) -> None:
        """A document lands at once, so that what was paid for is safe. Threads wait for their other parts."""
        path = Path(os.path.expanduser(source))
        if re.match(r"\s*[A-Za-z][\w+.-]+://", source):
            self._land([self.importer.fetched(source)], again=True)
        elif not path.exists():
            raise VaultError("there is no such file; check the path, or start a web address with https://")
        elif path.is_dir():
            self._folder(path)
        elif (kind := path.suffix.lower()[1:]) == "zip":
            self._slack(path)
        elif kind == "eml":
            self._mails += self._placed(path, [mail.mail(files.read(path))])
        elif kind == "json":
            thread = discord.thread(files.read(path, files.MAX_JSON_MB), shared=self._choice.shared)
            self._threads += self._placed(path, [thread])
        elif kind in ("html", "htm", "xhtml", "pdf", *AUDIO_FORMATS):
            self._land([self._single(path, kind)], again=True)
        else:
            raise VaultError(f"this kind of file cannot be imported; give {_KINDS}")

    def land_threads(self) -> None:
        threads = [*(mail.threads(self._mails) if self._mails else ()), *_joined(self._threads)]
        again = self._choice.again or (len(threads) == 1 and not self._is_bulk)
        new, old = self.importer.sift(threads, again=again)
        fresh = [one.source for one in new if not self.importer.known.holders(one.keys)]
        if len(fresh) > MAX_THREADS and not self._choice.all:
            busiest = ", ".join(f"{source}: {number:,}" for source, number in Counter(fresh).most_common(8))
            raise RefusedError(
                f"these threads would make {len(fresh):,} pages ({busiest}); name fewer files, "
                "choose with --channel or --thread, or take them with --all"
            )
        self.items += [*old, *self.importer.land(new)]

    def _land(self, documents: Sequence[ImportedDocument], *, again: bool) -> None:
        new, old = self.importer.sift(documents, again=again)
        self.items += [*old, *self.importer.land(new)]

    def _placed(self, path: Path, documents: Sequence[ImportedDocument]) -> list[ImportedDocument]:
        """Mark documents as private if their file is in the private folder, directly or by a link."""
        places = (path.resolve(), *(folder.resolve() / "x" for folder in path.absolute().parents))
        root = f"{self._root.as_posix().lower().rstrip('/')}/"
        inner = (f"{place.as_posix().lower()}/" for place in places)
        private = any(one.startswith(root) and in_private_folder(one.removeprefix(root)) for one in inner)
        return [one._replace(private=one.private or private) for one in documents]

    def _single(self, path: Path, kind: str) -> ImportedDocument:
        data = files.read(path)
        outline = ImportedDocument(
            [key_of("file", data)], path.stem, f"file {path.name}", date=date.today().isoformat()
        )
        (document,) = self._placed(path, [outline])
        if self.importer.known.holds(document):
            return document
        if kind in AUDIO_FORMATS:
            return media.recording(data, kind, document, self.importer.services)
        if kind == "pdf":
            return media.pdf(data, document, self.importer.services)
        return media.web_page(data, document)

    def _folder(self, folder: Path) -> None:
        names = sorted(os.listdir(folder))
        if MANIFEST in names:
            self._vault(folder)
        elif {slack.PUBLIC, *slack.PRIVATE}.intersection(names):
            self._slack(folder)
        elif mails := [name for name in names if name.lower().endswith(".eml") and name[0] != "."]:
            self._is_bulk = True
            for name in counting("Reading mail", mails):
                try:
                    file = files.inside(folder, name)
                    self._mails += self._placed(file, [mail.mail(files.read(file))])
                except (VaultError, OSError) as error:
                    self._skip([Skipped(name, explain(error))])
        else:
            raise VaultError(
                f"it has no {MANIFEST} from `vault export`, no {slack.PUBLIC} from Slack "
                "and no .eml files; name the files to import"
            )

    def _slack(self, path: Path) -> None:
        self._is_bulk |= not self._choice.thread
        with closing(files.Bundle(path)) as bundle:
            found = slack.SlackExport(bundle).threads(self._choice.channels, self._choice.thread)
        self._threads += self._placed(path, found)

    def _vault(self, folder: Path) -> None:
        export = vaults.read_export(folder)
        new, old = self.importer.sift(export.outlines(), again=self._choice.again)
        found, skipped = vaults.documents(export, [one.title for one in new], self.importer.known.view)
        self.items += old
        self._skip([*export.skipped, *skipped])
        self.items += self.importer.land(self._placed(folder, found))

    def _skip(self, parts: Sequence[Skipped]) -> None:
        self.items += (ItemOutcome(redact(what), "skipped", note=reason) for what, reason in parts)


def _joined(threads: Sequence[ImportedDocument]) -> Iterator[ImportedDocument]:
    """One document for each thread, which may have been exported in several files."""
    parts: dict[str, list[ImportedDocument]] = {}
    for one in sorted(threads, key=lambda one: one.messages[0].time):
        parts.setdefault(one.keys[0], []).append(one)
    for group in parts.values():
        messages = {message.key: message for one in group for message in one.messages}
        yield group[0]._replace(messages=[*messages.values()], private=any(one.private for one in group))
