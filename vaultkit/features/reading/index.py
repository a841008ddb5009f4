"""`vault index`: bringing the index up to date."""

from typing import NamedTuple

from vaultkit.checks.counting import counted_pages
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
