import json
import os
import subprocess

import pytest
from support import draft, durable, every_bit, files_in, git, repository, vault, write

from vaultkit import Vault

MARK = ".sync-conflict-20260101-101500-ABCDEFG"
PAGE, COPY = "n.md", f"n{MARK}.md"
BASE = "one\ntwo\nthree\nfour\nfive\nsix\n"
TOP, END = BASE.replace("one", "ONE"), BASE.replace("six", "SIX")
BOTH = TOP.replace("six", "SIX")
REVIEW = "_review/pending.md"


def commit(opened, files):
    git(write(opened.root, files), "add", "-A")
    git(opened.root, "commit", "-q", "-m", "Edit")


def text(opened, path):
    return (opened.root / path).read_bytes().decode()


def reason_for_leaving(opened):
    before = every_bit(opened.root)
    merged, waiting = opened.sync.merge()
    assert (merged, every_bit(opened.root)) == ([], before)
    assert opened.sync.status().waiting == waiting
    return waiting[0].reason


@pytest.fixture
def conflict(vault_of):
    """A page with its committed versions, and then the two sides on disk."""

    def arrange(versions, ours, theirs):
        opened = vault_of({PAGE: versions[0]} if versions else {})
        for version in versions[1:]:
            commit(opened, {PAGE: version})
        write(opened.root, {PAGE: ours, COPY: theirs})
        return opened

    return arrange


def test_both_sides_go_into_history_and_then_one_commit_merges_them(conflict):
    opened = conflict([BASE], TOP, END)
    assert opened.sync.merge().merged == [(COPY, PAGE, git(opened.root, "rev-parse", "HEAD").strip())]
    assert files_in(opened.root) == {PAGE: BOTH.encode()}
    assert [git(opened.root, "show", f"HEAD^:{path}") for path in (PAGE, COPY)] == [TOP, END]
    assert git(opened.root, "status", "--porcelain") == ""


MERGES = {
    "the page is committed": ([BASE, TOP], TOP, END, BOTH),
    "the copy is committed": ([BASE, END], TOP, END, BOTH),
    "both are committed": ([BASE, END, TOP], TOP, END, BOTH),
    "the copy is many versions behind": ([BASE, TOP, f"0\n{TOP}"], f"00\n0\n{TOP}", END, f"00\n0\n{BOTH}"),
    "both come from the latest": (["one\nsix\n", BASE], TOP, END, BOTH),
    "the copy only deletes": ([BASE, TOP], TOP, BASE.replace("five\n", ""), TOP.replace("five\n", "")),
    "the page only deletes": ([BASE, BASE[4:]], BASE[4:], END, END[4:]),
    "the page was only touched": ([BASE, f"{BASE}7\n"], f"{BASE}7\n", f"{BASE}7\n8\n", f"{BASE}7\n8\n"),
    "the sides are the same": ([], TOP, TOP, TOP),
    "the sides differ in how they are saved": ([], TOP, "\ufeff" + TOP.replace("\n", "\r\n").strip(), TOP),
    "the page has a BOM and CRLF": (
        [BASE],
        "\ufeff" + TOP.replace("\n", "\r\n"),
        END,
        "\ufeff" + BOTH.replace("\n", "\r\n"),
    ),
}


@pytest.mark.parametrize("case", MERGES)
def test_no_edit_is_lost_when(conflict, case):
    *arranged, result = MERGES[case]
    opened = conflict(*arranged)
    assert opened.sync.merge().waiting == []
    assert files_in(opened.root) == {PAGE: result.encode()}


NOTES, GROWN = f"{BASE}\n## Notes\n\n", f"a\n{BASE}b\nc\nd\n"
DOUBTS = {
    "both change one line": ([BASE], TOP, BASE.replace("one", "uno"), "both sides changed line 1"),
    "nothing is committed": ([], TOP, END, "no committed version"),
    "both made the page, and one is committed": ([TOP], TOP, END, "no committed version"),
    "the copy is another page": ([BASE], f"{BASE}7\n", "Buy clay\n", "no committed version"),
    "both add a section": ([BASE, f"{NOTES}x\n"], f"{NOTES}x\n", f"{NOTES}y\n", "both sides changed"),
    "the copy deletes all that was last added": ([BASE, GROWN], f"0\n{GROWN}", BASE, "taken them back"),
    "the copy deletes most of it": ([BASE, GROWN], GROWN.replace("two", "2"), f"a\n{END}", ""),
    "a committed page may have been stale": ([BASE, TOP, BASE], BASE, BOTH, "taken them back"),
    "the copy is unreadable": ([BASE], TOP, b"\xff", "unreadable"),
    "a plugin owns the page": ([BASE], f"---\nkanban-plugin: basic\n---\n{BASE}", END, "plugin"),
    "the copy holds a secret": ([BASE], TOP, BASE + "ghp_" + "a1B2c3D4e5F6" * 3, "secret"),
}


@pytest.mark.parametrize("case", DOUBTS)
def test_both_files_stay_as_they_are_when(conflict, case):
    *arranged, reason = DOUBTS[case]
    assert reason in reason_for_leaving(conflict(*arranged))


def test_a_copy_that_is_older_than_the_history_does_not_turn_the_page_back(vault_of):
    opened = vault_of({PAGE: TOP, COPY: BASE})
    commit(opened, {PAGE: BOTH})
    assert "no committed version" in reason_for_leaving(opened)


def test_a_side_that_was_last_edited_before_the_first_commit_deletes_nothing(conflict):
    opened = conflict([BASE], TOP, BASE.replace("three\n", "") + "seven\n")
    os.utime(opened.root / COPY, (0, 0))
    assert "no committed version" in reason_for_leaving(opened)


def test_a_daily_note_that_two_devices_began_is_not_taken_for_an_edit(vault_of):
    opened = vault_of({"2026-01-01.md": f"{BASE}Fired.\n"})
    write(opened.root, {"2026-01-01.md": f"{TOP}Fired.\n", f"2026-01-01{MARK}.md": f"{BASE}Glazed.\n"})
    assert "no committed version" in reason_for_leaving(opened)


def test_each_copy_is_merged_whatever_the_others_do(conflict):
    opened = conflict([BASE], TOP, END)
    clash, third = (COPY.replace("20260101", day) for day in ("20250101", "20270101"))
    others = {
        clash: BASE.replace("one", "uno"),
        f"b{MARK}.canvas": "{}",
        f"p{MARK}.png": "x",
        f"z{MARK}.md": "",
    }
    write(opened.root, {third: BASE.replace("three", "3"), **others})
    merged, waiting = opened.sync.merge()
    assert [one.path for one in merged] == [COPY, third]
    assert {one.path for one in waiting} == others.keys()
    assert text(opened, PAGE) == BOTH.replace("three", "3")
    opened.intake.triage()
    assert "ABCDEFG]]: both sides changed line 1 of the page" in text(opened, REVIEW)
    assert "its page is gone" in waiting[-1].reason


@pytest.mark.parametrize("folder", ["", "notes"])
@pytest.mark.parametrize("mover", ["vault", "git", "obsidian"])
def test_a_copy_follows_its_page_where_it_was_moved(tmp_path, mover, folder):
    root = repository(tmp_path, {f"./{folder}/{PAGE}": BASE}) / folder
    (root / "far").mkdir()
    if mover == "vault":
        assert (
            vault(root, "mv", PAGE, "m.md").returncode
            == vault(root, "mv", "m.md", "far/n.md").returncode
            == 0
        )
    else:
        (root / PAGE).rename(root / "far/n.md")
    with Vault.open(root) as opened:
        if mover == "git":
            commit(opened, {})
        write(root, {"far/n.md": TOP, COPY: END})
        opened.sync.merge()
    assert files_in(root) == {"far/n.md": BOTH.encode()}


def test_a_private_page_is_merged_and_undone_without_reaching_git(vault_of):
    opened = vault_of({".gitignore": "/private\n"})
    write(opened.root, {"private/old.md": BASE})
    assert vault(opened.root, "mv", "private/old.md", "private/diary.md").returncode == 0
    before = files_in(write(opened.root, {"private/diary.md": TOP, f"private/diary{MARK}.md": END}))
    opened.sync.merge()
    assert text(opened, "private/diary.md") == BOTH
    command = ["git", "cat-file", "--batch-all-objects", "--batch"]
    objects = subprocess.run(command, cwd=opened.root, capture_output=True, check=True).stdout
    assert b"three" not in objects and b"diary" not in objects
    opened.undo()
    assert files_in(opened.root) == before


def test_what_should_stay_out_of_git_is_not_brought_in_by_a_copy(vault_of):
    opened = vault_of({".gitignore": PAGE})
    write(opened.root, {PAGE: BASE, COPY: BASE})
    assert "out of git" in reason_for_leaving(opened)


def test_an_undone_merge_is_not_repeated_until_a_side_changes(conflict):
    opened = conflict([BASE], TOP, END)
    opened.sync.merge()
    opened.undo()
    assert reason_for_leaving(opened) == "its merge was undone"
    write(opened.root, {COPY: f"{END}7\n"})
    opened.sync.merge()
    assert text(opened, PAGE) == f"{BOTH}7\n"


def test_a_merge_adds_back_links_and_its_errors_go_to_the_review_page(vault_of):
    start = durable("# A\n\n## One\n\n## Two\n")
    opened = vault_of({"atlas/a.md": start, "atlas/b.md": durable()})
    sides = {"atlas/a.md": start.replace("One\n", "One\n[[nil]]\n"), f"atlas/a{MARK}.md": f"{start}[[b]]\n"}
    write(opened.root, sides)
    opened.sync.merge()
    opened.intake.triage()
    assert "- [[a]]" in text(opened, "atlas/b.md") and "nothing is named 'nil'" in text(opened, REVIEW)


def test_a_copy_of_the_review_page_keeps_its_tick_and_then_gives_its_own_text(vault_of):
    opened = vault_of({"intake/Kiln.md": "The kiln cools overnight.\n"})
    opened.intake.triage()
    ticked = (
        text(opened, REVIEW).replace("[ ] Discard", "[x] Discard").replace("review\n", "review\nMine\n", 1)
    )
    write(opened.root, {f"_review/pending{MARK}.md": ticked})
    assert "holds a tick" in reason_for_leaving(opened)
    assert [one.verb for one in opened.intake.triage().decided] == ["discard"]
    opened.sync.merge()
    assert list(files_in(opened.root)) == [REVIEW] and "Mine" in text(opened, REVIEW)


def test_the_commands_tell_what_waits_and_a_dry_run_writes_nothing(conflict):
    root = conflict([BASE], TOP, END).root
    before = every_bit(root)
    assert f"waiting  {COPY}: `vault sync merge` can merge it" in vault(root, "sync", "status").stdout
    assert "+SIX" in json.loads(vault(root, "sync", "merge", "--dry-run", "--json").stdout)["diff"]
    assert every_bit(root) == before
    assert vault(root, "sync", "merge").stdout == f"merged   {COPY} -> {PAGE}\n1 merged, 0 waiting\n"


DRAFT, PROMOTED = "intake/wabi.md", "atlas/concepts/wabi.md"
WABI = draft("Wabi")
MORE = "\nRikyu made it the rule of his tea room.\n"


@pytest.fixture
def promoted(vault_of):
    opened = vault_of({"atlas/sabi.md": durable()})
    write(opened.root, {DRAFT: WABI})
    opened.intake.triage()
    return opened


@pytest.mark.parametrize("path", [DRAFT, f"intake/wabi{MARK}.md"])
@pytest.mark.parametrize("saved", [str, lambda text: text.replace("\n", "\r\n")])
def test_a_draft_that_comes_back_is_an_edit_of_the_promoted_page(promoted, path, saved):
    write(promoted.root, {PROMOTED: text(promoted, PROMOTED).replace("# Wabi", "# Wabi, 侘")})
    write(promoted.root, {path: saved(f"{WABI}{MORE}\n## Kin\n\nIt is often paired with [[sabi]] today.\n")})
    outcome = promoted.intake.triage()
    assert (outcome.promoted, outcome.held, outcome.decided[0].to) == ([], [], PROMOTED)
    page = text(promoted, PROMOTED)
    assert "侘" in page and "Rikyu" in page and "status: final" in page
    assert page.count("[Source: via meeting, 2026-02-26]") == 2
    assert "- [[wabi]]" in text(promoted, "atlas/sabi.md") and promoted.check() == []
    assert sorted(files_in(promoted.root)) == [REVIEW, PROMOTED, "atlas/sabi.md"]


def test_a_draft_may_come_back_again_and_to_a_page_that_has_moved(promoted):
    write(promoted.root, {DRAFT: WABI + MORE})
    promoted.intake.triage()
    assert vault(promoted.root, "mv", PROMOTED, "atlas/rustic.md").returncode == 0
    write(promoted.root, {DRAFT: f"{WABI}{MORE}\nHis heirs have kept to it since.\n"})
    assert promoted.intake.triage().held == []
    assert [text(promoted, "atlas/rustic.md").count(word) for word in ("Rikyu", "heirs", "[Source")] == [
        1
    ] * 3


def test_a_note_without_properties_comes_back_too(vault_of):
    opened = vault_of({"intake/Kiln.md": "The kiln cools overnight."})
    opened.intake.promote("Kiln")
    write(opened.root, {"intake/Kiln.md": "The kiln cools slowly overnight.\nIt is opened at noon."})
    assert opened.intake.triage().held == []
    assert "slowly overnight.\nIt is opened at noon." in text(opened, "atlas/concepts/Kiln.md")
    assert opened.check() == []


def test_an_unchanged_draft_that_comes_back_is_dropped(promoted):
    before = files_in(promoted.root)
    write(promoted.root, {DRAFT: WABI})
    promoted.intake.triage()
    assert files_in(promoted.root) == before


def test_a_new_note_under_the_old_name_is_a_draft(promoted):
    page = text(promoted, PROMOTED)
    write(promoted.root, {DRAFT: draft("Urushi", "The sap of a tree hardens into a lasting coat.")})
    assert promoted.sync.merge() == ([], [])
    assert "sync" not in promoted.intake.triage().held[0].gates  # its name is taken, as any draft's may be
    assert text(promoted, PROMOTED) == page


@pytest.mark.parametrize(
    ("edited", "reason"),
    [
        (WABI.replace("# Wabi", "# Rustic beauty"), "both sides changed"),
        (f"{WABI}\nIt is seen in [[nothing]] at all.\n", "broken-link"),
        (WABI.replace("curator", "scout") + MORE, "not trusted"),
    ],
)
def test_a_draft_that_cannot_be_taken_back_is_held_and_never_promoted(promoted, edited, reason):
    page = text(promoted, PROMOTED).replace("# Wabi", "# Wabi, 侘")
    write(promoted.root, {PROMOTED: page, DRAFT: edited})
    [held] = promoted.intake.triage().held
    assert f"came back after its promotion to {PROMOTED}" in held.reason and reason in held.reason
    assert held.choices == (("merge", PROMOTED), ("discard", ""))
    assert (text(promoted, PROMOTED), text(promoted, DRAFT)) == (page, edited)


def test_an_undone_return_stays_undone(promoted):
    write(promoted.root, {DRAFT: WABI + MORE})
    promoted.intake.triage()
    promoted.undo()
    assert "its merge was undone" in promoted.intake.triage().held[0].reason


def test_a_draft_is_not_promoted_without_its_conflict_copy(vault_of):
    opened = vault_of({DRAFT: WABI})
    write(
        opened.root, {DRAFT: WABI + MORE, f"intake/wabi{MARK}.md": f"{WABI}\nIt is hard to put in words.\n"}
    )
    assert [one.gates for one in opened.intake.triage().held] == [("sync",)] * 2
    write(opened.root, {f"intake/wabi{MARK}.md": WABI.replace("years", "decades")})
    opened.intake.triage()
    assert "decades" in text(opened, PROMOTED) and "Rikyu" in text(opened, PROMOTED)


@pytest.mark.parametrize(
    ("second", "gate"),
    [
        ("# Shopping\n\nstudio\n", "promotable-type"),
        ("Notes from the weekly studio meeting. Rent is up.\n", "sync"),
    ],
)
def test_another_note_under_the_old_name_never_replaces_the_promoted_text(vault_of, second, gate):
    opened = vault_of({"intake/Untitled.md": "Notes from the weekly studio meeting. We chose cone 6.\n"})
    opened.intake.promote("Untitled")
    write(opened.root, {"intake/Untitled.md": second})
    assert opened.intake.triage().held[0].gates[0] == gate
    assert "We chose cone 6." in opened.read("atlas/concepts/Untitled.md").text
