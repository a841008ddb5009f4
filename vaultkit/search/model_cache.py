"""Downloaded models, and caches of what is derived from their files. All vaults share them."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from vaultkit.disk.files import UNSETTLED, file_stamp
from vaultkit.errors import VaultError
from vaultkit.index.database import Database, cache_file, code_version


def downloaded(name: str) -> Path | None:
    """Return a model's folder in the Hugging Face cache. The library's own look-up is slow to import."""
    from huggingface_hub.constants import HF_HUB_CACHE

    home = Path(HF_HUB_CACHE, "--".join(["models", *name.split("/")]))
    with suppress(OSError, ValueError):
        folder = home / "snapshots" / (home / "refs" / "main").read_text(encoding="ascii").strip()
        return folder if (folder / "tokenizer.json").is_file() else None  # that file comes last
    return None


@contextmanager
def derived_from(
    file: Path, schema: str, sources: list[str], settings: object = ""
) -> Iterator[sqlite3.Connection]:
    """Open a file's cache. It is emptied when the file, the settings or the code in `sources` has changed.

    Raise VaultError if the cache can't be used just now.
    """
    if (stamp := file_stamp(file := file.resolve())) == UNSETTLED:
        raise VaultError(f"{file} may still be changing")
    version = hashlib.sha256(repr((stamp, settings, code_version(*sources))).encode()).digest()
    cache = cache_file(file, ".model.sqlite")
    database = Database(cache, schema, int.from_bytes(version[:4]) >> 1 or 1)
    with closing(database), database.opened() as db:
        if not cache.exists():  # it would be filled in memory, again for each text
            raise VaultError(f"cannot write {cache}")
        yield db
