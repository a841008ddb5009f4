"""What a source can be found to say of a claim."""

from typing import Literal, NamedTuple, TypeAlias

Verdict: TypeAlias = Literal["supported", "contradicted", "unsupported", "unchecked"]


class Judgement(NamedTuple):
    """A verdict, with the source's words behind it."""

    verdict: Verdict
    quotes: tuple[str, ...] = ()  # verbatim from the source, in its order
    reason: str = ""  # for people, such as "the source says 1605, not 1987"
