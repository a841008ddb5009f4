"""The command that answers a question."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.cli.common import JsonFlag, ReaderOption, opened
from vaultkit.cli.terminal import cut
from vaultkit.wording import counted

if TYPE_CHECKING:
    from vaultkit.features.answers.answer import Answer, Quote

NEAREST = 2  # passages that are shown where there is no answer


def ask(
    context: typer.Context,
    question: Annotated[list[str], typer.Argument(help="In your own words.")],
    as_of: Annotated[str | None, typer.Option(metavar="DATE", help="Answer for this past day.")] = None,
    mode: Annotated[
        str | None,
        typer.Option(metavar="keyword|vector|deep", help="By default deep, if vectors are at hand."),
    ] = None,
    no_model: Annotated[bool, typer.Option("--no-model", help="Ask no language model to word it.")] = False,
    agent: ReaderOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Answer a question, with quotes that you can check.

    vault ask "When did Oribe ware first appear?"
    vault ask "Where does Mina work?" --as-of 2024-06-01
    """
    with opened(context, as_json) as (vault, output):
        answer = vault.ask(" ".join(question), as_of=as_of, mode=mode, model=not no_model, agent=agent)
        output.show(answer, _lines(answer), answer.notes)
    raise typer.Exit(0 if answer.found else 1)


def _lines(answer: "Answer") -> Iterator[object]:
    if not answer.found:
        yield "The vault doesn't say."
        if answer.passages:
            yield from ("", "Nearest, but no answer:", *_quotes(answer.passages[:NEAREST]))
        return
    yield from (answer.answer, "", *_quotes([one for one in answer.passages if one.cited]))
    if answer.by_model:
        yield "A language model worded this answer."
    if answer.dropped:
        yield f"Dropped {counted(answer.dropped, 'sentence')} of the model's that the quotes don't support."


def _quotes(quotes: Sequence["Quote"]) -> Iterator[object]:
    return cut(quotes, _quote)


def _quote(one: "Quote") -> str:
    """Return a quote under its place. Each line has a bar, so that none can pass for a place."""
    place = f"{one.path}#page={one.page}" if one.page else f"{one.path}:{one.line}"
    labels = f" ({one.date})" * bool(one.date) + " [no longer current]" * one.retired
    labels += f"  {one.relation}" * bool(one.relation)
    return "\n".join([place + labels, *(f"  │ {line}" for line in one.quote.splitlines())])
