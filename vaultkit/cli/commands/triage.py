"""Commands that triage intake, once or continuously."""

import signal
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.cli.common import DryRunFlag, JsonFlag, opened
from vaultkit.cli.output import Output, note
from vaultkit.cli.terminal import cut
from vaultkit.errors import VaultError
from vaultkit.vault import Vault
from vaultkit.writer.changeset import Result

if TYPE_CHECKING:
    from vaultkit.features.intake.triage import Triage

SETTLE_SECONDS = 60  # longer than a pause for thought, and than Syncthing takes to pass a save on
SettleOption = Annotated[
    float, typer.Option(metavar="SECONDS", min=0, help="How long a page must be quiet first.")
]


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
    yield from cut(
        outcome.decided, lambda one: f"merged   {one.path} -> {one.to}" if one.to else f"dropped  {one.path}"
    )
    yield from cut(
        outcome.held,
        lambda one: f"held     {one.path}: {one.reason}",
        lambda one: (f"held by the gate {gate}" for gate in one.gates),
    )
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
