"""Progress reports from long tasks, sent to an optional listener."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Listener = Callable[[str, int, int | None], None]  # what is being done, how much of it is, and any total

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send progress reports to a listener within the block."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report_progress(task: str, done: int = 0, total: int | None = None) -> None:
    if listener := _listener.get():
        listener(task, done, total)


def message_reporter() -> Callable[[str], None]:
    """Return a function that sends a message to the current listener, from any thread."""
    listener = _listener.get()
    return lambda text: listener(text, 0, None) if listener else None


def with_progress(task: str, items: Collection[Item]) -> Iterator[Item]:
    """Yield the items, and report progress for each."""
    for done, item in enumerate(items):
        report_progress(task, done, len(items))
        yield item
    if items:
        report_progress(task, len(items), len(items))
