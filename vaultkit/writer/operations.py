"""What each operation does. operations.json says what each one takes."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, wraps

from vaultkit.checks.lookup import find_page
from vaultkit.config import inside
from vaultkit.errors import RefusedError
from vaultkit.markdown import fields
from vaultkit.markdown.editing.inert import plain
from vaultkit.markdown.editing.layout import add_related, append_entry
from vaultkit.markdown.editing.properties import set_property, unset_property
from vaultkit.markdown.model import Page, Value
from vaultkit.markdown.names import unportable
from vaultkit.markdown.paths import fold, in_private_folder, is_hidden, is_markdown, name_of
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.writer.changeset import Workspace
from vaultkit.writer.entities import create_entity
from vaultkit.writer.linking import link_to
from vaultkit.writer.moves import move_files, move_heading
from vaultkit.writer.revisions import seen_with
from vaultkit.writer.rewriting import rewrite
from vaultkit.writer.scaffold import Json, Scaffolder
from vaultkit.writer.sidecars import move_sidecars, put_sidecar, sidecars_of
from vaultkit.writer.untrusted import harmless_value, is_stamp, vouches_for_draft


def writable(work: Workspace, name: str, revision: str | None = None) -> str:
    """The file that an operation means, if the caller may change it and has read its latest text."""
    path = work.actor.find(work.view, name)
    work.actor.require_write(work.view, path)
    if revision is not None:
        seen_with(work, path, revision)
    return path


def editable(work: Workspace, name: str, revision: str | None = None) -> str:
    """As `writable`, for a page whose text code can change."""
    path = writable(work, name, revision)
    page = work.view.page(path)
    if not is_markdown(path):
        raise RefusedError(f"{path} is not a markdown page")
    if page.unreadable:
        raise RefusedError(
            f"{path}:{page.unreadable.line}: {page.unreadable.what}; mend it in an editor first"
        )
    if fields.is_plugin_data(path, page):
        raise RefusedError(f"{path} is a plugin's data; edit it in Obsidian")
    return path


def _require_revision(work: Workspace, path: str, revision: str | None) -> None:
    is_old = work.original(work.origins.get(path, path)) is not None
    if not work.actor.is_owner and revision is None and is_old:
        raise RefusedError(f"to replace or delete text in {path}, pass the `revision` that `vault show` gave")


def _require_right_to_erase(work: Workspace, path: str, revision: str | None) -> None:
    _require_revision(work, path, revision)
    if not work.actor.sees_all_of(work.view, path, work.content(path)):
        raise RefusedError(
            f"{path} holds a link that {work.actor.label} cannot see; add to its timeline instead"
        )


def set_compiled_truth(
    work: Workspace, page: str, sections: Sequence[Json], revision: str | None = None
) -> str:
    path = editable(work, page, revision)
    _require_right_to_erase(work, path, revision)
    rewrite(work, path, sections, None if revision is None else seen_with(work, path, revision))
    return path


def append_timeline(
    work: Workspace,
    page: str,
    date: str,
    summary: str,
    sources: Sequence[Json] = (),
    detail: str = "",
    revision: str | None = None,
) -> str:
    path = editable(work, page, revision)
    work.edit(path, partial(append_entry, entry=Scaffolder(work, path).entry(date, summary, sources, detail)))
    return path


def set_frontmatter_field(
    work: Workspace, page: str, key: str, value: Value, revision: str | None = None
) -> str:
    path = editable(work, page, revision)
    if not work.actor.is_owner:
        work.actor.require_no_url(work.view, path, (key, value))
        key, value = str(harmless_value(work, path, key)), harmless_value(work, path, value)
    return _change_property(work, path, key, partial(set_property, value=value), revision)


def unset_frontmatter_field(work: Workspace, page: str, key: str, revision: str | None = None) -> str:
    return _change_property(work, editable(work, page, revision), key, unset_property, revision)


def _change_property(
    work: Workspace, path: str, key: str, change: Callable[..., bytes], revision: str | None
) -> str:
    before = work.view.page(path)
    key = fields.spelling(before, key)
    if not work.actor.sees_private:
        seen = read_frontmatter(work.actor.shown(work.view, path, work.content(path))).properties
        if key in before.properties and seen.get(key) != before.properties[key]:
            raise RefusedError(f"{path}: that property holds a link that {work.actor.label} cannot see")
    work.edit(path, partial(change, key=key))
    after = work.view.page(path)
    if not work.actor.is_owner and repr(before.properties) != repr(after.properties):  # true is not 1
        _require_right_to_change(work, path, key, before, after)
        if fields.texts(work.base.page(work.origins.get(path, path)), key):
            _require_revision(work, path, revision)
    if work.view.is_private(path):
        move_sidecars(work, path, path, private=True)
    return path


def _require_right_to_change(work: Workspace, path: str, key: str, before: Page, after: Page) -> None:
    """An agent makes no page look less private or more trustworthy than it was."""
    if fields.secrecy(after) < fields.secrecy(before):
        raise RefusedError(f"{path}: only the owner can lower a page's sensitivity")
    is_draft = work.view.settings.tier(path) == "intake"
    if is_stamp(key) or (is_draft and vouches_for_draft(key, after.properties.get(key))):
        raise RefusedError(f"{path}: `{key}` vouches for the page; it is stamped by vaultkit or the owner")
    if fields.word(before, "source_status") == "verified" and fold(key) in ("source", "source_url", "url"):
        raise RefusedError(f"{path}: its source was verified, so only the owner can change `{key}`")


def put_raw_data(work: Workspace, page: str, source: str, data: object, revision: str | None = None) -> str:
    return put_sidecar(work, writable(work, page, revision), source, data)


def add_link(work: Workspace, from_: str, to: str, context: str = "", revision: str | None = None) -> str:
    path, target = editable(work, from_, revision), work.actor.find(work.view, to)
    if target == path:
        raise RefusedError(f"{path} cannot be related to itself; name another page")
    if not work.view.may_name(target, path):
        raise RefusedError(f"{path} is not private, so a link made by code cannot name a private page")
    link = link_to(work.view, target, path)
    if words := context.strip():
        link = f"{link}\n\n{words}" if "\n" in words else f"{link} ({words})"
    work.edit(path, partial(add_related, item=Scaffolder(work, path).item(link)))
    return path


def delete(work: Workspace, page: str, revision: str | None = None) -> str:
    path = writable(work, page, revision)
    _require_right_to_erase(work, path, revision)
    if revision is not None and seen_with(work, path, revision).lines is not None:
        raise RefusedError(f"that revision is for a part of {path}; read all of it, and pass that revision")
    for file in [*sidecars_of(work, path), path] if is_markdown(path) else [path]:
        if file == path or work.actor.sees(work.view, file):
            work.write(file, None)
    return path


def move(work: Workspace, from_: str, to: str, revision: str | None = None) -> str:
    """Move a file or a folder, or rename a heading: `Page#Old` to `Page#New` or `#New`."""
    view, folder = work.view, from_.removeprefix("./").rstrip("/")
    seen, folders = work.actor.visible(view), {}
    if from_ not in seen.files and not is_hidden(folder) and _is_folder(work, folder):
        moves, destination = _folder_moves(work, folder, to)
        folders = {folder: destination}
    elif "#" in from_ and find_page(seen, from_) is None:
        return _rename_heading(work, from_, to, revision)
    else:
        path = writable(work, from_, revision)
        destination = _destination(work, path, to, by_name="/" not in from_)
        moves = {path: destination}
    moves = {old: new for old, new in moves.items() if old != new}
    for old, new in moves.items():
        work.actor.require_write(view, old)
        work.actor.require_write(view, new)
        if not work.actor.is_owner:
            _require_harmless(work, old, new)
    move_files(work, moves, folders)
    return destination


def _is_folder(work: Workspace, folder: str) -> bool:
    return any(inside(path, folder) and work.actor.sees(work.view, path) for path in work.view.files)


def _require_harmless(work: Workspace, old: str, new: str) -> None:
    """An agent's move exposes nothing, finishes no draft, and puts no markup into other pages' links."""
    tier, status = work.view.settings.tier, fields.value(work.view.page(old), "status")
    if (
        tier(old) not in ("intake", "durable")
        and tier(new) == "intake"
        and vouches_for_draft("status", status)
    ):
        raise RefusedError(f"{old} would be a draft whose status is final; first set it to draft")
    if in_private_folder(old) and not in_private_folder(new):
        raise RefusedError(f"{old}: only the owner can move a page out of the private folder")
    marks = "` and $ mean something in markdown" if "`" in new or "$" in new else None
    if reason := unportable(new) or marks:
        raise RefusedError(f"{old} cannot have that name: {reason}; choose another")


def _destination(work: Workspace, path: str, to: str, *, by_name: bool) -> str:
    """A new name leaves a file in its folder. After a path, `name.md` is a path too, as it is for `mv`."""
    is_bare, to = "/" not in to, to.removeprefix("./")
    if to in ("", "."):
        return name_of(path)
    if to.endswith("/") or _is_folder(work, to):
        return f"{to.rstrip('/')}/{name_of(path)}"
    if work.actor.sees_private and not is_markdown(to) and (work.root / to).is_dir():
        return f"{to}/{name_of(path)}"
    extension = "".join(name_of(path).rpartition(".")[1:]) if "." in name_of(path) else ""
    keeps_kind = to.lower().endswith(extension.lower()) or (not is_markdown(path) and "." in name_of(to))
    if is_bare and (by_name or not keeps_kind):
        to = path.removesuffix(name_of(path)) + to
    return to if keeps_kind else to + extension


def _folder_moves(work: Workspace, folder: str, to: str) -> tuple[Mapping[str, str], str]:
    destination = "" if to == "." else to.removeprefix("./").rstrip("/")
    if not destination or to.endswith("/") or (destination != folder and work.under(destination)):
        destination = f"{destination}/{name_of(folder)}" if destination else name_of(folder)
    if inside(destination, folder):
        raise RefusedError(f"{folder}/ cannot move into itself; choose another place")
    work.vacated.append(folder)
    return {path: destination + path.removeprefix(folder) for path in work.under(folder)}, destination


def _rename_heading(work: Workspace, from_: str, to: str, revision: str | None) -> str:
    name, _, anchor = from_.partition("#")
    path = editable(work, name, revision)
    page, mark, text = to.partition("#")
    if not mark or (page and find_page(work.actor.visible(work.view), page) != path):
        raise RefusedError(f"a heading stays in its page; write the new name as '{name}#New heading'")
    _require_right_to_erase(work, path, revision)
    move_heading(work, path, anchor, text.strip() if work.actor.is_owner else plain(text))
    return path


def _enriching(operation: Callable[..., str]) -> Callable[..., str]:
    """An operation that writes knowledge, so that its page gets a new score if it changed."""

    @wraps(operation)
    def run(work: Workspace, *args: object, **named: object) -> str:
        before = dict(work.pages)
        path = operation(work, *args, **named)
        if work.pages.get(path) is not before.get(path):
            work.enriched.add(path)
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
