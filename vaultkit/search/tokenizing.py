"""A model's tokenizer, which is quick to start.

Compiling a multilingual vocabulary takes a second. But a unigram model can only choose among the pieces
that occur in a text, so the first few texts each get a tokenizer of just those, with the same result.
"""

import json
import sqlite3
import threading
import unicodedata
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer, Truncation

from vaultkit.errors import VaultError
from vaultkit.search.model_cache import derived_from

FEW = 50  # texts, after which compiling everything pays
LONGEST_TEXT = 2000

_SCHEMA = """
CREATE TABLE IF NOT EXISTS pieces (piece TEXT PRIMARY KEY, id INTEGER, score REAL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS outline (json TEXT);
"""
_BYTES = {  # a model whose tokens are the bytes of its input
    "type": "Unigram",
    "vocab": [*((f"<0x{byte:02X}>", 0.0) for byte in range(256)), ("<unk>", 0.0)],
    "unk_id": 256,
    "byte_fallback": True,
}

Piece = tuple[int, str, float]  # its id, its text and its score


class LazyTokenizer:
    """Turns texts into token ids by a `tokenizer.json`. It is thread-safe."""

    def __init__(self, file: Path, max_tokens: int) -> None:
        self._file, self._max_tokens = file, max_tokens
        self._calls, self._lock = count(), threading.Lock()
        self._whole: Any = None

    def ids(self, text: str) -> list[int]:
        if self._whole is None and next(self._calls) < FEW and len(text) <= LONGEST_TEXT:
            with suppress(VaultError):  # a damaged cache only costs time
                if ids := self._by_own_pieces(text):
                    return ids
        return list(self.whole().encode(text).ids)

    def whole(self) -> Any:
        """Return the library's tokenizer, with all of the vocabulary."""
        with self._lock:
            if self._whole is None:
                self._whole = _compiled(self._file.read_text(encoding="utf-8"), self._max_tokens)
        return self._whole

    def _by_own_pieces(self, text: str) -> list[int] | None:
        """Tokenize with the pieces that a text holds. Return None if that may give another result."""
        with derived_from(self._file, _SCHEMA, ["search/tokenizing.py"]) as db:
            (stored,) = db.execute("SELECT json FROM outline").fetchone() or [_store(db, self._file)]
            outline = json.loads(stored)
            if not outline or any(map(unicodedata.normalize("NFKC", text).__contains__, outline["marks"])):
                return None
            rules, read = outline["rules"], _normalized(outline["rules"], text)
            sizes = range(1, outline["longest"] + 1)
            parts = {read[at : at + size] for at in range(len(read)) for size in sizes}
            select = "SELECT id, piece, score FROM pieces WHERE piece IN (SELECT value FROM json_each(?))"
            found = db.execute(select, [json.dumps(list(parts))])
            pieces = sorted({*map(tuple, outline["always"]), *found})
        model = rules["model"] | {"vocab": [piece[1:] for piece in pieces]}
        tokenizer = _compiled(json.dumps(rules | {"model": model}), self._max_tokens)
        return [pieces[at][0] for at in tokenizer.encode(text).ids]


def _store(db: sqlite3.Connection, file: Path) -> str:
    """Cache a unigram tokenizer's pieces, and return the rest of it as JSON. Any other kind gives null."""
    rules, outline = json.loads(file.read_bytes()), None
    model, added = rules["model"], rules.get("added_tokens") or []
    if model.get("type") == "Unigram" and model.get("unk_id") is not None and not model.get("byte_fallback"):
        pieces: list[Piece] = [(id, text, score) for id, (text, score) in enumerate(model.pop("vocab"))]
        db.executemany("REPLACE INTO pieces (id, piece, score) VALUES (?, ?, ?)", pieces)
        rules["added_tokens"] = []
        # The unknown token and those around each text keep their ids, and the lowest score prices an unknown.
        around = _compiled(json.dumps(rules | {"model": _BYTES})).encode("")
        always = [*pieces[: max(model["unk_id"], *around.ids, 0) + 1], min(pieces, key=lambda one: one[2])]
        marks = ["<0x", "<unk>", *(token["content"] for token in added)]
        longest = max(len(text) for _, text, _ in pieces)
        outline = {"rules": rules, "always": always, "marks": marks, "longest": longest}
    db.execute("INSERT INTO outline VALUES (?)", [stored := json.dumps(outline)])
    return stored


def _normalized(rules: dict[str, Any], text: str) -> str:
    """Return a text as the model gets it. The library shows that only through a vocabulary of bytes."""
    tokenizer = _compiled(json.dumps(rules | {"model": _BYTES, "post_processor": None}))
    return bytes(tokenizer.encode(text).ids).decode()


def _compiled(description: str, max_tokens: int | None = None) -> Any:
    tokenizer = Tokenizer.from_str(description)
    tokenizer.padding = None
    tokenizer.truncation = Truncation(max_length=max_tokens) if max_tokens else None
    return tokenizer.compile()
