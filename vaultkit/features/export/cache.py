"""A cache of each page's exported form, so that an export's cost follows what changed."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")


class Cache:
    """Cache of results, each valid while a page's bytes and the lookups that it used are unchanged."""

    def __init__(self, last: dict[str, Any]) -> None:
        self._last = last
        self.used: dict[str, Any] = {}

    def recall(self, name: str, data: bytes, make: Callable[..., T], **lookups: Callable[..., Any]) -> T:
        """Return `make(data, **lookups)`, cached. It must return JSON, and read only through lookups."""
        digest, last = hashlib.sha256(data).hexdigest(), self._last.get(name)
        if last and last[0] == digest and all(lookups[kind](*of) == answer for answer, kind, *of in last[1]):
            self.used[name] = last
            result: T = last[2]
            return result
        answers: dict[tuple[str, ...], Any] = {}

        def ask(kind: str, *of: str) -> Any:
            return answers.setdefault((kind, *of), lookups[kind](*of))

        result = make(data, **{kind: partial(ask, kind) for kind in lookups})
        self.used[name] = digest, [(answer, *lookup) for lookup, answer in answers.items()], result
        return result


@contextmanager
def cache_in(file: Path, settings: object = None) -> Iterator[Cache]:
    """Load a cache and save it afterwards. Its key covers vaultkit's source, so upgrades apply at once."""
    digest = hashlib.sha256(ascii(settings).encode())
    for source in sorted(Path(__file__).parents[2].rglob("*.py")):
        digest.update(source.read_bytes())
    last: dict[str, Any] = {}
    with suppress(OSError, ValueError):
        match json.loads(file.read_bytes()):
            case [key, dict(entries)] if key == digest.hexdigest():
                last = entries
    cache = Cache(last)
    yield cache
    if cache.used != last:
        with suppress(OSError):
            file.write_text(json.dumps([digest.hexdigest(), cache.used]), "ascii")
