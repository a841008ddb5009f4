"""The operations that move and delete files, and what an agent may move."""

from collections.abc import Mapping

from vaultkit.checks.daily import daily_day, daily_path
from vaultkit.checks.lookup import find_page
from vaultkit.config import inside
from vaultkit.errors import RefusedError
from vaultkit.markdown import fields
from vaultkit.markdown.editing.escaping import escape_markdown
from vaultkit.markdown.names import why_not_portable
from vaultkit.markdown.paths import (
    fold,
    in_private_folder,
    is_hidden,
    is_markdown,
    name_of,
    sidecar_folder,
    with_slashes,
)
from vaultkit.schema import Json
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.moving.links import move_files, move_heading
from vaultkit.writer.operations.declaration import WHOLE_PAGE, Operation
from vaultkit.writer.operations.field_types import PageName, Revision, Text
from vaultkit.writer.operations.rights import editable, require_right_to_erase, writable
from vaultkit.writer.revisions import text_at_revision
from vaultkit.writer.sidecars import delete_with_sidecars
from vaultkit.writer.untrusted import vouches_for_draft


def _moved_part(given: Json) -> str:
    heading = given["from"].partition("#")[2]
    return f"heading {fold(heading)}" if heading else WHOLE_PAGE


def _move(changeset: Changeset, from_: PageName, to: Text, *, revision: Revision = None) -> str:
    """Move a file or folder, or rename a heading (Page#Old to Page#New). Links follow."""
    from_, to = with_slashes(from_), with_slashes(to)
    view, folder = changeset.view, from_.removeprefix("./").rstrip("/")
    seen, folders = changeset.actor.visible(view), {}
    if from_ not in seen.files and not is_hidden(folder) and _is_folder(changeset, folder):
        moves, destination = _folder_moves(changeset, folder, to)
        folders = {folder: destination}
    elif "#" in from_ and find_page(seen, from_) is None:
        return _rename_heading(changeset, from_, to, revision)
    else:
        path = writable(changeset, from_, revision)
        destination = destination_of(changeset, path, to, by_name="/" not in from_)
        moves = {path: destination}
    moves = {old: new for old, new in moves.items() if old != new}
    for old, new in moves.items():
        changeset.actor.require_write(view, old)
        changeset.actor.require_write(view, new)
        if not changeset.actor.is_owner:
            require_right_to_move(changeset, old, new)
    move_files(changeset, moves, folders)
    return destination


def _is_folder(changeset: Changeset, folder: str) -> bool:
    return any(
        inside(path, folder) and changeset.actor.sees(changeset.view, path) for path in changeset.view.files
    )


def require_right_to_move(changeset: Changeset, old: str, new: str) -> None:
    """Refuse an agent's move that exposes a page, finalizes a draft, or puts markup into links."""
    tier, status = changeset.view.settings.tier, fields.value(changeset.view.page(old), "status")
    if (
        tier(old) not in ("intake", "durable")
        and tier(new) == "intake"
        and vouches_for_draft("status", status)
    ):
        raise RefusedError(f"{old} would be a draft whose status is final; first set it to draft")
    if in_private_folder(old) and not in_private_folder(new):
        raise RefusedError(f"{old}: only the owner can move a page out of the private folder")
    marks = "` and $ mean something in markdown" if "`" in new or "$" in new else None
    if reason := why_not_portable(new) or marks:
        raise RefusedError(f"{old} cannot have that name: {reason}; choose another")


def destination_of(changeset: Changeset, path: str, to: str, *, by_name: bool) -> str:
    """Return a file's new path. A bare name keeps the folder, but `name.md` after a path is a path."""
    if (day := daily_day(to)) and is_markdown(path):
        return daily_path(changeset.view, day)
    is_bare, to = "/" not in to, to.removeprefix("./")
    if to in ("", "."):
        return name_of(path)
    if to.endswith("/") or _is_folder(changeset, to):
        return f"{to.rstrip('/')}/{name_of(path)}"
    if changeset.actor.sees_private and not is_markdown(to) and (changeset.root / to).is_dir():
        return f"{to}/{name_of(path)}"
    extension = "".join(name_of(path).rpartition(".")[1:]) if "." in name_of(path) else ""
    keeps_kind = to.lower().endswith(extension.lower()) or (not is_markdown(path) and "." in name_of(to))
    if is_bare and (by_name or not keeps_kind):
        to = path.removesuffix(name_of(path)) + to
    return to if keeps_kind else to + extension


def _folder_moves(changeset: Changeset, folder: str, to: str) -> tuple[Mapping[str, str], str]:
    destination = "" if to == "." else to.removeprefix("./").rstrip("/")
    if not destination or to.endswith("/") or (destination != folder and changeset.under(destination)):
        destination = f"{destination}/{name_of(folder)}" if destination else name_of(folder)
    if inside(destination, folder):
        raise RefusedError(f"{folder}/ cannot move into itself; choose another place")
    changeset.vacated += [folder, *(sidecar_folder(folder, private=one) for one in (False, True))]
    return {path: destination + path.removeprefix(folder) for path in changeset.under(folder)}, destination


def _rename_heading(changeset: Changeset, from_: str, to: str, revision: str | None) -> str:
    name, _, anchor = from_.partition("#")
    path = editable(changeset, name, revision)
    page, mark, text = to.partition("#")
    if not mark or (page and find_page(changeset.actor.visible(changeset.view), page) != path):
        raise RefusedError(f"a heading stays in its page; write the new name as '{name}#New heading'")
    require_right_to_erase(changeset, path, revision)
    move_heading(changeset, path, anchor, text.strip() if changeset.actor.is_owner else escape_markdown(text))
    return path


move = Operation(_move, rights=None, sets=_moved_part)


def _delete(changeset: Changeset, page: PageName, *, revision: Revision = None) -> str:
    """Delete a file, with its sidecars."""
    if revision is not None and text_at_revision(changeset, page, revision).lines is not None:
        raise RefusedError(f"that revision is for a part of {page}; read all of it, and pass that revision")
    delete_with_sidecars(changeset, page)
    return page


delete = Operation(_delete, rights=writable, erases=True, sets=lambda _: WHOLE_PAGE)
