"""Checks that the caller may change the page that an operation names."""

from vaultkit.checks.daily import daily_day
from vaultkit.errors import RefusedError, unreadable_page
from vaultkit.markdown import fields
from vaultkit.markdown.paths import is_markdown
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.daily_notes import ensure_daily_note
from vaultkit.writer.revisions import text_at_revision


def writable(changeset: Changeset, name: str, revision: str | None = None) -> str:
    """Return the named file's path. Raise if the caller may not write it, or `revision` is stale."""
    path = changeset.actor.find(changeset.view, name)
    changeset.actor.require_write(changeset.view, path)
    if revision is not None:
        text_at_revision(changeset, path, revision)
    return path


def editable(changeset: Changeset, name: str, revision: str | None = None) -> str:
    """Return the named page's path. Raise unless it is `writable` and is Markdown that can be parsed.

    A `daily:` name's note is made if it is missing.
    """
    if day := daily_day(name):
        ensure_daily_note(changeset, day)
    path = writable(changeset, name, revision)
    page = changeset.view.page(path)
    if not is_markdown(path):
        raise RefusedError(f"{path} is not a markdown page")
    if page.unreadable:
        raise unreadable_page(path, page.unreadable.line, page.unreadable.what, RefusedError)
    if fields.is_plugin_data(path, page):
        raise RefusedError(f"{path} is a plugin's data;", code="plugin-data", hint="edit it in Obsidian")
    return path


def require_revision(changeset: Changeset, path: str, revision: str | None) -> None:
    """Refuse an agent that passed no revision for a page that existed before the transaction."""
    is_old = changeset.original(changeset.origins.get(path, path)) is not None
    if not changeset.actor.is_owner and revision is None and is_old:
        raise RefusedError(
            f"to replace or delete text in {path},",
            code="revision-needed",
            hint="pass the `revision` that `vault show` gave",
        )


def require_right_to_erase(changeset: Changeset, path: str, revision: str | None) -> None:
    """Refuse an agent that would erase text without having seen all of the page."""
    require_revision(changeset, path, revision)
    if not changeset.actor.sees_all_of(changeset.view, path, changeset.content(path)):
        raise RefusedError(
            f"{path} holds a link that {changeset.actor.label} cannot see; add to its timeline instead"
        )
