"""Commands for the checks that need the network."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.cli.common import DryRunFlag, JsonFlag, PathsArgument, opened
from vaultkit.cli.terminal import cut
from vaultkit.errors import VaultError
from vaultkit.vault.services import CONFIDENCE
from vaultkit.wording import counted

if TYPE_CHECKING:
    from vaultkit.features.integrity.problems import Inspection, Problem


KINDS = {"bare-tweet": "bare tweet", "dead-url": "dead URL", "unverified": "unverified URL"}


def integrity(
    context: typer.Context,
    paths: PathsArgument = None,
    auto: Annotated[bool, typer.Option("--auto", help="Make the sure repairs, and list the rest.")] = False,
    confidence: Annotated[
        float | None,
        typer.Option(
            metavar="0..1", min=0, max=1, help=f"What --auto takes as sure. By default, {CONFIDENCE}."
        ),
    ] = None,
    review: Annotated[bool, typer.Option("--review", help="List every repair, and make none.")] = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Find bare tweet references, dead URLs and unverified ones, and repair them.

    vault integrity atlas --auto --confidence 0.9
    """
    with opened(context, as_json, dry_run) as (vault, output):
        if auto and review:
            raise VaultError("--auto makes repairs and --review makes none; choose one")
        if confidence is not None and not auto:
            raise VaultError("--confidence says what --auto repairs; add --auto")
        if auto:
            least = CONFIDENCE if confidence is None else confidence
            outcome = vault.integrity.repair(paths or (), confidence=least)
        else:
            outcome = (vault.integrity.review if review else vault.integrity.check)(paths or ())
        left = any(one.kind in KINDS and one.status in ("open", "review") for one in outcome.problems)
        advice = ["`vault integrity --auto` looks for repairs."] * (left and not auto and not review)
        output.show(outcome, [*_listing(outcome), *_summary(outcome), *advice])
    raise typer.Exit(1 if left else 0)


def _described(one: "Problem") -> str:
    subject = one.subject if len(one.subject) <= 100 else f"{one.subject[:99]}…"
    return f"{one.path}:{one.line}: {one.kind}: {subject}\n  {one.detail}"


def _listing(outcome: "Inspection") -> Iterator[object]:
    """Yield the open problems. Those on the review page are not repeated."""
    for kind in (*KINDS, "unchecked-url"):
        found = [one for one in outcome.problems if one.kind == kind and one.status == "open"]
        yield from cut(found, _described)


def _summary(outcome: "Inspection") -> Iterator[str]:
    from vaultkit.resolvers.budget import money

    words = {"repaired": "repaired", "review": "for review", "dismissed": "dismissed", "open": "open"}
    for kind, noun in KINDS.items():
        if tally := Counter[str](one.status for one in outcome.problems if one.kind == kind):
            parts = (f"{tally[status]:,} {word}" for status, word in words.items() if tally[status])
            yield f"{counted(tally.total(), noun)}: {', '.join(parts)}"
    unchecked = {one.key for one in outcome.problems if one.kind == "unchecked-url"}
    yield f"{counted(outcome.urls, 'URL')} in all, {len(unchecked):,} not checked"
    yield from [f"Spent {money(outcome.cost)}"] * bool(outcome.cost)
    yield from (f"Committed {commit[:10]}" for commit in outcome.commits)
    if any(one.status == "review" for one in outcome.problems):
        yield "What is for review waits in the review folder's integrity.md."
    yield from outcome.notes
