"""Warning an agent of holds on its draft and of unsupported claims, while it can still correct them."""

from vaultkit.checks.sources import may_cite_text
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.reporting import warn


def warn_of_holds(changeset: Changeset) -> None:
    """Warn of each reason to hold an agent's own draft, and of each failing claim that it adds elsewhere."""
    view, actor = changeset.view, changeset.actor
    for edit in () if actor.is_owner else changeset.edits():
        if (path := edit.path) not in view.files:
            continue
        if view.settings.tier(path) == "intake" and actor.owns(view, path):
            from vaultkit.features.intake.adding import reasons_to_hold

            for reason in reasons_to_hold(changeset, path):
                warn(changeset, path, "held", f"triage will hold this draft: {reason}")
        elif may_cite_text(view.page(path)):
            from vaultkit.features.intake.evidence_gate import warn_of_claims

            warn_of_claims(changeset, path, changeset.original(edit.origin or path) or b"")
