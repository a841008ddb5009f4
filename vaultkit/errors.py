"""Findings, which report problems in pages, and the exceptions of operations that cannot proceed."""

import errno
import re
from collections.abc import Iterable
from typing import NamedTuple

_CONTROL = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


class Finding(NamedTuple):
    """One problem at one line of a file."""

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
    """An operation could not run. The message names the file, the cause and the next step.

    Programs tell errors apart by `code`, never by the message. Each class has one, and `code=` narrows it.
    A `hint` ends the message. It is kept apart from `cause` so that a server can give its own, by code.
    """

    code = "failed"

    def __init__(self, message: str, *, code: str | None = None, hint: str = "") -> None:
        super().__init__(f"{message} {hint}" if hint else message)
        self.cause = message
        self.code = code or self.code


class RefusedError(VaultError):
    """A write was understood and turned down. Nothing changed."""

    code = "refused"

    def __init__(
        self, message: str, findings: Iterable[Finding] = (), *, code: str | None = None, hint: str = ""
    ) -> None:
        super().__init__(message, code=code, hint=hint)
        self.findings = tuple(findings)


class ConflictError(RefusedError):
    """A file changed after it was read, and keeps its newer text."""

    code = "conflict"


class ConfigError(VaultError):
    """A line of a settings file is wrong."""

    code = "config"

    def __init__(self, file: str, line: int, problem: str) -> None:
        super().__init__(f"{file}:{line}: {problem}")
        self.file, self.line, self.problem = file, line, problem

    def __reduce__(self) -> tuple[type["ConfigError"], tuple[str, int, str]]:
        return ConfigError, (self.file, self.line, self.problem)  # it may be raised in a worker process


def unreadable_page(path: str, line: int, cause: str, kind: type[VaultError] = VaultError) -> VaultError:
    """Return the error for a page that can't be parsed."""
    return kind(f"{path}:{line}: {cause};", code="unreadable", hint="fix it in an editor first")


def explain(error: VaultError | OSError) -> str:
    """Return the message for a failure, including the next step."""
    if isinstance(error, VaultError):
        return str(error)
    steps = {errno.ENOSPC: "free some space", errno.EDQUOT: "free some space", errno.ENOENT: "check the path"}
    step = steps.get(error.errno or 0, "check that the folder can be read and written")
    return f"{error.filename or 'a file'}: {error.strerror or error}; {step} and try again"


def printable(text: str) -> str:
    """Escape control characters, so that the text cannot send commands to a terminal."""
    return re.sub(_CONTROL, lambda found: ascii(found[0])[1:-1], text)
