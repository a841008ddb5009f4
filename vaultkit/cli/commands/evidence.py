"""The command that checks claims against their sources."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.cli.common import AgentOption, DryRunFlag, JsonFlag, PathsArgument, opened
from vaultkit.cli.terminal import SideBySide, StatusLine, cut
from vaultkit.wording import counted

if TYPE_CHECKING:
    from vaultkit.evidence.pages import JudgedClaim


_IMPORTS = {
    "done": "imported as",
    "repeated": "is already in",
    "waiting": "waits for approval",
    "failed": "not imported:",
}


def evidence(
    context: typer.Context,
    paths: PathsArgument = None,
    fetch: Annotated[
        bool, typer.Option("--fetch", help="First import the cited URLs that the vault lacks.")
    ] = False,
    agent: AgentOption = None,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Check that each claim's source says it, and show the words.

    vault evidence intake
    """
    with opened(context, as_json, dry_run) as (vault, output):
        found = vault.evidence(paths or (), fetch=fetch, agent=agent)
        fetched = (
            f"{one.url}: {_IMPORTS.get(one.status, one.status)} {one.path or one.reason}".rstrip()
            for one in found.fetched
        )
        output.show(found, chain(fetched, _lines(found.claims)), found.notes)
    raise typer.Exit(0 if found.ok else 1)


def _lines(claims: Sequence["JudgedClaim"]) -> Iterator[object]:
    """Yield the claims, the worst first, and a count of each verdict."""
    from vaultkit.evidence.report import WORST_FIRST, count_verdicts

    ordered = sorted(claims, key=lambda claim: WORST_FIRST.index(claim.verdict))
    yield from claim_lines(ordered)
    verdicts = ", ".join(f"{number:,} {verdict}" for verdict, number in count_verdicts(claims).items())
    yield counted(len(claims), "claim") + (f": {verdicts}" if verdicts else "")


def claim_lines(claims: Sequence["JudgedClaim"]) -> Iterator[object]:
    """Yield each claim's verdict, and the claim beside its source's words."""
    for shown in cut(claims, _one_claim):
        yield from shown if isinstance(shown, Iterator) else [shown]


def _one_claim(claim: "JudgedClaim") -> Iterator[object]:
    yield StatusLine(
        f"{claim.path}:{claim.line}: ", claim.verdict, f": {claim.reason}" if claim.reason else ""
    )
    place = ":".join(str(part) for part in (claim.source, claim.source_line) if part)
    place += f"#page={claim.source_page}" if claim.source_page else ""
    quotes = [f"“{' '.join(quote.split())}”" for quote in claim.quotes]
    yield SideBySide(claim.text, [*quotes, f"in {place}"] if place else [])
