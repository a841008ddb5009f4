import random
from datetime import date

import pytest

from vaultkit.markdown.parse import parse
from vaultkit.markdown.periods import Period, find_periods, page_day, read_period

TODAY = date(2024, 2, 14)  # a Wednesday
CASES = """
Who came [last March]? 2023-03-01 2023-03-31
[last February] 2023-02-01 2023-02-28
[this March] 2024-03-01 2024-03-31
[next February] 2025-02-01 2025-02-28
What broke [in May 2023]? 2023-05-01 2023-05-31
[in May] 2023-05-01 2023-05-31
[in March last year] 2023-03-01 2023-03-31
[on 3 June] 2023-06-03 2023-06-03
[on the 3rd of June, 2021] 2021-06-03 2021-06-03
[June 3, 2021] 2021-06-03 2021-06-03
[on Friday 2 June 2023] 2023-06-02 2023-06-02
[29 February] 2020-02-29 2020-02-29
[on 2023-05-07] 2023-05-07 2023-05-07
[25.12.2023] 2023-12-25 2023-12-25
[in 2022] 2022-01-01 2022-12-31
[last week] 2024-02-05 2024-02-11
[last weekend] 2024-02-10 2024-02-11
[last night] 2024-02-13 2024-02-13
[yesterday]'s call 2024-02-13 2024-02-13
[last Wednesday] 2024-02-07 2024-02-07
[on Monday] 2024-02-12 2024-02-12
[next month] 2024-03-01 2024-03-31
[last quarter] 2023-10-01 2023-12-31
[in Q3 2023] 2023-07-01 2023-09-30
[first quarter of 2023] 2023-01-01 2023-03-31
[last summer] 2023-06-01 2023-08-31
[two months ago] 2023-12-01 2023-12-31
[a few days ago] 2024-02-11 2024-02-11
[in the last 10 days] 2024-02-04 2024-02-14
[in the first week of May 2023] 2023-05-01 2023-05-07
[last week of August 2023] 2023-08-25 2023-08-31
[in early June 2023] 2023-06-01 2023-06-11
[week before 10 June 2023] 2023-06-03 2023-06-09
[before 2023] 0001-01-01 2022-12-31
[as of May 2023] 0001-01-01 2023-05-31
[since March] 2023-03-01 9999-12-31
[after 3 June 2023] 2023-06-04 9999-12-31
[between March and May 2021] 2021-03-01 2021-05-31
[between 3 and 5 June 2021] 2021-06-03 2021-06-05
[from 2019 to 2021] 2019-01-01 2021-12-31
Was war [am 3. März 2023]? 2023-03-03 2023-03-03
[letzte Woche] 2024-02-05 2024-02-11
[vor zwei Wochen] 2024-01-29 2024-02-04
la [semaine dernière] 2024-02-05 2024-02-11
[3 de junio de 2021] 2021-06-03 2021-06-03
[в прошлом году] 2023-01-01 2023-12-31
[в мае 2021] 2021-05-01 2021-05-31
[2023年5月3日]に何を 2023-05-03 2023-05-03
[去年の3月]に 2023-03-01 2023-03-31
会議は[先週]でした 2024-02-05 2024-02-11
"""


@pytest.mark.parametrize("case", CASES.strip().splitlines())
def test_a_date_is_found_with_its_days(case):
    marked, first, last = case.rsplit(" ", 2)
    text = marked.replace("[", "").replace("]", "")
    (found,) = find_periods(text, TODAY)
    assert tuple(map(str, found.period)) == (first, last)
    assert f"[{text[found.start : found.end]}]" in marked


@pytest.mark.parametrize(
    "text",
    [
        "May I ask what April said?",
        "Who works at Studio 2000?",
        "the last kiln",
        "on 31 June",
        "on 03/04/2026",
        "version 3.12 has a spring",
        "a letter from April's sister",
        "Step 2 may fail",
        "",
    ],
)
def test_other_words_are_no_date(text):
    assert find_periods(text, TODAY) == []


def test_a_date_without_a_year_says_so():
    texts = ["on 3 June", "in March", "last March", "3 June 2020", "since March", "last week"]
    assert [text for text in texts if find_periods(text, TODAY)[0].any_year] == texts[:2]


def test_any_words_give_ordered_periods():
    words, chance = CASES.replace("[", "").replace("]", "").split(), random.Random(1)
    for _ in range(3000):
        text = " ".join(chance.choices(words, k=6))
        for found in find_periods(text, chance.choice([TODAY, date.min, date.max])):
            assert found.period.first <= found.period.last, text


def test_a_timeline_entry_has_a_day_a_month_or_a_year():
    assert read_period("2024-02") == Period(date(2024, 2, 1), date(2024, 2, 29))
    assert read_period("2024").days_from(read_period("30 Dec 2023")) == 2
    assert read_period("2024").days_from(read_period("2024-06")) == 0
    assert read_period("soon") is None


def test_a_pages_day_is_its_date_then_its_name_then_its_sources():
    dated = parse(b"---\nDate: 3 May 2023\ncreated: 2020-01-01\n---\n")
    made = parse(b"---\ncreated: 2020-01-01\n---\n")
    days = [
        page_day("2021-02-03 Call.md", dated),
        page_day("2021-02-03 Call.md", made),
        page_day("a.md", made),
    ]
    assert list(map(str, days)) == ["2023-05-03", "2021-02-03", "2020-01-01"]
    assert page_day("a.md", parse(b"Text")) is None
