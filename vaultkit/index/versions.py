"""Cache versions derived from the code that fills the cache, so that an upgrade invalidates it."""

import hashlib
import unicodedata
from functools import cache
from pathlib import Path

PARSER = "markdown/**/*.py"

_PACKAGE = Path(__file__).parent.parent


@cache  # a watcher or a server goes on with its old code when the files are upgraded
def code_version(*patterns: str) -> int:
    """Return a number that changes with the Unicode version and with these source files."""
    sources = [source for pattern in patterns for source in sorted(_PACKAGE.glob(pattern))]
    code = b"".join([unicodedata.unidata_version.encode(), *map(Path.read_bytes, sources)])
    return int.from_bytes(hashlib.sha256(code).digest()[:3]) + 1
