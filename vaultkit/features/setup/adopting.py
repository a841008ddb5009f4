"""`vault adopt`: apply the rules for durable (long-term) pages to the owner's notes. No page is edited."""

from pathlib import Path

from vaultkit.checks.adoption import conditions_met, is_adoptable, read_adoption, stored_condition
from vaultkit.checks.query_hints import unknown_names
from vaultkit.checks.runner import check
from vaultkit.checks.view import View
from vaultkit.config import FORMAT, SETTINGS_FILE, Adopted, Settings, inside
from vaultkit.disk.settings import load_settings
from vaultkit.errors import Finding, RefusedError, VaultError
from vaultkit.features.setup.template import existing_spelling
from vaultkit.index.snapshots import DiskView
from vaultkit.markdown import fields
from vaultkit.markdown.editing.settings_file import set_entries
from vaultkit.markdown.model import Value
from vaultkit.markdown.paths import in_private_folder, is_hidden
from vaultkit.markdown.secrets import redact
from vaultkit.writer.changeset import Result
from vaultkit.writer.manager import TransactionManager


def adopt(
    manager: TransactionManager, name: str | None, kind: str, *, where: str | None, backlinks: bool
) -> Result:
    """Mark a folder, or the pages that meet a condition, as durable. The result has all their findings."""
    if (name is None) == (where is None):
        raise VaultError(
            "give either a folder or a condition, such as --where 'tags = person'; "
            "a condition may name a folder: 'folder = People and tags = person'"
        )
    root, how = manager.storage.root, Adopted(fields.as_word(kind), backlinks)
    with manager.begin("adopt", verbatim=True) as changeset:
        settings = changeset.view.settings
        if where is None:
            section, key = "adopted", _folder(root, settings, name or "")
        else:
            section, key = "adopted_where", _condition(settings, where)
        if how.type not in settings.types:
            raise VaultError(f"{kind!r} is not a durable type; use one of: {', '.join(settings.types)}")
        if changeset.read(SETTINGS_FILE) is None:
            changeset.create(SETTINGS_FILE, f"format: {FORMAT}\n".encode())
        if getattr(settings, section).get(key) != how:
            entry: dict[str, Value] = {"type": how.type, **({"backlinks": True} if backlinks else {})}
            changeset.edit(SETTINGS_FILE, lambda data: set_entries(data, section, {key: entry}))
        adopting = load_settings(root, changeset.content(SETTINGS_FILE))
        changeset.message = f"Adopt {key} as {how.type} pages"
    view = DiskView(manager.storage.index, adopting, root)
    found = _findings_in(view, key) if where is None else _findings_where(view, key)
    return changeset.result._replace(findings=tuple(found))


def _findings_in(view: View, folder: str) -> list[Finding]:
    view.load(paths := sorted(path for path in view.files if inside(path, folder)))
    return check(view, paths)


def _condition(settings: Settings, where: str) -> str:
    """Return a condition as a key of the settings: the one that they have, if it means the same."""
    wanted = read_adoption(where)
    known = (text for text in settings.adopted_where if stored_condition(text) == wanted)
    return next(known, " ".join(where.strip().splitlines()))


def _findings_where(view: View, where: str) -> list[Finding]:
    """Return the findings of the pages that a condition adopts, or a warning that says why there is none."""
    met = {path: conditions_met(view.settings, path, view.page(path)) for path in view.pages("durable")}
    matching = [path for path in met if where in met[path] and is_adoptable(view.settings, path)]
    if paths := [path for path in matching if met[path][0] == where]:
        return check(view, paths)
    if matching:
        why = f"its pages keep the type of `{met[matching[0]][0]}`, which comes first"
    else:
        unknown = unknown_names(view, stored_condition(where).terms(), [], is_empty=True)
        why = next(unknown, "none of your notes meets it")
    hint = "change or remove it under `adopted_where`, or run `vault undo`"
    return [Finding(SETTINGS_FILE, 1, "warning", "no-match", redact(f"this adopts no page yet: {why}"), hint)]


def _folder(root: Path, settings: Settings, name: str) -> str:
    place = root / name.replace("\\", "/")
    if place.resolve() == root or not place.resolve().is_relative_to(root):
        raise VaultError(f"{name!r} is not a folder inside the vault; name one such as Notes/People")
    folder = existing_spelling(root, place.resolve().relative_to(root).as_posix())
    if not (root / folder).is_dir() or is_hidden(folder):
        raise VaultError(f"there is no visible folder {folder} in {root}; give its path from there")
    if in_private_folder(f"{folder}/"):
        raise RefusedError(f"{folder} is private and outside git; move its pages to another folder first")
    tier = settings.tier(f"{folder}/")
    if tier == "durable" and not settings.adoption(f"{folder}/"):
        raise RefusedError(f"{folder} is durable already; to relax its rules, set `folder_rules`")
    if tier not in ("durable", "other"):
        raise RefusedError(f"{folder} holds {tier} pages, which cannot be durable; choose another folder")
    return folder
