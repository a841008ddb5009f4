"""Commands for deciding on held drafts and on requests that wait for approval."""

from contextlib import suppress
from typing import Annotated

import typer

from vaultkit.cli.common import DryRunFlag, JsonFlag, PageArgument, opened
from vaultkit.cli.output import Output, finding_lines
from vaultkit.cli.terminal import Highlighted
from vaultkit.errors import RefusedError, VaultError
from vaultkit.features.intake.choices import Held
from vaultkit.vault import Vault
from vaultkit.wording import counted

PREVIEW_LINES = 15


def promote(
    context: typer.Context,
    page: PageArgument,
    as_type: Annotated[
        str | None, typer.Option("--as", metavar="TYPE", help="The type that it gets.")
    ] = None,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Promote a page whatever the gates say, and fill in what it lacks. An observation becomes a draft.

    vault promote celadon --as concept
    """
    with opened(context, as_json, dry_run) as (vault, output):
        output.result(vault.intake.promote(page, as_type=as_type))


def discard(
    context: typer.Context, page: PageArgument, dry_run: DryRunFlag = False, as_json: JsonFlag = False
) -> None:
    """Drop a draft. Its text stays in history, and `vault undo` brings it back.

    vault discard celadon
    """
    with opened(context, as_json, dry_run) as (vault, output):
        output.result(vault.intake.discard(page))


def review(context: typer.Context, dry_run: DryRunFlag = False, as_json: JsonFlag = False) -> None:
    """Step through the pages that triage holds, and the requests that wait. With --json, only list them.

    vault review
    """
    with opened(context, as_json, dry_run) as (vault, output):
        queue = vault.intake.held()
        with suppress(typer.Abort):
            for number, held in enumerate(() if as_json else queue, 1):
                output.say(f"\n({number}/{len(queue)}) {held.path}: {held.reason}")
                _step(vault, output, held)
            for fingerprint in () if as_json else [one.fingerprint for one in vault.requests.waiting()]:
                _ask(vault, output, fingerprint)
        queue, requests = queue if as_json else vault.intake.held(), vault.requests.waiting()
        left = [counted(len(queue), "page"), *[counted(len(requests), "request")] * bool(requests)]
        output.show({"held": queue, "requests": requests}, [f"{' and '.join(left)} left in the queue."])


def _ask(vault: Vault, output: Output, fingerprint: str) -> None:
    """Prompt for a decision on a request. Its diff is computed now: the last answer may have changed it."""
    for request in (one for one in vault.requests.waiting() if one.fingerprint == fingerprint):
        change = Highlighted(request.diff, "diff") if request.diff else request.problem
        output.say(f"\n{request.agent} asks to {request.action}:", change)
        offer = f"{'a to approve, ' * bool(request.revision)}r to reject, s to skip or q to quit"
        answer = typer.prompt(offer, default="s").strip().lower()
        if answer == "q":
            raise typer.Abort
        if answer == "r" or (answer == "a" and request.revision):
            try:
                if answer == "a":
                    output.say(*output.changes(vault.requests.approve(fingerprint, request.revision)))
                else:
                    vault.requests.reject(fingerprint)
                    output.say("Rejected.")
            except RefusedError as error:
                output.failure(error)


def _step(vault: Vault, output: Output, held: Held) -> None:
    revision = None
    with suppress(VaultError):  # an unreadable page can still be discarded
        page = vault.read(held.path)
        revision = page.revision
        output.say(*(f"  | {line}" for line in page.text.splitlines()[:PREVIEW_LINES]), "")
    choices = {str(number): choice for number, choice in enumerate(held.choices, 1)}
    for key, (verb, argument) in choices.items():
        joint = {"promote": " as ", "merge": " into "}.get(verb, "")
        output.say(f"  {key}  {verb}{joint}{argument}")
    while (answer := typer.prompt("A number, s to skip or q to quit", default="s").strip().lower()) != "s":
        if answer == "q":
            raise typer.Abort
        if answer in choices:
            try:
                result = vault.intake.decide(held.path, choices[answer], revision=revision)
                output.say(*finding_lines(result.findings), *output.changes(result))
                return
            except RefusedError as error:
                output.failure(error)
