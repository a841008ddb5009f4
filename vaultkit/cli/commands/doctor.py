"""The command that checks the vault's health and repairs it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.cli.common import DryRunFlag, JsonFlag, opened
from vaultkit.cli.terminal import StatusLine, cut
from vaultkit.writer.changeset import Result

if TYPE_CHECKING:
    from vaultkit.features.health.doctor import Examination


MAX_REMARK = 120  # characters
INDENT = " " * 6


def doctor(
    context: typer.Context,
    apply: Annotated[
        bool, typer.Option("--apply", help="First repair what has one right answer, in one commit.")
    ] = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Report how healthy the vault is, and what to do next. Exits 1 if a gate fails.

    vault doctor --apply --dry-run
    """
    with opened(context, as_json, dry_run and apply) as (vault, output):
        data, lines = {}, []
        if apply:
            mended = vault.doctor.mend()
            data = mended._asdict()
            lines = output.changes(Result(mended.commit, mended.changed))
            lines += [*cut(mended.skipped, lambda what: f"Could not repair {what}"), ""]
        found = vault.doctor.examine()
        output.show(data | found._asdict(), [*lines, *_report_lines(found)])
    raise typer.Exit(1 if found.failed else 0)


def _report_lines(found: "Examination") -> Iterator[object]:
    for gate in found.gates:
        yield StatusLine("", gate.status, f"  {gate.title:<13}{gate.summary}")
        for path, remark in gate.worst:
            yield _one_line(f"{INDENT}{path}: {remark[:MAX_REMARK]}{'…' * (len(remark) > MAX_REMARK)}")
        yield from _next(gate.next_step)
    yield ""
    for part in found.installation:
        yield StatusLine("", part.status, _one_line(f"  {part.name:<13}{part.summary}"))
        yield from _next(part.next_step)
    if found.how_to_start:
        yield f"\n{found.how_to_start}"


def _next(step: str) -> list[str]:
    return [f"{INDENT}next: {step}"] if step else []


def _one_line(text: str) -> str:
    """Escape line ends, so that a file name cannot pass for a line of the report."""
    return text.replace("\n", "\\n")
