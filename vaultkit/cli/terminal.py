"""Output that differs at a terminal: progress, colour and truncated reports. A pipe gets all, plain."""

import os
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, takewhile
from typing import Literal, NamedTuple, TextIO, TypeVar

import typer

from vaultkit.errors import Finding, printable

Item = TypeVar("Item")

MOST_ITEMS = 20
MOST_KINDS = 8
PROGRESS_DELAY = 1.0  # seconds
REDRAW_INTERVAL = 0.2
WORKING = ("Working", 0, None)
COLOURS = {
    **dict.fromkeys(("error", "FAIL", "contradicted"), "red"),
    **dict.fromkeys(("warning", "WARN", "unsupported"), "yellow"),
    **dict.fromkeys(("PASS", "supported"), "green"),
}


def is_terminal(stream: TextIO | None) -> bool:
    """Return whether a stream is a terminal. It is None where Python has no console."""
    return stream is not None and stream.isatty()


class StatusLine(NamedTuple):
    """A line with one word, such as a severity, that a terminal shows in colour."""

    before: str
    word: str
    after: str

    def __str__(self) -> str:
        return "".join(self)


class Table(NamedTuple):
    """Rows that a terminal shows as a table, and a pipe as padded columns."""

    rows: Sequence[Sequence[object]]
    header: Sequence[str] = ()

    def __str__(self) -> str:
        rows = [self.header, *self.rows] if self.header else self.rows
        widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, map(str, row), widths)).rstrip() for row in rows)


class SideBySide(NamedTuple):
    """A text and some lines to compare it with: beside it at a terminal, and below it in a pipe."""

    left: str
    right: Sequence[str]

    def __str__(self) -> str:
        return "\n".join([f"  {self.left}", *(f"  │ {line}" for line in self.right)])


class Highlighted(NamedTuple):
    """Text that a terminal shows with syntax highlighting."""

    text: str
    language: Literal["diff", "markdown"]

    def __str__(self) -> str:
        return self.text


def rendered(lines: Iterable[object], stream: TextIO | None) -> str:
    """Return the text to print to a stream. The only escape sequences in it are our own colours."""
    in_colour = is_terminal(stream) and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    if is_terminal(stream):
        lines = map(_in_columns, lines)
    return "".join(f"{_coloured(line) if in_colour else printable(str(line))}\n" for line in lines)


def _in_columns(line: object) -> object:
    if not isinstance(line, SideBySide) or not line.right:
        return line
    from vaultkit.cli import pretty

    return pretty.side_by_side(*line)


def _coloured(line: object) -> str:
    if isinstance(line, Table | Highlighted):
        from vaultkit.cli import pretty

        return pretty.table(*line) if isinstance(line, Table) else pretty.highlighted(*line)
    if isinstance(line, Finding):
        place = f"{line.path}:{line.line}: "
        line = StatusLine(place, line.severity, str(line).removeprefix(place + line.severity))
    if isinstance(line, StatusLine) and line.word in COLOURS:
        return printable(line.before) + typer.style(line.word, fg=COLOURS[line.word]) + printable(line.after)
    return printable(str(line))


def is_cut(items: Sequence[object], most: int = MOST_ITEMS) -> bool:
    """Return whether `cut` truncates the items. A few too many are shown: the notice would be as long."""
    return len(items) > most + most // 4 and is_terminal(sys.stdout)


def cut(
    items: Sequence[Item],
    line: Callable[[Item], object] = lambda item: item,
    kinds: Callable[[Item], Iterable[str]] = lambda item: (),
    most: int = MOST_ITEMS,
) -> Iterator[object]:
    """Yield a line for each item. A terminal gets only the first of many, and a count of all by kind."""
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
    """Progress on a terminal's standard error. It appears once the work has taken a second."""

    def __init__(self) -> None:
        self.state: tuple[str, int, int | None] = WORKING
        self._unfinished: list[tuple[str, int, int]] = []  # each task is a step of the one before it
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._keep_drawing, daemon=True)

    def start(self) -> None:
        if is_terminal(sys.stderr) and os.environ.get("TERM") != "dumb":
            self._thread.start()

    def update(self, task: str, done: int = 0, total: int | None = None) -> None:
        """Show a task. When it is done, show the task that it was a step of again."""
        if total is None:
            self.state = (task, done, None)
            return
        outer = [*takewhile(lambda one: one[0] != task, self._unfinished)]
        self._unfinished = [*outer, (task, done, total)] if done < total else outer
        self.state = self._unfinished[-1] if self._unfinished else WORKING

    def stop(self) -> None:
        self._ended.set()
        if self._thread.is_alive():
            self._thread.join()

    def _keep_drawing(self) -> None:
        began = time.monotonic()
        if self._ended.wait(PROGRESS_DELAY):
            return
        from vaultkit.cli.pretty import progress_line

        with suppress(OSError), progress_line(began) as draw:  # if the terminal is gone, the work goes on
            while not self._ended.is_set():
                draw(*self.state)
                self._ended.wait(REDRAW_INTERVAL)
