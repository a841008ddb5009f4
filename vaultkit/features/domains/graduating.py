"""`vault graduate`: moving durable pages into a domain folder of their own."""

from collections.abc import Iterable

from vaultkit.checks.view import View
from vaultkit.config import inside
from vaultkit.errors import RefusedError, VaultError
from vaultkit.markdown import fields
from vaultkit.markdown.names import why_not_portable
from vaultkit.markdown.paths import STRUCTURE, fold, name_of
from vaultkit.wording import counted
from vaultkit.writer.changeset import Changeset, Result
from vaultkit.writer.hubs.updating import has_hubs, update_hubs
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.moving.links import move_files, update_references
from vaultkit.writer.operations import writable
from vaultkit.writer.promotion import make_durable
from vaultkit.writer.type_folders import domain_folder

NEW_STRUCTURE = b"""---
description:
types: []
required: []
---
This page's properties are the domain's schema, on top of the vault's. Each but `description` is a list.

- `types`: types of page that only this domain has.
- `required`: properties that every page here must have.
- `required_TYPE`, such as `required_person`: properties that pages of one type must have.
- `allowed_PROPERTY`, such as `allowed_era`: the only values that a property may have.

`vault check` shows the pages that don't fit.
"""


def graduate(manager: TransactionManager, name: str, pages: Iterable[str], *, strict: bool) -> Result:
    """Move pages into a domain in one commit, and create the domain if it is new."""
    with manager.begin("graduate", strict=strict) as changeset:
        view = changeset.view
        domain = _folder(view, name)
        paths = sorted({_durable(changeset, page) for page in pages})
        if not paths:
            raise VaultError("no page was given; name the pages to move, or see `vault graduate`")
        moves = {path: _destination(view, domain, path) for path in paths if not inside(path, domain)}
        _require_apart(moves)
        changeset.message = f"Graduate {counted(len(moves), 'page')} to {domain}"
        for path in moves:
            _leave_adoption(changeset, path)
        move_files(changeset, moves, keep_words=True)
        if view.structure(structure := f"{domain}/{STRUCTURE}") is None:
            before = changeset.view
            changeset.create(structure, NEW_STRUCTURE)
            update_references(changeset, before, {structure: structure}, keep_words=True)
        if moves and has_hubs(view):
            update_hubs(changeset)
    return changeset.result


def _folder(view: View, name: str) -> str:
    """Return the folder of the domain with this name in any letter case, or else of a new one."""
    top = view.settings.folders.domains
    own = name.strip().removeprefix(f"{top}/").rstrip("/")
    reason = (
        "it must be one visible folder" if not own or own[0] == "." or "/" in own else why_not_portable(own)
    )
    if reason:
        raise VaultError(f"{name!r} cannot be a domain's name: {reason}; write `vault graduate NAME PAGE…`")
    existing = filter(None, (view.domain(path) for path in view.files))
    return min((one for one in set(existing) if fold(name_of(one)) == fold(own)), default=f"{top}/{own}")


def _durable(changeset: Changeset, name: str) -> str:
    path = writable(changeset, name)
    if changeset.view.tier(path) != "durable":
        raise RefusedError(f"{path} is not durable; `vault promote` it first")
    if not changeset.view.is_knowledge(path):
        raise RefusedError(f"{path} is a hub, a conflict copy or no ordinary page; leave it out")
    return path


def _destination(view: View, domain: str, path: str) -> str:
    """Return a page's path in the domain: in its type's folder, or as before if the type has none."""
    settings = view.settings
    adopted = view.adoption(path)
    kind = adopted.type if adopted else fields.word(view.page(path), "type")
    top = view.domain(path) or settings.folders.atlas
    below = path.removeprefix(f"{top}/") if inside(path, top) else name_of(path)
    if kind not in settings.types and domain not in view.domain_types.get(kind, ()):
        return f"{domain}/{below}"
    folder = domain_folder(view, domain, kind)
    return f"{domain}/{below}" if inside(f"{domain}/{below}", folder) else f"{folder}/{name_of(path)}"


def _leave_adoption(changeset: Changeset, path: str) -> None:
    """Write into a page the type and status that its adopted folder implied."""
    if (adopted := changeset.view.adoption(path)) and changeset.view.is_editable(path):
        make_durable(changeset, path, adopted.type)


def _require_apart(moves: dict[str, str]) -> None:
    taken: dict[str, str] = {}
    for old, new in moves.items():
        if (other := taken.setdefault(fold(new), old)) != old:
            raise RefusedError(f"{other} and {old} would both become {new}; rename one with `vault mv`")
