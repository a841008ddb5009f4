"""Rich output for a terminal: tables, highlighted diffs and pages, and the progress bar.

rich takes a while to import, so this module is imported only when one of those is drawn. Text reaches rich
as `Text`, with its control characters escaped, so nothing in a vault is read as markup or as an escape code.
"""

import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.progress_bar import ProgressBar
from rich.segment import Segments
from rich.spinner import Spinner
from rich.table import Column, Table
from rich.text import Text

from vaultkit.errors import printable

MAX_HIGHLIGHTED = 50_000  # characters; a lexer can take quadratic time
_FRONTMATTER = re.compile(r"(?s)---\n.*?\n---(?:\n|\Z)")


def _ansi(renderable: RenderableType) -> str:
    console = Console(force_terminal=True, color_system="standard")
    with console.capture() as capture:
        console.print(renderable, crop=False)
    return capture.get().removesuffix("\n")


def table(rows: Sequence[Sequence[object]], header: Sequence[str]) -> str:
    """Return a table that fits the terminal's width. Long cells wrap, and are never cut."""
    columns = [Column(Text(name), overflow="fold") for name in header or [""] * len(rows[0])]
    columns[0].style = "bold"
    drawn = Table(*columns, show_header=bool(header), box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        drawn.add_row(*(Text(printable(str(cell))) for cell in row))
    return _ansi(drawn)


def side_by_side(left: str, right: Sequence[str]) -> str:
    """Return two columns of equal width, without colour."""
    columns = [Column(ratio=1, overflow="fold") for _ in range(2)]
    drawn = Table(*columns, show_header=False, box=box.MINIMAL, show_edge=False, expand=True)
    drawn.add_row(Text(printable(left)), Text(printable("\n".join(right))))
    return _ansi(Padding(drawn, (0, 0, 1, 1)))


def highlighted(source: str, language: str) -> str:
    """Return a diff or a Markdown page in colour. Every character stays, so that it can be copied."""
    source = printable(source)
    if len(source) > MAX_HIGHLIGHTED:
        return source
    if language == "markdown":
        split = found.end() if (found := _FRONTMATTER.match(source)) else 0
        text = _lexed(source[:split], "yaml") + _lexed(source[split:], language)
        text.highlight_regex(r"\[\[[^\[\]\n]+\]\]", "cyan")
    else:
        text = _lexed(source, language)
    return _ansi(Segments(text.render(Console(), end="\n")))  # as segments, tabs and long lines are kept


def _lexed(source: str, language: str) -> Text:
    from rich.syntax import Syntax

    text = Syntax("", language, theme="ansi_dark", tab_size=0).highlight(source)
    if text.plain == f"{source}\n":  # the lexer ends the last line
        text.right_crop(1)
    return text if text.plain == source else Text(source)


class _ProgressConsole(Console):
    def show_cursor(self, show: bool = True) -> bool:
        """Leave the cursor visible: a command that is killed or suspended could not restore it."""
        return False


@contextmanager
def progress_line(began: float) -> Iterator[Callable[[str, int, int | None], None]]:
    """Yield a function that draws a task's progress on standard error. The line is erased at the end."""
    console, spinner = _ProgressConsole(file=sys.stderr), Spinner("dots")

    def draw(task: str, done: int, total: int | None) -> None:
        count = "" if total is None else f": {done:,} of {total:,}"
        label = f"{printable(task)}{count} ({time.monotonic() - began:.0f} s)"
        bars = [] if total is None else [ProgressBar(total, done, width=20)]
        line = Table.grid(padding=(0, 1))
        line.add_row(spinner, Text(label, no_wrap=True, overflow="ellipsis"), *bars)
        live.update(line, refresh=True)

    with Live(
        console=console, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
    ) as live:
        yield draw
