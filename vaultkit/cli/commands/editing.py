"""Commands that edit the text of a note, or make one."""

import re
from typing import Annotated

import typer

from vaultkit.cli.common import (
    AgentOption,
    DryRunFlag,
    JsonFlag,
    LenientFlag,
    PageArgument,
    QuoteOption,
    RevisionOption,
    SourceOption,
    opened,
    sources,
    text_or_piped,
)
from vaultkit.errors import VaultError
from vaultkit.markdown.names import closest

TextArgument = Annotated[str | None, typer.Argument(help="Markdown. By default, or as -, standard input.")]


def edit(
    context: typer.Context,
    page: PageArgument,
    old: Annotated[
        str | None, typer.Argument(metavar="OLD_TEXT", help="Exact text that stands once in the page.")
    ] = None,
    new: Annotated[
        str | None, typer.Argument(metavar="NEW_TEXT", help="What replaces it; - is standard input.")
    ] = None,
    under: Annotated[
        str | None, typer.Option(metavar="HEADING", help="Replace this section's text, with no OLD_TEXT.")
    ] = None,
    source: SourceOption = None,
    quote: QuoteOption = None,
    agent: AgentOption = None,
    revision: RevisionOption = None,
    lenient: LenientFlag = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Replace some text or a section of a page, and change no other byte.

    vault edit wabi 'tea rom' 'tea room'
    vault edit Kiln --under Plan 'Fire it in May.'
    """
    with opened(context, as_json, dry_run) as (vault, output):
        if (under is None) == (new is None):
            raise VaultError("give either OLD_TEXT and NEW_TEXT, or --under and the new text alone")
        text = _text(context, new if under is None else old)
        with vault.writer.transaction(f"Edit {page}", agent=agent, strict=not lenient) as transaction:
            if under is None:
                transaction.replace_text(page, str(old), text, sources(source, quote), revision=revision)
            else:
                transaction.set_section(page, under, text, sources(source, quote), revision=revision)
        output.result(transaction.result)


def append(
    context: typer.Context,
    page: PageArgument,
    text: TextArgument = None,
    under: Annotated[str | None, typer.Option(metavar="HEADING", help="At the end of this section.")] = None,
    source: SourceOption = None,
    quote: QuoteOption = None,
    agent: AgentOption = None,
    revision: RevisionOption = None,
    lenient: LenientFlag = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Add text at the end of a page or a section.

    vault append daily:today '- Glazed six bowls'
    vault append Kiln '- [ ] Order clay' --under Plan
    """
    with opened(context, as_json, dry_run) as (vault, output):
        text = _text(context, text)
        with vault.writer.transaction(f"Append to {page}", agent=agent, strict=not lenient) as transaction:
            transaction.append_text(page, text, under, sources(source, quote), revision=revision)
        output.result(transaction.result)


def new(
    context: typer.Context,
    path: Annotated[str, typer.Argument(help="From the vault's root, with or without .md.")],
    text: TextArgument = None,
    template: Annotated[
        str | None, typer.Option(metavar="NAME", help="Start with this template, filled in.")
    ] = None,
    source: SourceOption = None,
    quote: QuoteOption = None,
    agent: AgentOption = None,
    lenient: LenientFlag = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Make an ordinary note. For a draft that triage should promote, use `add`.

    vault new Projects/Kiln 'A wood kiln behind the shed.'
    vault new References/Dune --template Book
    """
    with opened(context, as_json, dry_run) as (vault, output):
        text = _text(context, text) if text is not None else "" if template else text_or_piped(None)
        with vault.writer.transaction(f"Create {path}", agent=agent, strict=not lenient) as transaction:
            transaction.create_note(path, text, sources(source, quote), template=template)
        output.result(transaction.result)


def _text(context: typer.Context, given: str | None) -> str:
    """Return a text argument, or standard input. A misspelt option or a forgotten pipe is no text."""
    options = [name for parameter in context.command.params for name in parameter.opts if name[0] == "-"]
    if given and re.fullmatch(r"--\S+", given) and (near := closest(given.partition("=")[0], options)):
        raise VaultError(f"no such option: {given}; did you mean {near}? As text, give it on standard input")
    if not (text := text_or_piped(given)) and given != "":
        raise VaultError("there is no text; give it as an argument, or on standard input")
    return text
