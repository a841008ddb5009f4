"""The command that lists and ticks tasks."""

from typing import Annotated

import typer

from vaultkit.cli.common import AgentOption, DryRunFlag, JsonFlag, PathsArgument, opened
from vaultkit.cli.terminal import cut
from vaultkit.errors import VaultError
from vaultkit.wording import counted


def tasks(
    context: typer.Context,
    paths: PathsArgument = None,
    due: Annotated[
        str | None, typer.Option(metavar="DATE", help="Only those due by then, as in today or 2026-03.")
    ] = None,
    done: Annotated[
        str | None, typer.Option(metavar="WORDS", help="Tick the one open task that has these words.")
    ] = None,
    line: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="With --done, the line of the task.")
    ] = None,
    agent: AgentOption = None,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """List the open tasks, or tick one.

    vault tasks --due today
    vault tasks --done 'order clay'
    """
    with opened(context, as_json, dry_run) as (vault, output):
        if done is not None:
            output.result(vault.complete_task(done, paths or (), due=due, line=line, agent=agent))
            return
        if line is not None:
            raise VaultError("--line chooses the task for --done; give that too")
        found = vault.tasks(paths or (), due=due, agent=agent)
        lines = cut(found, kinds=lambda task: [f"in {task.path}"])
        total = counted(len(found), "open task") + (f" due by {due}" if due else "")
        output.show({"tasks": found, "notes": found.notes}, [*lines, total], found.notes)
