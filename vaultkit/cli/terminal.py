"""What only a terminal gets: progress, colour, and long reports cut short. A pipe gets the plain whole."""

import os
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple, TextIO, TypeVar

import typer

from vaultkit.errors import Finding, printable

Item = TypeVar("Item")

MOST_ITEMS = 20
MOST_KINDS = 8
PATIENCE = 1.0  # seconds before progress shows
REDRAW = 0.2
COLOURS = {"error": "red", "FAIL": "red", "warning": "yellow", "WARN": "yellow", "PASS": "green"}


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


class Marked(NamedTuple):
    """A line with one word that may be coloured."""

    before: str
    word: str
    after: str


def rendered(lines: Iterable[object], stream: TextIO | None) -> str:
    """Lines as text. The only escape sequences in it are our own colours."""
    in_colour = is_terminal(stream) and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"

    def render(line: object) -> str:
        if in_colour and isinstance(line, Finding):
            place = f"{line.path}:{line.line}: "
            line = Marked(place, line.severity, str(line).removeprefix(place + line.severity))
        if not isinstance(line, Marked):
            return printable(str(line))
        before, word, after = map(printable, line)
        return (
            before + (typer.style(word, fg=COLOURS[word]) if in_colour and word in COLOURS else word) + after
        )

    return "".join(f"{render(line)}\n" for line in lines)


def is_cut(items: Sequence[object], most: int = MOST_ITEMS) -> bool:
    """A few more are shown too, since saying that they are left out takes as much room."""
    return len(items) > most + most // 4 and is_terminal(sys.stdout)


def cut(
    items: Sequence[Item],
    line: Callable[[Item], object] = lambda item: item,
    kinds: Callable[[Item], Iterable[str]] = lambda item: (),
    most: int = MOST_ITEMS,
) -> Iterator[object]:
    """A line for each item. A terminal gets the first of many, and a count of all by kind."""
    if not is_cut(items, most):
        yield from map(line, items)
        return
    yield from map(line, items[:most])
    yield f"… and {len(items) - most:,} more; add `| less` to see all."
    tally = Counter(chain.from_iterable(map(kinds, items))).most_common()
    if others := sum(number for _, number in tally[MOST_KINDS:]):
        tally[MOST_KINDS:] = [("others", others)]
    yield from (f"{number:>8,}  {kind}" for kind, number in tally)


class ProgressLine:
    """One line on standard error, drawn once the work has taken a moment, and wiped when it ends."""

    def __init__(self) -> None:
        self._text = "Working"
        self._width = 0  # of what is on the screen
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._keep_drawing, daemon=True)

    def start(self) -> None:
        if is_terminal(sys.stderr):
            self._thread.start()

    def say(self, text: str) -> None:
        self._text = text

    def count(self, task: str, done: int, total: int | None) -> None:
        if total is None:
            self.say(task)
        else:
            self.say(f"{task}: {done:,} of {total:,}" if done < total else "Working")

    def stop(self) -> None:
        self._ended.set()
        if self._thread.is_alive():
            self._thread.join()

    def _keep_drawing(self) -> None:
        began = time.monotonic()
        with suppress(OSError):  # the terminal is gone, and the work goes on
            while not self._ended.wait(REDRAW if self._width else PATIENCE):
                self._draw(f"{self._text} ({time.monotonic() - began:.0f} s)")
            if self._width:
                self._draw("")

    def _draw(self, text: str) -> None:
        screen = sys.stderr.fileno()
        text = text[: (os.get_terminal_size(screen).columns or 80) - 1]
        os.write(screen, f"\r{text:{self._width}}\r".encode())
        self._width = len(text)
