"""Telling an agent, while it can still correct it, that triage will hold a draft."""

from vaultkit.writer.changeset import Changeset
from vaultkit.writer.reporting import warn


def warn_of_holds(changeset: Changeset) -> None:
    """For each of its own drafts that an agent's transaction has made or changed."""
    view, actor = changeset.view, changeset.actor
    for path in [] if actor.is_owner else [edit.path for edit in changeset.edits()]:
        if path in view.files and view.settings.tier(path) == "intake" and actor.owns(view, path):
            from vaultkit.features.intake.adding import reasons_to_hold

            for reason in reasons_to_hold(changeset, path):
                warn(changeset, path, "held", f"triage will hold this draft: {reason}")
