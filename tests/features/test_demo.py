import re
import subprocess
from pathlib import Path

import pytest
from support import files_in, git, write

from vaultkit import Vault

PROJECT = Path(__file__).parents[2]
TITLES = [
    f"{first} {second}"
    for first in ("Daily", "Reading", "Knowledge", "Writing")
    for second in ("habit", "workflow", "queue", "ledger", "garden")
]


def as_read(data):
    """A page with its wikilinks as they show."""
    return re.sub(rb"\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]", rb"\1", data)


def test_the_demo_has_something_for_every_step(tmp_path):
    Vault.init(tmp_path, demo=True)
    with Vault.open(tmp_path) as vault:
        assert vault.check(["atlas", "journal", "intake/.observations"]) == []
        outcome = vault.intake.triage()
        assert {Path(one.to).stem for one in outcome.promoted} == {"kintsugi", "urushi", "chōjirō", "露地"}
        assert {one.gates[0] for one in outcome.held if len(one.gates) == 1} == {
            "promotable-type",
            "not-temporal",
            "required-fields",
            "substantive",
            "no-duplicate",
            "trusted-agent",
            "evidence",
            "checks",
        }
        suggestions = vault.reweave.suggest()
        assert {"kintsugi", "露地"} <= {Path(one.target).stem for one in suggestions}
        assert vault.reweave.apply(suggestions).commit
        assert vault.intake.promote("Tenmoku").commit
        assert vault.check(["atlas"]) == []
    assert Vault.init(tmp_path, demo=True).changed == ()


def test_the_demo_can_be_added_to_a_vault(tmp_path):
    Vault.init(write(tmp_path, {"Atlas/Concepts/.keep": ""}))
    assert "Atlas/Concepts/wabi.md" in Vault.init(tmp_path, demo=True).changed
    assert git(tmp_path, "status", "--porcelain") == ""


def test_make_demo_needs_no_identity_and_runs_twice(tmp_path, machine):
    write(machine, {"gitconfig": "[user]\nuseConfigOnly = true\n"})
    git(tmp_path, "init", "-q")
    for _ in range(2):
        command = ["make", "--old-file=.venv/run", "demo", f"DEMO={tmp_path / 'demo'}"]
        done = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    assert "4 promoted, 9 held" in done.stdout and "commit refused" in done.stdout
    assert 'Mina advises?"\nKen Ito\n' in done.stdout
    assert git(tmp_path / "demo/tea", "log", "-1", "--format=%s") == "Note the firing\n"
    assert git(tmp_path, "status", "--porcelain") == ""


def test_the_whole_pipeline_on_a_real_vault_changes_only_what_it_means_to(real_vault, real_copy):
    if real_vault.name != "hub":
        pytest.skip("one large vault is enough")
    root = real_copy
    Vault.init(root)
    head = (
        "type: concept\ndescription: A term that people use when they talk about their notes\nsource: notes"
    )
    draft = f"---\n{head}\nstatus: draft\nagent: manual\n---\nIt comes up often in talk about notes.\n"
    write(root, {f"intake/{title}.md": draft for title in TITLES})
    before = files_in(root)
    with Vault.open(root) as vault:
        assert len(vault.intake.triage().promoted) == len(TITLES) == 20
        woven = set(vault.reweave.apply(vault.reweave.suggest()).changed)
    after = files_in(root)
    edited = {path for path in before.keys() & after.keys() if before[path] != after[path]}
    assert edited == woven & before.keys() != set()
    assert all(as_read(after[path]) == as_read(before[path]) for path in edited)

    page = f"atlas/concepts/{TITLES[0]}.md"
    write(root, {page: after[page] + b"\nIt is old. [Source: notes, 2026-02-26]\n"})
    git(root, "commit", "-am", "A good edit")
    write(root, {page: after[page] + b"\nSee [[no such page]].\n"})
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        git(root, "commit", "-am", "A bad edit")
    assert "error: broken-link" in refusal.value.stderr
    assert git(root, "fsck", "--strict", "--no-dangling") == ""
