"""`vault sync setup` and `status`: the lines in .stignore that give a device its role."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from vaultkit.config import PRIVATE_FOLDER
from vaultkit.disk.atomic import replace_file
from vaultkit.disk.files import read_file
from vaultkit.disk.settings import load_settings
from vaultkit.errors import ConflictError, VaultError
from vaultkit.features.setup import ignores
from vaultkit.features.setup.ignores import ROLES, SYNCTHING
from vaultkit.features.sync.arrivals import Unmerged, waiting
from vaultkit.writer.manager import TransactionManager


class SyncSetup(NamedTuple):
    role: str
    commit: str | None
    changed: tuple[str, ...]
    problems: list[str]  # what the vault's own rules cannot put right


class SyncStatus(NamedTuple):
    role: str
    missing: list[str]
    shadowed: list[str]  # there, but below a line that may match first
    problems: list[str]
    waiting: list[Unmerged]


def setup(manager: TransactionManager, role: str | None) -> SyncSetup:
    """Without a role, the device keeps the one that it has."""
    if role is not None and role not in ROLES:
        raise VaultError(f"{role!r} is not a role; use one of: {', '.join(ROLES)}")
    root = manager.storage.root
    before = read_file(root, SYNCTHING)
    role = role or ignores.role_of(before or b"")
    after = _ruled(root, before or b"", role)
    commit = None if after == before else _write(manager, before, after, role)
    return SyncSetup(
        role, commit, () if after == before else (SYNCTHING,), list(_problems(root, after, role))
    )


def status(manager: TransactionManager) -> SyncStatus:
    root = manager.storage.root
    data = read_file(root, SYNCTHING) or b""
    role = ignores.role_of(data)
    idle = ignores.idle_rules(data, _rules(root, role))
    shadowed = [rule for rule in idle if rule.encode() in ignores.lines_in(data)]
    missing = [rule for rule in idle if rule not in shadowed]
    return SyncStatus(role, missing, shadowed, list(_problems(root, data, role)), waiting(manager))


def _rules(root: Path, role: str) -> list[str]:
    folders = (file.parent.name for file in sorted(root.glob(".*/core-plugins.json")))  # .obsidian, renamed
    rules = [*ignores.guards(role), *(f"/{_literal(folder)}/workspace*.json" for folder in folders)]
    if role == "intake":
        rules += [f"!/{_literal(load_settings(root).folders.intake)}", "*"]
    return list(dict.fromkeys(rules))


def _literal(name: str) -> str:
    """A name as a pattern. Syncthing's escape differs between systems, so `?` stands for special marks."""
    return "".join("?" if character in "*[]{}\\|" else character for character in name)


def _ruled(root: Path, data: bytes, role: str) -> bytes:
    present = ignores.role_of(data)
    if role == present and not ignores.idle_rules(data, _rules(root, role)):
        return data
    own = ignores.without_ours(data, _rules(root, present))
    if role == "shared":
        own = own or ignores.completed(SYNCTHING, None)
    return ignores.with_role(own, role, _rules(root, role))


def _write(manager: TransactionManager, before: bytes | None, after: bytes, role: str) -> str | None:
    if manager.storage.repository or manager.dry_run or before is None:
        with manager.begin("sync-setup", f"Sync as {role}", verbatim=True, needs_git=False) as changeset:
            if changeset.read(SYNCTHING) != before:
                raise ConflictError(f"{SYNCTHING} changed just now; run the command again")
            changeset.write(SYNCTHING, after)
        return changeset.result.commit
    replace_file(manager.storage.root, SYNCTHING, before, after)
    return None


def _problems(root: Path, data: bytes, role: str) -> Iterator[str]:
    if exposed := ignores.exposed_share(root):
        yield exposed
    for line in (line.decode(errors="replace") for line in ignores.lines_in(data)):
        if line.startswith("#include ") and not (root / line.removeprefix("#include ").strip()).is_file():
            yield f"`{line}` names no file, which stops all syncing; remove it from {SYNCTHING}"
        if role == "all" and line.removeprefix("(?i)").strip("/") == PRIVATE_FOLDER:
            yield f"your own line `{line}` keeps {PRIVATE_FOLDER}/ from syncing; remove it from {SYNCTHING}"
