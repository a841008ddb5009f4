"""Writing the status into today's daily note."""

from datetime import datetime
from functools import partial

from vaultkit.errors import VaultError
from vaultkit.features.health.status import Figures, format_status
from vaultkit.markdown.editing.escaping import escape_markdown
from vaultkit.markdown.editing.regions import with_region
from vaultkit.privacy.views import RedactedView
from vaultkit.writer.changeset import Result
from vaultkit.writer.daily_notes import ensure_daily_note
from vaultkit.writer.manager import TransactionManager

REGION = "status"


def write_status(manager: TransactionManager, now: datetime, requests: int) -> Result:
    """Write the status into today's note, replacing an earlier one. Private pages are left out."""
    with manager.begin("status", f"Write the status of {now:%Y-%m-%d}") as changeset:
        path = ensure_daily_note(changeset, now.date(), now.time())
        if not changeset.view.is_editable(path):
            raise VaultError(f"{path} can't take the status: it is unreadable, or not this vault's to write")
        view = changeset.view
        shared = RedactedView(view, view.is_shared, changeset.peek, {})
        status = Figures(view, changeset.repository, now.date(), view.is_shared).status(requests, shared)
        # Names and not links: a draft is soon gone, and the note stays for years.
        lines = "\n".join(
            f"- **{heading}:** {escape_markdown(text)}" for heading, text in format_status(status)
        )
        changeset.edit(path, partial(with_region, name=REGION, text=f"## Vault status\n\n{lines}"))
    return changeset.result
