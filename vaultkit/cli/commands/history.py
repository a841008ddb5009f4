"""Commands that show the history and undo commits."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.cli.common import DryRunFlag, JsonFlag, opened
from vaultkit.cli.output import finding_lines, note
from vaultkit.cli.terminal import cut, is_terminal
from vaultkit.markdown.paths import fold
from vaultkit.writer.changeset import Result

if TYPE_CHECKING:
    from vaultkit.features.history.log import LogEntry

MOST_COMMITS = 10
MOST_PATHS = 4
WhoseOption = Annotated[
    str | None, typer.Option("--agent", metavar="NAME", help="Only this agent's. The owner is 'manual'.")
]
SinceOption = Annotated[
    str | None, typer.Option(metavar="TIME", help="Such as 2026-02-26, 14:30, 2h, '3 days' or yesterday.")
]


def log(
    context: typer.Context,
    page: Annotated[str | None, typer.Argument(help="A page, also one that was renamed or deleted.")] = None,
    agent: WhoseOption = None,
    since: SinceOption = None,
    limit: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            help=f"At most so many; 0 is no limit. By default, {MOST_COMMITS} at a terminal.",
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show who changed what, newest first.

    vault log wabi --since '3 days'
    """
    with opened(context, as_json) as (vault, output):
        if limit is None:
            limit = MOST_COMMITS if is_terminal(sys.stdout) and not as_json else 0
        found = vault.log(page, agent=agent, since=since, limit=limit and limit + 1)
        shown = found[: limit or None]
        lines = [line for entry in shown for line in _described(entry)]
        output.show({"commits": shown, "more": shown != found}, lines or ["No commits."])
        if agent is not None and not found:
            _note_unknown(agent, {entry.agent for entry in vault.log(limit=0)})
        if shown != found and not as_json:
            note("There are older ones; `--limit 0` shows all.")


def _note_unknown(agent: str, known: set[str]) -> None:
    """Warn of an unknown agent, so that a typo does not look like an agent that did nothing."""
    from vaultkit.markdown.names import closest

    if fold(agent.strip()) not in map(fold, known):
        meant = closest(agent, sorted(known))
        note(f"No commit is by an agent named {agent[:80]!r}{f'; did you mean {meant}?' if meant else '.'}")


def _described(entry: "LogEntry") -> Iterator[object]:
    what = ", ".join(entry.operations) or f"git, as {entry.author}"
    undone = f"  (undone by {entry.undone_by[:10]})" if entry.undone_by else ""
    yield f"{entry.commit[:10]}  {entry.time.astimezone():%Y-%m-%d %H:%M}  {entry.agent}  {what}{undone}"
    yield f"  {entry.subject}"
    yield from cut(entry.changed, lambda path: f"    {path}", most=MOST_PATHS)


def undo(
    context: typer.Context,
    commit: Annotated[str | None, typer.Argument(help="By default, the last transaction.")] = None,
    agent: WhoseOption = None,
    since: SinceOption = None,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Undo a transaction, or all that --agent and --since select, in one new commit.

    vault undo
    vault undo --agent web-crawler --since 2h
    """
    with opened(context, as_json, dry_run) as (vault, output):
        done = vault.undo(commit, agent=agent, since=since)
        named = [f"{entry.commit[:10]} by {entry.agent}: {entry.subject}" for entry in done.undone]
        if done.changed:
            lines = [*cut(named, lambda name: f"{'Would undo' if dry_run else 'Undid'} {name}")]
        else:
            lines = [*cut(named, lambda name: f"Nothing is left of {name}")]
            lines.append("To go further back, name a commit from `vault log`.")
        lines += finding_lines(done.findings)
        output.show(done, [*lines, *output.changes(Result(done.commit, done.changed))])
