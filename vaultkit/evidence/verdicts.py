"""What a source can be found to say of a claim."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias

from vaultkit.evidence.sentences import Sentence

Verdict: TypeAlias = Literal["supported", "contradicted", "unsupported", "unchecked"]


class Judgement(NamedTuple):
    """A verdict, with the source's words behind it."""

    verdict: Verdict
    quotes: tuple[str, ...] = ()  # verbatim from the source, in its order
    reason: str = ""  # for people, such as "the source says 1605, not 1987"
    is_provisional: bool = False  # the model could not be asked, so this must not be cached


class Inference(NamedTuple):
    """The probabilities that an entailment model gives a premise and a hypothesis."""

    entailment: float
    neutral: float
    contradiction: float


def quotes_of(sentences: Iterable[Sentence]) -> tuple[str, ...]:
    """Return sentences as they are written, in the order of their lines."""
    return tuple(dict.fromkeys(one.quote for one in sorted(sentences, key=lambda one: one.line)))
