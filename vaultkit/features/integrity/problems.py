"""The results of an integrity run: problems, the repairs proposed for them, and their cache between runs."""

import datetime
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple, TypeAlias

from vaultkit.resolvers import records
from vaultkit.resolvers.contract import Resolution
from vaultkit.resolvers.state import ResolverState
from vaultkit.review.ticks import digest

Kind: TypeAlias = Literal["bare-tweet", "dead-url", "unverified", "unchecked-url"]
Status: TypeAlias = Literal["open", "repaired", "review", "dismissed"]

PREFIX = "integrity/1/"  # the number is that of the values' format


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


class ResultCache:
    """A key-value store whose entries expire."""

    def __init__(self, state: ResolverState) -> None:
        self._state = state

    def recall(self, names: Iterable[str]) -> dict[str, Any]:
        with self._state.opened() as db:
            return {name: found.value for name in names if (found := records.cached(db, PREFIX + name))}

    def keep(self, values: Mapping[str, Any], seconds: float) -> None:
        """Store the values for so many seconds, in one transaction."""
        now = datetime.datetime.now().astimezone()
        with self._state.opened() as db:
            for name, value in values.items():
                records.keep(db, PREFIX + name, Resolution("integrity", value, 1, "", now, 0, None), seconds)
