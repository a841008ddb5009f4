"""What each operation does. operations.json says what each one takes."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, wraps

from vaultkit.checks.lookup import find_page
from vaultkit.config import inside
from vaultkit.errors import RefusedError
from vaultkit.markdown import fields
from vaultkit.markdown.editing.inert import escape_markdown
from vaultkit.markdown.editing.layout import add_related, append_entry
from vaultkit.markdown.editing.properties import set_property, unset_property
from vaultkit.markdown.model import Page, Value
from vaultkit.markdown.names import why_not_portable
from vaultkit.markdown.paths import fold, in_private_folder, is_hidden, is_markdown, name_of
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.entities import create_entity
from vaultkit.writer.linking import link_to
from vaultkit.writer.moves import move_files, move_heading
from vaultkit.writer.revisions import seen_with
from vaultkit.writer.rewriting import rewrite
from vaultkit.writer.scaffold import Json, Scaffolder
from vaultkit.writer.sidecars import move_sidecars, put_sidecar, sidecars_of
from vaultkit.writer.untrusted import harmless_value, is_stamp, vouches_for_draft


def writable(changeset: Changeset, name: str, revision: str | None = None) -> str:
    """The file that an operation means, if the caller may change it and has read its latest text."""
    path = changeset.actor.find(changeset.view, name)
    changeset.actor.require_write(changeset.view, path)
    if revision is not None:
        seen_with(changeset, path, revision)
    return path


def editable(changeset: Changeset, name: str, revision: str | None = None) -> str:
    """As `writable`, for a page whose text code can change."""
    path = writable(changeset, name, revision)
    page = changeset.view.page(path)
    if not is_markdown(path):
        raise RefusedError(f"{path} is not a markdown page")
    if page.unreadable:
        raise RefusedError(
            f"{path}:{page.unreadable.line}: {page.unreadable.what}; mend it in an editor first"
        )
    if fields.is_plugin_data(path, page):
        raise RefusedError(f"{path} is a plugin's data; edit it in Obsidian")
    return path


def _require_revision(changeset: Changeset, path: str, revision: str | None) -> None:
    is_old = changeset.original(changeset.origins.get(path, path)) is not None
    if not changeset.actor.is_owner and revision is None and is_old:
        raise RefusedError(f"to replace or delete text in {path}, pass the `revision` that `vault show` gave")


def _require_right_to_erase(changeset: Changeset, path: str, revision: str | None) -> None:
    _require_revision(changeset, path, revision)
    if not changeset.actor.sees_all_of(changeset.view, path, changeset.content(path)):
        raise RefusedError(
            f"{path} holds a link that {changeset.actor.label} cannot see; add to its timeline instead"
        )


def set_compiled_truth(
    changeset: Changeset, page: str, sections: Sequence[Json], revision: str | None = None
) -> str:
    path = editable(changeset, page, revision)
    _require_right_to_erase(changeset, path, revision)
    rewrite(changeset, path, sections, None if revision is None else seen_with(changeset, path, revision))
    return path


def append_timeline(
    changeset: Changeset,
    page: str,
    date: str,
    summary: str,
    sources: Sequence[Json] = (),
    detail: str = "",
    revision: str | None = None,
) -> str:
    path = editable(changeset, page, revision)
    changeset.edit(
        path, partial(append_entry, entry=Scaffolder(changeset, path).entry(date, summary, sources, detail))
    )
    return path


def set_frontmatter_field(
    changeset: Changeset, page: str, key: str, value: Value, revision: str | None = None
) -> str:
    path = editable(changeset, page, revision)
    if not changeset.actor.is_owner:
        changeset.actor.require_no_url(changeset.view, path, (key, value))
        key, value = str(harmless_value(changeset, path, key)), harmless_value(changeset, path, value)
    return _change_property(changeset, path, key, partial(set_property, value=value), revision)


def unset_frontmatter_field(changeset: Changeset, page: str, key: str, revision: str | None = None) -> str:
    return _change_property(changeset, editable(changeset, page, revision), key, unset_property, revision)


def _change_property(
    changeset: Changeset, path: str, key: str, change: Callable[..., bytes], revision: str | None
) -> str:
    before = changeset.view.page(path)
    key = fields.spelling(before, key)
    if not changeset.actor.sees_private:
        seen = read_frontmatter(
            changeset.actor.shown(changeset.view, path, changeset.content(path))
        ).properties
        if key in before.properties and seen.get(key) != before.properties[key]:
            raise RefusedError(f"{path}: that property holds a link that {changeset.actor.label} cannot see")
    changeset.edit(path, partial(change, key=key))
    after = changeset.view.page(path)
    if not changeset.actor.is_owner and repr(before.properties) != repr(after.properties):  # true is not 1
        _require_right_to_change(changeset, path, key, before, after)
        if fields.texts(changeset.base.page(changeset.origins.get(path, path)), key):
            _require_revision(changeset, path, revision)
    if changeset.view.is_private(path):
        move_sidecars(changeset, path, path, private=True)
    return path


def _require_right_to_change(changeset: Changeset, path: str, key: str, before: Page, after: Page) -> None:
    """An agent makes no page look less private or more trustworthy than it was."""
    if fields.secrecy(after) < fields.secrecy(before):
        raise RefusedError(f"{path}: only the owner can lower a page's sensitivity")
    is_draft = changeset.view.settings.tier(path) == "intake"
    if is_stamp(key) or (is_draft and vouches_for_draft(key, after.properties.get(key))):
        raise RefusedError(f"{path}: `{key}` vouches for the page; it is stamped by vaultkit or the owner")
    if fields.word(before, "source_status") == "verified" and fold(key) in ("source", "source_url", "url"):
        raise RefusedError(f"{path}: its source was verified, so only the owner can change `{key}`")


def put_raw_data(
    changeset: Changeset, page: str, source: str, data: object, revision: str | None = None
) -> str:
    return put_sidecar(changeset, writable(changeset, page, revision), source, data)


def add_link(
    changeset: Changeset, from_: str, to: str, context: str = "", revision: str | None = None
) -> str:
    path, target = editable(changeset, from_, revision), changeset.actor.find(changeset.view, to)
    if target == path:
        raise RefusedError(f"{path} cannot be related to itself; name another page")
    if not changeset.view.may_name(target, path):
        raise RefusedError(f"{path} is not private, so a link made by code cannot name a private page")
    link = link_to(changeset.view, target, path)
    if words := context.strip():
        link = f"{link}\n\n{words}" if "\n" in words else f"{link} ({words})"
    changeset.edit(path, partial(add_related, item=Scaffolder(changeset, path).item(link)))
    return path


def delete(changeset: Changeset, page: str, revision: str | None = None) -> str:
    path = writable(changeset, page, revision)
    _require_right_to_erase(changeset, path, revision)
    if revision is not None and seen_with(changeset, path, revision).lines is not None:
        raise RefusedError(f"that revision is for a part of {path}; read all of it, and pass that revision")
    for file in [*sidecars_of(changeset, path), path] if is_markdown(path) else [path]:
        if file == path or changeset.actor.sees(changeset.view, file):
            changeset.write(file, None)
    return path


def move(changeset: Changeset, from_: str, to: str, revision: str | None = None) -> str:
    """Move a file or a folder, or rename a heading: `Page#Old` to `Page#New` or `#New`."""
    view, folder = changeset.view, from_.removeprefix("./").rstrip("/")
    seen, folders = changeset.actor.visible(view), {}
    if from_ not in seen.files and not is_hidden(folder) and _is_folder(changeset, folder):
        moves, destination = _folder_moves(changeset, folder, to)
        folders = {folder: destination}
    elif "#" in from_ and find_page(seen, from_) is None:
        return _rename_heading(changeset, from_, to, revision)
    else:
        path = writable(changeset, from_, revision)
        destination = _destination(changeset, path, to, by_name="/" not in from_)
        moves = {path: destination}
    moves = {old: new for old, new in moves.items() if old != new}
    for old, new in moves.items():
        changeset.actor.require_write(view, old)
        changeset.actor.require_write(view, new)
        if not changeset.actor.is_owner:
            _require_harmless(changeset, old, new)
    move_files(changeset, moves, folders)
    return destination


def _is_folder(changeset: Changeset, folder: str) -> bool:
    return any(
        inside(path, folder) and changeset.actor.sees(changeset.view, path) for path in changeset.view.files
    )


def _require_harmless(changeset: Changeset, old: str, new: str) -> None:
    """An agent's move exposes nothing, finishes no draft, and puts no markup into other pages' links."""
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


def _destination(changeset: Changeset, path: str, to: str, *, by_name: bool) -> str:
    """A new name leaves a file in its folder. After a path, `name.md` is a path too, as it is for `mv`."""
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
    changeset.vacated.append(folder)
    return {path: destination + path.removeprefix(folder) for path in changeset.under(folder)}, destination


def _rename_heading(changeset: Changeset, from_: str, to: str, revision: str | None) -> str:
    name, _, anchor = from_.partition("#")
    path = editable(changeset, name, revision)
    page, mark, text = to.partition("#")
    if not mark or (page and find_page(changeset.actor.visible(changeset.view), page) != path):
        raise RefusedError(f"a heading stays in its page; write the new name as '{name}#New heading'")
    _require_right_to_erase(changeset, path, revision)
    move_heading(changeset, path, anchor, text.strip() if changeset.actor.is_owner else escape_markdown(text))
    return path


def _enriching(operation: Callable[..., str]) -> Callable[..., str]:
    """An operation that writes knowledge, so that its page gets a new score if it changed."""

    @wraps(operation)
    def run(changeset: Changeset, *args: object, **named: object) -> str:
        before = dict(changeset.pages)
        path = operation(changeset, *args, **named)
        if changeset.pages.get(path) is not before.get(path):
            changeset.enriched.add(path)
        return path

    return run


OPERATIONS: Mapping[str, Callable[..., str]] = {
    operation.__name__: operation
    for operation in (
        _enriching(create_entity),
        _enriching(set_compiled_truth),
        _enriching(append_timeline),
        set_frontmatter_field,
        unset_frontmatter_field,
        put_raw_data,
        add_link,
        move,
        delete,
    )
}
