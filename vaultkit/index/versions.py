"""A cache is stamped with the code that fills it, so that no stale entry outlives an upgrade."""

import hashlib
import unicodedata
from functools import cache
from pathlib import Path

PARSER = "markdown/**/*.py"

_PACKAGE = Path(__file__).parent.parent


@cache  # a watcher or a server goes on with its old code when the files are upgraded
def code_version(*patterns: str) -> int:
    """A number that changes with Unicode, and with these files of the package."""
    sources = [source for pattern in patterns for source in sorted(_PACKAGE.glob(pattern))]
    code = b"".join([unicodedata.unidata_version.encode(), *map(Path.read_bytes, sources)])
    return int.from_bytes(hashlib.sha256(code).digest()[:3]) + 1
