"""Commands that check the vault, summarize it, and score or retire its pages."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.checks.runner import errors
from vaultkit.cli.common import (
    DryRunFlag,
    JsonFlag,
    LenientFlag,
    PageArgument,
    PathsArgument,
    opened,
)
from vaultkit.cli.output import finding_lines, tally
from vaultkit.cli.terminal import StatusLine, Table, cut
from vaultkit.config import GROUPS
from vaultkit.errors import VaultError
from vaultkit.wording import counted
from vaultkit.writer.changeset import Result

if TYPE_CHECKING:
    from vaultkit.features.health.doctor import Examination
    from vaultkit.features.lifecycle.ageing import Score

MAX_REMARK = 120  # characters
INDENT = " " * 6
Pages = Annotated[
    list[str], typer.Argument(metavar="PAGE", help="Paths, or anything that a wikilink would resolve.")
]


def check(
    context: typer.Context,
    paths: PathsArgument = None,
    staged: Annotated[
        bool, typer.Option("--staged", help="Check what the next commit would introduce.")
    ] = False,
    only: Annotated[
        list[str] | None, typer.Option(metavar="|".join(GROUPS), help="Only this group of rules.")
    ] = None,
    fix: Annotated[
        bool, typer.Option("--fix", help="First repair properties' YAML, and the back-links.")
    ] = False,
    cite: Annotated[
        str | None, typer.Option(metavar="LABEL", help="With --fix, cite uncommitted, uncited text to this.")
    ] = None,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Report problems in the vault. Exits 1 if any is an error.

    vault check atlas --only citations
    vault check --fix --cite 'kiln log, 2026-02-26'
    """
    with opened(context, as_json, dry_run and fix) as (vault, output):
        if fix and staged:
            raise VaultError(
                "--fix makes a commit of its own, so it cannot go with --staged; run one at a time"
            )
        if cite is not None and not fix:
            raise VaultError("--cite changes pages, so it needs --fix; add that")
        fixed = vault.fix(paths or (), cite=cite) if fix else None
        found = vault.check(paths or (), staged=staged, only=only or ())
        summary = tally(found) if found else "No problems."
        lines = [*(output.changes(fixed) if fixed else ()), *finding_lines(found), summary]
        output.show({**(fixed._asdict() if fixed else {}), "findings": found}, lines)
    raise typer.Exit(1 if errors(found) else 0)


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


def status(
    context: typer.Context,
    note: Annotated[bool, typer.Option("--note", help="Also write it into today's daily note.")] = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Show the queues and the vault's growth, on one screen.

    vault status --note
    """
    from vaultkit.features.health.status import format_status

    with opened(context, as_json, dry_run and note) as (vault, output):
        result = vault.overview.write_status() if note else None
        found = vault.overview.status()
        lines = [Table([*format_status(found)])]
        if result is None:
            output.show(found, lines)
        else:
            output.show(found._asdict() | result._asdict(), [*lines, "", *output.changes(result)])


def report(
    context: typer.Context,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default, a file in your cache folder.")
    ] = None,
    private: Annotated[bool, typer.Option("--with-private", help="Include private pages.")] = False,
    launch: Annotated[bool, typer.Option("--open", help="Open it in your browser.")] = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Write one HTML file with the gates, growth, the queue and the link graph.

    vault report --open
    """
    with opened(context, as_json, dry_run) as (vault, output):
        made = vault.overview.report(out, with_private=private)
        summary = f"{counted(made.pages, 'page')}, {counted(made.clusters, 'cluster')}"
        if made.excluded:
            summary += (
                f"; {counted(made.excluded, 'private or unreadable page')} left out (see --with-private)"
            )
        address = Path(made.file).as_uri()
        output.show(made, [summary, address])
        if launch and not dry_run:
            import webbrowser

            webbrowser.open(address)


def score(context: typer.Context, page: PageArgument, as_json: JsonFlag = False) -> None:
    """Show a page's completeness, what it lacks, and its confidence.

    vault score wabi
    """
    with opened(context, as_json) as (vault, output):
        found = vault.lifecycle.score(page)
        output.show(found, _score_lines(found))


def _score_lines(found: "Score") -> Iterator[str]:
    yield f"{found.path}: completeness {found.completeness:.2f}"
    for name, weight, met in found.criteria:
        yield f"  {name:13} {weight * met:.2f} of {weight:.2f}"
    text = found.evidence
    if untraced := text.claims - text.traced:
        yield f"Untraced: {untraced} of {counted(text.claims, 'claim')}, from line {text.first_untraced}."
    if text.repeats:
        yield f"Repeated: {text.repeats} of {counted(text.blocks, 'block')}."
    if found.confidence is not None:
        yield f"Confidence {found.confidence:.2f}, verified on {found.last_verified}."
    elif found.last_verified:
        yield f"No confidence: last_verified is {found.last_verified}, which is yet to come."
    else:
        yield "No confidence: it was never verified. If it is true today, run `vault verify`."


def verify(
    context: typer.Context, pages: Pages, dry_run: DryRunFlag = False, as_json: JsonFlag = False
) -> None:
    """Record that pages are still true today, which renews their confidence.

    vault verify wabi sabi
    """
    with opened(context, as_json, dry_run) as (vault, output):
        output.result(vault.lifecycle.verify(pages))


def supersede(
    context: typer.Context,
    old: PageArgument,
    new: Annotated[str, typer.Argument(help="The page that takes its place.")],
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Mark a page as superseded by another. Links to the old one go on working.

    vault supersede kiln-plan kiln-plan-2
    """
    with opened(context, as_json, dry_run) as (vault, output):
        output.result(vault.lifecycle.supersede(old, new))


def archive(
    context: typer.Context, pages: Pages, dry_run: DryRunFlag = False, as_json: JsonFlag = False
) -> None:
    """Mark pages as no longer maintained, or close observations. Nothing is moved.

    vault archive kiln-plan
    """
    with opened(context, as_json, dry_run) as (vault, output):
        output.result(vault.lifecycle.archive(pages))


def merge(
    context: typer.Context,
    keep: Annotated[str, typer.Argument(help="The page that stays.")],
    duplicate: Annotated[str, typer.Argument(help="The page or draft that goes into it.")],
    lenient: LenientFlag = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Join two pages about one thing, and redirect every link.

    vault merge raku-ware raku-wares
    """
    with opened(context, as_json, dry_run) as (vault, output):
        output.result(vault.lifecycle.merge(keep, duplicate, strict=not lenient))
