"""`vault sync setup` and `status`: the lines in .stignore that give a device its role."""

from typing import NamedTuple

from vaultkit.disk.atomic import replace_file
from vaultkit.disk.files import read_file
from vaultkit.disk.ignores import ROLES, SYNCTHING, role_of, sync_rules, with_role
from vaultkit.errors import ConflictError, VaultError
from vaultkit.features.sync.merger import Unmerged, waiting
from vaultkit.writer.manager import TransactionManager


class SyncSetup(NamedTuple):
    """The result of `vault sync setup`."""

    role: str
    commit: str | None
    changed: tuple[str, ...]
    problems: list[str]  # what the vault's own rules cannot put right


class SyncStatus(NamedTuple):
    """The result of `vault sync status`."""

    role: str
    missing: list[str]
    shadowed: list[str]  # there, but below a line that may match first
    problems: list[str]
    waiting: list[Unmerged]


def setup(manager: TransactionManager, role: str | None) -> SyncSetup:
    """Write the device's .stignore for a role. Without a role, it keeps the one that it has."""
    if role is not None and role not in ROLES:
        raise VaultError(f"{role!r} is not a role; use one of: {', '.join(ROLES)}")
    root = manager.storage.root
    before = read_file(root, SYNCTHING)
    role = role or role_of(before or b"")
    after = with_role(root, before or b"", role)
    commit = None if after == before else _write(manager, before, after, role)
    return SyncSetup(role, commit, () if after == before else (SYNCTHING,), sync_rules(root, after).problems)


def status(manager: TransactionManager) -> SyncStatus:
    """Return the rules that are not in effect, and the conflicts that wait."""
    root = manager.storage.root
    return SyncStatus(*sync_rules(root, read_file(root, SYNCTHING) or b""), waiting(manager))


def _write(manager: TransactionManager, before: bytes | None, after: bytes, role: str) -> str | None:
    if manager.storage.repository or manager.dry_run or before is None:
        with manager.begin("sync-setup", f"Sync as {role}", verbatim=True, needs_git=False) as changeset:
            if changeset.read(SYNCTHING) != before:
                raise ConflictError(f"{SYNCTHING} changed just now; run the command again")
            changeset.write(SYNCTHING, after)
        return changeset.result.commit
    replace_file(manager.storage.root, SYNCTHING, before, after)
    return None
