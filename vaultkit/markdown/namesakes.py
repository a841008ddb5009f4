"""Telling two people or organizations with nearly the same name from one that has two pages."""

from itertools import product

from vaultkit.markdown import fields
from vaultkit.markdown.labels import labels_of
from vaultkit.markdown.model import Page
from vaultkit.markdown.names import name_key

_NAMED_TYPES = ("person", "organization")
_SHORTEST_WORD = 4  # shorter ones are mostly articles and prepositions
_STEM_LETTERS = 5
_IN_COMMON = 1 / 3  # of the words of the shorter summary


def are_different_entities(path: str, page: Page, other_path: str, other: Page) -> bool:
    """Whether pages with similar names, such as Daniel and Daniela Ruiz, show that they are about two.

    They don't if the names have the same letters, or if they share an address or much of their summaries.
    """
    if not any(fields.word(one, "type") in _NAMED_TYPES for one in (page, other)):
        return False
    labels, others = labels_of(page), labels_of(other)
    keys = labels.name_keys(path), others.name_keys(other_path)
    if any(sorted(a.replace(" ", "")) == sorted(b.replace(" ", "")) for a, b in product(*keys)):
        return False
    if set(labels.identities) & set(others.identities):
        return False
    names = _stems(" ".join(keys[0] | keys[1]))
    fewer, more = sorted((_stems(_summary(one)) - names for one in (page, other)), key=len)
    return len(fewer & more) < _IN_COMMON * len(fewer)


def _summary(page: Page) -> str:
    return f"{fields.text(page, 'description')} {page.first_sentence}"


def _stems(text: str) -> set[str]:
    return {word[:_STEM_LETTERS] for word in name_key(text).split() if len(word) >= _SHORTEST_WORD}
