"""The few sentences of a source that an entailment model reads."""

from typing import NamedTuple

from vaultkit.evidence.sentences import Sentence
from vaultkit.evidence.source import Source

# The most sentences and characters of a premise. The model's time grows with them. In a short source even a
# sentence that shares one word with a claim may bear on it; in a long one such sentences are mostly noise.
SHORT_SOURCE = 3000  # characters
FROM_SHORT, FROM_LONG = (10, 1000), (6, 700)


class Premise(NamedTuple):
    """What a source says on a claim."""

    text: str
    quoted: list[Sentence]  # those that each add a word of the claim, or all if none does


def premise_for(claim: str, source: Source) -> Premise:
    """Return the closest sentences in their order, under the title, headings and speakers that it names.

    If no sentence has a word of the claim, the source's first ones are taken.
    """
    terms = source.read(claim)
    wanted = {term.key for term in terms if term.is_content}
    picked: list[int] = []
    most, room = FROM_SHORT if len(source.text) <= SHORT_SOURCE else FROM_LONG
    for at in source.closest(terms, most) or range(len(source.sentences))[:most]:
        if len(source.sentences[at].text) <= room or not picked:
            picked.append(at)
            room -= len(source.sentences[at].text)
    parts = [source.title] if any(term.key in wanted for term in source.title_terms) else []
    context = ""
    for at in sorted(picked):
        sentence = source.sentences[at]
        if sentence.context != context and any(term.key in wanted for term in source.contexts[at]):
            context = sentence.context
            if context not in parts[-1:]:
                parts.append(context)
        parts.append(sentence.text.strip())
    text = " ".join(part if part.endswith(tuple('.!?:"”')) else f"{part}." for part in parts)
    places = [source.places(term) for term in terms if term.is_content]
    firsts = {next((at for at in picked if at in own), None) for own in places}
    return Premise(text, [source.sentences[at] for at in picked if at in firsts or not any(places)])
