"""Granting an agent folders and taking them back, by editing the machine's config in place."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from vaultkit.checks.view import View
from vaultkit.disk.atomic import overwrite, replace_file
from vaultkit.disk.machine import WHOLE_VAULT, load_grants, machine_file, vault_sections
from vaultkit.errors import VaultError
from vaultkit.markdown.editing.settings_file import set_nested
from vaultkit.markdown.paths import fold, in_private_folder, is_hidden
from vaultkit.writer.manager import TransactionManager


class Granted(NamedTuple):
    """The folders that an agent may change without asking."""

    agent: str
    write: tuple[str, ...]


def list_grants(root: Path) -> list[Granted]:
    """Return the agents that have a folder."""
    return [Granted(agent, grant.write) for agent, grant in load_grants(root).items() if grant.write]


def grant(manager: TransactionManager, agent: str, folders: Iterable[str]) -> Granted:
    """Add folders to those that an agent may write."""
    actor, view = manager.actor(agent), manager.view()
    places = [_place(manager.storage.root, view, folder) for folder in folders]
    if not actor.sees_private and (hidden := [one for one in places if in_private_folder(f"{one}/")]):
        raise VaultError(f"{hidden[0]} is private; first give {agent} `private: true` in {machine_file()}")
    return _save(manager, agent, (*dict.fromkeys([*actor.grant.write, *places]),))


def revoke(manager: TransactionManager, agent: str, folders: Iterable[str]) -> Granted:
    """Take back some of an agent's folders or, if none is named, all."""
    held, view = manager.actor(agent).grant.write, manager.view()
    places = [_place(manager.storage.root, view, folder) for folder in folders]
    if missing := [one for one in places if fold(one) not in map(fold, held)]:
        raise VaultError(f"{agent} has no grant of {missing[0]}; it has: {', '.join(held) or 'none'}")
    return _save(manager, agent, tuple(one for one in held if places and fold(one) not in map(fold, places)))


def _place(root: Path, view: View, typed: str) -> str:
    """Return a typed folder or page as the vault spells it. It need not exist yet."""
    path = Path(typed.replace("\\", "/")).expanduser()
    if path.is_absolute() and path.resolve().is_relative_to(root):
        path = path.resolve().relative_to(root)
    place = path.as_posix()
    if not typed.strip() or path.is_absolute() or (is_hidden(place) and place != WHOLE_VAULT):
        raise VaultError(f"{typed!r} is not a visible folder inside the vault; name one such as Notes/People")
    starts = {"/".join(file.split("/")[: len(path.parts)]) for file in view.files}
    return (
        place if place in starts else min((one for one in starts if fold(one) == fold(place)), default=place)
    )


def _save(manager: TransactionManager, agent: str, folders: tuple[str, ...]) -> Granted:
    actor, root = manager.actor(agent), manager.storage.root
    if folders != actor.grant.write and not manager.dry_run:
        sections = vault_sections(root)
        # If the config names the vault twice, the last list of agents is the one that counts.
        names = [name for name, vault in sections if "agents" in (fold(key) for key, _ in vault.items())]
        name = (names or [name for name, _ in sections] or [str(root)])[-1]
        _edit_config(
            lambda data: set_nested(data, ("vaults", name, "agents", actor.label, "write"), [*folders])
        )
    return Granted(actor.label, folders)


def _edit_config(change: Callable[[bytes], bytes]) -> None:
    file = machine_file().resolve()  # it may be a link into a folder of dotfiles
    before = file.read_bytes() if file.exists() else None
    try:
        after = change(before or b"")
    except VaultError:
        raise VaultError(f"{file} can't be changed safely as it is laid out; edit `write` there") from None
    if before is None:
        overwrite(file, after, 0o600)
    else:
        replace_file(file.parent, file.name, before, after)
