"""What a run finds, and the repairs that it proposes."""

from typing import Literal, NamedTuple, TypeAlias

from vaultkit.review.ticks import digest

Kind: TypeAlias = Literal["bare-tweet", "dead-url", "unverified", "unchecked-url"]
Status: TypeAlias = Literal["open", "repaired", "review", "dismissed"]


class Repair(NamedTuple):
    """A change to one place. The place is named by its content, so other edits and renames don't matter."""

    kind: str
    key: str  # a digest of the sentence or the URL
    text: str  # a tweet's citation, or a link to an archived copy

    @property
    def mark(self) -> str:
        return digest(*self)


class Problem(NamedTuple):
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
    problems: list[Problem]
    urls: int  # how many different ones the pages hold that may be checked
    cost: float  # US dollars
    commits: list[str]
    notes: list[str]  # why a part of the work was left for another run
