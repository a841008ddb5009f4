"""Pure checks and queries over a read-only view of a vault.

A check is a function `(view, path)` that yields violations. It runs once a line of `config.RULES` names it.
"""

from collections.abc import Callable
from typing import NamedTuple


class Violation(NamedTuple):
    """A problem that a check found in a file, before the settings give it a severity."""

    rule: str
    line: int
    message: str
    hint: str
    key: str = ""  # identifies it among the page's violations of this rule, even if its line moves
    guess: Callable[[], str | None] | None = None  # "did you mean": slow, so called only when shown
    about: str = ""  # the other file that it concerns, which may be renamed
    agent_hint: str = ""  # replaces `hint` for an agent, which has no editor, command or waiver
    mild: bool = False  # never more than a warning
    absent: bool = False  # `key` is a missing property; a page's missing properties are reported together
