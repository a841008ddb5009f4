import datetime

import pytest

from vaultkit.markdown.dates import read_date


@pytest.mark.parametrize(
    "value",
    [
        *[
            "2026-2-26",
            "2026/02/26",
            " 2026.02.26 ",
            "2026-02-26T10:00",
            "2026-02-26 23:00:00 +09:00",
            20260226,
        ],
        *["26 Feb 2026", "February 26th, 2026", "Thu, 26 Feb 2026 10:00:00 GMT", "26.02.2026", "2/26/2026"],
        *["2026年2月26日", "２０２６年２月２６日（木）", "[[2026-02-26]]", "[[journal/2026-02-26|today]]"],
        *["2026-02-26 Thu", "2026-02-26, Thurs.", "2026-02-26-Thursday", "<2026-02-26 Thu 10:00>"],
        *["2026-02-26 (Thu) 10:00", "2026-02-26 木", "2026年2月26日 星期四", "2026년 2월 26일 목요일"],
        *["Thu Feb 26 10:00:00 2026 +0100", "2026-Feb-26", "26Feb2026", "the 26th of February, 2026"],
        *["Feb 26, 2026 at 3pm", "2026_02_26", "202602261030", "[[2026-02-26 Thu]]", "20260226T1030"],
        *["Do., 26. Februar 2026", "jeudi 26 février 2026", "26 de febrero de 2026", "26 февраля 2026 г."],
        [["2026-02-26"], None],
    ],
    ids=str,
)
def test_a_day_is_read_as_people_type_it(value):
    assert read_date(value) == datetime.date(2026, 2, 26)


@pytest.mark.parametrize(
    "value",
    [
        *["03/04/2026", "2026-02-30", "2026-02", "2026-02-261", "26 Foo 2026", "", None, True, 2026, {}],
        *[
            "before 26 Feb 2026",
            "2026-02-26 maybe",
            "26 jui 2026",
            "03/04/2026 Tue",
            "2026-02-26 - 2026-03-01",
        ],
    ],
    ids=str,
)
def test_what_names_no_single_day_is_none(value):
    assert read_date(value) is None
