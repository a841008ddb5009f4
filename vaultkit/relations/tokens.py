"""Splits a sentence or a question into tokens, each with a one-letter tag that the grammar's patterns match.

E a page            U another name        D a date        V, R, N a relation's verb, role or noun
x any other word    v ... in the past tense              The tags of the small words are in `_SMALL_WORDS`.
"""

import re
from collections.abc import Callable, Iterator
from datetime import date
from typing import NamedTuple, TypeAlias

from vaultkit.markdown.dates import MONTHS
from vaultkit.relations.statements import SLOT, as_date
from vaultkit.relations.vocabulary import PREPOSITIONS, Cue, Vocabulary, is_past, stem, stems

_SMALL_WORDS = {
    # adverbs and auxiliaries, which change nothing
    "a": "also, now, still, currently, then, later, recently, just, already, both, all, each, too, first,"
    "again, since, today, yesterday, soon, even, ever, not only, part-time, full-time, do, does, did, has,"
    "have, had, 've, went on to, together, these days, nowadays, right now, last week, last month, last year",
    # what joins a subject to its role
    "b": "is, are, am, was, were, be, been, being, 'm, 're, as, become, becomes, became, remain, remains,"
    "remained, serve, serves, served, serving, act, acts, acted, acting, appointed, named, elected, promoted,"
    "promoted to, takes over, took over, comes on, came on, came aboard, came in",
    "d": "a, an, the, this, these, those, some, several, another, one of, among, two, three, four",
    "e": "no longer, stop, stops, stopped, ceased, ceased to, anymore, any more, any longer, gave up",  # ends
    "f": "former, formerly, ex, previous, previously, once, used to, past, old, earlier, prior",
    "i": "he, she, they, i, we, you",
    "l": "include, includes, included, including, like, such as, namely, notably, called",  # opens a list
    # what is hoped, planned, supposed or only rumoured
    "m": "will, 'll, would, 'd, could, should, might, may, can, must, shall, going to, about to, set to,"
    "maybe, perhaps, possibly, probably, possible, potential, potentially, prospective, future, likely,"
    "unlikely, almost, nearly, candidate, aspiring, would-be, supposedly, allegedly, rumor, rumour, rumors,"
    "rumours, rumored, rumoured, offer, offered, invited, scheduled, asked, in talks, false, untrue, unclear",
    "n": "not, n't, never, no, nobody, neither, nor, none, cannot, without, instead of, rather than, yet to,"
    "passed on, turned down, absent, apologies, regrets, missed, skipped, unable",
    "o": "his, her, their, its, my, our, your",
    "p": ", ".join([*PREPOSITIONS.split(), "until, till, between, alongside, as of"]),
    "s": "'s, '",
    "t": "it, here, there, us, the company, the firm, the startup, the business, this company, the book",
    "v": "said, says, told, saw, knew, knows, heard, thinks, thought, sent, found out",
    "w": "who, which, whom",
    "y": "by",
    "&": "and, or, &, /, +, plus, as well as, along with, together with",
    ":": ":, (, —, –, -, →, |, =",
    ";": ';, but, while, whereas, although, though, because, when, where, after, before, that, so, whose, "',
    "?": "?, if, unless, whether, suppose, supposing, imagine, assuming",  # nothing in the sentence is a fact
    ",": "",
    ")": ")",
}
_TAGS = {phrase.strip(): tag for tag, phrases in _SMALL_WORDS.items() for phrase in phrases.split(",")}
_TAGS[","] = ","
_UNREAL_VERBS = stems(
    "hope want wish plan intend expect consider contemplate aim try seek apply interview dream think decline "
    "refuse reject fail deny doubt propose suggest recommend urge need pitch negotiate explore pretend look "
    "wonder agree promise cancel"
)
_MONTH = "|".join(f"{month[:3]}(?:{month[3:]}|t)?" for month in MONTHS.split())
_NTH = r"\d\d?(?:st|nd|rd|th)?"
_WORD = re.compile(
    rf"(?P<date>\b(?:\d{{4}}-\d\d(?:-\d\d)?|(?:{_NTH} (?:of )?)?(?:{_MONTH})\.? (?:{_NTH},? )?\d{{4}}"
    r"|\d{4})\b)"
    rf"|{SLOT}|\bex(?=-)|\w+?(?=n['’]t\b)|n['’]t\b|(?<=[\w.{SLOT}])['’](?:s|m|re|ve|d|ll)\b|(?<=s)['’](?!\w)"
    rf"|[$€£]?\w+(?:(?:-|[.,:](?=\d)|['’](?!(?:s|m|re|ve|d|ll|t)\b))\w+)*|[,;:()—–→|=&/+?\"“”]|(?<![\w{SLOT}])-|-(?=\d)",
    re.IGNORECASE,
)
_CURLY = str.maketrans("’“”", '\'""')


class Token(NamedTuple):
    """A word or a phrase."""

    tag: str
    text: str  # in lower case; for a date, its ISO form
    page: str | None = None
    cues: tuple[Cue, ...] = ()


Word: TypeAlias = re.Match[str]
# Given the words and a place among them, returns the length and the page of the name that starts there.
FindName: TypeAlias = Callable[[list[Word], int], tuple[int, str | None]]


def split_words(text: str) -> list[Word]:
    return list(_WORD.finditer(text))


def is_small_word(word: str) -> bool:
    return word in _TAGS


def tokenize(
    text: str, vocabulary: Vocabulary, find_name: FindName, today: date | None = None
) -> list[Token]:
    """Return the tokens of a text. Of a name, a cue and a small word, the longest wins."""
    found: list[Token] = []
    for token, following in _tokens(split_words(text), vocabulary, find_name):
        found.append(_settled(token, found, following) if token.cues else token)
    return found


def _tokens(words: list[Word], vocabulary: Vocabulary, find_name: FindName) -> Iterator[tuple[Token, str]]:
    """Yield each token, with the word that follows it."""
    lower, at = [word[0].lower().translate(_CURLY) for word in words], 0
    while at < len(words):
        named, page = find_name(words, at)
        cued, cues = vocabulary.longest(lower, at)
        small = next((size for size in (3, 2, 1) if " ".join(lower[at : at + size]) in _TAGS), 0)
        size = max(named, cued, min(small, len(words) - at), 1)
        phrase = " ".join(lower[at : at + size])
        if named == size:
            token = Token("E" if page else "U", phrase, page)
        elif cued == size:
            token = Token(_TAGS.get(phrase, ""), phrase, cues=tuple(cues))
        elif small and not (at and words[at][0] in ("May", "Will")):
            token = Token(_TAGS[phrase], phrase)
        elif words[at]["date"] and (day := as_date(phrase)):
            token = Token("D", day)
        elif at and words[at][0][0].isupper():
            token = Token("U", phrase)
        else:
            token = Token("m" if stem(phrase) in _UNREAL_VERBS else "v" if is_past(phrase) else "x", phrase)
        at += size
        yield token, lower[at] if at < len(lower) else ""


def _settled(token: Token, before: list[Token], following: str) -> Token:
    """Decide by its neighbours whether a cue is a verb, a role or a noun, and keep only those readings."""
    if token.tag:  # "is", as in "is at"
        return token
    verbs = tuple(cue for cue in token.cues if cue.form == "verb")
    others = tuple(cue for cue in token.cues if cue.form != "verb")
    last = before[-1] if before else Token("", "")
    head = token.text.split()[0]
    if head == "found" and not any(one.text == "did" for one in before):
        return Token("v", token.text)
    is_noun_place = last.tag in ("d", "o", "s") or last.text in ("as", "former") or following in (":", "of")
    if others and verbs and not is_past(head) and not head.endswith("ing"):
        follows_subject = last.tag in ("E", "i", "w", "a", "n", "m", "e") or last.text == "that"
        is_noun_place |= not follows_subject and (bool(before) or following != SLOT)
    if verbs and not is_noun_place and not (others and head.endswith("ing") and last.tag in ("x", "p", "")):
        return token._replace(tag="V", cues=verbs)
    if others:
        form = others[0].form
        return token._replace(
            tag="R" if form == "role" else "N", cues=tuple(c for c in others if c.form == form)
        )
    is_verb = (is_past(head) and following in ("by", "at", "in")) or (
        last.tag == "s" and head.endswith("ing")
    )
    return token._replace(tag="V", cues=verbs) if is_verb else Token("x", token.text)
