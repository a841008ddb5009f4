"""Reads a sentence as terms: stems, amounts and negations, each in its clause."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from vaultkit.evidence.amounts import Amount
from vaultkit.evidence.dates import find_dates
from vaultkit.evidence.numbers import find_numbers
from vaultkit.markdown.english import NEGATIONS
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.search.languages import ENGLISH, LATIN, detect, script_of, stop_words
from vaultkit.search.stems import stems
from vaultkit.search.words import folded, spelled, unspaced_script

NOT = "¬"  # the key of every negation
PRONOUNS = ("he", "she", "it", "they")
SAMPLE = 3000  # characters that show a text's language

_NEGATIONS = {
    "en": " ".join([*NEGATIONS, "non"]),
    "de": "nicht kein keine keinen keinem keiner keines nie niemals niemand nichts weder",
    "fr": "pas jamais aucun aucune rien ni non",
    "es": "no nunca jamás ningún ninguna ninguno nadie ni tampoco",
    "pt": "não nunca jamais nenhum nenhuma ninguém nem",
    "it": "non mai nessun nessuno nessuna né",
    "nl": "niet geen nooit niemand niets",
    "sv": "inte ingen inget inga aldrig",
    "da": "ikke ingen intet aldrig",
    "no": "ikke ingen aldri",
    "pl": "nie nigdy",
    "tr": "değil değildir yok",
    "id": "tidak bukan belum",
    "vi": "không chưa",
    "ru": "не нет ни никогда нельзя",
    "el": "δεν μην όχι ποτέ",
    "ar": "لا لم لن ليس ليست",
    "hi": "नहीं",
}
_HAN, _HANGUL, _THAI = "\u3005\u3400-\u9fff", "\uac00-\ud7a3", "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0dff"
_LETTER = rf"(?:[^\W_{_HAN}{_HANGUL}{_THAI}\u3041-\u30ff]|[{_MARKS}])"
_NOT_JAPANESE = (
    "(?<![少危])(?<!かもしれ)(?<!ばなら)(?<!ばなり)(?:ない|なかっ|ません|不可)|(?<=[さられきせ])ず"
)
_NOT_CHINESE = "不(?![同断斷仅僅但过過少久错足明具要正])|没|沒"
_ADDRESS = re.compile(r"https?://[!-~]*[\w/]|(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+", re.ASCII)
_RAISED = re.compile(r"(?<=[0-9])⁻?[⁰¹²³⁴-⁹]+")
_TOKEN = re.compile(
    rf"(?P<address>(?a:{_ADDRESS.pattern}))"
    rf"|(?P<word>\d+(?:\.\d+){{2,}}|{_LETTER}+(?:\+\+|#(?!\w))?)|(?P<negation>{_NOT_JAPANESE}|{_NOT_CHINESE}|[않없]|ไม่)"
    rf"|(?P<katakana>[\u30a1-\u30fa\u30fc]+)|(?P<sign>[\u3041-\u309f<>=≠≤≥±~≈‰+✓✗✅❌👍👎←-↓\u20a0-\u20bf]|!=)"
    rf"|(?P<unspaced>(?:(?!{_NOT_CHINESE}|[않없]|ไม่)[{_HAN}{_HANGUL}{_THAI}])+)"
    r"|(?P<pause>[,;:()—–、。،!?]|\.(?!\w)| - )"
)
_CONTRACTIONS = {
    re.compile(pattern, re.IGNORECASE): full
    for pattern, full in {
        r"\bcan(?:['’]t|not)\b": "can not",
        r"\bwon['’]t\b": "will not",
        r"n['’]t\b": " not",
        r"\bno\. ?(?=\d)": "number ",
        r"(?-i:(?<=\b[A-Z])[._](?=[A-Z](?:\b|_))|(?<=[A-Z][._][A-Z])_(?:(?=[A-Z])|\b))": "",  # U.S. is US
        r"° (?=[CF]\b)": "°",
        r"\bno one\b": "nobody",
        r"\b(?:no|without a|without) doubt\b|\bnobody doubts\b": "surely",
        r"(?<=\d) to (?=\d)": "–",
    }.items()
}
_NEGATING = {"cannot", *" ".join(_NEGATIONS.values()).split()}
_WIDER_NEGATION = lazy_pattern(
    "|".join(["n’t|な[いか]|ません|ず|[不没沒않없]|ไม่", *(word for word in _NEGATING if not word.isascii())])
)
_ONLY_LETTERS = bytes(code if chr(code).isalpha() else 32 for code in range(256))
_CONJUNCTIONS = (
    "and",
    "but",
    "because",
    "while",
    "whereas",
    "although",
    "though",
    "so",
    "which",
    "who",
    "if",
    "unless",
    "when",
    "since",
)


class Term(NamedTuple):
    """A word or amount. In a script without spaces it is two letters, or a run of katakana."""

    key: str  # the same for all its forms
    written: str
    clause: int
    is_content: bool  # unlike "the" or "of"
    amount: Amount | None = None


def language_of(text: str, usual: str = "en") -> str:
    """Return the ISO 639-1 code of a text's language, or `usual` if it is too short to tell."""
    words = spelled(text[:SAMPLE])
    scripts = [name for word in words if (name := unspaced_script(word[0]))]
    if len(scripts) > len(words) / 3:
        marks = {"hiragana": "ja", "katakana": "ja", "hangul": "ko", "thai": "th"}
        return next((marks[name] for name in scripts if name in marks), "ja" if usual == "ja" else "zh")
    used = [script_of(word[0]) for word in words if word[0].isalpha()]
    script = max(dict.fromkeys(used), key=used.count, default=LATIN)
    is_plain = not stop_words("en").isdisjoint(words) or (
        text.isascii() and all(len(stop_words(other).intersection(words)) < 2 for other in LATIN)
    )
    fallback = (usual,) if usual in LATIN else ENGLISH
    found = detect(words, {LATIN: fallback} if is_plain else None).get(script, ())
    if usual in found or not used:
        return usual
    if len(found) > len(LATIN) / 2:
        return "en"
    return max(found, key=lambda language: len(stop_words(language).intersection(words)), default="und")


def may_deny(text: str) -> bool:
    """Whether a text in lower case may have a negation in any language. It is far quicker than reading it."""
    text = unicodedata.normalize("NFKC", text)
    words = text.encode("ascii", "replace").translate(_ONLY_LETTERS).decode().split()
    is_plain = "n't" in text or not _NEGATING.isdisjoint(words)
    return is_plain or (not text.isascii() and bool(_WIDER_NEGATION.search(text)))


def read_terms(text: str, language: str) -> list[Term]:
    """Return a sentence's terms in order."""
    text = _RAISED.sub(r"^\g<0>", text)  # or 10² would become 102
    text = unicodedata.normalize("NFKC", re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text)).replace("\u00ad", "")
    for short, full in _CONTRACTIONS.items():
        text = short.sub(full, text)
    terms: list[Term] = []
    at = clause = 0
    for amount in [*_amounts(text), None]:
        for token in _TOKEN.finditer(text, at, max(at, amount.start) if amount else len(text)):
            clause += token.lastgroup == "pause" or token[0] in _CONJUNCTIONS
            terms += (Term(key, shown, clause, tells) for key, shown, tells in _keys(token, language))
        if amount:
            terms.append(Term(amount.key, text[amount.start : amount.end], clause, True, amount))
            at = amount.end
    return terms


def _amounts(text: str) -> list[Amount]:
    found: list[Amount] = []
    addresses = _ADDRESS.finditer(text) if "://" in text or "@" in text else ()
    taken = {at for address in addresses for at in range(*address.span())}
    for amounts in [*find_dates(text), *([number] for number in find_numbers(text))]:
        if taken.isdisjoint(span := range(amounts[0].start, amounts[0].end)):
            found += amounts
            taken.update(span)
    return sorted(found, key=lambda amount: amount.start)


def _keys(token: re.Match[str], language: str) -> Iterator[tuple[str, str, bool]]:
    """Yield the key and spelling of each term in a token, and whether it is content."""
    text = token[0]
    match token.lastgroup:
        case "word":
            yield _word(text, language)
        case "address":
            yield text.rstrip("/"), text, True
        case "negation":
            yield NOT, text, False
        case "katakana" | "sign":
            yield text.rstrip("ー") or text, text, token.lastgroup == "katakana"
        case "unspaced":
            yield from ((text[at : at + 2], text[at : at + 2], True) for at in range(max(1, len(text) - 1)))


@lru_cache(maxsize=50_000)
def _word(word: str, language: str) -> tuple[str, str, bool]:
    lower, script = word.lower(), script_of(word[0])
    own = language if language in script else "en" if script == LATIN else next(iter(script), "en")
    if lower in _NEGATIONS.get(own, "").split():
        return NOT, word, False
    is_short = own == "en" or len(word) <= 4  # the other lists also hold words such as "new"
    if is_short and lower in stop_words(own) and not (word.isupper() and word[1:]):
        return folded(word), word, False
    return ".".join(stems(word, {script: (own,)})), word, True
