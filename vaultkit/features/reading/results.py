"""The list type that queries return."""

from collections.abc import Iterable
from typing import TypeVar

from vaultkit.markdown.secrets import redact

T = TypeVar("T")


class ResultList(list[T]):
    """A list of results, with `notes` that name what matched nothing or had to be left out."""

    def __init__(self, items: Iterable[T] = (), notes: Iterable[str] = ()) -> None:
        super().__init__(items)
        self.notes = [redact(note) for note in dict.fromkeys(notes)]
