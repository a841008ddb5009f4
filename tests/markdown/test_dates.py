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
        [["2026-02-26"], None],
    ],
    ids=str,
)
def test_a_day_is_read_as_people_type_it(value):
    assert read_date(value) == datetime.date(2026, 2, 26)


@pytest.mark.parametrize(
    "value",
    ["03/04/2026", "2026-02-30", "2026-02", "2026-02-261", "26 Foo 2026", "", None, True, 2026, {}],
    ids=str,
)
def test_what_names_no_single_day_is_none(value):
    assert read_date(value) is None
