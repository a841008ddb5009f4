"""The day on which triage last ran. It is not in git: a triage that changes nothing makes no commit."""

from contextlib import suppress
from datetime import date

from vaultkit.errors import VaultError
from vaultkit.git import Repository
from vaultkit.state.store import state_file

_FILE = "triaged.json"


def remember_triage(repo: Repository, day: date) -> None:
    """Record the day. A failure is ignored, since the triage itself is done."""
    with suppress(OSError, VaultError):
        if last_triage(repo) != day:
            state_file(repo, _FILE).write({"day": day.isoformat()})


def last_triage(repo: Repository) -> date | None:
    try:
        return date.fromisoformat(str((state_file(repo, _FILE).read() or {}).get("day")))
    except (OSError, ValueError):
        return None
