"""Collecting the pages that agents leave in their outboxes."""

from collections.abc import Callable, Iterator
from pathlib import Path

from vaultkit.errors import VaultError, explain
from vaultkit.pages.model import MAX_PAGE_BYTES
from vaultkit.pages.names import title_name
from vaultkit.pages.paths import is_markdown, stem_of
from vaultkit.store.machine import load_grants
from vaultkit.workflows.triage.intake import as_draft
from vaultkit.writer.desk import Desk
from vaultkit.writer.slugs import add_page
from vaultkit.writer.untrusted import defuse_draft


def collect_outboxes(desk: Desk, is_ready: Callable[[Path], bool]) -> Iterator[str]:
    """Move the pages in agents' outboxes to intake, and say what was taken out of them or why they stay."""
    for agent, grant in load_grants(desk.storage.root).items():
        for file in sorted(grant.outbox.glob("*")) if grant.outbox else ():
            if is_markdown(file.name) and file.name[0] != "." and file.is_file() and not file.is_symlink():
                try:
                    if is_ready(file):
                        yield from _collect(desk, agent, file)
                except (VaultError, OSError) as error:
                    yield f"{file} stays in the outbox: {explain(error)}"


def _collect(desk: Desk, agent: str, file: Path) -> list[str]:
    with file.open("rb") as opened:
        data = opened.read(MAX_PAGE_BYTES + 1)
    with desk.work("collect", f"Collect a draft from {agent}'s outbox", agent=agent) as work:
        stem = title_name(stem_of(file.name))  # the name may be the page's only title
        path = add_page(work, work.view.settings.folders.intake, stem, as_draft(work.actor, data, "", {}))
        defuse_draft(work, path)
        # After a crash between the commit and the removal below, the draft is there already.
        earlier = (other for other in work.base.paths("intake") if stem_of(other).startswith(stem))
        if any(work.read(other) == work.content(path) for other in earlier):
            work.write(path, None)
    if not desk.dry_run and file.read_bytes() == data:
        file.unlink()
    return [
        f"{one.path}: {one.message}" for one in work.result.findings if one.rule in ("defused", "left-out")
    ]
