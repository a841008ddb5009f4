"""The day on which triage last ran here. A triage that changes nothing makes no commit to tell by."""

from contextlib import suppress
from datetime import date
from pathlib import Path

from vaultkit.disk.formats import load_state, save_state
from vaultkit.errors import VaultError
from vaultkit.git import Repository

FORMAT = 1


def remember_triage(repo: Repository, day: date) -> None:
    with suppress(OSError, VaultError):  # the triage itself is done
        if last_triage(repo) != day:
            save_state(_file(repo), FORMAT, {"day": day.isoformat()})


def last_triage(repo: Repository) -> date | None:
    try:
        return date.fromisoformat(str(load_state(_file(repo), FORMAT).get("day")))
    except (OSError, ValueError):
        return None


def _file(repo: Repository) -> Path:
    return repo.own_state("triaged").with_suffix(".json")
