"""Turns, as they are written and as people type them."""

import pytest

from vaultkit.markdown.turns import Turn, read_turn, read_turns, write_turn


@pytest.mark.parametrize(
    ("line", "speaker", "time"),
    [
        ("**Mina Sato** (00:12:03): Fire it: today.", "Mina Sato", "00:12:03"),
        ("**Mina:** Fire it: today.", "Mina", ""),
        ("**mina**: Fire it: today.\r", "mina", ""),
        ("**Mina (0:12):** Fire it: today.", "Mina", "0:12"),
        ("Mina: Fire it: today.", "Mina", ""),
        ("Sato, Mina (she/her): Fire it: today.", "Sato, Mina (she/her)", ""),
        ("Jan van der Berg [12:03]: Fire it: today.", "Jan van der Berg", "12:03"),
        ("[00:12] Mina: Fire it: today.", "Mina", "00:12"),
        ("(00:12) Mina: Fire it: today.", "Mina", "00:12"),
        ("10:02 AM - Mina: Fire it: today.", "Mina", "10:02 AM"),
        ("- [[people/mina-sato|Mina]]: Fire it: today.", "Mina", ""),
        ("1. Speaker 2: Fire it: today.", "Speaker 2", ""),
        ("佐藤：Fire it: today.", "佐藤", ""),
        ("(00:00:04) Fire it: today.", "", "00:00:04"),
    ],
)
def test_a_line_is_read(line, speaker, time):
    assert read_turn(line) == Turn(speaker, "Fire it: today.", time)


@pytest.mark.parametrize(
    "line",
    [
        *(
            "Date: 3 May",
            "**Action items:** none",
            "- [ ] Mina: call",
            "https://example.org",
            "## Mina: life",
        ),
        *("The plan is this: wait", "We met at 10:30 today", "Mina:: field", "**Bold** words: here", ""),
    ],
)
def test_other_lines_are_no_turns(line):
    assert read_turn(line) is None


@pytest.mark.parametrize("speaker", ["Mina", "a*b_ [x] <y>", "Notes", "+1 555 0100", "Room: 4 (2:30)", ""])
def test_what_is_written_is_read_back(speaker):
    turn = Turn(speaker, "Ken: yes.", "00:00:01", "t1")
    assert read_turn(write_turn(turn)) == turn


def test_a_page_gives_turns_with_their_lines():
    page = "---\nMina: no\n---\nMina: One\ntwo. ^a\nDate: today\n\n```\nKen: code\n```\nKen:\nThree.\n"
    assert read_turns(page) == [Turn("Mina", "One\ntwo.", "", "a", 4), Turn("Ken", "Three.", line=12)]


def test_an_odd_label_counts_if_it_recurs():
    assert read_turns("the rule: wait\n") == []
    assert [turn.speaker for turn in read_turns("mina's phone: hi\n" * 3)] == ["mina's phone"] * 3


def test_a_threads_messages_are_turns_of_their_authors():
    page = "## Sato, Mina, 2026-02-26 09:30 UTC\n\n"
    page += "> Ken: fire it.\n>\n> > Shall we?\n>\n> Today.\n\n## Notes\n> No."
    assert read_turns(page) == [
        Turn("Sato, Mina", "Ken: fire it.", "2026-02-26 09:30", line=3),
        Turn("Sato, Mina", "Today.", "2026-02-26 09:30", line=7),
    ]
