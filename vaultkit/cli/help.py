"""How help is laid out. The lines of a command's docstring that run `vault` are its examples."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from vaultkit.cli.catalog import EVERYDAY, GROUPS
from vaultkit.cli.places import PLACES, in_vault

if TYPE_CHECKING:
    from typer._click import Command as AnyCommand
    from typer._click import Context, HelpFormatter

_EXAMPLE = re.compile(r"(?m)^(?:.*[|(] ?)?vault .*$")


def examples(command: AnyCommand) -> list[str]:
    return _EXAMPLE.findall(command.help or "")


def description(command: AnyCommand) -> str:
    return " ".join(_EXAMPLE.sub("", command.help or "").split())


def arguments(command: AnyCommand) -> list[TyperArgument]:
    return [one for one in command.params if isinstance(one, TyperArgument)]


def options(command: AnyCommand) -> list[TyperOption]:
    return [one for one in command.params if isinstance(one, TyperOption) and not one.hidden]


def spelled(parameter: TyperArgument | TyperOption) -> str:
    """As it stands in a usage line: `[PAGE]`, `PATH...` or `--limit N`."""
    if isinstance(parameter, TyperOption):
        return parameter.opts[0] + ("" if parameter.is_flag else f" {parameter.metavar}")
    name = f"{parameter.metavar}{'...' * (parameter.nargs != 1)}"
    return name if parameter.required else f"[{name}]"


def _explained(option: TyperOption) -> str:
    default = f" By default, {option.default}." if option.default and not option.is_flag else ""
    return f"{option.help}{default}{' May be repeated.' * option.multiple}"


def _write_help(command: AnyCommand, context: Context, formatter: HelpFormatter) -> None:
    command.format_usage(context, formatter)
    formatter.write_paragraph()
    formatter.write_text(description(command))
    inner = command.commands if isinstance(command, TyperGroup) else {}
    sections = {
        "Commands": [(name, description(one)) for name, one in inner.items()],
        "Arguments": [(str(one.metavar), one.help or "") for one in arguments(command)],
        "Options": [(spelled(one), _explained(one)) for one in options(command)],
    }
    for heading, rows in sections.items():
        if rows:
            with formatter.section(heading):
                formatter.write_dl(rows, col_max=24)
    with formatter.section("Examples" if examples(command)[1:] else "Example"):
        formatter.write("".join(f"  {line}\n" for line in examples(command)))


class Command(TyperCommand):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for parameter in self.params:
            parameter.metavar = parameter.metavar or str(parameter.name).upper()

    def invoke(self, ctx: Context) -> Any:
        for key in (str(one.name) for one in self.params if one.metavar in PLACES):
            if isinstance(given := ctx.params[key], str):
                ctx.params[key] = in_vault(given, ctx.obj)
            elif given:
                ctx.params[key] = [in_vault(name, ctx.obj) for name in given]
        return super().invoke(ctx)

    def collect_usage_pieces(self, ctx: Context) -> list[str]:
        return [*map(spelled, arguments(self)), "[OPTIONS]"]

    def format_help(self, ctx: Context, formatter: HelpFormatter) -> None:
        _write_help(self, ctx, formatter)


class HelpGroup(TyperGroup):
    def format_help(self, ctx: Context, formatter: HelpFormatter) -> None:
        _write_help(self, ctx, formatter)


def overview(program: str, purpose: str) -> str:
    """The help of `vault` itself, for a screen of 80 by 24."""
    lines = [
        f"Usage: {program} [-C DIR] COMMAND [ARGUMENTS]",
        purpose,
        "",
        *(f"  {name:8}{summary}" for name, summary in EVERYDAY.items()),
        "",
        *(f"{heading + ':':10}{', '.join(names.split())}" for heading, names in GROUPS.items()),
        "",
        "  -C DIR     The vault. By default, the one around here.",
        "  --version  Print the version.",
        "",
        f"`{program} COMMAND --help` gives a command's options and an example.",
    ]
    return "\n".join(lines)
