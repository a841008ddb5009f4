"""The command that absorbs meetings, threads and clips."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.cli.common import AgentOption, DryRunFlag, JsonFlag, opened
from vaultkit.cli.output import finding_lines
from vaultkit.cli.terminal import cut
from vaultkit.wording import counted, shortened
from vaultkit.writer.changeset import Result

if TYPE_CHECKING:
    from vaultkit.features.absorb.results import Absorbed, Entry


def absorb(
    context: typer.Context,
    pages: Annotated[list[str], typer.Argument(metavar="PAGE", help="Meeting notes, threads or clips.")],
    apply: Annotated[bool, typer.Option("--apply", help="Add it all, in one commit.")] = False,
    review: Annotated[bool, typer.Option("--review", help="List it on the review page.")] = False,
    agent: AgentOption = None,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Quote a meeting on the pages that it speaks of, and note its tasks and decisions.

    vault absorb kiln-meeting
    vault absorb kiln-meeting --apply
    """
    with opened(context, as_json, dry_run) as (vault, output):
        found = vault.absorb(pages, apply=apply, review=review, agent=agent)
        written = Result(found.commit, found.changed, found.findings)
        lines = [*_lines(found)]
        is_preview = bool(lines) and not (apply or review)
        ending = ["Nothing was written; add --apply to write it."] if is_preview else output.changes(written)
        output.show(found, [*lines, *finding_lines(found.findings), *ending], found.notes)


def _lines(found: "Absorbed") -> Iterator[object]:
    def quoted(words: str) -> str:
        return f"“{shortened(words, 200)}”"

    def entry(one: "Entry") -> str:
        words = [one.date, one.summary, one.speaker and f"{one.speaker}:", quoted(one.quote)]
        return f"{one.page}: {' '.join(filter(None, words))}"

    yield from cut(found.entries, entry)
    yield from cut(found.decisions, lambda one: f"decision: {quoted(one.quote)}")
    yield from cut(
        found.tasks,
        lambda one: f"task: {one.owner or 'no owner'}, {one.due or 'no date'}: {quoted(one.text)}",
    )
    yield from cut(found.drafts, lambda one: f"draft: {one.path} ({one.type})")
    yield from cut(found.questions, lambda one: f"question: who is {one.name}? {' or '.join(one.pages)}")
    if found.dropped:
        yield f"Dropped {counted(found.dropped, 'sentence')} of the model's that the source does not support."
