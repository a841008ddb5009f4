"""Recording the errors that `hook: warn` let through, so that the review page can list them."""

from collections.abc import Iterable
from contextlib import suppress

from vaultkit.disk.formats import UnreadableStateError
from vaultkit.errors import Finding
from vaultkit.git import Repository
from vaultkit.state.store import state_file

_FILE = "warned.jsonl"


def remember_warned(repo: Repository, findings: Iterable[Finding]) -> None:
    """Record each finding's page and rule, once."""
    with suppress(UnreadableStateError):  # a newer release's log must not stop a commit
        new = {(one.path, one.rule) for one in findings} - warned(repo)
        state_file(repo, _FILE).append(*({"path": path, "rule": rule} for path, rule in sorted(new)))


def warned(repo: Repository) -> set[tuple[str, str]]:
    """Return the recorded pairs of page and rule."""
    return {(one["path"], one["rule"]) for one in state_file(repo, _FILE).read_lines() if one}
