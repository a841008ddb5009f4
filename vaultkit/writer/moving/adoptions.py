"""Updating the conditions of `adopted_where` when a tag, page or folder that they name is renamed."""

from collections.abc import Callable, Iterable

from vaultkit.checks.adoption import conditions_met, is_adoptable, stored_condition
from vaultkit.checks.view import View
from vaultkit.config import SETTINGS_FILE
from vaultkit.config.reading import read_settings
from vaultkit.errors import RefusedError
from vaultkit.markdown import fields
from vaultkit.markdown.conditions import Comparison, replace_values
from vaultkit.markdown.editing.settings_file import replace_entries
from vaultkit.markdown.paths import stem_of
from vaultkit.markdown.renaming import Renaming
from vaultkit.markdown.resolve import typed_target
from vaultkit.writer.changeset import Changeset


def moved_value(renaming: Renaming, term: Comparison) -> str | None:
    """Return a term's value after a move, if it names what moved."""
    if term.key.lower() in ("path", "folder"):
        return renaming.path(term.value)
    name = renaming.name(stem_of(typed_target(term.value) or term.value))
    return f"[[{name}]]" if name and term.value.startswith("[[") else name


def update_adoptions(changeset: Changeset, renamed: Callable[[Comparison], str | None]) -> None:
    """Rewrite each condition that would otherwise lose pages. `renamed` gives a term's new value."""
    view, followed = changeset.view, dict[str, str]()
    for old in view.settings.adopted_where:
        new = replace_values(old, renamed)
        if new == old or new in view.settings.adopted_where:
            continue
        found = _matching(view, new, changeset.pages) - _matching(view, old, changeset.pages)
        if _matching(changeset.base, old, (changeset.origins.get(path, path) for path in found)):
            # Pages that have the name as plain text, and not as a link, still have the old one.
            durable = view.pages("durable")
            is_used = any(old in conditions_met(view.settings, path, view.page(path)) for path in durable)
            followed[old] = f"{old} or {new}" if is_used else new
    if not followed:
        return
    if not changeset.actor.is_owner:
        raise RefusedError(f"{SETTINGS_FILE} adopts pages by that name, so only the owner can change it")
    changeset.edit(
        SETTINGS_FILE, lambda data: replace_entries(data, "adopted_where", followed.get, keys=True)
    )
    changeset.use_settings(read_settings(changeset.content(SETTINGS_FILE), view.settings.obsidian))


def _matching(view: View, condition: str, paths: Iterable[str]) -> set[str]:
    """Return those of the paths whose pages the condition would adopt."""

    def holds(path: str) -> bool | None:
        return stored_condition(condition).holds(lambda key: fields.query_values(path, view.page(path), key))

    return {
        path for path in paths if path in view.files and is_adoptable(view.settings, path) and holds(path)
    }
