"""What search says of a page's evidence. It judges nothing: `vault evidence` leaves its counts here."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from vaultkit.checks import scores
from vaultkit.checks.view import sidecar_page
from vaultkit.index.database import Database, IndexLostError
from vaultkit.index.snapshots import DiskView
from vaultkit.markdown.paths import is_markdown
from vaultkit.search.results import PageEvidence, RankedPage
from vaultkit.storage import Storage
from vaultkit.writer.access import Actor

_VERSION = 1
_SCHEMA = """
CREATE TABLE IF NOT EXISTS tallies (
    path BLOB, sees_private INTEGER, verdicts TEXT, versions TEXT, PRIMARY KEY (path, sees_private)
) WITHOUT ROWID;
"""


class Tally(NamedTuple):
    """The number of a page's claims with each verdict, and the sources that were read for them."""

    verdicts: Mapping[str, int]
    sources: Sequence[str]


def save_tallies(storage: Storage, disk: DiskView, reader: Actor, tallies: Mapping[str, Tally]) -> None:
    """Keep each page's tally, with the versions of the page and its sources that it holds for."""
    rows = [
        (
            os.fsencode(path),
            reader.sees_private,
            json.dumps(tally.verdicts),
            json.dumps({one: _version(storage, disk, one) for one in (path, *tally.sources)}),
        )
        for path, tally in tallies.items()
    ]
    with closing(_database(storage)) as file, suppress(IndexLostError), file.opened(writing=True) as db:
        db.executemany("REPLACE INTO tallies VALUES (?, ?, ?, ?)", rows)


def with_evidence(
    storage: Storage, disk: DiskView, reader: Actor, found: Sequence[RankedPage]
) -> list[RankedPage]:
    """Give each result its counts of claims, and its verdicts if they still hold."""
    verdicts, view = _verdicts(storage, disk, reader, [one.path for one in found]), reader.visible(disk)
    results = []
    for one in found:
        counts = scores.evidence(view, one.path)
        cited = counts.claims - len(disk.page(one.path).uncited)
        evidence = PageEvidence(counts.claims, cited, counts.traced, verdicts.get(one.path))
        results.append(one._replace(evidence=evidence))
    return results


def _verdicts(storage: Storage, disk: DiskView, reader: Actor, paths: list[str]) -> dict[str, dict[str, int]]:
    """Return the tallies that are current, and that rest on nothing which is hidden from the reader."""

    def is_current(path: str, version: str) -> bool:
        file = sidecar_page(path) or path
        return file in disk.files and reader.sees(disk, file) and _version(storage, disk, path) == version

    found: dict[str, dict[str, int]] = {}
    query = "SELECT verdicts, versions FROM tallies WHERE path = ? ORDER BY sees_private = ?"  # its own last
    if not (file := _database(storage)).file.exists():
        return found
    with closing(file), suppress(IndexLostError), file.opened() as db:
        for path in paths:
            for verdicts, versions in db.execute(query, [os.fsencode(path), reader.sees_private]):
                if all(is_current(*one) for one in json.loads(versions).items()):
                    found[path] = json.loads(verdicts)
    return found


def _version(storage: Storage, disk: DiskView, path: str) -> str:
    if is_markdown(path):
        return f"{disk.key(path)} {scores.evidence(disk, path).traced}"  # which a source's arrival changes
    with suppress(OSError):
        status = (storage.root / path).stat()
        return f"{status.st_size} {status.st_mtime_ns}"
    return ""


def _database(storage: Storage) -> Database:
    return Database(storage.index.file.with_suffix(".tallies"), _SCHEMA, _VERSION)
