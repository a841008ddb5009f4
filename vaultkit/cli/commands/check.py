"""The command that reports problems in the vault."""

from typing import Annotated

import typer

from vaultkit.checks.judge import errors
from vaultkit.cli.common import (
    DryRunFlag,
    JsonFlag,
    PathsArgument,
    opened,
)
from vaultkit.cli.output import finding_lines, tally
from vaultkit.config import GROUPS
from vaultkit.errors import VaultError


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
        bool, typer.Option("--fix", help="Add owed back-links and drop stale ones, first.")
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
