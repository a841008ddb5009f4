"""Commands that make a folder a vault, and index it."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.checks.runner import errors
from vaultkit.cli.common import (
    DryRunFlag,
    JsonFlag,
    opened,
    reported,
)
from vaultkit.cli.terminal import cut
from vaultkit.vault import Vault
from vaultkit.wording import counted

if TYPE_CHECKING:
    from vaultkit.features.setup.init import Setup


def init(
    context: typer.Context,
    folder: Annotated[Path | None, typer.Argument(metavar="DIR", help="By default, this folder.")] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Add some pages to try things on.")] = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Add what a vault lacks, and set up git and the hook. No page changes.

    vault init ~/notes
    """
    with reported(as_json) as output:
        place = Path(context.obj or "", (folder or Path()).expanduser())
        done = Vault.init(place, demo=demo, dry_run=dry_run)
        output.diff = (lambda: done.diff) if dry_run else None
        output.show(done, _setup_lines(done, place, dry_run))


def _setup_lines(done: "Setup", place: Path, dry_run: bool) -> Iterator[object]:
    if done.changed:
        files = counted(len(done.changed), "file")
        names = sorted({"".join(path.partition("/")[:2]) for path in done.changed}, key=str.lower)
        yield f"{'Would write' if dry_run else 'Wrote'} {files} in {place if place.name else done.root}:"
        yield f"  {' '.join(names)}"
    if done.new_repository:
        yield f"{'Would make' if dry_run else 'Made'} a git repository, whose first commit holds the vault."
    elif done.commit:
        yield f"Committed {done.commit[:10]}, which holds only these."
    elif not done.changed:
        yield "No file is missing."
    if done.left_out:
        yield "Left out of git; `git add --force FILE` brings one in:"
        yield from cut(done.left_out, lambda one: f"  {one.path}: {one.reason}")
    yield from done.notes
    if done.adoptions:
        yield "These notes could count as durable where they are. No page would change:"
        yield from cut(done.adoptions, lambda one: f"  {one.command}  # {counted(one.pages, 'page')}")


def adopt(
    context: typer.Context,
    kind: Annotated[
        str, typer.Option("--type", metavar="TYPE", help="concept, person, organization or reference.")
    ],
    folder: Annotated[str | None, typer.Argument(help="Its path in the vault.")] = None,
    where: Annotated[
        list[str] | None,
        typer.Option("--where", metavar="CONDITION", help="Adopt the pages that match, as in `vault list`."),
    ] = None,
    backlinks: Annotated[
        bool, typer.Option("--backlinks", help="Let its pages get generated back-links.")
    ] = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Make your own notes durable, by folder or by property. Rules start as warnings, and no page changes.

    vault adopt People --type person
    vault adopt --where 'categories = Books' --type reference
    """
    condition = " and ".join(f"({one})" if len(where) > 1 else one for one in where) if where else None
    with opened(context, as_json, dry_run) as (vault, output):
        result = vault.adopt(folder, kind, where=condition, backlinks=backlinks)
        wrong = len(errors(result.findings))
        tally = counted(len(result.findings) - wrong, "warning")
        if wrong:
            tally += f" and {counted(wrong, 'error')}"
        subject = (
            f"As a durable folder, {folder} has" if folder else "As durable pages, those that match have"
        )
        lines = [*output.changes(result), f"{subject} {tally}."]
        if result.findings and (first := result.findings[0]).rule == "no-match":
            lines[-1] = f"warning: {first.message}\n  hint: {first.hint}"
        elif result.findings:
            lines.append(f"`vault check` lists them{', and `--fix` adds the back-links' * backlinks}.")
        output.show(result, lines)


def index(
    context: typer.Context,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Start from nothing.")] = False,
    vectors: Annotated[bool, typer.Option("--vectors", help="Embed new sections for search too.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Bring the index up to date, as every command does by itself.

    vault index --vectors
    """
    with opened(context, as_json) as (vault, output):
        summary = vault.index(rebuild=rebuild, vectors=vectors)
        lines = [f"{counted(summary.pages, 'page')} indexed, {summary.parsed:,} parsed just now."]
        output.show(summary, lines + [f"{counted(summary.embedded, 'section')} embedded."] * vectors)
