"""The words by which a claim and a source are compared."""

import Stemmer

from vaultkit.search.words import tokens

_STEMMER = Stemmer.Stemmer("en")


def terms(text: str) -> list[str]:
    """Return the stem of each word."""
    return list(_STEMMER.stemWords(tokens(text)))
