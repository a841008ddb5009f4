"""Commands that edit pages, each as one transaction."""

import json
import re
from pathlib import Path
from typing import Annotated

import typer

from vaultkit.cli.common import AgentOption, DryRunFlag, JsonFlag, LenientFlag, PageArgument, opened, piped
from vaultkit.errors import VaultError
from vaultkit.markdown.reading.frontmatter import read_value
from vaultkit.writer.requests import MAX_REQUEST_BYTES, read_request, schema


def set_(
    context: typer.Context,
    page: PageArgument,
    key: Annotated[str, typer.Argument(help="The property's name.")],
    value: Annotated[str | None, typer.Argument(help="Some words, 3, true, [a, b] or {a: b}.")] = None,
    unset: Annotated[bool, typer.Option("--unset", help="Remove the property.")] = False,
    agent: AgentOption = None,
    revision: Annotated[
        str | None, typer.Option(metavar="ID", help="Only if the page is still as `show --json` gave it.")
    ] = None,
    lenient: LenientFlag = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Set one property of a page, and change no other line.

    vault set wabi tags '[tea, aesthetics]'
    vault set wabi tags --unset
    """
    with opened(context, as_json, dry_run) as (vault, output):
        for word in (key, value or ""):
            if option := re.match(r"--?[A-Za-z][\w-]*", word):
                raise VaultError(f"no such option: {option[0]}; as a value, write it as '\"{option[0]}\"'")
        if unset == (value is not None):
            raise VaultError("give either a VALUE or --unset; see `vault set --help`")
        message = f"{'Unset' if unset else 'Set'} {key} of {page}"
        with vault.writer.transaction(message, agent=agent, strict=not lenient) as transaction:
            if value is None:
                transaction.unset_frontmatter_field(page, key, revision=revision)
            else:
                transaction.set_frontmatter_field(page, key, read_value(value), revision=revision)
        output.result(transaction.result)


def mv(
    context: typer.Context,
    source: Annotated[
        str, typer.Argument(metavar="FROM", help="A page, attachment, folder or Page#Heading.")
    ],
    destination: Annotated[str, typer.Argument(metavar="TO", help="A name, path, folder/ or #New heading.")],
    agent: AgentOption = None,
    lenient: LenientFlag = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Move or rename something, and keep every link to it.

    vault mv wabi atlas/concepts/wabi-cha.md
    """
    with opened(context, as_json, dry_run) as (vault, output):
        message = f"Move {source} to {destination}"
        with vault.writer.transaction(message, agent=agent, strict=not lenient) as transaction:
            transaction.move(source, destination)
        output.result(transaction.result)


def _print_schema(wanted: bool) -> None:
    if wanted:
        typer.echo(json.dumps(schema(), indent=2))
        raise typer.Exit


def apply(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A JSON request; - is standard input.")],
    agent: AgentOption = None,
    lenient: LenientFlag = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
    _: Annotated[
        bool,
        typer.Option("--schema", callback=_print_schema, is_eager=True, help="Print the requests' schema."),
    ] = False,
) -> None:
    """Run a list of operations as one commit.

    vault apply request.json --dry-run
    """
    with opened(context, as_json, dry_run) as (vault, output):
        if str(file) == "-":
            data = piped(MAX_REQUEST_BYTES)
        else:
            with file.open("rb") as request:
                data = request.read(MAX_REQUEST_BYTES + 1)
        output.result(vault.writer.apply(read_request(data), agent=agent, strict=not lenient))
