"""The watcher. Like the servers it is a process to start, and no part of the public API."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from vaultkit.vault.wiring import Wiring
from vaultkit.watch.redaction import EventRedactor
from vaultkit.watch.steps import Event, Steps


def watch(
    root: Path, report: Callable[[Event], None], *, settle: float, commit: bool, triage_only: bool
) -> None:
    """Watch a vault until interrupted. `report` receives each triage, each commit, and other messages."""
    with closing(Wiring(root)) as wiring:
        redacted = EventRedactor(wiring.storage)
        steps = Steps(wiring.manager, wiring.notices, settle, lambda event: report(redacted(event)))
        if triage_only:
            steps.run_triage()
        else:
            steps.run(wiring.scheduler, commit=commit)
