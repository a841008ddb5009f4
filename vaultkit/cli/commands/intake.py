"""Commands that put drafts and observations into intake."""

from typing import Annotated

import typer

from vaultkit.cli.common import AgentOption, DryRunFlag, JsonFlag, opened, text_or_piped
from vaultkit.cli.terminal import cut
from vaultkit.config import CATEGORIES
from vaultkit.markdown.model import Value
from vaultkit.markdown.paths import stem_of
from vaultkit.wording import counted


def add(
    context: typer.Context,
    title: Annotated[str, typer.Argument(help="By default, the text's own heading.")] = "",
    text: Annotated[str | None, typer.Argument(help="Markdown. By default, standard input.")] = None,
    kind: Annotated[
        str | None, typer.Option("--type", metavar="TYPE", help="concept, person, organization, reference…")
    ] = None,
    description: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Why one would search for this page.")
    ] = None,
    source: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Where it comes from, such as 'meeting'.")
    ] = None,
    source_url: Annotated[str | None, typer.Option(metavar="URL", help="The address of its source.")] = None,
    source_date: Annotated[
        str | None, typer.Option(metavar="DATE", help="The date of its source, as YYYY-MM-DD.")
    ] = None,
    tag: Annotated[list[str] | None, typer.Option(help="A tag that it gets.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Add it although a page has this name.")] = False,
    agent: AgentOption = None,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Write a draft to intake.

    vault add Wabi "Beauty in plain things." --type concept --source meeting
    cat note.md | vault add
    """
    properties: dict[str, Value] = {
        "type": kind,
        "description": description,
        "source": source,
        "source_url": source_url,
        "source_date": source_date,
        "tags": [*(tag or ())],
    }
    with opened(context, as_json, dry_run) as (vault, output):
        output.result(
            vault.intake.add(
                "" if title == "-" else title,
                text_or_piped(text),
                properties=properties,
                agent=agent,
                force=force,
            )
        )


def observe(
    context: typer.Context,
    text: Annotated[str | None, typer.Argument(help="By default, standard input.")] = None,
    category: Annotated[
        str, typer.Option(metavar="|".join(CATEGORIES), help="What kind of remark it is.")
    ] = "gap",
    involves: Annotated[
        list[str] | None, typer.Option(metavar="PAGE", help="A page that it is about.")
    ] = None,
    agent: AgentOption = None,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Write down a remark about the vault itself.

    vault observe "Nothing explains glazes." --involves raku-ware
    """
    with opened(context, as_json, dry_run) as (vault, output):
        output.result(
            vault.intake.observe(text_or_piped(text), category=category, involves=involves or (), agent=agent)
        )


def observations(
    context: typer.Context,
    status: Annotated[
        str, typer.Option(metavar="pending|promoted|archived|all", help="Which ones.")
    ] = "pending",
    as_json: JsonFlag = False,
) -> None:
    """List what was noticed about the vault itself, oldest first.

    vault observations --status all
    """
    with opened(context, as_json) as (vault, output):
        found = vault.intake.observations(status=status)
        lines = cut(
            found,
            lambda one: (
                f"{stem_of(one.path)} ({', '.join(filter(None, [one.category, one.agent, one.status]))})\n"
                f"  {' '.join(one.summary.split())}"
            ),
            lambda one: [one.category or "no category"],
        )
        waits = any(one.status == "pending" for one in found)
        hint = "; settle each with `vault promote NAME` or `vault archive NAME`" * waits
        output.show({"observations": found}, [*lines, counted(len(found), "observation") + hint])
