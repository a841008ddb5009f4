"""Gives a claim its verdict: by code where that can tell, and otherwise by a model."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, Protocol

from vaultkit.errors import VaultError
from vaultkit.evidence.comparing import Comparison, compare
from vaultkit.evidence.source import Source
from vaultkit.evidence.verdicts import Judgement, quotes_of

RETRY_SECONDS = 300


class Case(NamedTuple):
    """A claim that is put to a model."""

    claim: str
    source: Source
    subject: str
    page: str
    is_private: bool
    comparison: Comparison


class JudgeModel(Protocol):
    """A model that judges claims. It is loaded when it is first asked."""

    identity: str  # for the keys of cached verdicts

    def judge(self, case: Case) -> Judgement:
        """Return a verdict, or raise VaultError if the model cannot be asked."""


class Outage:
    """Remembers for a while that a model is out of reach, so that not every claim waits for it."""

    def __init__(self, *kinds: type[VaultError]) -> None:
        self._kinds, self._message, self._until = kinds, "", 0.0

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Raise the last error again if it is recent. Otherwise run the block, and note its error."""
        if time.monotonic() < self._until:
            raise VaultError(self._message)
        try:
            yield
        except self._kinds as error:
            self._message, self._until = str(error), time.monotonic() + RETRY_SECONDS
            raise


def judge(
    claim: str,
    source: Source,
    *,
    subject: str = "",
    model: JudgeModel | None = None,
    page: str = "",
    is_private: bool = True,
) -> Judgement:
    """Judge a claim, as plain text, against a source. `subject` is the title of the claim's page.

    A paid model's cost counts against `page`. A hosted one is asked only if `is_private` is false.
    """
    found = compare(claim, source, subject)
    by_code = _judge_by_code(found)
    if not model or by_code.verdict == "supported":
        return by_code
    try:
        by_model = model.judge(Case(claim, source, subject, page, is_private, found))
    except VaultError as error:
        return by_code._replace(reason=by_code.reason or str(error), is_provisional=True)
    return by_code if by_model.verdict == "unchecked" and by_code.verdict != "unchecked" else by_model


def _judge_by_code(found: Comparison) -> Judgement:
    quotes = quotes_of(found.premise)
    if found.is_verbatim:
        return Judgement("supported", quotes)
    if found.conflicts:
        return Judgement("contradicted", quotes, "; ".join(found.conflicts))
    if found.missing:
        return Judgement("unsupported", quotes, f"the source does not mention {', '.join(found.missing)}")
    return Judgement("unchecked", quotes)
