"""`vault schedule`: list, run, pause and resume scheduled jobs."""

import signal
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.cli.common import JsonFlag, LimitOption, opened, require_subcommand
from vaultkit.cli.output import Output, note
from vaultkit.disk.machine import machine_file
from vaultkit.errors import VaultError
from vaultkit.vault import Vault
from vaultkit.wording import counted

if TYPE_CHECKING:
    from vaultkit.schedule.scheduler import JobStatus
    from vaultkit.schedule.store import Event


DryRunFlag = Annotated[bool, typer.Option("--dry-run", help="Show how the job stands, and leave it so.")]
JobArgument = Annotated[str, typer.Argument(metavar="JOB", help="The id of a job in the machine's config.")]


def schedule(context: typer.Context) -> None:
    """Manage scheduled jobs.

    vault schedule list
    """
    require_subcommand(context)


def list_(context: typer.Context, as_json: JsonFlag = False) -> None:
    """Show each job, and how it is doing. Exits 1 if a state is damaged.

    vault schedule list
    """
    with opened(context, as_json) as (vault, output):
        jobs = vault.schedule.jobs()
        lines = [line for job in jobs for line in _status_lines(job)]
        output.show({"jobs": jobs}, lines or [f"No jobs. Add them under `schedule` in {machine_file()}."])
    raise typer.Exit(int(any(job.problem for job in jobs)))


def _status_lines(job: "JobStatus") -> Iterator[str]:
    yield f"{job.id}: {job.state}; runs {job.run}, {job.schedule or 'only when asked'}"
    if job.problem:
        yield f"  {job.problem}"
    if job.last_run:
        yield f"  last  {_when(job.last_run)}  {job.last_outcome or ''}".rstrip()
    if job.next_run:
        yield f"  next  {_when(job.next_run)}"
    if job.consecutive_failures:
        yield f"  {counted(job.consecutive_failures, 'failed run')} in a row"


def _dry_run(vault: Vault, output: Output, verb: str, job: str) -> None:
    found = [one for one in vault.schedule.jobs() if one.id == job]
    if not found:
        raise VaultError(f"no job is named {job!r}; `vault schedule list` shows those there are")
    output.diff = lambda: ""
    output.show({"jobs": found}, [*_status_lines(found[0]), f"Would {verb} it."])


def run(
    context: typer.Context,
    job: JobArgument,
    force: Annotated[
        bool, typer.Option("--force", help="Try it once, despite quiet hours, a pause or an open circuit.")
    ] = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Run a job now, as the system's cron would. Exits 1 if it fails.

    vault schedule run nightly --force
    """
    from vaultkit.schedule.rules import FAILURES

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with opened(context, as_json) as (vault, output):
        if dry_run:
            _dry_run(vault, output, "run", job)
            return
        output.progress.stop()  # the scheduler prints its own messages
        event = vault.schedule.run(job, force=force, report=note)
        output.show(event, [_line(event)])
    raise typer.Exit(int(event.event in FAILURES))


def pause(
    context: typer.Context, job: JobArgument, dry_run: DryRunFlag = False, as_json: JsonFlag = False
) -> None:
    """Start no more runs of a job until it is resumed.

    vault schedule pause nightly
    """
    with opened(context, as_json) as (vault, output):
        if dry_run:
            _dry_run(vault, output, "pause", job)
            return
        event = vault.schedule.pause(job)
        output.show(event, [_line(event)])


def resume(
    context: typer.Context,
    job: JobArgument,
    reset: Annotated[bool, typer.Option("--reset", help="Set its state aside, and start afresh.")] = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """End a job's pause, and close its circuit.

    vault schedule resume nightly
    """
    with opened(context, as_json) as (vault, output):
        if dry_run:
            _dry_run(vault, output, "resume", job)
            return
        event = vault.schedule.resume(job, reset=reset)
        output.show(event, [_line(event)])


def tail(
    context: typer.Context,
    job: Annotated[str | None, typer.Argument(metavar="JOB", help="By default, every job.")] = None,
    limit: LimitOption = 20,
    as_json: JsonFlag = False,
) -> None:
    """Show the latest events.

    vault schedule tail nightly --limit 5
    """
    with opened(context, as_json) as (vault, output):
        events = vault.schedule.events(job, limit=limit)
        output.show({"events": events}, [*map(_line, events)] or ["No events yet."])


def _line(event: "Event") -> str:
    return "  ".join(filter(None, (_when(event.time), event.job, event.event, event.detail)))


def _when(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S %Z}" if moment else ""
