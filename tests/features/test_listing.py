import json

import pytest
from support import SECRET, page, vault, write

from vaultkit import Vault, VaultError

TEXT = "# Top\n\nIntro. ^a\n\n## One\n\n- x\n- y ^b\n\n^c\n\n### Deep\n\n```\n## no\n```\n\n## Two\n\nEnd."
FILES = {
    "a.md": page(
        "First words. More. #kiln", Type="Person", completeness=0.25, seen="26 Feb 2026", done="false"
    ),
    "b.md": page("", type="concept", completeness='"0.9"', seen="2026-01-05", of='["[[Tea bowls]]", null]'),
    "x/c.md": page(
        "", type="meeting extract", completeness=10, description="Rikyū's way", done="true", n=".nan"
    ),
    "x/d.md": TEXT,
}


@pytest.fixture
def opened(tmp_path):
    with Vault.open(write(tmp_path, FILES)) as opened:
        yield opened


def names(pages):
    return "".join(one.path[-4] for one in pages)


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("completeness < 0.5", "a"),
        ("completeness>=.9", "bc"),
        ("type = person", "a"),
        ("type != person", "bcd"),
        ("type = meeting extract", "c"),
        ("seen > 2026-02-01", "a"),
        ("of = 'tea bowls'", "b"),
        ("of = [[Tea bowls]]", "b"),
        ("tags = #Kiln", "a"),
        ("description contains rikyū's", "c"),
        ("done", "c"),
        ("done = false", "a"),
        ("not type", "d"),
        ("type = person or folder = x AND completeness > 1", "ac"),
    ],
)
def test_conditions_compare_values_as_people_type_them(opened, where, expected):
    assert names(opened.pages(where=where)) == expected


@pytest.mark.parametrize(
    "where",
    [
        "",
        "a <",
        "a ~ b",
        "a = b and",
        "a => 3",
        'a = "b',
        "(a = b",
        "a = b)",
        "a = 1 b = 2",
        "a in (b, c)",
        "!" * 99,
    ],
)
def test_a_wrong_condition_says_how_to_write_one(opened, where):
    with pytest.raises(VaultError, match="write KEY"):
        opened.pages(where=where)


def test_pages_without_the_key_sort_last(opened):
    assert names(opened.pages(sort="-completeness")) == "cbad"
    assert names(opened.pages(sort="seen", limit=2)) == "ba"


def test_the_command_shows_descriptions_and_valid_json(opened):
    assert vault(opened.root, "list", "--where", "tags = kiln").stdout == "a.md  First words.\n1 page\n"
    listed = json.loads(vault(opened.root, "list", "x", "--json").stdout, parse_constant=pytest.fail)
    assert [one["title"] for one in listed["pages"]] == ["c", "Top"]


@pytest.mark.parametrize(
    ("name", "line", "text"),
    [
        ("d#one", 5, TEXT[TEXT.index("## One") : TEXT.index("## Two")]),
        ("[[d#Top#Two|x]]", 18, "## Two\n\nEnd."),
        ("d#^a", 3, "Intro. ^a"),
        ("d#^b", 8, "- y ^b"),
        ("d#^c", 7, "- x\n- y ^b\n\n^c"),
    ],
)
def test_one_part_of_a_page_is_shown(opened, name, line, text):
    assert opened.read(name)[:4] == ("x/d.md", text, opened.read("d").revision, line)


def test_a_missing_heading_gets_a_guess(opened):
    with pytest.raises(VaultError, match="did you mean 'Deep'"):
        opened.read("d#Deeep")


def test_times_links_and_secrets(tmp_path):
    files = {
        "a.md": page("## C# tips", at="2026-01-01T10:00", x="a|b", by='"[[People/Bob|Bobby]]"'),
        "b.md": page("", at="2026-01-01 9:00", x="a|c", description=SECRET),
    }
    with Vault.open(write(tmp_path, files)) as opened:
        for where in ("at > 2026-01-01T09:30", "x = a|b", "by = bob"):
            assert names(opened.pages(where=where)) == "a"
        assert names(opened.pages(where="at = 2026-01-01", sort="at")) == "ba"
        assert SECRET not in repr(opened.pages())
        assert opened.read("a#C# tips").text == "## C# tips"
