"""Commands for bringing documents into intake."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.cli.common import DryRunFlag, JsonFlag, opened
from vaultkit.cli.terminal import cut, is_cut
from vaultkit.wording import counted

if TYPE_CHECKING:
    from vaultkit.features.imports.sources import Imported


_LABELS = {
    "skipped": "skipped",
    "unread": "not read",
    "added": "added",
    "extended": "extended",
    "waiting": "waiting for approval",
    "known": "already here",
    "discarded": "discarded earlier",
}


def import_(
    context: typer.Context,
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE",
            help="A URL, .html, .pdf, .eml, a recording, Discord's .json, or a Slack or vault export.",
        ),
    ],
    channel: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this Slack channel.")
    ] = None,
    thread: Annotated[str | None, typer.Option(metavar="LINK", help="Only this Slack thread.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Take more than 50 new threads.")] = False,
    again: Annotated[bool, typer.Option("--again", help="Also what was imported and discarded.")] = False,
    shared: Annotated[
        bool, typer.Option("--shared", help="Put a Discord channel in intake, not in private/.")
    ] = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Turn web pages, PDFs, recordings, threads or another vault's export into drafts, once each.

    vault import https://example.org/wabi paper.pdf
    """
    with opened(context, as_json, dry_run) as (vault, output):
        report = vault.imports.run(
            sources, channels=channel or (), thread=thread, all=everything, again=again, shared=shared
        )
        output.show(report, _lines(report))
    raise typer.Exit(any(item.status == "skipped" for item in report.items))


def _lines(report: Imported) -> Iterator[object]:
    counts = Counter(item.status for item in report.items)
    is_short = not is_cut(report.items)
    shown = [
        item for item in report.items if is_short or item.note or item.status not in ("known", "discarded")
    ]
    shown.sort(key=lambda item: ([*_LABELS].index(item.status), not item.note))
    yield from cut(
        shown,
        lambda item: (
            f"{_LABELS[item.status]}: {item.path or item.what}{f': {item.note}' if item.note else ''}"
        ),
    )
    summary = [f"{number:,} {_LABELS[status]}" for status, number in counts.items() if report.items[1:]]
    if report.commits:
        summary.append(
            counted(len(report.commits), "commit")
            if report.commits[1:]
            else f"commit {report.commits[0][:10]}"
        )
    if report.cost:
        summary.append(f"cost ${report.cost:.4f}")
    if summary:
        yield f"{', '.join(summary).capitalize()}."
    if not report.items:
        yield "There is nothing in it to import."
    if counts["discarded"]:
        yield "--again brings back what was discarded."
    if counts["waiting"]:
        yield "`vault review` shows what waits."
