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
    """A result is reused while the page's bytes, and the answers to its questions, stay the same."""

    def __init__(self, last: dict[str, Any]) -> None:
        self._last = last
        self.used: dict[str, Any] = {}

    def recall(self, name: str, data: bytes, make: Callable[..., T], **questions: Callable[..., Any]) -> T:
        """`make(data, **questions)`, cached. It must learn of the vault only by asking, and give JSON."""
        digest, last = hashlib.sha256(data).hexdigest(), self._last.get(name)
        if last and last[0] == digest and all(questions[kind](*of) == said for said, kind, *of in last[1]):
            self.used[name] = last
            result: T = last[2]
            return result
        answers: dict[tuple[str, ...], Any] = {}

        def ask(kind: str, *of: str) -> Any:
            return answers.setdefault((kind, *of), questions[kind](*of))

        result = make(data, **{kind: partial(ask, kind) for kind in questions})
        self.used[name] = digest, [(said, *question) for question, said in answers.items()], result
        return result


@contextmanager
def cache_in(file: Path, settings: object = None) -> Iterator[Cache]:
    """The key covers vaultkit's own source, so that an upgrade's stricter rules apply at once."""
    digest = hashlib.sha256(ascii(settings).encode())
    for source in sorted(Path(__file__).parents[2].rglob("*.py")):
        digest.update(source.read_bytes())
    last: dict[str, Any] = {}
    with suppress(OSError, ValueError):
        match json.loads(file.read_bytes()):
            case [key, dict(entries)] if key == digest.hexdigest():
                last = entries
    made = Cache(last)
    yield made
    if made.used != last:
        with suppress(OSError):
            file.write_text(json.dumps([digest.hexdigest(), made.used]), "ascii")
