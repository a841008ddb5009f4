"""Checks for syncing: file names work on every device, and no conflict is left unresolved."""

from collections.abc import Iterator

from vaultkit.checks import Violation
from vaultkit.checks.view import View
from vaultkit.markdown.names import is_utf8, why_not_portable
from vaultkit.markdown.paths import conflict_original, name_of


def file_names(view: View, path: str) -> Iterator[Violation]:
    """Report a name that is not portable, or that differs from another only in case or Unicode form."""
    if reason := why_not_portable(path):
        hint = "rename it with `vault mv`" if is_utf8(path) else "rename it in a file manager"
        yield Violation("file-name", 1, reason, hint, "unportable", agent_hint="choose another name")
    if len(view.resolver.namesakes(path)) > 1:
        for other in view.resolver.spellings(path):
            if other != path:
                message = f"{other} differs only in letter case or Unicode form"
                hint = "rename one: Windows and macOS keep only one of them"
                yield Violation("file-name", 1, message, hint, "clash", agent_hint="choose another name")


def sync_conflict(view: View, path: str) -> Iterator[Violation]:
    """Report a sync service's conflict copy."""
    if not (original := view.original_of(path)):
        return
    name, message = name_of(original), "a sync service kept this copy of conflicting edits"
    if not conflict_original(path):
        message = f"this looks like iCloud's conflict copy of {name}"
        hint = "take over what it adds and delete it, or rename it if it is a note of its own"
    elif original in view.files:
        hint = f"merge it into {name}, then delete it"
    else:
        hint = f"{name} was moved or deleted; take over what this copy adds, then delete it"
    yield Violation("sync-conflict", 1, message, hint)


def conflict_markers(view: View, path: str) -> Iterator[Violation]:
    for line in view.page(path).conflicts:
        hint = "keep the text that you want, and delete the lines of <<<<<<<, ======= and >>>>>>>"
        yield Violation("conflict-markers", line, "git left both sides of a conflict here", hint, "markers")
