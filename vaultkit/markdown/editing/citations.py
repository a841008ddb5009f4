"""Adding a citation to everything that a page states without a source, as promotion does."""

import re

from vaultkit.errors import VaultError
from vaultkit.markdown.editing.layout import insert_block
from vaultkit.markdown.reading.body import read_body
from vaultkit.markdown.splice import Splice, apply_splices

_BLOCK_ID_BELOW = re.compile(rb"\s*+\^[A-Za-z0-9-]++[ \t\r]*+(?:\n|\Z)(?=[ \t\r]*(?:\n|\Z)|#+ )")


def cite(data: bytes, citation: str) -> bytes:
    """Put a `[Source: …]` on a line of its own below the last uncited passage of each section."""
    body = read_body(data)
    last = {passage.section: passage.block for passage in body.claims().uncited()}
    if not last:
        return data
    splices = []
    for block in last.values():
        at = body.document.end_of(block)
        if block_id := _BLOCK_ID_BELOW.match(body.document.visible, at):
            at = block_id.end()
        splices.append(Splice(at, at, insert_block(data, at, citation)))
    cited = apply_splices(data, splices)
    if read_body(cited).claims().uncited():
        raise VaultError("the citation would not count: it should be one line, `[Source: …]`")
    return cited
