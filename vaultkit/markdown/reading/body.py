"""Reading a page's structure once, as the starting point for both parsing and editing."""

from functools import lru_cache
from typing import NamedTuple

from vaultkit.errors import VaultError
from vaultkit.markdown.model import MAX_PAGE_BYTES, Location
from vaultkit.markdown.reading.claims import Claims
from vaultkit.markdown.reading.frontmatter import Frontmatter, read_frontmatter
from vaultkit.markdown.reading.markdown import Document, Span, read_markdown
from vaultkit.markdown.reading.markers import generated_regions
from vaultkit.markdown.reading.timeline import Timeline, find_timelines


class Body(NamedTuple):
    """A page's frontmatter, Markdown structure, generated regions and timelines."""

    frontmatter: Frontmatter
    document: Document
    regions: list[tuple[str, Span]]
    generated: list[Span]
    timelines: list[Timeline]

    def claims(self) -> Claims:
        return Claims(self.document, self.generated, self.timelines[0].span if self.timelines else None)


def why_not_text(data: bytes) -> Location | None:
    """Return why the bytes can't be read as a page (too large, not UTF-8, binary), or None."""
    if len(data) > MAX_PAGE_BYTES:
        return Location(1, f"larger than {MAX_PAGE_BYTES >> 20} MB")
    try:
        data.decode()
    except UnicodeDecodeError as error:
        return Location(data.count(b"\n", 0, error.start) + 1, "not UTF-8")
    if (nul := data.find(b"\0")) >= 0:
        return Location(data.count(b"\n", 0, nul) + 1, "binary, or not UTF-8: it has a NUL byte")
    return None


@lru_cache(maxsize=3)  # an edit looks at its page several times, before and after
def read_body(data: bytes) -> Body:
    """Read a page's structure. Raise an error if it is not text."""
    if fault := why_not_text(data):
        raise VaultError(f"the page can't be edited, as it is {fault.what}; fix that first")
    frontmatter = read_frontmatter(data)
    document = read_markdown(data, frontmatter.body_start)
    regions = generated_regions(document)
    generated = [span for _, span in regions]
    return Body(frontmatter, document, regions, generated, find_timelines(document, generated))
