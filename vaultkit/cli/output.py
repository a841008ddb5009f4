"""Prints results as text or JSON. Control characters from the vault are escaped."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

import typer

from vaultkit.checks.runner import errors
from vaultkit.cli.terminal import Highlighted, ProgressLine, cut, is_cut, rendered
from vaultkit.errors import Finding, RefusedError, VaultError, explain
from vaultkit.git.edits import Effect
from vaultkit.markdown.secrets import redact
from vaultkit.serialize import as_json
from vaultkit.wording import counted
from vaultkit.writer.changeset import Result

MOST_DIFF_LINES = 200


def note(*lines: object) -> None:
    """Print lines to standard error."""
    typer.echo(rendered(lines, sys.stderr), err=True, nl=False)


def finding_lines(found: Sequence[Finding]) -> Iterator[object]:
    """Yield the findings to print. If the list is truncated, errors come first."""
    ordered = sorted(found, key=lambda one: one.severity != "error") if is_cut(found) else found
    return cut(ordered, kinds=lambda one: [f"{one.severity}: {one.rule}"])


def tally(found: Sequence[Finding]) -> str:
    """Return a count of findings, such as "1 error, 2 warnings"."""
    wrong = len(errors(found))
    return f"{counted(wrong, 'error')}, {counted(len(found) - wrong, 'warning')}"


def _effect_lines(paths: Sequence[str], effects: Mapping[str, Effect]) -> list[tuple[str, str]]:
    """Return (verb, path) for each changed file, plain edits last. A move is one line."""
    known = {path: effects.get(path, Effect("changed")) for path in paths}
    origins = {one.origin for one in known.values()}
    lines = [
        ("moved", f"{origin} -> {path}") if origin in known else (verb, path)
        for path, (verb, origin) in known.items()
        if verb != "removed" or path not in origins
    ]
    return sorted(lines, key=lambda line: ("moved", "added", "removed", "changed").index(line[0]))


class Output:
    """Prints one command's result or failure, as text or as JSON."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self.diff: Callable[[], str] | None = None  # set in a dry run
        self.effects: Mapping[str, Effect] = {}
        self.progress = ProgressLine()  # stops when the first result is printed

    def show(self, data: object, lines: Iterable[object], notes: Iterable[str] = ()) -> None:
        """Print the data as one JSON object, or else the lines, and then the notes on standard error."""
        if self._as_json:
            whole = as_json(data)
            if self.diff and isinstance(whole, dict):
                whole["diff"] = self.diff()
            self.progress.stop()
            typer.echo(json.dumps(whole))
            return
        if self.diff:
            diff = [*map(str, cut(self.diff().split("\n")[:-1], most=MOST_DIFF_LINES))]
            shown = [Highlighted("\n".join(diff), "diff")] if diff else []
            self.say(*shown, *lines, "Dry run: nothing was written.")
        else:
            self.say(*lines)
        note(*(f"note: {text}" for text in notes))

    def say(self, *lines: object) -> None:
        """Print lines to standard output."""
        self.progress.stop()
        typer.echo(rendered(lines, sys.stdout), nl=False)

    def result(self, result: Result) -> None:
        """Print the result of a write."""
        self.show(result, [*finding_lines(result.findings), *self.changes(result)])

    def changes(self, result: Result) -> list[object]:
        """Return the lines that summarize a write: its commit, and the files that it changed."""
        if not result.changed:
            return ["Nothing to change."]
        lines = _effect_lines(result.changed, self.effects)
        files = counted(len(lines), "file")
        if self.diff:
            return [f"Would change {files}."]
        head = f"Committed {result.commit[:10]}: {files}" if result.commit else f"Wrote {files}, without git"
        return [head, *cut(lines, lambda line: f"  {line[0]:7} {line[1]}", lambda line: line[:1])]

    def failure(self, error: VaultError | OSError) -> None:
        """Print an error to standard error and, with `--json`, as an object too."""
        self.progress.stop()
        message = redact(explain(error))
        findings: tuple[Finding, ...] = error.findings if isinstance(error, RefusedError) else ()
        note(*finding_lines(errors(findings)))
        note("vault: refused, and nothing was written" if findings else f"vault: {message}")
        if self._as_json:
            refusal = Result(findings=findings)._asdict() if isinstance(error, RefusedError) else {}
            code = error.code if isinstance(error, VaultError) else "io"
            with suppress(OSError):  # the failure may be that standard output takes nothing
                typer.echo(json.dumps(as_json({**refusal, "error": message, "code": code})))
