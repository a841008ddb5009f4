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
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.names import unused_path
from vaultkit.writer.untrusted import sanitize_draft


def collect_outboxes(manager: TransactionManager, is_ready: Callable[[Path], bool]) -> Iterator[str]:
    """Move the pages in agents' outboxes to intake. Yield notes on what was removed or had to stay."""
    for agent, grant in load_grants(manager.storage.root).items():
        for file in sorted(grant.outbox.glob("*")) if grant.outbox else ():
            if is_markdown(file.name) and file.name[0] != "." and file.is_file() and not file.is_symlink():
                try:
                    if is_ready(file):
                        yield from _collect(manager, agent, file)
                except (VaultError, OSError) as error:
                    yield f"{file} stays in the outbox: {explain(error)}"


def _collect(manager: TransactionManager, agent: str, file: Path) -> list[str]:
    with file.open("rb") as opened:
        data = opened.read(MAX_PAGE_BYTES + 1)
    with manager.begin("collect", f"Collect a draft from {agent}'s outbox", agent=agent) as changeset:
        stem, page = title_name(stem_of(file.name)), parse(data)
        path = unused_path(changeset, changeset.view.settings.folders.intake, stem)
        if not _is_collected(changeset, path, stem, data):
            # If the name was the page's only title, and has had to take a number, the text gets the title.
            is_lost = fields.title(path, page) != fields.title(f"{stem}.md", page)
            _put(changeset, path, data, title=stem if is_lost else "")
    if not manager.dry_run and file.read_bytes() == data:
        file.unlink()
    return [
        f"{one.path}: {one.message}"
        for one in changeset.result.findings
        if one.rule in ("defused", "left-out")
    ]


def _put(changeset: Changeset, path: str, data: bytes, title: str) -> None:
    changeset.create(path, as_draft(changeset.actor, data, title, {}))
    sanitize_draft(changeset, path)


def _is_collected(changeset: Changeset, free: str, stem: str, data: bytes) -> bool:
    """Whether intake has the draft already, as after a crash between its commit and the file's removal."""
    earlier = {
        changeset.read(path) for path in changeset.view.paths("intake") if stem_of(path).startswith(stem)
    }
    for title in ("", stem) if earlier else ():
        with changeset.step(keep=False):
            _put(changeset, free, data, title)
            if changeset.content(free) in earlier:
                return True
    return False
