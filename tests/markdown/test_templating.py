from datetime import datetime

import pytest

from vaultkit.errors import VaultError
from vaultkit.markdown.templating import fill_template


def filled(text, is_daily=True):
    return fill_template(text, "1 March", datetime(2026, 3, 1, 9, 5), {"date": "D.M."}, is_daily=is_daily)


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("{{title}} {{ DATE }} {{date+1w:MMM D}} {{other}}", "1 March 1.3. Mar 8 {{other}}"),
        ("# <% tp.file.title %><%tp.file.cursor(1)%>", "# 1 March"),
        ("<% tp.date.now() %> <% tp.file.creation_date() %>", "2026-03-01 2026-03-01 09:05"),
        ('<% tp.date.now(format = "dddd, Do") %>', "Sunday, 1st"),
        ("<% tp.date.yesterday('MM-DD') %> <% tp.date.tomorrow() %>", "02-28 2026-03-02"),
        ('<% tp.date.now("MM-DD", -2, tp.file.title, "D MMMM") %>', "02-27"),
        ("<% moment(tp.file.title,'D MMMM').subtract(1, 'weeks').format('MM-DD') %>", "02-22"),
        ('<% moment().add(1,"d").format("D") %>', "2"),
        ("a\r\n<%- tp.file.title -%>\r\n\r\nb \n<%_ tp.file.title _%> \nc", "a1 March\r\nb1 Marchc"),
    ],
)
def test_dates_and_the_title_are_filled_in(template, text):
    assert filled(template) == text


@pytest.mark.parametrize(
    "command", ["<% tp.web.daily_quote() %>", "<%* run() %>", "<% tp.date.now(x) %>", "<% tp.a"]
)
def test_a_command_that_needs_templater_is_named(command):
    with pytest.raises(VaultError, match="Templater") as caught:
        filled(f"Text {command}")
    assert command[3:].strip(" %>") in str(caught.value)


def test_only_a_daily_notes_title_is_a_date():
    with pytest.raises(VaultError):
        filled("<% moment(tp.file.title).format('D') %>", is_daily=False)
