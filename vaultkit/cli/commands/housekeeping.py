"""Commands that tidy the vault: splitting and deleting pages, tags, and broken links in bulk."""

from typing import Annotated

import typer

from vaultkit.cli.common import AgentOption, DryRunFlag, JsonFlag, LenientFlag, RevisionOption, opened
from vaultkit.cli.terminal import cut
from vaultkit.errors import RefusedError, VaultError
from vaultkit.markdown.paths import fold, without_md
from vaultkit.wording import counted, some


def split(
    context: typer.Context,
    section: Annotated[str, typer.Argument(metavar="PAGE#HEADING", help="The section to move.")],
    new: Annotated[str, typer.Argument(help="The new page's name or path.")],
    agent: AgentOption = None,
    revision: RevisionOption = None,
    lenient: LenientFlag = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Move a section to a new page. Links to its headings and blocks follow it.

    vault split 'pottery#Glazes' Glazes
    """
    with opened(context, as_json, dry_run) as (vault, output):
        message = f"Split {section} into {new}"
        with vault.writer.transaction(message, agent=agent, strict=not lenient) as transaction:
            transaction.split(section, new, revision=revision)
        output.result(transaction.result)


def rm(
    context: typer.Context,
    pages: Annotated[list[str], typer.Argument(metavar="PAGE", help="Pages or attachments.")],
    agent: AgentOption = None,
    revision: RevisionOption = None,
    lenient: LenientFlag = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Delete pages or attachments, and report the links that this breaks.

    vault rm 'Untitled 3' old-scan.png
    """
    with opened(context, as_json, dry_run) as (vault, output):
        with vault.writer.transaction(
            f"Delete {some(pages, 3)}", agent=agent, strict=not lenient
        ) as transaction:
            # Found first, since a name may lead to another file once one is gone.
            for path in dict.fromkeys([transaction.find(name) for name in pages]):
                transaction.delete(path, revision=revision)
        output.result(transaction.result)


def tags(
    context: typer.Context,
    rename: Annotated[
        tuple[str, str] | None, typer.Option(metavar="OLD NEW", help="Rename a tag and those below it.")
    ] = None,
    agent: AgentOption = None,
    lenient: LenientFlag = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """List the tags, each with its number of pages, or rename one everywhere.

    vault tags
    vault tags --rename todo task/open
    """
    with opened(context, as_json, dry_run) as (vault, output):
        if rename:
            message = "Rename the tag {} to {}".format(*rename)
            with vault.writer.transaction(message, agent=agent, strict=not lenient) as transaction:
                transaction.rename_tag(*rename)
            output.result(transaction.result)
        else:
            found = vault.tags(agent=agent)
            lines = cut(found, lambda one: f"{one.pages:6,} #{one.tag}")
            output.show({"tags": found}, [*lines, counted(len(found), "tag")])


def relink(
    context: typer.Context,
    names: Annotated[list[str], typer.Argument(metavar="NAME", help="As `links --by-name` shows it.")],
    to: Annotated[
        str | None, typer.Option(metavar="PAGE", help="Point them at this page or heading.")
    ] = None,
    reword: Annotated[bool, typer.Option("--reword", help="With --to: show its name, not the old.")] = False,
    create: Annotated[bool, typer.Option("--create", help="Make an empty note of each name.")] = False,
    unlink: Annotated[bool, typer.Option("--unlink", help="Leave their words as plain text.")] = False,
    agent: AgentOption = None,
    lenient: LenientFlag = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Fix every broken link to some names: point them elsewhere, create the notes, or unlink them.

    vault relink Wabbi --to wabi --reword
    vault relink 'Old plan' Someday --unlink
    """
    with opened(context, as_json, dry_run) as (vault, output):
        if bool(to) + create + unlink != 1 or (reword and not to):
            raise VaultError("give one of --to PAGE, --create and --unlink; see `vault relink --help`")
        paths = {fold(one.name): one.new_path for one in vault.broken_names(agent=agent)} if create else {}
        if create and (odd := [name for name in names if not paths.get(fold(without_md(name)))]):
            raise RefusedError(f"no link leads to a missing note {odd[0]!r}; see `vault links --by-name`")
        message = f"Fix the links to {some(names, 3)}"
        with vault.writer.transaction(message, agent=agent, strict=not lenient) as transaction:
            for name in dict.fromkeys(names):
                if to:
                    transaction.relink(name, to, reword=reword)
                elif create:
                    transaction.create_note(f"{paths[fold(without_md(name))]}.md", "")
                else:
                    transaction.unlink(name)
        output.result(transaction.result)
