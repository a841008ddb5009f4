"""Reducing a statement to key words that survive paraphrase. The word lists are English."""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

from vaultkit.markdown.english import NEGATIONS

NOT, MAYBE = "¬", "?"  # what every negation, and every hedge, is reduced to


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


FILLERS = _set(
    "a an the this that these those it its i me my we us our you your he him his she her they them their "
    "am is are was were be been being has have had do does did will would shall going to of in on at for "
    "with as and so just very really now also there here which who"
)
_NEGATIONS = _set(
    f"{' '.join(NEGATIONS)} without hardly false untrue wrong myth nope deny denies "
    "denied refuse refuses refused fail fails failed"
)
_HEDGES = _set(
    "might could maybe perhaps possibly if unless whether allegedly reportedly rumor rumour rumors rumours "
    "doubt doubts unlikely almost nearly wish hope hopes imagine joking kidding jk fools sarcasm satire"
)
_SMALL_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
_COUNTED = {word: str(number) for number, word in enumerate(_SMALL_NUMBERS.split())}
_SCALES = {"k": 3, "thousand": 3, "m": 6, "million": 6, "bn": 9, "billion": 9}
_SAME = {"%": "percent"} | dict.fromkeys(_HEDGES, MAYBE)
_SAME |= dict.fromkeys([*_NEGATIONS, "ない", "ません", "なかっ"], NOT) | _COUNTED

_CJK = "\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(
    rf"(?P<number>(?:(?<![\w-])-)?\d{{1,15}}(?:,\d{{3}})*(?:\.\d+)?)(?: ?(?P<scale>{'|'.join(_SCALES)})\b)?"
    rf"|ない|ません|なかっ|[{_CJK}%?$€£¥]|[^\W_{_CJK}]+(?:\+\+|#(?!\w))?"
    r"|(?P<stop>[.!。\n])|(?P<pause>[,:;—–、])"
)
_CONTRACTIONS = (
    (r"https?://\S+|^(?:@\w+ )+", " "),
    (r"\b(?:won't|can't|cannot)", "not"),
    (r"n't\b", " not"),
    (r"(?<!\s) (?=#\w+(?: #\w+){0,30}\s*$)", ". "),  # closing hashtags are no part of the sentence
    (r"'(?:s|re|ve|ll|d|m)\b", ""),
)
_AMOUNT = re.compile(r" [-$€£¥\d]")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|(?<![su])s)$")


class Word(NamedTuple):
    """A key word, with its stem and the numbers of its sentence and clause."""

    stem: str
    written: str
    sentence: int
    clause: int
    fillers: frozenset[str]  # those just before it


def key_words(text: str) -> list[Word]:
    """Return the text's words without fillers and endings, and with numbers normalized."""
    text = unicodedata.normalize("NFKC", text).replace("’", "'")
    text = re.sub(r"\bmay\b", "might", text).casefold()  # unlike the month
    for pattern, plain in _CONTRACTIONS:
        text = re.sub(pattern, plain, text)
    found, sentence, clause, fillers = [], 0, 0, frozenset[str]()
    for token in _TOKEN.finditer(text):
        # Where no amount follows it, "by" may mark a passive.
        if token[0] in FILLERS or (token[0] == "by" and _AMOUNT.match(text, token.end())):
            fillers |= {token[0]}
            continue
        if not (token["stop"] or token["pause"]):
            found.append(Word(_meaning(token), token[0], sentence, clause, fillers))
        fillers = frozenset()
        ends = bool(token["stop"]) or token[0] == "?"
        sentence, clause = sentence + ends, clause + (ends or bool(token["pause"]))
    return found


def tense(text: str) -> str:
    """Return "future" or "past", or "" if the text shows neither."""
    if re.search(r"(?i)\b(?:will|would|shall|going to|won['’]t)\b|['’]ll\b", text):
        return "future"
    return "past" if re.search(r"(?i)\b(?:\w{3,}ed|was|were|had|did)\b", text) else ""


def is_number(stem: str) -> bool:
    return stem.lstrip("-")[:1].isdigit()


def _meaning(token: re.Match[str]) -> str:
    if not token["number"]:
        return _SAME.get(token[0]) or _stem(token[0])
    number = Decimal(token["number"].replace(",", "")).scaleb(_SCALES.get(token["scale"], 0))
    return f"{number.normalize():f}"


def _stem(word: str) -> str:
    stem = _ENDING.sub("", word)
    return re.sub(r"(?<=\w{2})(?:(\w)\1|e|y|ie?)$", r"\1", stem)
