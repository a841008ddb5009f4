"""What a rule yields."""

from collections.abc import Callable
from typing import NamedTuple


class Violation(NamedTuple):
    """A finding before the settings have given it a severity."""

    rule: str
    line: int
    message: str
    hint: str
    key: str = ""  # tells it from others of its rule in the page, wherever its line goes
    guess: Callable[[], str | None] | None = None  # "did you mean": costly, so asked only when shown
    about: str = ""  # the other file that it concerns, which may be renamed
    mild: bool = False  # never more than a warning
    absent: bool = False  # its key is a missing property; a page's are told together
