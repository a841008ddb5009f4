"""Commands that show the history and undo commits."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.cli.common import DryRunFlag, JsonFlag, LimitOption, ReaderOption, opened
from vaultkit.cli.output import finding_lines, note
from vaultkit.cli.terminal import cut, is_terminal
from vaultkit.markdown.paths import fold
from vaultkit.wording import counted, some
from vaultkit.writer.changeset import Result

if TYPE_CHECKING:
    from vaultkit.features.history.changes import Change
    from vaultkit.features.history.log import LogEntry

MOST_COMMITS = 10
MOST_PATHS = 4
WhoseOption = Annotated[
    str | None, typer.Option("--agent", metavar="NAME", help="Only this agent's. The owner is 'manual'.")
]
FormerPageArgument = Annotated[
    str | None, typer.Argument(help="A page, also one that was renamed or deleted.")
]
SinceOption = Annotated[
    str | None, typer.Option(metavar="TIME", help="Such as 2026-02-26, 14:30, 2h, '3 days' or yesterday.")
]


def log(
    context: typer.Context,
    page: FormerPageArgument = None,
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


def changes(
    context: typer.Context,
    page: FormerPageArgument = None,
    since: Annotated[
        str | None,
        typer.Option(
            metavar="TIME|CURSOR",
            help="A time, or the cursor that --json gave. By default 7 days, or all of a page.",
        ),
    ] = None,
    limit: LimitOption = 0,
    agent: ReaderOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Show which files changed and who changed them, uncommitted edits included.

    vault changes --since yesterday
    vault changes wabi --agent curator --json
    """
    with opened(context, as_json) as (vault, output):
        found = vault.changes(page, since=since, limit=limit, agent=agent)
        lines = _digest(found.changes) if page is None else map(_change_line, found.changes)
        output.show(found, [*lines] if found.changes else ["No changes."])
        if found.more and not as_json:
            note(f"There are later ones; go on with `--since {found.cursor}`.")


def _change_line(change: "Change") -> str:
    how = ", ".join(change.operations) or ("git" if change.commit else "uncommitted")
    where = f"{change.from_} -> {change.path}" if change.from_ else change.path
    return f"{change.time.astimezone():%Y-%m-%d %H:%M}  {change.kind:7}  {where}  ({change.agent}: {how})"


def _digest(found: Sequence["Change"]) -> Iterator[object]:
    """Yield a total, and then a line for each file under what became of it, latest first."""
    from vaultkit.features.history.changes import net_changes

    if set_up := sum(change.operations == ("init",) for change in found):
        yield f"`vault init` committed {counted(set_up, 'file')}, which this leaves out."
    if not (found := [change for change in found if change.operations != ("init",)]):
        return
    files = net_changes(found)
    agents = Counter(change.agent for change in found).most_common()
    by = some([f"{agent} {number:,}" for agent, number in agents], 5)
    yield f"{counted(len(found), 'change')} to {counted(len(files), 'file')}: {by}"
    for kind in ("added", "changed", "moved", "removed"):
        lines = [
            f"  {one.last.time.astimezone():%a %d %b}  {f'{one.origin} -> ' if one.origin else ''}"
            f"{one.last.path}  ({', '.join(one.agents)}{'' if one.last.commit else '; uncommitted'})"
            for one in files
            if one.kind == kind
        ]
        if lines:
            yield from ("", f"{kind.capitalize()} ({len(lines):,})", *cut(lines))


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
