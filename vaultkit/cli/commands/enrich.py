"""Commands for filling pages from outside sources."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.cli.common import JsonFlag, opened
from vaultkit.cli.terminal import cut
from vaultkit.wording import counted

if TYPE_CHECKING:
    from vaultkit.features.enrich.run import Enriched, PageOutcome


def enrich(
    context: typer.Context,
    page: Annotated[str | None, typer.Argument(help="By default, the people and organizations due.")] = None,
    again: Annotated[bool, typer.Option("--again", help="Pay for a new answer about the page.")] = False,
    limit: Annotated[
        int, typer.Option(metavar="N", min=0, help="Start from at most so many pages; 0 is no limit.")
    ] = 10,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would be asked, and the most it could cost.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Add what the web says of a page, with its sources. This costs money.

    vault enrich sen-no-rikyu --dry-run
    """
    with opened(context, as_json, dry_run) as (vault, output):
        report = vault.enrich(page, again=again, limit=limit)
        lines = cut(report.pages, lambda one: "\n".join(_lines(one)), lambda one: [one.status])
        output.show(report, [*lines, _total(report, dry_run)])
    raise typer.Exit(0 if report.ok else 1)


def _lines(one: "PageOutcome") -> Iterator[str]:
    from vaultkit.resolvers.budget import money

    facts = [one.tier, "cascade" * (one.trigger == "cascade"), money(one.cost) if one.cost else ""]
    if one.status == "planned":
        facts.append(f"at most {money(one.at_most)}")
    if one.status == "enriched":
        facts += [f"{one.before:.2f} -> {one.after:.2f}", f"{counted(one.added, 'claim')} added"]
    if one.dropped:
        facts.append(f"{one.dropped} dropped")
    shown = ", ".join(filter(None, facts))
    yield f"{one.path}: {one.status}" + (f" ({shown})" if shown else "")
    if one.status == "planned":
        yield f"  would ask about: {one.question}"
    if one.reason:
        yield f"  {one.reason}"
    yield from (f"  new stub: {stub}" for stub in one.stubs)


def _total(report: "Enriched", dry_run: bool) -> str:
    from vaultkit.resolvers.budget import money

    if not report.pages:
        return "Nothing is due. Only durable people and organizations with a `description` can be."
    most = sum(one.at_most for one in report.pages)
    total = f"It could cost {money(most)}, cascades included." if dry_run else f"Spent {money(report.cost)}."
    return total + (f" Still due: {counted(report.due, 'page')}." if report.due else "")
