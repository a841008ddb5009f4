"""Commands for intake: adding drafts and observations, triage, review and the watcher."""

import signal
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.cli.commands.evidence import claim_lines
from vaultkit.cli.common import (
    AgentOption,
    DryRunFlag,
    JsonFlag,
    PageArgument,
    QuoteOption,
    opened,
    text_or_piped,
)
from vaultkit.cli.output import Output, finding_lines, note
from vaultkit.cli.terminal import Highlighted, cut
from vaultkit.config import CATEGORIES
from vaultkit.errors import RefusedError, VaultError
from vaultkit.markdown.dates import DAYS_FROM_TODAY, read_day
from vaultkit.markdown.model import Value
from vaultkit.markdown.paths import stem_of
from vaultkit.vault import Vault
from vaultkit.wording import counted
from vaultkit.writer.changeset import Result

if TYPE_CHECKING:
    from vaultkit.features.intake.choices import Held
    from vaultkit.features.intake.triage import Triage

PREVIEW_LINES = 15
SETTLE_SECONDS = 60  # longer than a pause for thought, and than Syncthing takes to pass a save on
SettleOption = Annotated[
    float, typer.Option(metavar="SECONDS", min=0, help="How long a page must be quiet first.")
]


def add(
    context: typer.Context,
    title: Annotated[str, typer.Argument(help="By default, the text's own heading.")] = "",
    text: Annotated[str | None, typer.Argument(help="Markdown. By default, standard input.")] = None,
    kind: Annotated[
        str | None, typer.Option("--type", metavar="TYPE", help="concept, person, organization, reference…")
    ] = None,
    description: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Why one would search for this page.")
    ] = None,
    source: Annotated[
        str | None, typer.Option(metavar="LABEL", help="Where it comes from: a [[page]], or some words.")
    ] = None,
    quote: QuoteOption = None,
    source_url: Annotated[str | None, typer.Option(metavar="URL", help="The address of its source.")] = None,
    source_date: Annotated[
        str | None, typer.Option(metavar="DATE", help="Its source's date, as in today or 2026-03-01.")
    ] = None,
    tag: Annotated[list[str] | None, typer.Option(help="A tag that it gets.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Add it although a page has this name.")] = False,
    agent: AgentOption = None,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Write a draft to intake.

    vault add Wabi "Beauty in plain things." --type concept --source meeting
    cat note.md | vault add
    """
    if source_date and source_date.strip().lower() in DAYS_FROM_TODAY:
        source_date = str(read_day(source_date))
    properties: dict[str, Value] = {
        "type": kind,
        "description": description,
        "source": source,
        "source_url": source_url,
        "source_date": source_date,
        "tags": [*(tag or ())],
    }
    with opened(context, as_json, dry_run) as (vault, output):
        output.result(
            vault.intake.add(
                "" if title == "-" else title,
                text_or_piped(text),
                properties=properties,
                quote=quote,
                agent=agent,
                force=force,
            )
        )


def observe(
    context: typer.Context,
    text: Annotated[str | None, typer.Argument(help="By default, standard input.")] = None,
    category: Annotated[
        str, typer.Option(metavar="|".join(CATEGORIES), help="What kind of remark it is.")
    ] = "gap",
    involves: Annotated[
        list[str] | None, typer.Option(metavar="PAGE", help="A page that it is about.")
    ] = None,
    agent: AgentOption = None,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Write down a remark about the vault itself.

    vault observe "Nothing explains glazes." --involves raku-ware
    """
    with opened(context, as_json, dry_run) as (vault, output):
        output.result(
            vault.intake.observe(text_or_piped(text), category=category, involves=involves or (), agent=agent)
        )


def observations(
    context: typer.Context,
    status: Annotated[
        str, typer.Option(metavar="pending|promoted|archived|all", help="Which ones.")
    ] = "pending",
    as_json: JsonFlag = False,
) -> None:
    """List what was noticed about the vault itself, oldest first.

    vault observations --status all
    """
    with opened(context, as_json) as (vault, output):
        found = vault.intake.observations(status=status)
        lines = cut(
            found,
            lambda one: (
                f"{stem_of(one.path)} ({', '.join(filter(None, [one.category, one.agent, one.status]))})\n"
                f"  {' '.join(one.summary.split())}"
            ),
            lambda one: [one.category or "no category"],
        )
        waits = any(one.status == "pending" for one in found)
        hint = "; settle each with `vault promote NAME` or `vault archive NAME`" * waits
        output.show({"observations": found}, [*lines, counted(len(found), "observation") + hint])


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
                _review_draft(vault, output, held)
            for fingerprint in () if as_json else [one.fingerprint for one in vault.requests.waiting()]:
                _review_request(vault, output, fingerprint)
        queue, requests = queue if as_json else vault.intake.held(), vault.requests.waiting()
        left = [counted(len(queue), "page"), *[counted(len(requests), "request")] * bool(requests)]
        output.show({"held": queue, "requests": requests}, [f"{' and '.join(left)} left in the queue."])


def _review_request(vault: Vault, output: Output, fingerprint: str) -> None:
    """Prompt for a decision on a request. Its diff is computed now: the last answer may have changed it."""
    for request in (one for one in vault.requests.waiting() if one.fingerprint == fingerprint):
        change = Highlighted(request.diff, "diff") if request.diff else request.problem
        output.say(f"\n{request.agent} asks to {request.action}:", change)
        offer = f"{'a to approve, ' * bool(request.revision)}r [REASON] to reject, s to skip or q to quit"
        answer, _, reason = typer.prompt(offer, default="s").strip().partition(" ")
        answer = answer.lower()
        if answer == "q":
            raise typer.Abort
        if answer == "r" or (answer == "a" and request.revision and not reason):
            try:
                if answer == "a":
                    output.say(*output.changes(vault.requests.approve(fingerprint, request.revision)))
                else:
                    vault.requests.reject(fingerprint, reason)
                    output.say("Rejected.")
            except RefusedError as error:
                output.failure(error)


def _review_draft(vault: Vault, output: Output, held: "Held") -> None:
    revision = None
    with suppress(VaultError):  # an unreadable page can still be discarded
        page = vault.read(held.path)
        revision = page.revision
        output.say(*(f"  | {line}" for line in page.text.splitlines()[:PREVIEW_LINES]), "")
    output.say(*claim_lines(held.claims))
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


def triage(
    context: typer.Context,
    watch: Annotated[bool, typer.Option("--watch", help="Go on as pages arrive, until Ctrl-C.")] = False,
    settle: SettleOption = SETTLE_SECONDS,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Apply ticked boxes, promote the drafts that pass every gate, and hold the rest.

    vault triage --dry-run
    """
    with opened(context, as_json, dry_run) as (vault, output):
        if watch:
            _watch(vault, output, settle, triage_only=True)
        else:
            outcome = vault.intake.triage()
            tally = f"{len(outcome.promoted)} promoted, {len(outcome.held)} held"
            output.show(outcome, [*_triage_lines(outcome), tally])


def _triage_lines(outcome: "Triage") -> Iterator[object]:
    yield from cut(outcome.promoted, lambda one: f"promoted {one.from_} -> {one.to}")
    done = {"absorb": "absorbed", "merge": "merged  ", "discard": "dropped "}
    yield from cut(
        outcome.decided, lambda one: f"{done[one.verb]} {one.path}" + f" -> {one.to}" * bool(one.to)
    )
    yield from cut(
        outcome.held,
        lambda one: f"held     {one.path}: {one.reason}",
        lambda one: (f"held by the gate {gate}" for gate in one.gates),
    )
    yield from claim_lines([claim for one in outcome.held for claim in one.claims])
    yield from outcome.notes


def watch(
    context: typer.Context,
    settle: SettleOption = SETTLE_SECONDS,
    commit: Annotated[bool, typer.Option("--commit", help="Commit your own quiet edits too.")] = False,
    install: Annotated[
        bool, typer.Option("--install", help="Write a service that runs this at login.")
    ] = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Maintain the vault until Ctrl-C: conflicts, back-links, triage, ticked boxes and scheduled jobs.

    vault watch --commit --install
    """
    with opened(context, as_json, dry_run) as (vault, output):
        if install:
            from vaultkit.watch.service import install_service

            arguments = ["--settle", f"{settle:g}", *["--commit"] * commit]
            service = install_service(vault.root, arguments, dry_run=dry_run)
            output.show(service, [*[service.text] * dry_run, service.explanation])
        else:
            _watch(vault, output, settle, commit=commit)


def _watch(
    vault: Vault, output: Output, settle: float, *, commit: bool = False, triage_only: bool = False
) -> None:
    from vaultkit.features.intake.triage import Triage
    from vaultkit.vault.wiring import watch

    if output.diff:
        raise VaultError("watching has no dry run; `vault triage --dry-run` shows what it would do first")

    def report(event: Triage | tuple[str, Result] | str) -> None:
        if isinstance(event, str):
            note(event)
        elif isinstance(event, Triage):
            output.show(event, _triage_lines(event))
        else:
            name, result = event
            output.show(
                {"operation": name, **result._asdict()}, (f"{name:8} {path}" for path in result.changed)
            )

    output.progress.stop()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        watch(vault.root, report, settle=settle, commit=commit, triage_only=triage_only)
