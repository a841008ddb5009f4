"""The cache of verdicts. Deleting it loses nothing but time."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from vaultkit.evidence.verdicts import Judgement
from vaultkit.index.database import PARSER, Database, IndexLostError, code_version

MOST_VERDICTS = 500_000  # beyond which the oldest go

_SCHEMA = "CREATE TABLE IF NOT EXISTS verdicts (key BLOB UNIQUE, judgement TEXT);"


def verdict_key(claim: str, subject: str, source_digest: str, model: str) -> bytes:
    """Return a hash of all that a verdict depends on, besides the code."""
    return hashlib.sha256(json.dumps([claim, subject, source_digest, model]).encode()).digest()[:16]


class VerdictCache:
    """Verdicts by `verdict_key`, in a file beside the index. Each is saved at once, so Ctrl-C loses none."""

    def __init__(self, index_file: Path) -> None:
        version = code_version(
            PARSER, "evidence/*.py", "search/languages.py", "search/stems.py", "search/words.py"
        )
        self._database = Database(index_file.with_suffix(".verdicts"), _SCHEMA, version)

    def close(self) -> None:
        self._database.close()

    def get(self, key: bytes) -> Judgement | None:
        with suppress(IndexLostError), self._database.opened() as db:
            for (stored,) in db.execute("SELECT judgement FROM verdicts WHERE key = ?", [key]):
                verdict, quotes, *rest = json.loads(stored)
                return Judgement(verdict, tuple(quotes), *rest)
        return None

    def put(self, key: bytes, judgement: Judgement) -> None:
        with suppress(IndexLostError), self._database.opened(writing=True) as db:
            added = db.execute("REPLACE INTO verdicts VALUES (?, ?)", [key, json.dumps(judgement)])
            db.execute("DELETE FROM verdicts WHERE rowid <= ?", [(added.lastrowid or 0) - MOST_VERDICTS])
