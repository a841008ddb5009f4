"""Long work says how far it is, to a listener if there is one."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Listener = Callable[[str, int, int | None], None]  # what is being done, how much of it is, and any total

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report_progress(task: str, done: int = 0, total: int | None = None) -> None:
    if listener := _listener.get():
        listener(task, done, total)


def remarks() -> Callable[[str], None]:
    """A way to tell the present listener something, which works from other threads too."""
    listener = _listener.get()
    return lambda text: listener(text, 0, None) if listener else None


def counting(task: str, items: Collection[Item]) -> Iterator[Item]:
    """The items, with each one told as it is taken up."""
    for done, item in enumerate(items):
        report_progress(task, done, len(items))
        yield item
    if items:
        report_progress(task, len(items), len(items))
