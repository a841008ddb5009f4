"""Stores each section's vector under a digest of its text, so that only new text is embedded."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from vaultkit.disk.progress import report_progress
from vaultkit.index.database import Database
from vaultkit.search.embedder import Embedder, HostedEmbedder
from vaultkit.search.index import digest

Floats: TypeAlias = NDArray[np.float32]
Version: TypeAlias = tuple[str, str]  # a page's path, and the key of its content

BATCH = 64  # the most that an interruption loses
MAX_THREADS = 8
SPARE = 2000  # vectors of old text, which an undo or another branch may bring back

SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB);"


class Space(NamedTuple):
    """The vectors of all sections as one matrix, page after page."""

    pages: list[int]
    starts: NDArray[np.intp]  # each page's first row, and then the end
    matrix: Floats


class Vectors:
    """The vector database, and its copy in memory."""

    def __init__(self, file: Path, embedder: Embedder) -> None:
        self._embedder = embedder
        self.hosted = isinstance(embedder, HostedEmbedder)
        self._database = Database(file, SCHEMA, int.from_bytes(digest(embedder.identity)[:3]) + 1)
        self._width = len(self.of_query(""))
        self._forget()

    def _forget(self) -> None:
        self._rows: dict[Version, Floats] = {}
        self.space = Space([], np.zeros(1, np.intp), np.zeros((0, self._width), np.float32))

    def close(self) -> None:
        self._database.close()
        self._forget()

    def empty(self) -> None:
        self._database.empty()
        self._forget()

    def of_query(self, text: str) -> Floats:
        return np.frombuffer(self._embedder.embed(text, query=True), np.float32)

    def update(
        self,
        pages: Mapping[Version, int],
        digests_of: Callable[[Collection[int]], Mapping[int, list[bytes]]],
        passages_of: Callable[[str], Mapping[bytes, str]],
    ) -> int:
        """Make `space` hold these pages, and return how many sections had to be embedded."""
        new = {version: page for version, page in pages.items() if version not in self._rows}
        if not new and len(pages) == len(self._rows):
            self.space = self.space._replace(pages=[pages[version] for version in self._rows])
            return 0
        digests = digests_of(new.values())
        homes = {one: path for (path, _), page in new.items() for one in digests.get(page, ())}
        known = self._stored(homes)
        missing = {one: path for one, path in homes.items() if one not in known}
        for done, batch in enumerate(self._embedded(missing, passages_of), 1):
            with self._database.opened(writing=True) as db:
                db.executemany("REPLACE INTO vectors VALUES (?, ?)", batch.items())
            known |= batch
            report_progress("Embedding sections", min(done * BATCH, len(missing)), len(missing))
        rows = {version: own for version, own in self._rows.items() if version in pages}
        for version, page in new.items():
            # A page that was saved again meanwhile waits for the next search.
            if page in digests and all(one in known for one in digests[page]):
                joined = b"".join(known[one] for one in digests[page])
                rows[version] = np.frombuffer(joined, np.float16).reshape(-1, self._width)  # type: ignore[assignment]
        self._arrange(rows, pages)
        return len(missing)

    def count_missing(self, digests: set[bytes]) -> int:
        with self._database.opened() as db:
            return len(digests.difference(one for (one,) in db.execute("SELECT digest FROM vectors")))

    def _stored(self, digests: Collection[bytes]) -> dict[bytes, bytes]:
        """Load vectors by digest. One of the wrong size counts as missing."""
        found: dict[bytes, bytes] = {}
        rest, select = iter(digests), f"SELECT * FROM vectors WHERE length(vector) = {2 * self._width}"
        with self._database.opened() as db:
            if len(digests) > SPARE:  # reading all in order is quicker than looking so many up
                return {one: vector for one, vector in db.execute(select) if one in digests}
            while batch := list(islice(rest, 500)):
                found.update(db.execute(f"{select} AND digest IN ({','.join('?' * len(batch))})", batch))
        return found

    def _embedded(
        self, missing: Mapping[bytes, str], passages_of: Callable[[str], Mapping[bytes, str]]
    ) -> Iterator[dict[bytes, bytes]]:
        embedder = self._embedder
        passages = (
            (one, text)
            for path in dict.fromkeys(missing.values())
            for one, text in passages_of(path).items()
            if missing.get(one) == path
        )
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS)) as pool:
            while batch := dict(islice(passages, BATCH)):
                texts = list(batch.values())
                found = (
                    embedder.embed_all(texts)
                    if isinstance(embedder, HostedEmbedder)
                    else pool.map(embedder.embed, texts)
                )
                as_float16 = (
                    np.frombuffer(vector, np.float32).astype(np.float16).tobytes() for vector in found
                )
                yield dict(zip(batch, as_float16, strict=True))

    def _arrange(self, rows: Mapping[Version, Floats], pages: Mapping[Version, int]) -> None:
        matrix = np.concatenate([self.space.matrix[:0], *rows.values()], dtype=np.float32)
        starts = np.cumsum([0, *map(len, rows.values())])
        self._rows = {version: matrix[starts[at] : starts[at + 1]] for at, version in enumerate(rows)}
        self.space = Space([pages[version] for version in rows], starts, matrix)

    def _count(self) -> int:
        with self._database.opened() as db:
            return int(db.execute("SELECT count(*) FROM vectors").fetchone()[0])

    def prune(self, in_use: Callable[[], Collection[bytes]]) -> None:
        """Forget the vectors of old text, once there are many."""
        if self._count() <= len(self.space.matrix) + 2 * SPARE:
            return
        used = in_use()
        with self._database.opened(writing=True) as db:
            old = [
                row for row in db.execute("SELECT digest FROM vectors ORDER BY rowid") if row[0] not in used
            ]
            db.executemany("DELETE FROM vectors WHERE digest = ?", old[:-SPARE])
