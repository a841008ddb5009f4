"""The top-level `vault` command, which builds each subcommand when it is first used."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from vaultkit.cli.catalog import EVERYDAY, GROUPS, HOMES, SUBCOMMANDS, TAKE_DASHES
from vaultkit.cli.help import Command, HelpGroup, overview

PIPE_CLOSED = 141  # as a shell reports it
NAMES = (*EVERYDAY, *" ".join(GROUPS.values()).split())


def _build(name: str) -> Any:
    module = vars(import_module(f"vaultkit.cli.commands.{HOMES[name]}"))

    def function(word: str) -> Callable[..., None]:
        found: Callable[..., None] = module.get(f"{word}_") or module[word]
        return found

    one = typer.Typer(name=name, cls=HelpGroup, add_completion=False, rich_markup_mode=None)
    if name in SUBCOMMANDS:
        one.callback(invoke_without_command=True)(function(name))
        for word in SUBCOMMANDS[name]:
            one.command(word, cls=Command)(function(word))
    else:
        dashes = {"ignore_unknown_options": True, "help_option_names": ["--help"]}  # -hot is not -h
        settings = dashes if name in TAKE_DASHES else {}
        one.command(name, cls=Command, context_settings=settings)(function(name))
    return typer.main.get_command(one)


class _Commands(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        if name not in HOMES:
            raise KeyError(name)
        return _build(name)

    def __iter__(self) -> Iterator[str]:
        return iter(NAMES)

    def __len__(self) -> int:
        return len(NAMES)


@contextmanager
def _quiet_on_closed_pipe() -> Iterator[None]:
    """Exit quietly when the output pipe is closed."""
    try:
        yield
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails too
        raise typer.Exit(PIPE_CLOSED) from None


class _Root(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        settings["commands"] = _Commands()
        super().__init__(**settings)

    def get_help(self, ctx: Any) -> str:
        return overview(ctx.command_path, self.help or "")

    @_quiet_on_closed_pipe()
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args)

    @_quiet_on_closed_pipe()
    def invoke(self, ctx: Any) -> Any:
        """Run the command. With `--json`, a usage error is printed as JSON too."""
        as_json = "--json" in ctx.args
        try:
            return super().invoke(ctx)
        except typer.TyperException as error:
            if as_json:
                typer.echo(json.dumps({"error": error.format_message(), "code": "usage"}))
            raise


app = typer.Typer(
    cls=_Root,
    context_settings={"help_option_names": ["--help", "-h"]},
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"vaultkit {version('vaultkit-md')}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
def _options(
    context: typer.Context,
    folder: Annotated[
        Path | None, typer.Option("-C", metavar="DIR", help="The vault. By default, the one around here.")
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Keep a markdown vault trustworthy while people and AI agents write to it."""
    context.obj = folder
    if not context.invoked_subcommand:
        typer.echo(context.get_help())
