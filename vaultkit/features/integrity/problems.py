"""The results of an integrity run: problems, and the repairs proposed for them."""

from typing import Literal, NamedTuple, TypeAlias

from vaultkit.review.ticks import digest

Kind: TypeAlias = Literal["bare-tweet", "dead-url", "unverified", "unchecked-url"]
Status: TypeAlias = Literal["open", "repaired", "review", "dismissed"]


class Repair(NamedTuple):
    """An edit to one place in a page. The place is identified by content, so it survives other edits."""

    kind: str
    key: str  # a digest of the sentence or the URL
    text: str  # a tweet's citation, or a link to an archived copy

    @property
    def mark(self) -> str:
        """A digest of the repair, which identifies it in commit trailers and on the review page."""
        return digest(*self)


class Problem(NamedTuple):
    """A tweet mentioned without its URL, or a doubtful URL, at one line of a page."""

    kind: Kind
    path: str
    line: int
    subject: str  # the sentence, or the URL
    key: str
    detail: str = ""
    repair: str | None = None  # what would be added; empty where a mark is taken away
    confidence: float = 0.0
    status: Status = "open"


def proposed(problem: Problem) -> Repair:
    return Repair(problem.kind, problem.key, problem.repair or "")


class Inspection(NamedTuple):
    """The result of an integrity run."""

    problems: list[Problem]
    urls: int  # how many different ones the pages hold that may be checked
    cost: float  # US dollars
    commits: list[str]
    notes: list[str]  # why a part of the work was left for another run
