"""Commands that edit, move and link pages, each as one transaction."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.cli.common import (
    AgentOption,
    DryRunFlag,
    JsonFlag,
    LenientFlag,
    LimitOption,
    QuoteOption,
    RevisionOption,
    SourceOption,
    opened,
    piped,
    sources,
)
from vaultkit.cli.output import finding_lines
from vaultkit.cli.terminal import cut
from vaultkit.errors import VaultError
from vaultkit.markdown.dates import require_day
from vaultkit.markdown.paths import stem_of
from vaultkit.markdown.reading.frontmatter import read_value
from vaultkit.wording import counted
from vaultkit.writer.changeset import Result
from vaultkit.writer.requests import MAX_REQUEST_BYTES, read_request, schema, validate_request

if TYPE_CHECKING:
    from vaultkit.features.domains.proposing import DomainProposal

MOST_PROPOSALS = 8
REWEAVE_LIMIT = 50


def set_(
    context: typer.Context,
    page: Annotated[str, typer.Argument(help="A path or a name. With --where, leave it out.")],
    key: Annotated[str | None, typer.Argument(help="The property's name.")] = None,
    value: Annotated[str | None, typer.Argument(help="Some words, 3, true, [a, b] or {a: b}.")] = None,
    unset: Annotated[bool, typer.Option("--unset", help="Remove the property.")] = False,
    add: Annotated[bool, typer.Option("--add", help="Add VALUE to the list.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Remove VALUE from the list.")] = False,
    date: Annotated[
        str | None, typer.Option(metavar="DATE", help="Record it in the timeline, as true from that day.")
    ] = None,
    source: SourceOption = None,
    quote: QuoteOption = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="CONDITION", help="Every page that `list --where` finds.")
    ] = None,
    agent: AgentOption = None,
    revision: RevisionOption = None,
    lenient: LenientFlag = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Set one property of a page, and change no other line.

    vault set wabi tags '[tea, aesthetics]'
    vault set wabi tags tea --add
    vault set Lena role teacher --date 2026-03-01 --source 'her letter'
    vault set --where 'status = todo' status open
    """
    with opened(context, as_json, dry_run) as (vault, output):
        if where:
            if value is not None or revision:
                raise VaultError("with --where, give only KEY and VALUE; see `vault set --help`")
            page, key, value = "every page that matches", page, key
        if key is None:
            raise VaultError("give a PAGE, a KEY and a VALUE; see `vault set --help`")
        _refuse_options(key, value or "")
        if unset == (value is not None):
            raise VaultError("give either a VALUE or --unset; see `vault set --help`")
        if unset + add + remove + bool(date) > 1 or (date and where):
            raise VaultError("give one of --unset, --add, --remove and --date, and the last without --where")
        if bool(date) != bool(source) or (quote and not source):
            raise VaultError("a dated fact needs both --date DATE and --source LABEL")
        change = "unset" if unset else "add" if add else "remove" if remove else "set"
        typed = None if value is None else read_value(value)
        message = f"{'Change' if add or remove else change.title()} {key} of {page}"
        with vault.writer.transaction(message, agent=agent, strict=not lenient) as transaction:
            if where:
                condition = " and ".join(f"({one})" for one in where) if where[1:] else where[0]
                transaction.set_where(condition, key, typed, change=change)
            elif date:
                transaction.set_fact(
                    page, key, typed, require_day(date), sources(source, quote), revision=revision
                )
            elif add or remove:
                operation = transaction.add_to_list if add else transaction.remove_from_list
                operation(page, key, typed, revision=revision)
            elif unset:
                transaction.unset_frontmatter_field(page, key, revision=revision)
            else:
                transaction.set_frontmatter_field(page, key, typed, revision=revision)
        output.result(transaction.result)


def _refuse_options(*words: str) -> None:
    """Refuse a misspelt option, which a command that takes dashes would store as a value."""
    for word in words:
        if option := re.match(r"--?[A-Za-z][\w-]*", word):
            raise VaultError(f"no such option: {option[0]}; as a value, write it as '\"{option[0]}\"'")


def mv(
    context: typer.Context,
    source: Annotated[
        str, typer.Argument(metavar="FROM", help="A page, attachment, folder or Page#Heading.")
    ],
    destination: Annotated[str, typer.Argument(metavar="TO", help="A name, path, folder/ or #New heading.")],
    agent: AgentOption = None,
    lenient: LenientFlag = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Move or rename something, and keep every link to it.

    vault mv wabi atlas/concepts/wabi-cha.md
    """
    with opened(context, as_json, dry_run) as (vault, output):
        message = f"Move {source} to {destination}"
        with vault.writer.transaction(message, agent=agent, strict=not lenient) as transaction:
            transaction.move(source, destination)
        output.result(transaction.result)


def _print_schema(wanted: bool) -> None:
    if wanted:
        typer.echo(json.dumps(schema(), indent=2))
        raise typer.Exit


def apply(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A JSON request; - is standard input.")],
    agent: AgentOption = None,
    propose: Annotated[
        bool, typer.Option("--propose", help="If the agent has no grant for it, ask the owner.")
    ] = False,
    lenient: LenientFlag = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
    _: Annotated[
        bool,
        typer.Option("--schema", callback=_print_schema, is_eager=True, help="Print the requests' schema."),
    ] = False,
) -> None:
    """Run a list of operations as one commit.

    vault apply request.json --dry-run
    """
    with opened(context, as_json, dry_run) as (vault, output):
        if str(file) == "-":
            data = piped(MAX_REQUEST_BYTES)
        else:
            with file.open("rb") as request:
                data = request.read(MAX_REQUEST_BYTES + 1)
        if not propose:
            output.result(vault.writer.apply(read_request(data), agent=agent, strict=not lenient))
            return
        if agent is None or lenient:
            raise VaultError("--propose needs --agent, and can't go with --no-strict")
        receipt = vault.requests.submit(agent, "apply", validate_request(read_request(data)), channel="cli")
        result = Result(receipt.commit, receipt.changed, receipt.findings)
        told = output.changes(result) if receipt.status == "done" else [receipt.note]
        output.show(receipt, [*finding_lines(receipt.findings), *told])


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
            output.show({"proposals": found}, _proposal_lines(found))


def _proposal(one: "DomainProposal") -> str:
    inside = counted(one.links_inside, "link")
    tags = ", ".join(f"#{tag} ({number:,})" for tag, number in one.tags.items())
    lines = [
        f"{one.name}: {counted(one.size, 'page')}, {inside} inside, {one.links_outside:,} out",
        f"  central: {', '.join(map(stem_of, one.central))}",
        *[f"  tags: {tags}"] * bool(tags),
        f"  {one.command}\n",
    ]
    return "\n".join(lines)


def _proposal_lines(found: "Sequence[DomainProposal]") -> Iterator[object]:
    from vaultkit.features.domains.proposing import MIN_PAGES

    yield from cut(found, _proposal, most=MOST_PROPOSALS)
    if found:
        yield f"{counted(len(found), 'proposal')}. Choose any name; --json lists every page."
    else:
        yield f"No cluster of {MIN_PAGES} or more atlas pages has more links inside than out."


def reweave(
    context: typer.Context,
    everything: Annotated[
        bool, typer.Option("--all", help="Every page, not only recent promotions.")
    ] = False,
    per_page: Annotated[
        int, typer.Option(metavar="N", min=0, help="At most so many for one page; 0 is no limit.")
    ] = 5,
    limit: LimitOption = REWEAVE_LIMIT,
    apply: Annotated[bool, typer.Option("--apply", help="Make the confident links, in one commit.")] = False,
    review: Annotated[
        bool, typer.Option("--review", help="List them in the review folder, with tick boxes.")
    ] = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Suggest the links that are missing, best first. A * marks the confident ones.

    vault reweave --all --limit 20
    vault reweave --apply --review
    """
    with opened(context, as_json, dry_run) as (vault, output):
        found = vault.reweave.suggest(all=everything, per_page=per_page, limit=limit)
        shown = [one for one in found if one.confident or not apply]
        lines = cut(
            shown,
            lambda one: (
                f"{'*' if one.confident else ' '} {one.score:.3f} {one.kind:10} "
                f"{one.source} -> {one.target}: {one.reason}"
            ),
            lambda one: [one.kind],
            most=REWEAVE_LIMIT,
        )
        data: dict[str, object] = {"suggestions": found}
        summary: list[object] = [] if apply else [counted(len(found), "suggestion")]
        if apply:
            data |= (result := vault.reweave.apply(found))._asdict()
            summary += output.changes(result)
        if review:
            listed = vault.reweave.review(found)
            data |= {"review": listed} if apply else listed._asdict()
            summary += output.changes(listed)
        elif left := len(found) - len(shown):
            summary.append(f"{counted(left, 'suggestion')} left for you to judge: `vault reweave --review`")
        output.show(data, chain(lines, summary))
