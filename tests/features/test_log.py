import json
from datetime import datetime

import pytest
from support import git
from support import vault as run

from vaultkit import VaultError
from vaultkit.features.history.log import read_time

NOW = datetime(2026, 2, 26, 15).astimezone()


@pytest.fixture
def vault(vault_of):
    vault = vault_of({"a.md": "A.\n"})
    vault.intake.add("Sabi", "Patina.", agent="scout")
    with vault.writer.transaction("Rename") as transaction:
        transaction.set_frontmatter_field("sabi", "rank", 1)
        transaction.move("sabi", "notes/patina.md")
    with vault.writer.transaction("Drop") as transaction:
        transaction.delete("patina")
    return vault


def test_a_deleted_page_is_followed_through_its_renames(vault):
    assert [(entry.agent, entry.operations) for entry in vault.log("Patina")] == [
        ("manual", ("delete",)),
        ("manual", ("set_frontmatter_field", "move")),
        ("scout", ("add",)),
    ]
    with pytest.raises(VaultError, match="nothing is named 'never'"):
        vault.log("never")


def test_commits_are_chosen_by_agent_time_and_number(vault):
    assert [entry.subject for entry in vault.log(agent="unattributed")] == ["Start"]
    assert [entry.subject for entry in vault.log(agent="Manual", since="2h", limit=1)] == ["Drop"]
    assert vault.log(since="2090-01-01") == []
    assert [entry.operations for entry in vault.log("Patina", agent="SCOUT")] == [("add",)]
    assert vault.log(agent="sc.ut") == vault.log(agent="Rename") == []


def test_the_command_marks_what_was_undone(vault):
    undo = vault.undo().commit
    assert f"manual  delete  (undone by {undo[:10]})\n  Drop\n" in run(vault.root, "log").stdout
    shown = json.loads(run(vault.root, "log", "--limit", "1", "--json").stdout)
    assert ([one["commit"] for one in shown["commits"]], shown["more"]) == ([undo], True)


def test_a_branch_with_no_commits_has_an_empty_log(tmp_path):
    git(tmp_path, "init", "-q")
    assert run(tmp_path, "log").stdout == "No commits.\n"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2h", "2026-02-26T13:00"),
        ("3 Days", "2026-02-23T15:00"),
        ("an hour ago", "2026-02-26T14:00"),
        ("2.weeks.ago", "2026-02-12T15:00"),
        ("yesterday", "2026-02-25T00:00"),
        ("yesterday at 9:30", "2026-02-25T09:30"),
        ("14:30", "2026-02-26T14:30"),
        ("2026-02-01", "2026-02-01T00:00"),
        ("2026-02-01 08:15", "2026-02-01T08:15"),
        ("2026-02-01T08:15:00Z", "2026-02-01T08:15+00:00"),
        ("2026-02-01 08:15+09:00", "2026-02-01T08:15+09:00"),
        ("1 Feb 2026", "2026-02-01T00:00"),
    ],
)
def test_times_are_read_as_people_type_them(typed, meant):
    assert read_time(typed, NOW) == datetime.fromisoformat(meant).astimezone()


@pytest.mark.parametrize(
    "typed", ["", "3", "soon", "03/04/2026", "25:00", "9" * 30 + "y", "1 Feb 2026 2:30pm"]
)
def test_anything_else_gets_examples(typed):
    with pytest.raises(VaultError, match="write it like"):
        read_time(typed)


def test_a_mistyped_agent_is_told(vault_of):
    opened = vault_of({"note.md": ""})
    opened.writer.apply({"ops": [{"op": "delete", "page": "note"}]})
    done = run(opened.root, "log", "--agent", "manul")
    assert (done.returncode, "did you mean manual?" in done.stderr) == (0, True)
    assert run(opened.root, "log", "--agent", "Manual", "--since", "2999-01-01").stderr == ""
