"""A query is answered rightly, or says what it could not understand."""

import json
from datetime import date

import pytest
from support import page, vault, write

from vaultkit import Vault, VaultError
from vaultkit.disk.machine import machine_file

COPY = "n/a.sync-conflict-20260101-101500-ABCDEFG.md"
FILES = {
    "n/a.md": page(
        "Kiln #Project/alpha", date="2026-03-01", type="book", status="active", year=1999, size="9 kg"
    ),
    "n/b.md": page("Kiln", date="15 August 2026", tags="[projector]", type="film", year=2004, size="10 kg"),
    "n/c.md": page("Kiln glaze", date="2026-06-30T2:30 pm", tags="[project]", title="Mercury (planet)"),
    "n/d.md": page("Kiln", due="someday", met="03/04/2026", at="2026-01-01T09:00+09:00"),
    "n/e.md": page("Kiln", due=date.today(), met="2026-04-03", at="2026-01-01T01:00Z", month="June 2026"),
    "private/p.md": page("Kiln #hush", diagnosis="x", type="ailment"),
    "templates/t.md": page("Kiln", type="book"),
    "_review/r.md": "Kiln",
    COPY: page("Kiln", type="book"),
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
        ("date > 2026-06", "b"),
        ("date >= 2026/6", "bc"),
        ("date = June 2026", "c"),
        ("date <= 2026年6月", "ac"),
        ("date = 2026", "abc"),
        ("date < 2027 and date > 20260301", "bc"),
        ("date < 30.06.2026", "a"),
        ("date > 2026-06-30 14:00", "bc"),
        ("at < 2026-01-01T00:30Z", "d"),
        ("month < 2026-07-01", "e"),
        ("year < 2000-01-01", "a"),
        ("size > 9 kg", "b"),
        ("tags = project", "ac"),
        ("tags == '#PROJECT/Alpha'", "a"),
        ("tags && tags != project", "bp"),
        ("(type = book || type = film) && year > 2000", "b"),
        ("date and not (type = book or year > 2000)", "c"),
        ("!date && due", "de"),
        ("title = Mercury (planet)", "c"),
        ("(title = “Mercury (planet)”)", "c"),
        ("type = book", "a"),
        ("type = book and folder = templates/", "t"),
        ("path contains conflict", "G"),
        ("type = person", ""),
    ],
)
def test_a_condition_is_answered(opened, where, expected):
    found = opened.pages(where=where)
    assert (names(found), found.notes) == (expected, [])


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ({"sort": "date DESC"}, "by -date"),
        ({"folders": "Templates"}, "did you mean templates/"),
        ({"where": "date > 03/04/2026"}, "not one certain date"),
        ({"where": "date = 03/04/2026"}, "not one certain date"),
        ({"where": "date < 2026-02-30"}, "not one certain date"),
        ({"where": "date > last week"}, "can't be compared with 'last week'"),
    ],
)
def test_what_cannot_be_answered_is_an_error(opened, query, said):
    with pytest.raises(VaultError, match=said):
        opened.pages(**query)


@pytest.mark.parametrize(
    ("query", "expected", "said"),
    [
        ({"where": "due <= today"}, "e", "n/d.md"),
        ({"where": "due and not due > today"}, "e", "n/d.md"),
        ({"where": "met = 2026-04-03"}, "e", "n/d.md"),
        ({"where": "met = 03/04/2026 and due = someday"}, "d", None),
        ({"where": "met", "sort": "-met"}, "ed", "n/d.md"),
        ({"where": "tags = inbox"}, "", "no page has the tag 'inbox'"),
        ({"where": "confidence < 0.5"}, "", "a value for `confidence`"),
        ({"where": "status = activ"}, "", "did you mean active"),
        ({"where": "year and not reviewed"}, "ab", "'reviewed'"),
        ({"where": "staus = active"}, "", "'staus'; did you mean status"),
        ({"where": "start < 2026-01-01"}, "", "no page has the property 'start'"),
        ({"where": "type and not yeer"}, "abp", "did you mean year"),
        ({"where": "type = book or film"}, "a", "no page has the property 'film'"),
        ({"where": "year", "sort": "-dat"}, "ab", "did you mean date"),
        ({"where": "tags = projct"}, "", "did you mean project"),
        ({"where": "year and type != persn"}, "ab", "did you mean person"),
        ({"where": "agent = curater"}, "", "did you mean curator"),
        ({"where": "status > 3"}, "", "can't be compared with '3'"),
        ({"where": "status < today"}, "", "can't be compared with 'today'"),
        ({"where": "month > 2026-06-15"}, "", "can't be compared"),
    ],
)
def test_what_was_left_out_is_noted(opened, query, expected, said):
    found = opened.pages(**query)
    assert names(found) == expected
    assert [said in note for note in found.notes] == [True] * bool(said)


def test_what_only_looks_like_a_date_or_a_direction_is_text(tmp_path):
    files = {
        "2026-03-01.md": "x",
        "1984.md": page("x", version="1.10.11"),
        "Kiln.md": "---\nshort desc: a\n---\n",
    }
    with Vault.open(write(tmp_path, files)) as opened:
        for query, expected in (
            ({"sort": "-title"}, ["Kiln", "2026-03-01", "1984"]),
            ({"where": "title < b"}, ["1984", "2026-03-01"]),
            ({"where": "title = 2026-03"}, ["2026-03-01"]),
            ({"where": "version > 1.2.10"}, ["1984"]),
            ({"sort": "short desc", "limit": 1}, ["Kiln"]),
        ):
            found = opened.pages(**query)
            assert ([one.title for one in found], found.notes) == (expected, [])


def test_the_command_gives_its_notes_beside_the_answer(opened):
    done = vault(opened.root, "list", "--where", "due <= today")
    assert (done.returncode, "n/d.md" in done.stdout, "n/d.md" in done.stderr) == (0, False, True)
    (note,) = json.loads(vault(opened.root, "list", "--where", "due <= today", "--json").stdout)["notes"]
    assert "n/d.md" in note
    done = vault(opened.root, "search", "kiln", "--tag", "inbox")
    assert (done.returncode, "'inbox'" in done.stderr) == (0, True)
    assert json.loads(vault(opened.root, "search", "kiln", "--tag", "inbox", "--json").stdout)["notes"]


def test_a_misspelt_agent_is_noted(opened):
    grants = f"vaults:\n  {opened.root}:\n    agents:\n      keeper: {{private: true}}\n"
    write(machine_file().parent, {machine_file().name: grants})
    assert "did you mean keeper?" in vault(opened.root, "list", "--agent", "keepr").stderr
    assert not vault(opened.root, "list", "--agent", "Keeper").stderr


def test_an_agent_is_told_only_of_what_it_sees(opened):
    for agent, is_named in ((None, True), ("scout", False)):
        assert ("diagnosis" in opened.pages(where="diagnosys", agent=agent).notes[0]) == is_named
        assert ("ailment" in opened.search("kiln", type="ailmant", agent=agent).notes[0]) == is_named
    hidden, absent = (opened.search(f"kiln tag:{tag}", agent="scout") for tag in ("hush", "void"))
    assert (hidden, hidden.notes[0].replace("hush", "void")) == (absent, absent.notes[0])


@pytest.mark.parametrize(
    ("query", "scope", "expected"),
    [
        ("kiln", {}, "abcdep"),
        ("kiln", {"folder": "templates"}, "t"),
        ("kiln path:_review", {}, "r"),
        ("kiln file:conflict", {}, "G"),
        ("kiln tag:#project", {}, "ac"),
        ('kiln -tag:project path:"n/" -file:d.md', {}, "be"),
        ("glaze OR alpha", {}, "ac"),
        ('5" glaze 40:45, error: file not found https://example.org/?tag:y', {}, "c"),
        pytest.param(f"{'kiln ' * 500}-glaze tag:project", {}, "a", id="long"),
        ('glaze "tag:project"', {}, ""),
        ("glaze file:///tmp/x /usr/bin/ std::task:: Note: x", {"folder": "n"}, "c"),
    ],
)
def test_a_search_takes_obsidians_filters(opened, query, scope, expected):
    found = opened.search(query, **scope)
    assert ("".join(sorted(names(found))), found.notes) == (expected, [])


@pytest.mark.parametrize(
    ("query", "scope", "expected", "said"),
    [
        ("", {}, "", "no word"),
        ("?!", {}, "", "no word"),
        ("-kiln", {}, "", "no word"),
        ("tag:projector", {}, "b", "vault list"),
        ('"glaze alpha', {}, "ac", "never closed"),
        ('"kiln glaze" OR alpha', {}, "c", "OR joins only"),
        ("glaze line:77", {}, "c", "not taken as an operator"),
        ("[status:active]", {}, "a", "vault list"),
        (r"/\d+ glaze/", {"type": "book"}, "", "not taken as an operator"),
        ("glaze failed in file:main.py", {}, "c", "plain words"),
        ("glaze tag:hus", {}, "c", "did you mean hush"),
        ("glaze path:tempaltes", {}, "c", "did you mean templates"),
        ("kiln", {"type": "bok"}, "", "did you mean book"),
        ("kiln", {"tags": "inbox"}, "", "no page has the tag 'inbox'"),
    ],
)
def test_a_search_says_what_it_did_not_understand(opened, query, scope, expected, said):
    found = opened.search(query, **scope)
    assert "".join(sorted(names(found))) == expected
    assert said in found.notes[0]
    assert said in opened.context(query, **scope).note


@pytest.mark.parametrize("scope", [{"folder": "template"}, {"collection": "atlass"}])
def test_a_search_in_no_such_place_is_an_error(opened, scope):
    with pytest.raises(VaultError, match="did you mean"):
        opened.search("kiln", **scope)
