"""A list that can say what its reader should know about it."""

from collections.abc import Iterable
from typing import TypeVar

from vaultkit.markdown.secrets import redact

T = TypeVar("T")


class Noted(list[T]):
    """The answer to a query. Its `notes` name what matched nothing, or had to be left out."""

    def __init__(self, items: Iterable[T] = (), notes: Iterable[str] = ()) -> None:
        super().__init__(items)
        self.notes = [redact(note) for note in dict.fromkeys(notes)]
