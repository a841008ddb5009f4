"""The watcher. Like the servers it is a process to start, and no part of the public API."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from vaultkit.vault.wiring import Wiring
from vaultkit.watch.logged import EventRedactor
from vaultkit.watch.rounds import Event, Rounds


def watch(
    root: Path, report: Callable[[Event], None], *, settle: float, commit: bool, triage_only: bool
) -> None:
    """Tend a vault until interrupted. `report` gets each triage, each named write, and remarks."""
    with closing(Wiring(root)) as wiring:
        redacted = EventRedactor(wiring.storage)
        tending = Rounds(wiring.storage, wiring.notices, settle, lambda event: report(redacted(event)))
        if triage_only:
            tending.run_triage()
        else:
            tending.run(wiring.scheduler, commit=commit)
