"""Splits a sentence or a question into tokens, each with a one-letter tag that the grammar's patterns match.

E a page            U another name        D a date        V, R, N a relation's verb, role or noun
x any other word    v ... in the past tense              The tags of the small words are in `_SMALL_WORDS`.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

from vaultkit.markdown.dates import MONTHS
from vaultkit.markdown.english import NEGATIONS, is_past
from vaultkit.relations.entities import KINDS
from vaultkit.relations.statements import SLOT, as_date
from vaultkit.relations.vocabulary import (
    PREPOSITIONS,
    WORKS_AT,
    Cue,
    Vocabulary,
    singular,
    stem,
    stems,
)

_SMALL_WORDS = {
    # adverbs and auxiliaries, which change nothing
    "a": "at the moment, at present, at this time, so far, to date, thus far, at all, over, along, out,"
    "also, now, still, currently, then, later, recently, just, already, both, all, each, too, first, again,"
    "since, today, yesterday, soon, even, ever, not only, part-time, full-time, do, does, did, has, have,"
    "had, 've, went on to, together, these days, nowadays, right now, last week, last month, last year",
    # what joins a subject to its role
    "b": "is, are, am, was, were, be, been, being, 'm, 're, as, become, becomes, became, remain, remains,"
    "remained, serve, serves, served, serving, act, acts, acted, acting, appointed, named, elected,"
    "promoted, promoted to, takes over, took over, comes on, came on, came aboard, came in",
    "d": "a, an, the, this, these, those, some, several, another, one of, among, two, three, four",
    "e": "no longer, stop, stops, stopped, ceased, ceased to, anymore, any more, any longer, gave up",  # ends
    "f": "former, formerly, ex, previous, previously, once, used to, past, old, earlier, prior",
    "i": "he, she, they, i, we, you",
    "l": "include, includes, included, including, like, such as, namely, notably, called",  # opens a list
    # what is hoped, planned, supposed or only rumoured
    "m": "will, 'll, would, 'd, could, should, might, may, can, must, shall, going to, about to, set to,"
    "maybe, perhaps, possibly, probably, possible, potential, potentially, prospective, future, likely,"
    "unlikely, almost, nearly, candidate, aspiring, would-be, supposedly, allegedly, rumor, rumour, rumors,"
    "rumours, rumored, rumoured, offer, offered, invited, scheduled, asked to, asked for, in talks,"
    "follow up, follow-up, false, untrue, unclear",
    "n": f"{', '.join(NEGATIONS)}, n't, cannot, without, instead of, rather than,"
    "yet to, passed on, turned down, absent, apologies, regrets, missed, skipped, unable",
    "o": "his, her, their, its, my, our, your",
    "p": ", ".join([*PREPOSITIONS.split(), "until, till, between, alongside, as of, against, near"]),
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
# Nouns for someone who does something, which in "is a potter at" name a job.
_JOB = re.compile(r"(?!(?:custom|us|speak|buy|suppli|shopp|volunte)er|visitor|vendor)\w+(?:er|or|ist|ian)")
_ADVERB = re.compile(r"(?!early|family|supply)\w{3,}ly")
_CURLY = str.maketrans("’“”", '\'""')


class Token(NamedTuple):
    """A word or a phrase."""

    tag: str
    text: str  # in lower case; for a date, its ISO form
    page: str | None = None
    cues: tuple[Cue, ...] = ()

    @property
    def head(self) -> str:
        return self.text.partition(" ")[0]

    @property
    def stem(self) -> str:
        return stem(self.head)


Word: TypeAlias = re.Match[str]
# Given the words and a place among them, returns the length and the page of the name that starts there.
FindName: TypeAlias = Callable[[list[Word], int], tuple[int, str | None]]


def split_words(text: str) -> list[Word]:
    return list(_WORD.finditer(text))


def is_small_word(word: str) -> bool:
    return word in _TAGS


def tokenize(text: str, vocabulary: Vocabulary, find_name: FindName) -> list[Token]:
    """Return the tokens of a text. Of a name, a cue and a small word, the longest wins."""
    found: list[Token] = []
    for token, following in _tokens(split_words(text), vocabulary, find_name):
        tags = "".join(one.tag for one in found[-4:])
        if token.text == ":" and tags.endswith((":", "p", "y", "V")):  # "Works at: B" reads as a sentence
            continue
        if token.text == "'s" and found and found[-1].text in ("who", "what", "he", "she"):
            token = Token("b", "is", cues=tuple(vocabulary.longest(["is"], 0)[1]))
        elif token.tag == "t" and token.head == "the" and following == SLOT:  # "the book [[B]]"
            token = token._replace(tag="d")
        elif token.text == "this" and following in ("", "in", "with"):
            token = token._replace(tag="t")
        elif (
            following == "at" and token.tag == "x" and _JOB.fullmatch(token.text) and re.search("bdx*$", tags)
        ):
            token = Token("R", token.text, cues=(Cue(WORKS_AT, "role", ("at",), weak=True),))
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
            token = Token(_open_class(phrase), phrase)
        at += size
        yield token, lower[at] if at < len(lower) else ""


def _open_class(word: str) -> str:
    if stem(word) in _UNREAL_VERBS:
        return "m"
    return "v" if is_past(word) else "a" if _ADVERB.fullmatch(word) else "x"


def _settled(token: Token, before: list[Token], following: str) -> Token:
    """Decide by its neighbours whether a cue is a verb, a role or a noun, and keep only those readings."""
    if token.tag:  # a small word, as in "is at"
        return token
    if token.head == "found" and not any(one.text == "did" for one in before):
        return Token("v", token.text)
    if token.text == "holding" and following in ("a", "an", "the"):
        return Token("x", token.text)
    verbs = tuple(cue for cue in token.cues if cue.form == "verb")
    others = tuple(cue for cue in token.cues if cue.form != "verb")
    last, is_gerund = before[-1] if before else Token(" ", ""), token.head.endswith("ing")
    if last.tag in "dos" or last.text in ("as", "former") or following == "of":
        is_verb = (is_past(token.head) and following in ("by", "at", "in")) or (
            is_gerund and not others and (last.tag in "so" or following in ("of", ""))
        )
    elif others and not is_past(token.head):  # "funds", "funding" or "mentor"
        follows_subject = (
            last.tag in "Eiwanme"
            or last.text in ("that", "to")
            or singular(last.text) in KINDS
            or (last.tag == "b" and is_gerund)
        )
        is_label = following == ":" or (token.text == "staff" and last.tag == "E")
        is_verb = not is_label and (follows_subject or (not before and following == SLOT))
    else:
        is_verb = True
    if verbs and is_verb:
        return token._replace(tag="V", cues=verbs)
    others = tuple(cue for cue in others if cue.form == others[0].form)
    return Token("x" if not others else "R" if others[0].form == "role" else "N", token.text, cues=others)
