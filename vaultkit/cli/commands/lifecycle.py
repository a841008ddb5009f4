"""Commands that score, verify, retire and merge pages."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.cli.common import DryRunFlag, JsonFlag, LenientFlag, PageArgument, opened
from vaultkit.wording import counted

if TYPE_CHECKING:
    from vaultkit.features.lifecycle.scoring import Score

Pages = Annotated[
    list[str], typer.Argument(metavar="PAGE", help="Paths, or anything that a wikilink would resolve.")
]


def score(context: typer.Context, page: PageArgument, as_json: JsonFlag = False) -> None:
    """Show a page's completeness, what it lacks, and its confidence.

    vault score wabi
    """
    with opened(context, as_json) as (vault, output):
        found = vault.lifecycle.score(page)
        output.show(found, _score_lines(found))


def _score_lines(found: "Score") -> Iterator[str]:
    yield f"{found.path}: completeness {found.completeness:.2f}"
    for name, weight, met in found.criteria:
        yield f"  {name:13} {weight * met:.2f} of {weight:.2f}"
    text = found.evidence
    if untraced := text.claims - text.traced:
        yield f"Untraced: {untraced} of {counted(text.claims, 'claim')}, from line {text.first_untraced}."
    if text.repeats:
        yield f"Repeated: {text.repeats} of {counted(text.blocks, 'block')}."
    if found.confidence is not None:
        yield f"Confidence {found.confidence:.2f}, verified on {found.last_verified}."
    elif found.last_verified:
        yield f"No confidence: last_verified is {found.last_verified}, which is yet to come."
    else:
        yield "No confidence: it was never verified. If it is true today, run `vault verify`."


def verify(
    context: typer.Context, pages: Pages, dry_run: DryRunFlag = False, as_json: JsonFlag = False
) -> None:
    """Record that pages are still true today, which renews their confidence.

    vault verify wabi sabi
    """
    with opened(context, as_json, dry_run) as (vault, output):
        output.result(vault.lifecycle.verify(pages))


def supersede(
    context: typer.Context,
    old: PageArgument,
    new: Annotated[str, typer.Argument(help="The page that takes its place.")],
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Mark a page as superseded by another. Links to the old one go on working.

    vault supersede kiln-plan kiln-plan-2
    """
    with opened(context, as_json, dry_run) as (vault, output):
        output.result(vault.lifecycle.supersede(old, new))


def archive(
    context: typer.Context, pages: Pages, dry_run: DryRunFlag = False, as_json: JsonFlag = False
) -> None:
    """Mark pages as no longer maintained, or close observations. Nothing is moved.

    vault archive kiln-plan
    """
    with opened(context, as_json, dry_run) as (vault, output):
        output.result(vault.lifecycle.archive(pages))


def merge(
    context: typer.Context,
    keep: Annotated[str, typer.Argument(help="The page that stays.")],
    duplicate: Annotated[str, typer.Argument(help="The page or draft that goes into it.")],
    lenient: LenientFlag = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Join two pages about one thing, and redirect every link.

    vault merge raku-ware raku-wares
    """
    with opened(context, as_json, dry_run) as (vault, output):
        output.result(vault.lifecycle.merge(keep, duplicate, strict=not lenient))
