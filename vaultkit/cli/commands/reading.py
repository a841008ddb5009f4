"""Commands that print pages, links and lists of pages."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import typer

from vaultkit.cli.common import (
    JsonFlag,
    LimitOption,
    PageArgument,
    ReaderOption,
    opened,
)
from vaultkit.cli.output import note
from vaultkit.cli.terminal import MOST_ITEMS, Highlighted, cut
from vaultkit.features.reading.links import ResolvedLink
from vaultkit.wording import counted


def links(
    context: typer.Context,
    page: Annotated[str | None, typer.Argument(help="A page or folder. By default, all.")] = None,
    broken: Annotated[bool, typer.Option("--broken", help="Only those that `check` finds broken.")] = False,
    agent: ReaderOption = None,
    as_json: JsonFlag = False,
) -> None:
    """List links, and where each one leads.

    vault links --broken
    """
    with opened(context, as_json) as (vault, output):
        found = vault.links(page, broken=broken, agent=agent)
        output.show({"links": found, "notes": found.notes}, _link_lines(found))
        _print_notes(found.notes, as_json)


def backlinks(
    context: typer.Context, page: PageArgument, agent: ReaderOption = None, as_json: JsonFlag = False
) -> None:
    """List the links that lead to a page.

    vault backlinks wabi
    """
    with opened(context, as_json) as (vault, output):
        found = vault.backlinks(page, agent=agent)
        output.show({"links": found}, _link_lines(found))


def _link_line(link: ResolvedLink) -> str:
    leads = f"{link.resolved or '(nothing)'}{'' if link.anchor_ok else ' (no such anchor)'}"
    return f"{link.path}:{link.line}: {link.target} -> {leads}"


def _link_lines(found: Sequence[ResolvedLink]) -> Iterator[object]:
    yield from cut(found, _link_line, lambda link: [f"in {_top_folder(link.path)}"])
    unresolved, adrift = sum(not link.resolved for link in found), sum(not link.anchor_ok for link in found)
    yield f"{counted(len(found), 'link')}, {unresolved:,} unresolved, {counted(adrift, 'broken anchor')}"


def _top_folder(path: str) -> str:
    return f"{path.partition('/')[0]}/" if "/" in path else "the top folder"


def list_(
    context: typer.Context,
    folders: Annotated[
        list[str] | None, typer.Argument(metavar="FOLDER", help="By default, the whole vault.")
    ] = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="CONDITION", help="Such as 'type = person and rating >= 4'.")
    ] = None,
    sort: Annotated[str, typer.Option(metavar="KEY", help="A property; -KEY is descending.")] = "path",
    limit: LimitOption = 0,
    agent: ReaderOption = None,
    as_json: JsonFlag = False,
) -> None:
    """List pages by their properties.

    vault list atlas --where 'completeness < 0.5' --sort completeness
    """
    with opened(context, as_json) as (vault, output):
        found = vault.pages(folders or (), where=where or (), sort=sort, limit=limit, agent=agent)
        lines = cut(
            found,
            lambda page: f"{page.path}  {' '.join(page.description.split())}".rstrip(),
            lambda page: [f"in {_top_folder(page.path)}"],
            most=max(limit, MOST_ITEMS),
        )
        output.show({"pages": found, "notes": found.notes}, [*lines, counted(len(found), "page")])
        _print_notes(found.notes, as_json)


def _print_notes(notes: Sequence[str], as_json: bool) -> None:
    if not as_json:
        note(*(f"note: {one}" for one in notes))


def show(
    context: typer.Context, page: PageArgument, agent: ReaderOption = None, as_json: JsonFlag = False
) -> None:
    """Print a page, or one section as PAGE#Heading. With --json, its revision too.

    vault show 'wabi#Timeline'
    """
    with opened(context, as_json) as (vault, output):
        found = vault.read(page, agent=agent)
        lines = found.text.removeprefix("\ufeff").splitlines()
        output.show(found, [Highlighted("\n".join(lines), "markdown")] if lines else [])
