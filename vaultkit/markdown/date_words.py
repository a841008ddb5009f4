"""The words that dates are made of, in several languages. Each kind of word has a letter and a number."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from vaultkit.markdown.dates import MONTH_NAMES
from vaultkit.markdown.patterns import lazy_pattern

DAY, WEEKEND, WEEK, MONTH, QUARTER, YEAR = range(6)
BEFORE, UNTIL, SINCE, AFTER = range(4)

# For each letter, the first number, and the words of each number in turn. `_` stands for a space.
_WORDS = {
    "M": (  # months, beside those of MONTH_NAMES
        1,
        "jan январь январе, feb февраль феврале, mar март марте, apr апрель апреле, май мае, jun июнь июне, "
        "jul июль июле, aug август августе, sep sept сентябрь сентябре, oct октябрь октябре, "
        "nov ноябрь ноябре, dec декабрь декабре",
    ),
    "S": (  # seasons, as they are in the north
        0,
        "winter hiver invierno inverno зимой, spring frühling printemps primavera весной, "
        "summer sommer été verano verão zomer летом, autumn fall herbst automne otoño outono autunno осенью",
    ),
    "W": (  # weekdays
        0,
        "monday montag lundi lunes lunedì maandag понедельник, "
        "tuesday dienstag mardi martes martedì dinsdag вторник, "
        "wednesday mittwoch mercredi miércoles mercoledì woensdag среду, "
        "thursday donnerstag jeudi jueves giovedì donderdag четверг, "
        "friday freitag vendredi viernes venerdì vrijdag пятницу, "
        "saturday samstag samedi sábado sabato zaterdag субботу, "
        "sunday sonntag dimanche domingo domenica zondag воскресенье",
    ),
    "U": (  # units
        DAY,
        "day days night morning evening tagen jours días dias giorni dagen день дня дней 天, "
        "weekend weekends wochenende, "
        "week weeks woche wochen semaine semaines semana semanas settimana settimane weken неделе неделю "
        "недели недель 週間 周 주, "
        "month months monat monaten mois mes meses mês mese mesi maand maanden месяце месяц месяца месяцев "
        "か月 ヶ月 个月 달, "
        "quarter quarters quartal trimestre квартале, "
        "year years jahr jahren ans année año años ano anos anno anni jaar году год года лет",
    ),
    "L": (  # the last, this and the next
        -1,
        "last past previous letzte letzten letztes letzter vergangene vergangenen dernier dernière pasado "
        "pasada passado passada scorso scorsa vorige vorig afgelopen прошлой прошлом прошлый прошлым, "
        "this diese diesen diesem dieser dieses ce cette este esta questo questa deze этой этом, "
        "next coming nächste nächsten nächstes prochain prochaine próximo próxima prossimo prossima "
        "volgende следующей следующем",
    ),
    "d": (  # days from today
        -2,
        "day_before_yesterday vorgestern anteayer позавчера 一昨日 前天, "
        "yesterday gestern ayer ontem ieri gisteren вчера 昨日 昨天 어제, "
        "today tonight heute aujourd'hui hoy hoje oggi vandaag сегодня 今日 今天 오늘, "
        "tomorrow demain amanhã domani завтра 明日 明天 내일",
    ),
    "w": (-1, "先週 上周 上週 지난주, 今週 本周 这周 이번_주, 来週 下周 다음_주"),  # weeks from this one
    "m": (-1, "先月 上个月 上個月 지난달, 今月 本月 这个月 이번_달, 来月 下个月 다음_달"),  # months
    "a": (-1, "去年 昨年 작년, 今年 올해, 来年 明年 내년"),  # years
    "c": (  # counts
        1,
        "a one einer einem un une una, two couple zwei deux dos, three few several drei trois tres, "
        "four, five, six, seven, eight, nine, ten, eleven, twelve",
    ),
    "O": (1, "first, second, third, fourth"),
    "Q": (1, "q1, q2, q3, q4"),
    "P": (0, "early beginning start anfang, mid middle mitte, late end ende"),  # a period's thirds
    "B": (
        BEFORE,
        "before prior_to avant antes, until till as_of bis hasta до, since seit depuis desde, "
        "after nach après después после",
    ),
    "A": (0, "ago fa geleden atrás назад 前 전"),
    "V": (0, "vor il_y_a hace há"),  # "ago", in front
    "F": (0, "between from zwischen entre"),
    "T": (0, "and to through und et y –"),
    "i": (0, "in on during im am en em nel в"),
    "": (0, "of the de del le el の . -"),  # these only join the others
}
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
_NUMBERS = (
    r"(?P<D>\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d{4}-(?:0[1-9]|1[0-2]))(?!\d)"
    r"|(?P<Y>[12]\d{3}) ?[年년]|(?P<N>\d\d?) ?[月월]|(?P<e>\d\d?) ?[日일号](?! ?[前전])"
    r"|(?:, ?)?(?P<y>[12]\d{3})(?![^\W_UNSPACED])|(?P<n>\d\d?)(?:st|nd|rd|th|er|º)?(?![^\W_UNSPACED]|[:.,]\d)"
).replace("_UNSPACED", _UNSPACED)
# A verb or a person: "step 2 may fail", "from April's sister".
_NO_MONTH = lazy_pattern(
    r"(?<!in )(?<!of )(?<!last )(?<!since )(?<!\d[a-z]{2} )may [a-z]|(?<!last )[A-Z]\w+['’]s"
)


class DateWord(NamedTuple):
    """A word, with the letter of its kind. That is `x` if it is no part of a date."""

    letter: str
    number: int
    text: str
    start: int
    end: int


def date_words(text: str) -> Iterator[DateWord]:
    """Yield the words of a text, without those that only join others."""
    table, pattern = _table()
    for match in pattern.finditer(text):
        if letter := match.lastgroup:
            yield DateWord(letter, 0 if letter == "D" else int(match[letter]), match[letter], *match.span())
            continue
        letter, number = table.get(match[0].lower().replace("’", "'"), ("x", 0))
        if letter == "M" and _NO_MONTH.match(text, match.start()):
            letter = "x"
        if letter:
            yield DateWord(letter, number, match[0], *match.span())


@cache
def _table() -> tuple[dict[str, tuple[str, int]], re.Pattern[str]]:
    """Return each word's letter and number, and the pattern that finds words."""
    table = {name: ("M", at) for names in MONTH_NAMES for at, name in enumerate(names.split(), 1)}
    for letter, (first, groups) in _WORDS.items():
        for number, words in enumerate(groups.split(", "), first):
            table |= {word.replace("_", " "): (letter, number) for word in words.split()}
    unspaced = sorted((word for word in table if re.match(f"[{_UNSPACED}]", word)), key=len, reverse=True)
    phrases = "|".join(word for word in table if " " in word)
    word = rf"[^\W{_UNSPACED}]+(?:['’][^\W{_UNSPACED}]{{3,}})?"
    return table, re.compile(rf"{_NUMBERS}|{'|'.join(unspaced)}|(?:{phrases})\b|{word}|\S", re.IGNORECASE)
