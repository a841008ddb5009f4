"""The result of parsing a page. It depends on the bytes alone, so it can be cached for any path."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Literal, NamedTuple, TypeAlias

MAX_PAGE_BYTES = 5 * 1024 * 1024
MAX_ATTACHMENT_BYTES = 10 * 1024 * 1024  # larger ones are not searched for secrets
NOTICE = "lifecycle"  # the region that stands between the title and the compiled truth

Value: TypeAlias = "str | int | float | bool | list[Value] | dict[str, Value] | None"
Place: TypeAlias = Literal["body", "property", "comment", "generated"]


class Link(NamedTuple):
    """A link or embed that stays inside the vault, with its escapes decoded."""

    target: str  # empty for the page itself
    anchor: str  # what follows the first '#'
    line: int
    place: Place = "body"
    embed: bool = False
    region: str = ""  # the NAME of the <!-- vault:NAME --> region that holds a generated link

    def __str__(self) -> str:
        return f"{self.target}#{self.anchor}" if self.anchor else self.target

    @property
    def shown(self) -> str:
        """The words that Obsidian shows for it if it has no label."""
        return " > ".join(filter(None, map(str.strip, str(self).split("#"))))


Reference: TypeAlias = Link | str  # what a citation refers to: a link into the vault, or a URL


class CitedClaim(NamedTuple):
    """A claim that is traced only if one of its references leads to a source in the vault."""

    line: int
    references: tuple[Reference, ...]  # none for a bare label


class Heading(NamedTuple):
    """A heading's level, text and line number."""

    level: int
    text: str
    line: int


class Checkbox(NamedTuple):
    """A list item with a box. Whether it is an open task depends on the vault's settings."""

    line: int
    status: str  # the character in the box
    text: str


class Location(NamedTuple):
    """A line, and what was found on it, for a check to report."""

    line: int
    what: str  # safe to show: never a secret or the page's own prose
    key: str = ""  # identifies it when lines shift


class SourceCoverage(NamedTuple):
    """Counts of a page's claims, citations and repetitions. Generated text is not counted."""

    claims: int = 0  # paragraphs, lists and timeline entries that state facts
    traced: int = 0  # claims that can be checked; in a parse, those that cite a URL or a work at first hand
    first_untraced: int = 0  # its line
    urls: int = 0  # different web addresses in first-hand citations and in footnotes
    entries: int = 0  # of the timeline
    blocks: int = 0  # paragraphs and list items that are long enough to compare
    repeats: int = 0  # blocks that say again what is above them


class Page(NamedTuple):
    """A parsed Markdown page or canvas. Lines count from 1, frontmatter included."""

    properties: Mapping[str, Value] = MappingProxyType({})
    property_lines: Mapping[str, int] = MappingProxyType({})
    unreadable: Location | None = None
    opening_heading: str = ""  # a level-1 heading that opens the body
    first_sentence: str = ""
    links: tuple[Link, ...] = ()
    headings: tuple[Heading, ...] = ()
    blocks: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    evidence: SourceCoverage = SourceCoverage()
    cited_claims: tuple[CitedClaim, ...] = ()
    tasks: tuple[Checkbox, ...] = ()  # without those that are ticked with an x
    conflicts: tuple[int, ...] = ()  # the line at which each conflict that git left unresolved opens
    query_words: tuple[str, ...] = ()  # the words in its Dataview, Bases and other queries
    secrecy: int = 1  # its place in SENSITIVITIES
    waivers: tuple[Location, ...] = ()  # the line that is waived, and the rule
    uncited: tuple[Location, ...] = ()
    bare_tweets: tuple[Location, ...] = ()
    timeline_faults: tuple[Location, ...] = ()
    secrets: tuple[Location, ...] = ()
    personal_data: tuple[Location, ...] = ()
    misread_values: tuple[Location, ...] = ()  # properties that lack the quotes to mean what they say

    @property
    def conflict_marker(self) -> int:
        """The line of the first conflict, or 0."""
        return next(iter(self.conflicts), 0)
