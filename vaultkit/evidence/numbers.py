"""Finds the numbers in running text, in digits, English words or Han numerals, with their units."""

import re
from collections.abc import Iterable, Iterator

from vaultkit.evidence.amounts import Amount
from vaultkit.evidence.units import UNITS

ROUNDING = 0.05  # the most by which a number is rounded without saying so
ROUGHLY = 0.12  # and after a word such as "about"


def _counted(ones: str, tens: str) -> dict[str, int]:
    return {word: n for n, word in enumerate(ones.split(), 1)} | {
        word: 10 * n for n, word in enumerate(tens.split(), 2)
    }


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


_CARDINALS = {"zero": 0} | _counted(
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen",
    "twenty thirty forty fifty sixty seventy eighty ninety",
)
ORDINALS = _counted(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth",
    "twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth",
)
_HAN = {numeral: n for n, numeral in enumerate("〇一二三四五六七八九")} | {"两": 2}
_OTHERS = {"half": 0.5, "twice": 2, "a": 1, "an": 1}
_SCALES = {
    word: size
    for size, words in {
        10: "十",
        12: "dozen",
        100: "hundred 百",
        1e3: "thousand k 千 тыс",
        1e4: "万",
        1e6: "million millionen millions millones mio mn m млн",
        1e8: "億 亿",
        1e9: "billion milliarden milliarde milliards mrd bn b млрд",
        1e12: "trillion 兆",
    }.items()
    for word in words.split()
}
_VALUES = _CARDINALS | ORDINALS | _HAN | _OTHERS

_END = r"(?![a-zа-я])"
_TENS = _any_of(word for word, value in _CARDINALS.items() if value >= 20)
_ONES = _any_of(word for word, value in (_CARDINALS | ORDINALS).items() if 0 < value < 10)
_SMALL = rf"(?:(?:{_TENS})[- ](?:{_ONES})|{_any_of(_CARDINALS | ORDINALS)})\b"
_LARGE = r"(?:dozen|hundred|thousand|[mb]illion|trillion)\b"
_DIGITS = (
    r"\d{1,3}(?:[ '’]\d{3})+(?![\d.,]\d)(?!\d)|\d\d?(?:,\d\d){1,9},\d{3}(?!\d)"
    r"|\d{1,30}(?:[.,]\d{3})*(?:[.,]\d{1,30})?(?!\d)|(?<!\w)\.\d{1,9}"
)
_UNIT = rf"(?:{_any_of(UNITS)})s?{_END}"
_NUMBER = re.compile(
    r"(?P<currency>[$€£¥] ?|\b(?:usd|eur|gbp) ?)?(?:"
    r"(?P<fraction>(?:\d{1,9} )?\d[⁄/][1-9](?![\d/]))"
    r"|(?P<han>(?:\d{1,9}[十百千万億亿兆]+)+\d{1,4}[十百千万億亿兆]*|[〇一二三四五六七八九两十百千][〇一二三四五六七八九十百千万億亿]{0,20})"
    rf"|(?P<minus>(?<![^\s(])[-−–]|\bminus )?(?<![a-z\d])(?<!\d\.)(?P<digits>{_DIGITS})(?!\.\d)"
    r"(?:(?:(?-i:e)|(?: ?[×x] ?10|(?P<ten>(?<=\b10)))\^)(?P<power>[-−+]?\d\d?)\b)?"
    rf"(?: ?(?P<scale>{_any_of(_SCALES)})(?:(?<=illion)s)?{_END})?(?P<ending>(?:st|nd|rd|th|['’]?s)\b|年代)?"
    rf"|\b(?P<words>(?:{_SMALL}|half(?: an?)?\b|twice\b|an?(?= {_LARGE}| (?:week|month|year|decade|hour)\b))"
    rf"(?:[- ]{_LARGE}(?:(?: and)? {_SMALL})?){{0,6}})(?P<decimals> point(?: (?:zero|{_ONES})\b){{1,9}})?"
    rf")(?P<half> and a half)?(?:[ -]?(?P<unit>{_UNIT}|century|世紀)|(?P<degrees>(?-i:[CF]))\b)?"
    r"(?P<and_half>(?<=[a-z]) and a half)?",
    re.IGNORECASE,
)
_ABOUT = re.compile(
    r"(?:\b(?:about|around|roughly|approx\w*|nearly|almost|some|circa|ca?|estimated|close to|etwa|rund|fast"
    r"|environ|unos|около)\.? |[~≈約约]|およそ)$",
    re.IGNORECASE,
)
_BOUND = re.compile(
    r"\b(?P<denied>not? )?(?:(?P<more>more than|over|above|at least|exceed\w*|mehr als|plus de|más de|более)"
    r"|less than|fewer than|under|below|at most|up to|weniger als|moins de|menos de|менее) $",
    re.IGNORECASE,
)
_RANGE = re.compile(r" ?(?:[-–—~〜]|to|and|or) ?")


def find_numbers(text: str) -> Iterator[Amount]:
    """Yield a text's numbers in order. The ends of a range are two numbers."""
    matches = list(_NUMBER.finditer(text))
    for at, match in enumerate(matches):
        amount = _amount(match)
        if (last := matches[at + 1 : at + 2]) and _RANGE.fullmatch(text, match.end(), last[0].start()):
            amount = _range_start(amount, match, last[0])
        if at and match["digits"] and len(match[0]) == 2 and text[match.start() - 1] in "-–/":
            amount = _range_end(amount, _amount(matches[at - 1]))
        yield _qualified(amount, text[max(0, match.start() - 20) : match.start()])


def _amount(match: re.Match[str]) -> Amount:
    unit, scale = (match["unit"] or "").lower(), (match["scale"] or "").lower()
    if match["scale"] == "m" and not match["currency"] and not unit:
        unit, scale = "m", ""
    unit = (match["currency"] or "").strip().lower() or unit or f"°{match['degrees']}".lower()
    kind, size = UNITS.get(unit) or UNITS.get(unit.removesuffix("s"), ("", (1, 0)))
    factor = _SCALES.get(scale, 1) * (-1 if match["minus"] else 1)
    factor *= 10.0 ** (int((match["power"] or "0").replace("−", "-")) - (match["ten"] is not None))
    values = tuple(
        (value + 0.5 * bool(match["half"] or match["and_half"])) * factor for value in _values(match)
    )
    if unit in ("century", "世紀"):
        return Amount(*match.span(), "year", (values[0] * 100 - 100,), above=100)
    if not kind and re.fullmatch(r"1\d{3}|20\d\d", match["digits"] or "") and not scale:
        span = (99 if values[0] % 100 == 0 else 9) if match["ending"] else 0
        return Amount(*match.span(), "year", values, above=span)
    if match["ending"] and match["ending"].endswith("s") and values[0] in range(20, 100, 10):
        return Amount(*match.span(), "year", (1900 + values[0],), above=9, is_loose=True)  # or an age
    slack = min(
        _last_place(values[0]) / 2, abs(values[0]) * (ROUNDING if scale or values[0] < 1000 else ROUNDING / 2)
    )
    written = (match["words"] or match["han"] or "").lower()
    is_loose = written in ORDINALS or written in _OTHERS or len(written) == 1 or written == "one"
    if match["ending"] or written.rpartition("-")[2] in ORDINALS:
        return Amount(*match.span("words" if written else 0), "rank", values, is_loose=is_loose)
    return Amount(
        *match.span(), kind, values, slack, slack, size, is_loose=is_loose and (not kind or unit == "分")
    )


def _values(match: re.Match[str]) -> list[float]:
    if digits := match["digits"]:
        *groups, last = re.split(r"[.,]", re.sub(r"[ '’]", "", digits))
        whole, decimal = float("".join(groups) + last), float(f"{''.join(groups)}.{last}")
        if not groups or (len(last) == 3 and len(groups) > 1 and len(set(re.findall("[.,]", digits))) == 1):
            return [whole]
        if len(last) == 3 and len(groups) == 1 and groups[0].strip("0"):
            return [whole, decimal] if "," in digits else [decimal, whole]
        return [decimal]
    if fraction := match["fraction"]:
        *ones, numerator, denominator = map(int, re.findall(r"\d+", fraction))
        return [sum(ones) + numerator / denominator]
    if match["han"] and set(match["han"]) <= _HAN.keys():
        return [float("".join(str(_HAN[numeral]) for numeral in match["han"]))]
    words = re.findall(r"\d+|[a-z]+|\w", (match["words"] or match["han"]).lower())
    decimals = "".join(str(_VALUES.get(word, "")) for word in (match["decimals"] or "").lower().split())
    return [_sum(words) + float(f"0.{decimals}")]


def _sum(words: list[str]) -> float:
    """Add up number words, in which a scale multiplies all the smaller parts before it."""
    parts: list[float] = []
    for at, word in enumerate(words):
        if scale := _SCALES.get(word):
            smaller = [part for part in parts if part < scale or part == parts[-1] < 100]
            parts = [*parts[: len(parts) - len(smaller)], (sum(smaller) or 1) * scale]
        elif not (at and word in ("a", "an")):
            parts.append(int(word) if word.isdecimal() else _VALUES.get(word, 0))
    return sum(parts)


def _last_place(value: float) -> float:
    """Return the size of the last digit that counts: 0.1 for 2.5, and 1000 for 12,000."""
    whole, _, decimals = f"{abs(value):.6f}".rstrip("0").partition(".")
    zeros = len(whole) - len(whole.rstrip("0")) if len(whole) > 3 else 0
    return 10.0 ** (-len(decimals) or zeros)


def _range_start(amount: Amount, match: re.Match[str], last: re.Match[str]) -> Amount:
    """Give the 2 of "2 to 3 million km" its scale and unit."""
    end = _amount(last)
    scale = _SCALES.get((last["scale"] or "").lower(), 1) if end.kind != "length" or last["unit"] else 1
    if not match["scale"] and amount.kind != "year" and amount.values[0] * scale <= end.values[0]:
        amount = amount._replace(values=tuple(value * scale for value in amount.values))
    return amount if amount.kind or end.kind == "year" else amount._replace(kind=end.kind, unit=end.unit)


def _range_end(amount: Amount, first: Amount) -> Amount:
    """Give the 95 of "1990-95" its century."""
    if first.kind != "year" or first.end + 1 != amount.start:
        return amount
    year = first.values[0] + (amount.values[0] - first.values[0]) % 100
    return Amount(amount.start, amount.end, "year", (year,))


def _qualified(amount: Amount, before: str) -> Amount:
    """Apply a word such as "about" or "over" that stands before a number."""
    if amount.kind == "year":
        return amount
    if _ABOUT.search(before):
        slack = abs(amount.values[0]) * ROUGHLY
        return amount._replace(below=slack, above=slack)
    if bound := _BOUND.search(before):
        return amount._replace(bound=1 if bool(bound["more"]) != bool(bound["denied"]) else -1)
    return amount
