"""Commands for topics that have outgrown the atlas."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.cli.common import DryRunFlag, JsonFlag, LenientFlag, opened
from vaultkit.cli.terminal import cut
from vaultkit.errors import VaultError
from vaultkit.markdown.paths import stem_of
from vaultkit.wording import counted

if TYPE_CHECKING:
    from vaultkit.features.domains.proposing import DomainProposal


MOST_PROPOSALS = 8


def graduate(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(help="A new or existing domain.")] = None,
    pages: Annotated[list[str] | None, typer.Argument(metavar="PAGE", help="What to move.")] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="PAGE", help="Move the proposed cluster that holds this page.")
    ] = None,
    lenient: LenientFlag = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Propose topics that have outgrown the atlas, or move pages to a domain.

    vault graduate chanoyu --cluster wabi
    vault graduate
    """
    with opened(context, as_json, dry_run) as (vault, output):
        if name is not None:
            proposed = vault.domains.proposal_with(cluster).pages if cluster else ()
            output.progress.update("Moving pages")
            output.result(vault.domains.graduate(name, [*proposed, *(pages or ())], strict=not lenient))
        elif cluster:
            raise VaultError("the domain has no name; write `vault graduate NAME --cluster PAGE`")
        else:
            output.progress.update("Looking for clusters")
            found = vault.domains.proposals()
            output.show({"proposals": found}, _lines(found))


def _described(one: "DomainProposal") -> str:
    inside = counted(one.links_inside, "link")
    tags = ", ".join(f"#{tag} ({number:,})" for tag, number in one.tags.items())
    lines = [
        f"{one.name}: {counted(one.size, 'page')}, {inside} inside, {one.links_outside:,} out",
        f"  central: {', '.join(map(stem_of, one.central))}",
        *[f"  tags: {tags}"] * bool(tags),
        f"  {one.command}\n",
    ]
    return "\n".join(lines)


def _lines(found: "Sequence[DomainProposal]") -> Iterator[object]:
    from vaultkit.features.domains.proposing import MIN_PAGES

    yield from cut(found, _described, most=MOST_PROPOSALS)
    if found:
        yield f"{counted(len(found), 'proposal')}. Choose any name; --json lists every page."
    else:
        yield f"No cluster of {MIN_PAGES} or more atlas pages has more links inside than out."
