"""`vault index`: bringing the index up to date."""

from contextlib import suppress
from typing import NamedTuple

from vaultkit.checks.counting import counted_pages
from vaultkit.errors import VaultError
from vaultkit.git.history import write_commit_graph
from vaultkit.git.undone import read_undos
from vaultkit.storage import Storage


class IndexSummary(NamedTuple):
    """What the index holds, and how much of it was just updated."""

    pages: int  # as `list` counts them: without templates and the like
    files: int
    parsed: int  # the pages that had to be read just now
    file: str
    embedded: int = 0  # the sections that were given a vector just now


def update_index(storage: Storage, *, rebuild: bool) -> IndexSummary:
    """Parse the pages that changed or, with `rebuild`, all of them."""
    if rebuild:
        storage.index.empty()
    added = storage.index.added
    view = storage.disk()
    pages, parsed = len(counted_pages(view)), storage.index.added - added
    return IndexSummary(pages, len(view.files), parsed, str(storage.index.file))


def index_history(storage: Storage) -> None:
    """Prepare for questions about history. A vault without git has none."""
    with suppress(VaultError):
        write_commit_graph(repo := storage.require_repository())
        read_undos(repo)
