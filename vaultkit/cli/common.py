"""Options and helpers that all commands share: opening the vault, reading input and reporting errors."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.cli.output import Output, note
from vaultkit.disk.machine import load_grants
from vaultkit.disk.progress import listening
from vaultkit.errors import RefusedError, VaultError
from vaultkit.markdown.model import MAX_PAGE_BYTES
from vaultkit.markdown.names import closest
from vaultkit.markdown.paths import fold
from vaultkit.vault import Vault

if TYPE_CHECKING:
    from vaultkit.markdown.editing.sources import Source

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
DryRunFlag = Annotated[bool, typer.Option("--dry-run", help="Show the diff, and write nothing.")]
AgentOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Act as this agent, within its bounds.")
]
ReaderOption = Annotated[
    str | None, typer.Option("--agent", metavar="NAME", help="Show only what this agent may see.")
]
LenientFlag = Annotated[bool, typer.Option("--no-strict", help="Let new errors through, except a secret.")]
LimitOption = Annotated[int, typer.Option(metavar="N", min=0, help="At most so many; 0 is no limit.")]
PathsArgument = Annotated[
    list[str] | None, typer.Argument(metavar="PATH", help="Pages or folders. By default, all.")
]
RevisionOption = Annotated[
    str | None, typer.Option(metavar="ID", help="Only if the page is still as `show --json` gave it.")
]
QuoteOption = Annotated[
    str | None, typer.Option(metavar="TEXT", help="Words that must stand in the source, given as a link.")
]
SourceOption = Annotated[
    str | None, typer.Option(metavar="LABEL", help="Cite this: a [[page]], a web address or some words.")
]
PageArgument = Annotated[str, typer.Argument(help="A path, or anything that a wikilink would resolve.")]


@contextmanager
def reported(as_json: bool) -> Iterator[Output]:
    """Yield an `Output`, and turn errors into a message and an exit status: 1 if refused, else 2."""
    output = Output(as_json)
    try:
        output.progress.start()
        with listening(output.progress.update):
            yield output
    except BrokenPipeError:
        raise  # not a failure, and nobody reads the output any more
    except (VaultError, OSError) as error:
        output.failure(error)
        raise typer.Exit(1 if isinstance(error, RefusedError) else 2) from None
    finally:
        output.progress.stop()


@contextmanager
def opened(context: typer.Context, as_json: bool, dry_run: bool = False) -> Iterator[tuple[Vault, Output]]:
    """Yield the vault that the command line names and an `Output`, with errors handled as in `reported`."""
    with reported(as_json) as output, Vault.open(context.obj, dry_run=dry_run) as vault:
        output.diff = vault.diff if dry_run else None
        output.effects = vault._manager.effects
        if agent := context.params.get("agent"):
            _note_misspelt_agent(vault, agent)
        yield vault, output


def _note_misspelt_agent(vault: Vault, agent: str) -> None:
    """Warn of a likely typo. Any name is a valid agent, so it would silently lose its grants."""
    with suppress(VaultError):  # a command that needs the config says what is wrong with it
        known = load_grants(vault.root)
        if known and fold(agent) not in known and (near := closest(agent, known)):
            note(f"note: this machine's config has no agent {agent!r}; did you mean {near}?")


def piped(limit: int) -> bytes:
    """Read standard input, to one byte past a limit so that the caller can refuse it. Empty at a terminal."""
    return b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read(limit + 1)


def text_or_piped(given: str | None) -> str:
    """Return the argument, or else standard input. Invalid UTF-8 is kept, for validation to report."""
    return piped(MAX_PAGE_BYTES).decode(errors="surrogateescape") if given in (None, "-") else str(given)


def sources(given: str | None, quote: str | None) -> list["Source"]:
    """Return an operation's `sources`: the one that `--source` names, or none."""
    from vaultkit.markdown.editing.sources import Source

    return [] if given is None and quote is None else [Source.typed(given or "")._replace(quote=quote)]


def require_subcommand(context: typer.Context) -> None:
    """Print the help and exit with 2 if no subcommand was given."""
    if not context.invoked_subcommand:
        typer.echo(context.get_help(), err=True)
        raise typer.Exit(2)
