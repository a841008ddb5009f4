"""Adding a citation to the passages that lack one: below each section, or inline."""

import re
from collections.abc import Collection

from vaultkit.errors import VaultError
from vaultkit.markdown.editing.layout import insert_block
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.body import read_body
from vaultkit.markdown.reading.markdown import Document, Lines, end_of_line
from vaultkit.markdown.splice import Splice, apply_splices

_BLOCK_ID_BELOW = re.compile(rb"\s*+\^[A-Za-z0-9-]++[ \t\r]*+(?:\n|\Z)(?=[ \t\r]*(?:\n|\Z)|#+ )")


# What must stay last on its line: a block id, or a hard line break.
LINE_END = lazy_pattern(rb"(?:[ \t]\^[A-Za-z0-9-]+|\\)?[ \t\r\n]*\Z")


def cite(data: bytes, citation: str) -> bytes:
    """Put a `[Source: …]` on a line of its own below the last uncited passage of each section."""
    body = read_body(data)
    last = {passage.section: passage.block for passage in body.claims().uncited()}
    if not last:
        return data
    splices = []
    for block in last.values():
        at = below_block_id(body.document, body.document.end_of(block))
        splices.append(Splice(at, at, insert_block(data, at, citation)))
    cited = apply_splices(data, splices)
    if read_body(cited).claims().uncited():
        raise VaultError("the citation would not count: it should be one line, `[Source: …]`")
    return cited


def below_block_id(document: Document, end: int) -> int:
    """Return a block's end, or that of the `^id` below it, which must stay next to its block."""
    block_id = _BLOCK_ID_BELOW.match(document.visible, end)
    return block_id.end() if block_id else end


def cite_inline(data: bytes, lines: Collection[int], citation: str, old: bytes) -> bytes:
    """Add a citation to the uncited passages that start on some lines.

    In a list it goes on each item that `old`, an earlier text of the page, lacks.
    """
    body = read_body(data)
    claims, numbers, visible = body.claims(), Lines(data), body.document.visible
    uncited, old_lines = claims.uncited(), set(map(bytes.strip, old.splitlines()))
    chosen = [passage for passage in uncited if numbers.at(passage.start) in lines]
    splices = []
    for facts in map(claims.facts, chosen):
        written = ((end, data[start : end_of_line(data, end)].splitlines()) for start, end in facts)
        new = [end for end, part in written if not old_lines.issuperset(map(bytes.strip, part))]
        for end in new or [facts[-1][1]]:
            last = LINE_END.search(visible, end, end_of_line(data, end))
            at = last.start() if last else end
            splices.append(Splice(at, at, f" {citation}".encode()))
    cited = apply_splices(data, splices)
    if len(read_body(cited).claims().uncited()) != len(uncited) - len(chosen):
        raise VaultError("a citation would not count where the text ends; add `[Source: …]` by hand")
    return cited
