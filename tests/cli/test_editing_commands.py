"""The commands that edit a note, as typed: dashes, standard input, flags, and undo."""

import json

import pytest
from support import files_in, repository
from typer.testing import CliRunner

from vaultkit.cli.root import app

KILN = "## Plan\n\n- Dig in ./yard\n\n## Log\n\nNothing yet.\n"


@pytest.fixture
def run(tmp_path):
    def run(*words, stdin=""):
        done = CliRunner().invoke(app, ["-C", str(run.root), *words, "--json"], input=stdin)
        return done.exit_code, json.loads(done.stdout)

    run.root = repository(tmp_path / "vault", {"Kiln.md": KILN})
    return run


def test_a_weeks_edits_are_each_one_commit_that_can_be_undone(run):
    edits = [
        (["append", "Kiln", "- [ ] Order -h clay", "--under", "Plan"], ""),
        (["append", "Kiln", "--under", "Plan"], "- Pray\n"),
        (["edit", "Kiln", "./yard", "./shed/"], ""),
        (["edit", "Kiln", "- Pray", "--wait"], ""),
        (["edit", "Kiln", "--under", "Log", "-"], "Lit.\n"),
        (["set", "Kiln", "tags", "[a, b]", "--add"], ""),
        (["set", "Kiln", "tags", "a", "--remove"], ""),
        (["set", "Kiln", "heat", "-5", "--date", "2026-03-01", "--source", "log"], ""),
        (["new", "Projects/Shed", "---\na: 1\n---\n"], ""),
    ]
    commits = [run(*words, stdin=stdin)[1]["commit"] for words, stdin in edits]
    assert files_in(run.root) == {
        "Kiln.md": "---\ntags:\n  - b\nheat: -5\n---\n"
        "## Plan\n\n- Dig in ./shed/\n- [ ] Order -h clay\n--wait\n\n"
        "## Log\n\nLit.\n\n---\n\n## Timeline\n\n- **2026-03-01** | heat → -5 [Source: log]\n".encode(),
        "Projects/Shed.md": b"---\na: 1\n---\n",
    }
    for commit in reversed(commits):
        assert run("undo", commit)[0] == 0
    assert files_in(run.root) == {"Kiln.md": KILN.encode()}


def test_a_slip_of_the_hand_writes_nothing(run):
    for words in (
        ["append", "Kiln", "--dryrun"],
        ["append", "Kiln"],
        ["edit", "Kiln", "Dig"],
        ["edit", "Kiln", "--under", "Log"],
        ["set", "Kiln", "heat", "9", "--date", "today"],
        ["set", "Kiln", "tags", "a", "--add", "--remove"],
    ):
        assert run(*words)[0] == 2
    status, refusal = run("edit", "Kiln", "Nothing yeet", "x")
    assert (status, refusal["code"]) == (1, "no-match") and "line 7: Nothing yet." in refusal["error"]
    assert files_in(run.root) == {"Kiln.md": KILN.encode()}
