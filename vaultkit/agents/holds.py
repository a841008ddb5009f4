"""Warning an agent that triage will hold its draft for review, while it can still correct it."""

from vaultkit.writer.changeset import Changeset
from vaultkit.writer.reporting import warn


def warn_of_holds(changeset: Changeset) -> None:
    """Add a warning for each reason to hold one of the agent's own drafts that this changeset writes."""
    view, actor = changeset.view, changeset.actor
    for path in [] if actor.is_owner else [edit.path for edit in changeset.edits()]:
        if path in view.files and view.settings.tier(path) == "intake" and actor.owns(view, path):
            from vaultkit.features.intake.adding import reasons_to_hold

            for reason in reasons_to_hold(changeset, path):
                warn(changeset, path, "held", f"triage will hold this draft: {reason}")
