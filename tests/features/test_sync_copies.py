"""Each sync service's conflict copies, and git's conflict markers, in the commands that meet them."""

import json

import pytest
from support import draft, durable, files_in, vault, write

from vaultkit import RefusedError

MARKS = [
    " (Mara's conflicted copy 2026-03-01)",
    " (conflicted copy 2026-03-01 101500)",
    " (Conflicted copy iPhone 202603011015)",
]
NOTE = "# Kiln\n\nThe kiln is fired on Fridays.\n\nGlazes are kept on the top shelf.\n\nThe wheel is old.\n"
OURS, THEIRS = NOTE.replace("Fridays", "Mondays"), NOTE.replace("top", "lowest")
CLASH = NOTE.replace("Fridays", "Sundays")


def rules(opened):
    return [(one.path, one.rule) for one in opened.check()]


@pytest.mark.parametrize("mark", MARKS)
def test_a_marked_copy_is_merged(vault_of, mark):
    opened = vault_of({"Kiln.md": NOTE})
    write(opened.root, {"Kiln.md": OURS, f"Kiln{mark}.md": THEIRS})
    opened.sync.merge()
    assert files_in(opened.root) == {"Kiln.md": OURS.replace("top", "lowest").encode()}


def test_a_copy_may_have_the_name_of_an_earlier_one(vault_of):
    opened, copy = vault_of({"Kiln.md": NOTE}), f"Kiln{MARKS[0]}.md"
    write(opened.root, {"Kiln.md": OURS, copy: THEIRS})
    opened.sync.merge()
    both = (opened.root / "Kiln.md").read_text()
    write(opened.root, {"Kiln.md": both.replace("Mondays", "Mondays at six"), copy: f"{both}- Sweep\n"})
    assert opened.sync.merge().waiting == []


@pytest.mark.parametrize("mark", [*MARKS, " 2"])
def test_a_copy_that_waits_is_known_to_each_command(vault_of, tmp_path, mark):
    page, copy = "atlas/Kiln.md", f"atlas/Kiln{mark}.md"
    opened = vault_of({page: durable(NOTE, source="https://example.org/kiln")})
    text = (opened.root / page).read_text()
    write(opened.root, {page: text.replace(NOTE, OURS), copy: text.replace(NOTE, CLASH)})
    assert [one.path for one in opened.sync.merge().waiting] == [copy]
    assert (copy, "sync-conflict") in rules(opened)
    assert json.loads(vault(opened.root, "status", "--json").stdout)["conflicts"] == 1
    hits = {hit.path for hit in opened.search("glazes", mode="keyword")}
    assert hits == ({page, copy} if mark == " 2" else {page})  # a likeness hides no note
    opened.intake.triage()
    assert b"## Sync conflicts" in files_in(opened.root)["_review/pending.md"]
    assert vault(opened.root, "export", "--out", tmp_path / "out").returncode == 0
    exported = b"".join(files_in(tmp_path / "out").values())
    assert b"Mondays" in exported and b"Sundays" not in exported


@pytest.mark.parametrize("mark", [*MARKS, " 2"])
def test_a_draft_waits_with_its_copy(vault_of, mark):
    opened = vault_of({})
    sides = {
        f"intake/Celadon{end}.md": draft("Celadon", f"It is fired at cone {cone}.")
        for end, cone in (("", 9), (mark, 6))
    }
    write(opened.root, sides)
    assert {one.path: one.gates for one in opened.intake.triage().held} == dict.fromkeys(sides, ("sync",))


def test_iclouds_copy_is_never_merged_away(vault_of):
    opened = vault_of({"Kiln.md": NOTE})
    before = files_in(write(opened.root, {"Kiln.md": OURS, "Kiln 2.md": THEIRS, "Kiln 3.md": OURS}))
    assert ["iCloud" in one.reason for one in opened.sync.merge().waiting] == [True, True]
    assert files_in(opened.root) == before


@pytest.mark.parametrize(
    "files",
    [
        {"Kiln 2.md": NOTE.replace("# Kiln", "# Kiln 2")},
        {"Kiln 2.md": "# Kiln\n\nA second one was bought in March, and burns gas.\n"},
        {
            "Kiln.md": f"See below.\n\n{NOTE}",
            "Kiln 2.md": "See below.\n\n" + NOTE.replace("# Kiln", "# Kiln 2"),
        },
        {"Kiln 1.md": OURS, "Kiln 2.md": THEIRS},
        {"Kiln 2.md": f"{THEIRS}\n<!-- vault:ignore sync-conflict -->\n"},
        {"Cone.md": "", "Cone 6.md": ""},
    ],
)
def test_a_numbered_note_of_its_own_is_no_copy(vault_of, files):
    opened = vault_of({"Kiln.md": NOTE, **files})
    assert opened.sync.status().waiting == [] and rules(opened) == []


MARKERS = "<<<<<<< HEAD\nIt is fired at cone 10.\n=======\nIt is fired at cone 6.\n>>>>>>> origin/main\n"


@pytest.mark.parametrize(
    ("text", "is_found"),
    [
        (MARKERS, True),
        (MARKERS.replace("\n", "\r\n"), True),
        (MARKERS.replace("=======", "||||||| base\nIt is fired.\n======="), True),
        (f"%%\n{MARKERS}%%\n", True),
        (f"```\n{MARKERS}```\n", False),
        ("Firing\n=======\n\n>>>>>>> deeply quoted\n", False),
    ],
)
def test_conflict_markers_are_a_finding(vault_of, text, is_found):
    found = [(one.rule, one.line) for one in vault_of({"Kiln.md": f"Top.\n\n{text}"}).check()]
    assert found == [("conflict-markers", 4 if "%%" in text else 3)] * is_found


def test_a_page_with_conflict_markers_is_not_promoted_merged_or_exported(vault_of, tmp_path):
    kiln = durable(f"{NOTE}\n{MARKERS}", source="https://example.org/kiln")
    opened = vault_of({"atlas/Kiln.md": kiln, "intake/Celadon.md": draft("Celadon", MARKERS)})
    write(opened.root, {f"atlas/Kiln{MARKS[0]}.md": kiln.replace("top", "lowest")})
    assert "conflict markers" in opened.sync.merge().waiting[0].reason
    [held] = opened.intake.triage().held
    assert "conflict markers" in held.reason and held.choices == (("discard", ""),)
    with pytest.raises(RefusedError, match="conflict markers"):
        opened.intake.promote("Celadon")
    assert "conflict markers" in vault(opened.root, "export", "--out", tmp_path / "out").stdout
    assert not any(b"cone 10" in data for data in files_in(tmp_path / "out").values())
