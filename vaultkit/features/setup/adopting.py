"""`vault adopt`: apply the rules for durable (long-term) pages to an existing folder. No page is edited."""

from pathlib import Path

from vaultkit.checks.runner import check
from vaultkit.config import FORMAT, SETTINGS_FILE, Adopted, Settings, inside
from vaultkit.disk.settings import load_settings
from vaultkit.errors import RefusedError, VaultError
from vaultkit.features.setup.template import existing_spelling
from vaultkit.index.snapshots import DiskView
from vaultkit.markdown import fields
from vaultkit.markdown.editing.settings_file import set_entries
from vaultkit.markdown.model import Value
from vaultkit.markdown.paths import in_private_folder, is_hidden
from vaultkit.writer.changeset import Result
from vaultkit.writer.manager import TransactionManager


def adopt(manager: TransactionManager, name: str, kind: str, *, backlinks: bool) -> Result:
    """Mark a folder as durable, with pages of type `kind`. The result has all of the folder's findings."""
    root = manager.storage.root
    with manager.begin("adopt", verbatim=True) as changeset:
        settings = changeset.view.settings
        folder, how = _folder(root, settings, name), Adopted(fields.as_word(kind), backlinks)
        if how.type not in settings.types:
            raise VaultError(f"{kind!r} is not a durable type; use one of: {', '.join(settings.types)}")
        if changeset.read(SETTINGS_FILE) is None:
            changeset.create(SETTINGS_FILE, f"format: {FORMAT}\n".encode())
        if settings.adopted.get(folder) != how:
            entry: dict[str, Value] = {"type": how.type, **({"backlinks": True} if backlinks else {})}
            changeset.edit(SETTINGS_FILE, lambda data: set_entries(data, "adopted", {folder: entry}))
        adopting = load_settings(root, changeset.content(SETTINGS_FILE))
        changeset.message = f"Adopt {folder} as {how.type} pages"
    view = DiskView(manager.storage.index, adopting, root)
    paths = sorted(path for path in view.files if inside(path, folder))
    view.load(paths)
    return changeset.result._replace(findings=tuple(check(view, paths)))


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
