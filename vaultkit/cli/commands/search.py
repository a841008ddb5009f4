"""Commands that find pages."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.cli.common import JsonFlag, LimitOption, ReaderOption, opened
from vaultkit.cli.output import note
from vaultkit.errors import VaultError

if TYPE_CHECKING:
    from vaultkit.search.results import Hit


Query = Annotated[list[str], typer.Argument(help='Words or a sentence, "a phrase", -excluded.')]
Mode = Annotated[str, typer.Option(metavar="keyword|vector|deep", help="By words, by meaning, or by both.")]
Collection = Annotated[str | None, typer.Option(metavar="NAME", help="atlas, intake, journal or a domain.")]
Folder = Annotated[str | None, typer.Option(metavar="FOLDER", help="Only pages below this folder.")]
Type = Annotated[str | None, typer.Option("--type", metavar="TYPE", help="Only pages of this type.")]
Tags = Annotated[list[str] | None, typer.Option("--tag", metavar="TAG", help="Only pages with this tag.")]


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
        lines = [line for hit in hits for line in _lines(hit)] or ["Nothing found."]
        output.show({"results": hits, "notes": hits.notes}, lines)
        if not as_json:
            note(*(f"note: {one}" for one in hits.notes))


def _lines(hit: "Hit") -> Iterator[str]:
    from vaultkit.search.results import status_label

    yield f"{hit.path}:{hit.line}: {hit.title}{status_label(hit.confidence, hit.retired)}"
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
