"""The errors that `hook: warn` let through, kept for the review page. Nobody sees a timed commit."""

from collections.abc import Iterable
from pathlib import Path

from vaultkit.disk.formats import fields_in, stamped
from vaultkit.errors import Finding
from vaultkit.git import Repository

FORMAT = 1


def remember_warned(repo: Repository, findings: Iterable[Finding]) -> None:
    """Lines are only added, so that the hook and the watcher lose none of each other's."""
    file = _file(repo)
    new = {stamped(FORMAT, {"path": one.path, "rule": one.rule}) for one in findings} - {*_lines(file)}
    file.parent.mkdir(exist_ok=True)
    with file.open("ab") as stream:
        stream.write(b"".join(sorted(new)))


def warned(repo: Repository) -> set[tuple[str, str]]:
    """Each page with a rule that it was warned about."""
    file = _file(repo)
    return {(one["path"], one["rule"]) for line in _lines(file) if (one := fields_in(line, FORMAT, file))}


def _file(repo: Repository) -> Path:
    return repo.own_state("warned").with_suffix(".jsonl")


def _lines(file: Path) -> list[bytes]:
    return file.read_bytes().splitlines(keepends=True) if file.exists() else []
