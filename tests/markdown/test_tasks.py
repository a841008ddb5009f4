"""Reading a task's fields, ticking it, and the next day of one that recurs."""

from datetime import date

import pytest

from vaultkit import VaultError
from vaultkit.checks.tasks import task_of
from vaultkit.config import TaskSettings
from vaultkit.markdown.editing.regions import typed_in, with_region
from vaultkit.markdown.editing.ticking import with_task_set
from vaultkit.markdown.parse import parse
from vaultkit.markdown.reading.body import read_body
from vaultkit.markdown.reading.tasks import checkboxes
from vaultkit.markdown.recurrence import next_day
from vaultkit.review.ticks import box

TODAY = date(2026, 3, 4)
PLUGIN = TaskSettings(done_field="✅")


def ticked(text, settings=PLUGIN, done_on=TODAY):
    (_, at), *_ = checkboxes(read_body(text.encode()))
    return with_task_set(text.encode(), at, settings, done_on=done_on).decode()


@pytest.mark.parametrize("eol", ["\n", "\r\n"])
def test_boxes_in_any_list_are_read_with_their_lines(eol):
    text = (
        "\ufeff- [ ] first %%aside%%\n\n> [!todo]\n> 1) [/] quoted\n>    * [é] nested <!-- x -->\n\n"
        "- [a](b.md) link\n- [ ]none\n- [ ] Approve <!-- tick 1.2 -->\n\n$$\n- [ ] math\n$$\n"
    )
    found = parse(text.replace("\n", eol).encode()).tasks
    assert found == ((1, " ", "first"), (4, "/", "quoted"), (5, "é", "nested"))


@pytest.mark.parametrize(
    ("text", "due"),
    [
        ("📅 2026-03-01 #tag ^id", "2026-03-01"),
        ("🗓️2026-03-01", "2026-03-01"),
        ("📅 [[2026-03-01]]", "2026-03-01"),
        ("[due:: 2026-03-01T09:00]", "2026-03-01"),
        ("(Due:: March 1, 2026)", "2026-03-01"),
        ("[due:: [[2026-03-01]]]", "2026-03-01"),
        ("due:: 2026-03-01", "2026-03-01"),
        ("⏳ 2026-02-01 🔁 every day 📅 2026-03-01", "2026-03-01"),
        ("⏳ 2026-03-01 [overdue:: 2026-03-01]", None),
        ("`📅 2026-03-01` %% 📅 2026-03-01 %%", None),
        ("📅 2026-02-30", None),
    ],
)
def test_due_dates(text, due):
    assert task_of("a.md", *parse(f"- [ ] Fire {text}".encode()).tasks).due == due


def test_a_tick_keeps_every_other_byte_and_clearing_takes_it_back():
    text = "\ufeff> 1. [ ] Fire 📅 2026-03-01 ^kiln  \r\n> more"
    assert ticked(text, TaskSettings()) == text.replace("[ ]", "[x]")
    assert ticked(text) == "\ufeff> 1. [x] Fire 📅 2026-03-01 ✅ 2026-03-04 ^kiln  \r\n> more"
    assert ticked(ticked(text), done_on=None) == text
    assert ticked("# A\r- [ ] Fire\r- [ ] Cool\r") == "# A\r- [x] Fire ✅ 2026-03-04\r- [ ] Cool\r"


def test_a_comment_holds_no_rule_and_is_not_opened_twice():
    assert ticked("- [ ] Mow %% 🔁 every day %%", TaskSettings()) == "- [x] Mow %% 🔁 every day %%"
    assert ticked("- [ ] Mow 🔁 every day %% a\nb %%") == (
        "- [ ] Mow 🔁 every day\n- [x] Mow 🔁 every day ✅ 2026-03-04 %% a\nb %%"
    )


def test_a_recurring_task_gets_its_next_occurrence():
    text = "- [ ] Mow 🆔 a1 🔁 every 2 weeks ⏳ 2026-02-27 📅 2026-03-01 ^m"
    assert ticked(f"{text}\r\n").split("\r\n") == [
        "- [ ] Mow 🔁 every 2 weeks ⏳ 2026-03-13 📅 2026-03-15",
        "- [x] Mow 🆔 a1 🔁 every 2 weeks ⏳ 2026-02-27 📅 2026-03-01 ✅ 2026-03-04 ^m",
        "",
    ]
    settings = TaskSettings(done_field="completion", created_field="created", next_below=True)
    assert ticked("- [ ] Mow [repeat:: every day when done] [due:: 2026-01-01]", settings).split("\n") == [
        "- [x] Mow [repeat:: every day when done] [due:: 2026-01-01] [completion:: 2026-03-04]",
        "- [ ] Mow [repeat:: every day when done] [due:: 2026-03-05] [created:: 2026-03-04]",
    ]


@pytest.mark.parametrize("fields", ["🔁 every full moon 📅 2026-03-01", "🔁 every day 📅 2026-02-30"])
def test_a_series_is_never_ended_by_a_tick(fields):
    with pytest.raises(VaultError, match="the task recurs"):
        ticked(f"- [ ] Mow {fields}")


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("every 3 days", "2026-02-03"),
        ("every weekday", "2026-02-02"),
        ("every Sunday", "2026-02-01"),
        ("every week on Tuesday, Friday", "2026-02-03"),
        ("every 3 weeks on Friday", "2026-02-20"),
        ("every month", "2026-02-28"),
        ("every month on the 31st", "2026-03-31"),
        ("every month on the last", "2026-02-28"),
        ("every month on the 2nd last Friday", "2026-02-20"),
        ("every 6 months on the 2nd Wednesday", "2026-07-08"),
        ("every April and December on the 1st and 24th", "2026-04-01"),
        ("every year", "2027-01-31"),
        ("every", None),
        ("every 0 days", None),
        ("every day for 3 times", None),
        ("every 9999 years", None),
    ],
)
def test_the_next_day(rule, expected):
    assert next_day(rule, date(2026, 1, 31)) == (expected and date.fromisoformat(expected))


def test_the_date_that_a_plugin_adds_to_a_review_box_is_not_kept_as_typed_text():
    page = with_region(b"", "review", box("Promote", "0123abcd.0123abcd", ticked=False))
    done = page.replace(b"[ ]", b"[x]").replace(b"abcd -->", "abcd --> ✅ 2026-03-04".encode(), 1)
    assert done != page
    assert typed_in(done) == b""
