"""The cache of pages' sentences, by blob. Deleting it loses nothing but time."""

import json
from contextlib import suppress
from pathlib import Path

from vaultkit.disk.files import blob_id
from vaultkit.index.database import PARSER, Database, IndexLostError, code_version
from vaultkit.index.parses import BATCH
from vaultkit.relations.statements import Paragraph, Statement, read_paragraphs

MOST_PAGES = 50_000  # beyond which the oldest go

_SCHEMA = "CREATE TABLE IF NOT EXISTS pages (blob TEXT UNIQUE, paragraphs TEXT);"


class ParagraphCache:
    """The results of `read_paragraphs`, in a file beside the index."""

    def __init__(self, index_file: Path) -> None:
        version = code_version(PARSER, "evidence/sentences.py", "relations/statements.py")
        self._database = Database(index_file.with_suffix(".relations"), _SCHEMA, version)
        self._new: dict[str, list[Paragraph]] = {}

    def paragraphs(self, data: bytes) -> list[Paragraph]:
        if (blob := blob_id(data)) in self._new:
            return self._new[blob]
        with suppress(IndexLostError), self._database.opened() as db:
            for (stored,) in db.execute("SELECT paragraphs FROM pages WHERE blob = ?", [blob]):
                return [
                    Paragraph(
                        [Statement(text, [*map(tuple, links)], *rest) for text, links, *rest in own], *more
                    )
                    for own, *more in json.loads(stored)
                ]
        found = self._new[blob] = read_paragraphs(data)
        if len(self._new) >= BATCH:
            self._save()
        return found

    def close(self) -> None:
        self._save()
        self._database.close()

    def _save(self) -> None:
        if self._new:
            with suppress(IndexLostError), self._database.opened(writing=True) as db:
                rows = [(blob, json.dumps(found)) for blob, found in self._new.items()]
                db.executemany("REPLACE INTO pages VALUES (?, ?)", rows)
                db.execute("DELETE FROM pages WHERE rowid <= last_insert_rowid() - ?", [MOST_PAGES])
        self._new = {}
