"""Commands that summarize the vault."""

from pathlib import Path
from typing import Annotated

import typer

from vaultkit.cli.common import DryRunFlag, JsonFlag, opened
from vaultkit.cli.terminal import Table
from vaultkit.wording import counted


def status(
    context: typer.Context,
    note: Annotated[bool, typer.Option("--note", help="Also write it into today's daily note.")] = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Show the queues and the vault's growth, on one screen.

    vault status --note
    """
    from vaultkit.features.health.status import in_words

    with opened(context, as_json, dry_run and note) as (vault, output):
        result = vault.overview.write_status() if note else None
        found = vault.overview.status()
        lines = [Table([*in_words(found)])]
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
