"""The layout of `--help`. The lines of a command's docstring that run `vault` are its examples.

Typer's own layout rewraps examples, and imports every command to list them.
"""

import re
from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from vaultkit.cli.catalog import EVERYDAY, GROUPS
from vaultkit.cli.paths import PATH_METAVARS, vault_path

AnyCommand = TyperCommand | TyperGroup  # typer keeps its contexts and formatters private, so they are Any

_EXAMPLE = re.compile(r"(?m)^(?:.*[|(] ?)?vault .*$")


def examples(command: AnyCommand) -> list[str]:
    """Return the example lines in a command's docstring."""
    return _EXAMPLE.findall(command.help or "")


def description(command: AnyCommand) -> str:
    """Return a command's docstring without its examples, on one line."""
    return " ".join(_EXAMPLE.sub("", command.help or "").split())


def arguments(command: AnyCommand) -> list[TyperArgument]:
    """Return a command's positional parameters."""
    return [one for one in command.params if isinstance(one, TyperArgument)]


def options(command: AnyCommand) -> list[TyperOption]:
    """Return a command's options, except hidden ones."""
    return [one for one in command.params if isinstance(one, TyperOption) and not one.hidden]


def usage(parameter: TyperArgument | TyperOption) -> str:
    """Return a parameter as a usage line shows it: `[PAGE]`, `PATH...` or `--limit N`."""
    if isinstance(parameter, TyperOption):
        return parameter.opts[0] + ("" if parameter.is_flag else f" {parameter.metavar}")
    name = f"{parameter.metavar}{'...' * (parameter.nargs != 1)}"
    return name if parameter.required else f"[{name}]"


def _option_help(option: TyperOption) -> str:
    default = f" By default, {option.default}." if option.default and not option.is_flag else ""
    return f"{option.help}{default}{' May be repeated.' * option.multiple}"


def _write_help(command: AnyCommand, context: Any, formatter: Any) -> None:
    command.format_usage(context, formatter)
    formatter.write_paragraph()
    formatter.write_text(description(command))
    inner: dict[str, Any] = dict(command.commands) if isinstance(command, TyperGroup) else {}
    sections = {
        "Commands": [(name, description(one)) for name, one in inner.items()],
        "Arguments": [(str(one.metavar), one.help or "") for one in arguments(command)],
        "Options": [(usage(one), _option_help(one)) for one in options(command)],
    }
    for heading, rows in sections.items():
        if rows:
            with formatter.section(heading):
                formatter.write_dl(rows, col_max=24)
    with formatter.section("Examples" if examples(command)[1:] else "Example"):
        formatter.write("".join(f"  {line}\n" for line in examples(command)))


class Command(TyperCommand):
    """A command with our help layout, whose path arguments are made relative to the vault's root."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for parameter in self.params:
            parameter.metavar = parameter.metavar or str(parameter.name).upper()

    def invoke(self, ctx: Any) -> Any:
        for key in (str(one.name) for one in self.params if one.metavar in PATH_METAVARS):
            if isinstance(given := ctx.params[key], str):
                ctx.params[key] = vault_path(given, ctx.obj)
            elif given:
                ctx.params[key] = [vault_path(name, ctx.obj) for name in given]
        return super().invoke(ctx)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*map(usage, arguments(self)), "[OPTIONS]"]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _write_help(self, ctx, formatter)


class HelpGroup(TyperGroup):
    """A command with subcommands, and our help layout."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _write_help(self, ctx, formatter)


def overview(program: str, purpose: str) -> str:
    """Return the help of `vault` itself, for a screen of 80 by 24."""
    lines = [
        f"Usage: {program} [--version] [-C DIR] COMMAND [ARGUMENTS]",
        purpose,
        "",
        *(f"  {name:10}{summary}" for name, summary in EVERYDAY.items()),
        "",
        *(f"{heading + ':':10}{', '.join(names.split())}" for heading, names in GROUPS.items()),
        "",
        "-C DIR names the vault, if it is not the one around here.",
        f"`{program} COMMAND --help` gives a command's options and an example.",
    ]
    return "\n".join(lines)
