"""Collecting the pages that agents leave in their outboxes."""

from collections.abc import Callable, Iterator
from pathlib import Path

from vaultkit.disk.machine import load_grants
from vaultkit.errors import VaultError, explain
from vaultkit.features.intake.adding import as_draft
from vaultkit.markdown import fields
from vaultkit.markdown.model import MAX_PAGE_BYTES
from vaultkit.markdown.names import title_name
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import is_markdown, stem_of
from vaultkit.writer.changeset import Workspace
from vaultkit.writer.manager import Desk
from vaultkit.writer.names import unused_path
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
        stem, page = title_name(stem_of(file.name)), parse(data)
        path = unused_path(work, work.view.settings.folders.intake, stem)
        if not _is_collected(work, path, stem, data):
            # If the name was the page's only title, and has had to take a number, the text gets the title.
            is_lost = fields.title(path, page) != fields.title(f"{stem}.md", page)
            _put(work, path, data, title=stem if is_lost else "")
    if not desk.dry_run and file.read_bytes() == data:
        file.unlink()
    return [
        f"{one.path}: {one.message}" for one in work.result.findings if one.rule in ("defused", "left-out")
    ]


def _put(work: Workspace, path: str, data: bytes, title: str) -> None:
    work.create(path, as_draft(work.actor, data, title, {}))
    defuse_draft(work, path)


def _is_collected(work: Workspace, free: str, stem: str, data: bytes) -> bool:
    """Whether intake has the draft already, as after a crash between its commit and the file's removal."""
    earlier = {work.read(path) for path in work.view.paths("intake") if stem_of(path).startswith(stem)}
    for title in ("", stem) if earlier else ():
        with work.step(keep=False):
            _put(work, free, data, title)
            if work.content(free) in earlier:
                return True
    return False
