"""Parsing a sentence that reports a tweet into its author, date and words."""

import calendar
import re
from typing import NamedTuple

from vaultkit.markdown.dates import read_date
from vaultkit.markdown.reading.markdown import within
from vaultkit.markdown.tweets.matching import ReportedTweet
from vaultkit.markdown.tweets.wording import MAYBE, NOT, key_words

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?\b"
_DATE = (
    rf"\d{{4}}(?:[-/.]\d\d?){{1,2}}|\d{{4}}年(?:\d\d?月(?:\d\d?日)?)?|\d\d?[-/.]\d\d?[-/.]\d{{4}}"
    rf"|(?:{_DAY}(?: of)? {_MONTH}|{_MONTH}(?: {_DAY})?)(?:,? \d{{4}})?|20\d\d(?!\d)"
)
_WHEN = re.compile(
    rf"(?i)(?:\b(?:back )?(?:on|in|from|dated) (?:[a-z]+day,? )?|(?<![a-z0-9_@]))({_DATE})(?:に|、)?"
)
_SAYS = r"(?:said|says|wrote|writes|announced|argued|claimed|noted|added|stated|explained|predicted|warned)"
_ASIDES = r"(?:also|later|then|once|again|first|recently|earlier|publicly|has|had|yesterday|today)"
_TRIGGER = re.compile(
    rf"(?i)\b(?:(?:re)?tweeted|tweets(?= that)|(?:posted|{_SAYS}) on (?:twitter|x)(?![\w-]))\b"
    r"|(?P<noun>\b(?:in|per|(?:according )?to) (?P<whose>an?|his|her|their|one) (?P<kind>\w+ )?tweet\b)"
    r"|と?ツイート(?:し|で|によ)\w*"
)
_PERSON = r"(?:[\ue000-\uf8ff]|@\w+|he|she|they|(?-i:[A-Z][\w'’.-]*(?: [A-Z][\w'’.-]*){0,3}))"
# What may stand between the trigger and the tweet's words.
_BETWEEN = (
    rf"(?:[ ,]+|(?:back )?(?:on|in|from|dated) (?:[a-z]+day,? )?(?:{_DATE})|\((?:{_DATE})\)|{_ASIDES}\b"
    rf"|(?:by|from) {_PERSON}(?: \(@\w+\))?)*+"
)
_FRAME = re.compile(rf"(?i){_BETWEEN}")
_FRAME_WITH_VERB = re.compile(rf"(?i){_BETWEEN}(?:(?:(?!that\b)[^ \"“]+ ){{0,9}}?{_SAYS}\b{_BETWEEN})?")
_QUOTATION = re.compile(r'"([^"]+)"|“([^”]+)”|「([^」]+)」|(?<!\w)[‘\'](\w.{10,}?)[’\'](?!\w)')
_NOT_THE_AUTHOR = re.compile(rf"(?i)\b(?:{_SAYS}|{_ASIDES}|by|from|that|on|in|saying)\b|[はが]$|[:.。!]$")
_TRAILING_DATE = re.compile(rf"(?i) \((?:on |in )?(?:{_DATE})\)\W*$")
_OPEN_ENDED = re.compile(rf"(?i)\b(?:since|before|after|until|by|around) (?:{_DATE})")
_TOPIC = re.compile(r"(?i)(?:about|on|of|regarding|against|at|to|an? (?:link|photo|picture|video))\b")


class ParsedReference(NamedTuple):
    """The author and content of a reported tweet, with any doubts about the parse."""

    subject: str  # empty where it is left out, as in a timeline's "Tweeted that…"
    report: ReportedTweet
    doubts: tuple[str, ...]


def parse_tweet_reference(sentence: str, date: str = "") -> ParsedReference:
    """Parse a sentence in which each link is one private-use character. `date` is its timeline entry's."""
    quotes = list(_QUOTATION.finditer(sentence))
    quotations = [quote.span() for quote in quotes]
    triggers = [one for one in _TRIGGER.finditer(sentence) if not within(quotations, one.start())]
    if not triggers:
        return ParsedReference("", ReportedTweet(""), ())
    trigger = triggers[0]
    before, after, words, quoted = _divided(sentence, trigger, quotes)
    frame = f"{before}, {trigger['kind'] or ''}, {after}"
    dates = _WHEN.findall(frame) or ([date] if date else [])
    days = _days(dates[0]) if len(dates) == 1 else None
    doubts = {
        "the sentence reports several tweets": len(triggers) > 1,
        "the page tells of a retweet": trigger[0].lower().startswith("re"),
        "the page gives only a topic": not quoted and _TOPIC.match(words),
        "the page's date is unclear": dates and (not days or _OPEN_ENDED.search(frame)),
        "the page denies or doubts it": {NOT, MAYBE} & {word.stem for word in key_words(frame)},
    }
    subject = _subject(_WHEN.sub(" ", before), _WHEN.sub(" ", after)) or trigger["whose"] or ""
    report = ReportedTweet(words, quoted, *(days or ()))
    return ParsedReference(subject, report, tuple(doubt for doubt, holds in doubts.items() if holds))


def _divided(
    sentence: str, trigger: re.Match[str], quotes: list[re.Match[str]]
) -> tuple[str, str, str, bool]:
    """Return the text before and after the verb, the tweet's words, and whether those are quoted."""
    before, rest = sentence[: trigger.start()], sentence[trigger.end() :]
    late = found[0] if (found := _TRAILING_DATE.search(rest)) else ""
    rest = rest.removesuffix(late)
    needs_verb = trigger["noun"] and not re.search(rf"(?i)\b{_SAYS} $", before)
    frame = (_FRAME_WITH_VERB if needs_verb else _FRAME).match(rest)
    after = frame[0] if frame else ""
    words = re.sub(r"^(?:that\b|saying\b|[:—–-]| )+", "", rest[len(after) :]).rstrip(" .。")
    if words and (quote := _QUOTATION.match(words)):
        tail = words[quote.end() :]
        if not _WHEN.sub("", tail).strip(" ,.()"):
            return before, f"{after}, {tail}{late}", quote[quote.lastindex or 0], True
    if words:
        return before, after + late, words, False
    if earlier := [quote for quote in quotes if quote.end() <= len(before)]:
        words = " ".join(quote[quote.lastindex or 0] for quote in earlier)
        return _QUOTATION.sub(",", before), after + late, words, True
    words, _, before = before.rpartition(",")
    return before, after + late, words, False


def _subject(before: str, after: str) -> str:
    """Return the phrase nearest to the verb, skipping a description that commas set off."""

    def phrases(text: str) -> list[str]:
        return [" ".join(_NOT_THE_AUTHOR.sub(" ", part.strip()).split()) for part in re.split("[,;、]", text)]

    named = list(filter(None, phrases(before)))
    if before.rstrip().endswith(",") and named[1:]:
        named.pop()
    return next((phrase for phrase in (*phrases(after), *named[::-1]) if phrase.strip("(). ")), "")


def _days(text: str) -> tuple[str, str] | None:
    """Return the first and last day of a day, month or year."""
    text = re.sub(r"^(\d{4})年(?:(\d+)月)?$", r"\1-\2", text).rstrip("-")
    day = read_date(text)
    month = read_date(f"{text}-01") or read_date(f"1 {text}")
    if day and 2000 < day.year < 3000:
        return day.isoformat(), day.isoformat()
    if month and 2000 < month.year < 3000:
        _, days = calendar.monthrange(month.year, month.month)
        return month.isoformat(), month.replace(day=days).isoformat()
    return (f"{text}-01-01", f"{text}-12-31") if re.fullmatch(r"20[0-9]{2}", text) else None
