"""Commands that read the vault: pages, links, lists and search."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Annotated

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
from vaultkit.errors import VaultError
from vaultkit.features.reading.links import ResolvedLink
from vaultkit.wording import counted, some

if TYPE_CHECKING:
    from vaultkit.relations.history import Relation
    from vaultkit.search.results import Hit

Query = Annotated[list[str], typer.Argument(help='Words or a sentence, "a phrase", -excluded.')]
Mode = Annotated[str, typer.Option(metavar="keyword|vector|deep", help="By words, by meaning, or by both.")]
Collection = Annotated[str | None, typer.Option(metavar="NAME", help="atlas, intake, journal or a domain.")]
Folder = Annotated[str | None, typer.Option(metavar="FOLDER", help="Only pages below this folder.")]
Type = Annotated[str | None, typer.Option("--type", metavar="TYPE", help="Only pages of this type.")]
Tags = Annotated[list[str] | None, typer.Option("--tag", metavar="TAG", help="Only pages with this tag.")]


def links(
    context: typer.Context,
    page: Annotated[str | None, typer.Argument(help="A page or folder. By default, all.")] = None,
    broken: Annotated[bool, typer.Option("--broken", help="Only those that `check` finds broken.")] = False,
    by_name: Annotated[bool, typer.Option("--by-name", help="The broken ones, by what they name.")] = False,
    depth: Annotated[
        int | None, typer.Option(metavar="N", help="List the pages up to N links away, in or out.")
    ] = None,
    relations: Annotated[
        bool, typer.Option("--relations", help="Only relations, such as who works where.")
    ] = False,
    as_of: Annotated[str | None, typer.Option(metavar="DATE", help="Only the relations of that day.")] = None,
    agent: ReaderOption = None,
    as_json: JsonFlag = False,
) -> None:
    """List links, and where each one leads.

    vault links --broken
    vault links --by-name
    vault links mina --as-of 2023-06-01
    """
    with opened(context, as_json) as (vault, output):
        if relations or as_of is not None:
            if broken or by_name or depth is not None:
                raise VaultError("--relations and --as-of go with no other filter; leave that out")
            related = vault.relations(page, as_of=as_of, agent=agent)
            output.show({"relations": related}, _relation_lines(related))
            return
        if depth is not None:
            if page is None or broken or by_name:
                raise VaultError(
                    "--depth takes a page and no other filter, as in `vault links wabi --depth 2`"
                )
            near = vault.neighbours(page, depth=depth, agent=agent)
            lines = cut(near, lambda one: f"{one.depth}  {one.path}  via {one.via}")
            output.show({"neighbours": near}, [*lines, counted(len(near), "page")])
            return
        if by_name:
            names = vault.broken_names(page, agent=agent)
            lines = cut(names, lambda one: f"{one.links:6,} {one.name}  in {some(one.pages, 1)}")
            output.show({"names": names}, [*lines, counted(len(names), "missing name")])
            return
        found = vault.links(page, broken=broken, agent=agent)
        data: dict[str, object] = {"links": found, "notes": found.notes}
        related = []
        if page and not broken and len({link.path for link in found}) < 2:  # a folder's would take long
            data["relations"] = related = vault.relations(page, agent=agent)
        output.show(data, chain(_link_lines(found), _relation_lines(related) if related else ()), found.notes)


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


def _relation_lines(found: Sequence["Relation"]) -> Iterator[object]:
    for one in found:
        yield f"{one.subject} {one.relation} {one.object}{one.when and f' ({one.when})'}"
        yield from (f"  {fact.path}:{fact.line}: {' '.join(fact.quote.split())}" for fact in one.facts)
    yield counted(len(found), "relation")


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
    orphans: Annotated[bool, typer.Option("--orphans", help="Pages with no link in or out.")] = False,
    unused: Annotated[bool, typer.Option("--unused", help="Attachments that nothing uses.")] = False,
    agent: ReaderOption = None,
    as_json: JsonFlag = False,
) -> None:
    """List pages by their properties.

    vault list atlas --where 'completeness < 0.5' --sort completeness
    """
    with opened(context, as_json) as (vault, output):
        found = vault.pages(
            folders or (),
            where=where or (),
            sort=sort,
            limit=limit,
            orphans=orphans,
            unused=unused,
            agent=agent,
        )
        lines = cut(
            found,
            lambda page: f"{page.path}  {' '.join(page.description.split())}".rstrip(),
            lambda page: [f"in {_top_folder(page.path)}"],
            most=max(limit, MOST_ITEMS),
        )
        output.show(
            {"pages": found, "notes": found.notes},
            [*lines, counted(len(found), "file" if unused else "page")],
            found.notes,
        )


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


def _joined(words: list[str]) -> str:
    """Join the words of a query. Unknown options end up here, because -word looks like one."""
    if len(words) > 1 and (options := [word for word in words if re.fullmatch(r"--\S+", word)]):
        raise VaultError(f"{options[0]} is not an option; see --help, or quote the whole query")
    return " ".join(words)


def search(
    context: typer.Context,
    query: Query,
    mode: Mode = "keyword",
    limit: LimitOption = 10,
    collection: Collection = None,
    folder: Folder = None,
    type: Type = None,
    tags: Tags = None,
    half_life: Annotated[
        float | None, typer.Option(metavar="DAYS", help="In deep search, prefer recent pages.")
    ] = None,
    agent: ReaderOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Find pages by their words or their meaning.

    vault search wood-fired kiln -electric
    vault search '"tea room"' --type concept --limit 5
    """
    with opened(context, as_json) as (vault, output):
        hits = vault.search(
            _joined(query),
            mode=mode,
            limit=limit,
            collection=collection,
            folder=folder,
            type=type,
            tags=tags or (),
            half_life=half_life,
            agent=agent,
        )
        lines = [line for hit in hits for line in _hit_lines(hit)] or ["Nothing found."]
        output.show({"results": hits, "notes": hits.notes}, lines, hits.notes)


def _hit_lines(hit: "Hit") -> Iterator[str]:
    from vaultkit.search.results import status_label

    place = f"{hit.path}#page={hit.page}" if hit.page else f"{hit.path}:{hit.line}"
    yield f"{place}: {hit.title}{status_label(hit.confidence, hit.retired, hit.evidence)}"
    if hit.description and hit.description not in hit.snippet:
        yield f"  {hit.description}"
    if hit.snippet:
        yield f"  > {hit.snippet}"


def context_(
    context: typer.Context,
    query: Query,
    tokens: Annotated[int, typer.Option(metavar="N", help="The budget.")] = 2000,
    light: Annotated[bool, typer.Option("--light", help="Give descriptions alone.")] = False,
    mode: Mode = "keyword",
    collection: Collection = None,
    folder: Folder = None,
    type: Type = None,
    tags: Tags = None,
    agent: ReaderOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Print the best sections on a subject, with their sources, inside a budget of tokens.

    vault context how raku is fired --tokens 1000
    """
    with opened(context, as_json) as (vault, output):
        found = vault.context(
            _joined(query),
            tokens=tokens,
            light=light,
            mode=mode,
            collection=collection,
            folder=folder,
            type=type,
            tags=tags or (),
            agent=agent,
        )
        output.show(found, str(found).split("\n")[:-1])
        if found.note:
            note(found.note)
