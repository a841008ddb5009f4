"""Commands for a vault that Syncthing copies between devices."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.cli.common import DryRunFlag, JsonFlag, opened, require_subcommand
from vaultkit.cli.terminal import cut
from vaultkit.disk.ignores import ROLES, SYNCTHING
from vaultkit.wording import counted

if TYPE_CHECKING:
    from vaultkit.features.sync.merger import Unmerged


def sync(context: typer.Context) -> None:
    """Set Syncthing's ignore rules, and merge sync conflicts.

    vault sync status
    """
    require_subcommand(context)


def setup(
    context: typer.Context,
    role: Annotated[
        str | None,
        typer.Option(metavar="|".join(ROLES), help="What syncs. By default as before, or else shared."),
    ] = None,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Write this device's .stignore: the whole vault, everything but private/, or intake only.

    vault sync setup --role shared
    """
    with opened(context, as_json, dry_run) as (vault, output):
        done = vault.sync.setup(role=role)
        verb = "Nothing to change in" if not done.changed else "Would write" if dry_run else "Wrote"
        output.show(done, [f"{verb} {SYNCTHING}. Role {done.role}: {ROLES[done.role]}.", *done.problems])


def status(context: typer.Context, as_json: JsonFlag = False) -> None:
    """Report rules that are not in effect, and conflicts that wait. Exits 1 if there are any.

    vault sync status
    """
    with opened(context, as_json) as (vault, output):
        found = vault.sync.status()
        idle = len(found.missing) + len(found.shadowed)
        lines = [
            f"Role {found.role}: {ROLES[found.role]}.",
            *(f"missing  {rule}" for rule in found.missing),
            *(f"shadowed {rule}: an earlier line may match first" for rule in found.shadowed),
            *["Run `vault sync setup` to put the rules in effect."] * (idle > 0),
            *found.problems,
            *_waiting_lines(found.waiting),
            f"{counted(idle, 'rule')} not in effect, {counted(len(found.waiting), 'conflict')} waiting",
        ]
        output.show(found, lines)
    raise typer.Exit(1 if idle or found.problems or found.waiting else 0)


def merge(context: typer.Context, dry_run: DryRunFlag = False, as_json: JsonFlag = False) -> None:
    """Merge conflict copies, and drafts that came back after their promotion, a commit for each.

    vault sync merge --dry-run
    """
    with opened(context, as_json, dry_run) as (vault, output):
        done = vault.sync.merge()
        lines = [
            *cut(done.merged, lambda one: f"merged   {one.path} -> {one.to}"),
            *_waiting_lines(done.waiting),
            f"{len(done.merged)} merged, {len(done.waiting)} waiting",
        ]
        output.show(done, lines)


def _waiting_lines(waiting: "Sequence[Unmerged]") -> Iterator[object]:
    return cut(waiting, lambda one: f"waiting  {one.path}: {one.reason}")
