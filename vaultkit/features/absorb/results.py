"""What absorbing reports."""

from typing import NamedTuple

from vaultkit.errors import Finding


class Entry(NamedTuple):
    """A timeline entry. `page` may be a new draft."""

    page: str
    date: str
    quote: str  # verbatim from the source
    source: str
    line: int  # in the source
    speaker: str | None = None
    summary: str | None = None  # a language model's wording, which the source supports


class NewTask(NamedTuple):
    """A task, with the page that holds its box."""

    path: str
    text: str
    owner: str | None
    due: str | None
    source: str


class Decision(NamedTuple):
    """A decision, with the daily note that records it."""

    path: str
    date: str
    quote: str
    source: str


class Draft(NamedTuple):
    """A draft for a person or organization that had no page."""

    path: str
    name: str
    type: str


class Question(NamedTuple):
    """A name that was not guessed, with the pages that it may mean."""

    name: str
    pages: tuple[str, ...]
    quote: str
    source: str


class Absorbed(NamedTuple):
    """What some sources added or, unless they were applied, would add."""

    entries: list[Entry]
    tasks: list[NewTask]
    drafts: list[Draft]
    decisions: list[Decision]
    questions: list[Question]
    notes: list[str]  # what was left out, and why
    dropped: int = 0  # a language model's sentences that failed the evidence check
    commit: str | None = None
    changed: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()

    @classmethod
    def empty(cls) -> "Absorbed":
        return cls([], [], [], [], [], [])

    def joined(self, other: "Absorbed") -> "Absorbed":
        """Return this result with another's lists after its own."""
        lists = {
            key: own + getattr(other, key) for key, own in self._asdict().items() if isinstance(own, list)
        }
        return Absorbed(**self._asdict() | lists)
