"""Export to an Onyx connector, through its ingestion API.

A document's id is a hash of all that is sent. So the server's own list says what is missing and what is
stale, and there is no edit that Onyx could skip as being no newer. Onyx also lists a document that it
failed to index, so a failed upload is deleted, and remembered in case that fails too.
"""

import hashlib
import json
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from vaultkit.disk.machine import machine_file
from vaultkit.errors import VaultError
from vaultkit.features.export.config import export_section
from vaultkit.features.export.folder import Changes
from vaultkit.features.export.projection import cache_in
from vaultkit.markdown import fields
from vaultkit.markdown.model import Page
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import is_index
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.resolvers.config import base_url
from vaultkit.resolvers.contract import Answer, Backend, Call, Resolver, Service, Trouble
from vaultkit.resolvers.errors import ResolverError
from vaultkit.resolvers.network.http import Reply
from vaultkit.resolvers.state import ResolverState
from vaultkit.schema import Json
from vaultkit.storage import Storage

ONYX = Backend("onyx", key="ONYX_API_KEY")

_API = "/api/onyx-api"
_ABOUT_ONE_DOCUMENT = (400, 413, 422, 500)
_MOST_FAILURES = 10  # in a row; after that it is the server's fault, not the pages'


class _Ingestion(Resolver):
    """Client for the ingestion API. It is not registered, since only an export may write there."""

    id = "onyx"
    backend = ONYX
    deadline_seconds = 120  # Onyx embeds a document before it answers

    def resolve(self, request: Json, call: Call) -> Answer:
        return Answer(call.request(request["method"], request["path"], json=request["body"]).json())

    def trouble(self, reply: Reply) -> Trouble:
        return "refused" if reply.status == 501 else super().trouble(reply)  # it has no vector database


class Connector:
    """The Onyx connector that the machine's config names, as an export's destination."""

    def __init__(self, storage: Storage, state: ResolverState) -> None:
        self._storage, self._state = storage, state
        if not (entry := export_section(storage.root).get("onyx")):
            raise VaultError(
                f"no Onyx server is set; give `export.onyx` a url, connector and prefix in {machine_file()}"
            )
        given = dict(entry.items(("url", "connector", "prefix", "key")))
        if missing := [name for name in ("url", "connector", "prefix") if name not in given]:
            entry.fail(f"should have a url, a connector and a prefix, and lacks {' and '.join(missing)}")
        self._connector = given["connector"].number(1, 2**31 - 1)
        self._prefix = given["prefix"].text().lower()
        if not re.fullmatch(r"[a-z0-9_-]{1,64}", self._prefix):
            given["prefix"].fail("should be up to 64 letters from a to z, digits, '-' and '_'")
        key = given["key"].text() if "key" in given else os.environ.get(ONYX.key, "").strip()
        if not (key and key.isascii() and key.isprintable()):
            raise VaultError(f"Onyx needs a key that may manage connectors; copy one into {ONYX.key}")
        url = base_url(given["url"]).removesuffix(_API).removesuffix("/api") + _API
        self._service = Service(ONYX, url, (key,), {}, {}, {}, hosted=True)

    def update(self, files: Mapping[str, bytes], *, dry_run: bool) -> Changes:
        """Delete, then upload, so that no failing upload keeps a page online that became private."""
        with cache_in(self._storage.index.file.with_suffix(".onyx")) as cache:
            made = [cache.recall(path, data, partial(_document, path)) for path, data in files.items()]
        documents = {self._id(document): document for document in made}
        online = self._listed()
        stale, indexed = sorted(online - documents.keys()), online - self._unindexed()
        new = {name: one["metadata"]["path"] for name, one in documents.items() if name not in indexed}
        failed: dict[str, str] = {}
        if dry_run:
            return Changes(list(new.values()), stale, failed)
        removed = _each({name: name for name in stale}, self._delete, failed)
        written = _each(new, lambda name: self._index({"id": name, **documents[name]}), failed)
        return Changes(written, removed, failed)

    def takes(self, path: str) -> bool:
        return not is_index(path)  # a list of pages is no answer to a search

    def _id(self, document: Json) -> str:
        """Return a hash of the document and the connector, in characters that Onyx leaves alone."""
        digest = hashlib.sha256(json.dumps([self._connector, document], sort_keys=True).encode())
        return f"vaultkit.{self._prefix}.{digest.hexdigest()[:32]}"

    def _listed(self) -> set[str]:
        """Return our documents' ids in every connector, so none stays behind if it is changed."""
        match self._ask("GET", "/ingestion"):
            case list(rows) if all(isinstance(row, dict) and "document_id" in row for row in rows):
                ours = re.compile(rf"vaultkit\.{self._prefix}\.[0-9a-f]{{32}}")
                return set(filter(ours.fullmatch, (str(row["document_id"]) for row in rows)))
        raise ResolverError("onyx did not answer with a list of documents; check `export.onyx.url`")

    def _delete(self, name: str) -> None:
        try:
            self._ask("DELETE", f"/ingestion/{name}")
        except ResolverError as error:
            if error.status != 404:
                raise
        self._mark(name, is_unindexed=False)

    def _unindexed(self) -> set[str]:
        """Return the ids of the uploads that failed, and that the server may list all the same."""
        return set((self._state.recall(f"onyx/unindexed/{self._prefix}") or "").split())

    def _mark(self, name: str, *, is_unindexed: bool) -> None:
        if (name in (names := self._unindexed())) != is_unindexed:
            self._state.remember(f"onyx/unindexed/{self._prefix}", " ".join(sorted(names ^ {name})))

    def _index(self, document: Json) -> None:
        """Upload a document, or raise and see to it that the next run sends it again."""
        name = document["id"]
        try:
            if not self._upload(document):  # or an earlier attempt arrived, so try it afresh
                self._delete(name)
                if not self._upload(document):
                    raise ResolverError("onyx took it but did not index it; see the server's log", status=500)
        except ResolverError as error:
            if not error.status or error.status >= 500:
                self._mark(name, is_unindexed=True)
            if error.status == 500:
                with suppress(ResolverError):
                    self._delete(name)
            raise
        self._mark(name, is_unindexed=False)

    def _upload(self, document: Json) -> bool:
        """Return whether Onyx indexed the document as new. It reports a failure as `already_existed`."""
        reply = self._ask("POST", "/ingestion", {"document": document, "cc_pair_id": self._connector})
        if not isinstance(reply, dict) or reply.get("document_id") != document["id"]:
            raise ResolverError(
                "onyx did not keep a document's id, so it could not be deleted; stopped there"
            )
        return not reply.get("already_existed")

    def _ask(self, method: str, path: str, body: Json | None = None) -> Any:
        resolver = _Ingestion()
        call = Call(resolver, self._service, self._state, (), self._storage.disk)
        try:
            return resolver.resolve({"method": method, "path": path, "body": body}, call).value
        except ResolverError as error:
            message = str(error) if error.status else f"{ONYX.name}: {error}"  # a status comes with the name
            raise ResolverError(call.scrubbed(message), status=error.status) from None


def _each(labels: Mapping[str, str], act: Callable[[str], None], failed: dict[str, str]) -> list[str]:
    """Act on each document, and return those that succeed. A failure not specific to one ends the run."""
    done, in_a_row = [], 0
    for name, label in labels.items():
        try:
            act(name)
        except ResolverError as error:
            in_a_row += 1
            if error.status not in _ABOUT_ONE_DOCUMENT or (
                error.status == 500 and in_a_row >= _MOST_FAILURES
            ):
                raise
            failed[label] = str(error)
        else:
            done.append(label)
            in_a_row = 0
    return done


def _document(path: str, data: bytes) -> Json:
    """Convert a page to an Onyx document. It has no `doc_updated_at`, so Onyx uses the present time."""
    page = parse(data)
    path = path.encode(errors="replace").decode()
    title, body = fields.title(path, page), data[read_frontmatter(data).body_start :].decode().strip()
    texts = [text for text in (fields.text(page, "description"), body) if text] or [title]
    return {
        "semantic_identifier": title,
        "sections": [{"text": text} for text in texts],
        "metadata": {**_metadata(page), "path": path},
    }


def _metadata(page: Page) -> dict[str, str | list[str]]:
    return {
        key: fields.texts(page, key) if isinstance(value, list) else fields.text(page, key)
        for key, value in page.properties.items()
        if key not in ("title", "description")
    }
