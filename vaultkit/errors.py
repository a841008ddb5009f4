"""What can go wrong: a flaw in a page is a Finding, and an operation that cannot proceed raises."""

from collections.abc import Iterable
from typing import NamedTuple


class Finding(NamedTuple):
    """One flaw in one file."""

    path: str
    line: int
    severity: str
    rule: str
    message: str
    hint: str = ""

    def __str__(self) -> str:
        text = f"{self.path}:{self.line}: {self.severity}: {self.rule}: {self.message}"
        return f"{text}\n  hint: {self.hint}" if self.hint else text


class VaultError(Exception):
    """An operation could not run. The message names the file, the cause and the next step."""


class RefusedError(VaultError):
    """A write was understood and turned down. Nothing changed."""

    def __init__(self, message: str, findings: Iterable[Finding] = ()) -> None:
        super().__init__(message)
        self.findings = tuple(findings)


class ConflictError(RefusedError):
    """A file changed after it was read, and keeps its newer text."""
