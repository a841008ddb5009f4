"""Finding the few items that spoil a batch."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Error = TypeVar("Error", bound=Exception)


def bisect_failures(
    items: Sequence[Item], attempt: Callable[[Sequence[Item]], None], errors: tuple[type[Error], ...]
) -> Iterator[tuple[Item, Error]]:
    """Attempt all the items together, and yield those that fail even alone. A failure must leave no trace.

    Checking is slow and refusals are rare, so a batch is halved only when it fails.
    """
    try:
        if items:
            attempt(items)
    except errors as error:
        if half := len(items) // 2:
            yield from bisect_failures(items[:half], attempt, errors)
            yield from bisect_failures(items[half:], attempt, errors)
        else:
            yield items[0], error
