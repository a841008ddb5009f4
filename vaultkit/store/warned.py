"""The errors that `hook: warn` let through, kept for the review page. Nobody sees a timed commit."""

import os
from collections.abc import Iterable

from vaultkit.errors import Finding
from vaultkit.store.git import Repository, split_paths

FILE = "warned"


def remember_warned(repo: Repository, findings: Iterable[Finding]) -> None:
    new = {f"{finding.rule} {repo.prefix}{finding.path}" for finding in findings} - set(_entries(repo))
    repo.state_dir.mkdir(exist_ok=True)
    with (repo.state_dir / FILE).open("ab") as file:
        file.write(b"".join(os.fsencode(f"{entry}\0") for entry in sorted(new)))


def warned(repo: Repository) -> set[tuple[str, str]]:
    """Each page with a rule that it was warned about."""
    entries = (entry.partition(" ") for entry in _entries(repo))
    return {
        (path.removeprefix(repo.prefix), rule) for rule, _, path in entries if path.startswith(repo.prefix)
    }


def _entries(repo: Repository) -> list[str]:
    file = repo.state_dir / FILE
    return split_paths(file.read_bytes()) if file.exists() else []
