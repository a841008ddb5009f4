"""Keeping private pages' names out of commit messages, since pushed history can't be taken back."""

from collections.abc import Collection
from functools import partial

from vaultkit.checks.view import View, sidecar_page
from vaultkit.markdown import fields
from vaultkit.markdown.paths import in_private_folder
from vaultkit.privacy.redaction import private_names, without_names

PRIVATE_CHANGE = "Change private pages"


def commit_message(
    before: View, after: View, paths: Collection[str], message: str, *, relinks: bool = False
) -> str:
    """Return a message that is safe for this change. `relinks` means that edits only rewrote links."""
    pages = {sidecar_page(path) or path for path in paths}
    touched = [path for path in pages if path in before.files or path in after.files]
    private = [
        path for path in touched if any(path in one.files and one.is_private(path) for one in (before, after))
    ]
    if private:
        stay = all(path in before.files and path in after.files for path in private)
        # A private page that changes along with shared ones has gained or lost a back-link, or the like.
        is_side_effect = len(private) < len(touched) and (relinks or not any(map(in_private_folder, private)))
        switched = any(before.is_private(path) != after.is_private(path) for path in private)
        if switched or not (stay and is_side_effect):
            return PRIVATE_CHANGE
    names = set()
    for view in (before, after):
        linked = (target for path in touched if path in view.files for target in view.linked(path))
        for path in filter(view.is_private, {*private, *linked}):
            names |= {path, *fields.names(path, view.page(path))}
    return without_names(message, names, partial(private_names, after, ""))
