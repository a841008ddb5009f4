import shutil

import pytest
from support import files_in, git, repository, vault, write

from vaultkit import Vault, VaultError

PAGES = {"Notes/People/Ann.md": "She knows [[Bo]].\n", "Notes/People/Bo.md": "---\ntype: friend\n---\n"}
ENTRY = "  Notes/People:\n    type: person\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("format: 1 # why\n\n# end", f"format: 1 # why\n\n# end\nadopted:\n{ENTRY}"),
        ("", f"adopted:\n{ENTRY}"),
        ("\ufeff# top\r\n---\r\nformat: 1\r\n", None),
        ("Adopted:\n  # old\n  Books: {type: reference} # mine\nhook: warn\n", None),
    ],
)
def test_the_setting_is_spliced_in_by_one_commit(tmp_path, before, after):
    if before.startswith("Adopted"):
        after = before.replace("hook:", f"{ENTRY}hook:")
    after = after or before + f"adopted:\n{ENTRY}".replace("\n", "\r\n")
    root = repository(tmp_path, {**PAGES, "vault.yaml": before})
    with Vault.open(root) as opened:
        assert opened.adopt("./notes/people/", "Person").changed == ("vault.yaml",)
        assert opened.adopt("Notes/People", "person").commit is None
    assert (root / "vault.yaml").read_bytes().decode() == after
    assert git(root, "rev-list", "--count", "HEAD") == "2\n"
    assert git(root, "status", "--porcelain") == ""


def test_the_warnings_are_counted_and_a_dry_run_writes_nothing(tmp_path):
    root = repository(tmp_path, PAGES)
    before = files_in(root)
    rehearsed = vault(root, "adopt", "Notes/People", "--type", "person", "--dry-run").stdout
    assert "+adopted:" in rehearsed
    assert files_in(root) == before
    done = vault(root, "adopt", "Notes/People", "--type", "person").stdout
    count = vault(root, "check").stdout.count(": warning: ")
    assert count > 1
    assert all(f"has {count} warnings" in text for text in (rehearsed, done))


def test_back_links_come_only_when_asked_for(tmp_path):
    with Vault.open(repository(tmp_path, PAGES)) as opened:
        opened.adopt("Notes/People", "person")
        assert opened.fix().changed == ()
        assert opened.adopt("Notes/People", "person", backlinks=True).changed == ("vault.yaml",)
        assert opened.fix().changed == ("Notes/People/Bo.md",)


@pytest.mark.parametrize(
    ("folder", "kind", "message"),
    [
        ("Nowhere", "person", "no visible folder Nowhere"),
        ("Notes/People/Bo.md", "person", "no visible folder"),
        ("..", "person", "not a folder inside the vault"),
        (".", "person", "not a folder inside the vault"),
        ("Notes", "friend", "use one of: concept, person"),
        ("Private", "person", "is private"),
        ("intake", "person", "holds intake pages"),
        ("atlas", "person", "durable already"),
    ],
)
def test_what_cannot_be_adopted_is_explained(tmp_path, folder, kind, message):
    root = repository(tmp_path, {**PAGES, "Private/a.md": "", "intake/a.md": "", "atlas/a.md": ""})
    with Vault.open(root) as opened, pytest.raises(VaultError, match=message):
        opened.adopt(folder, kind)
    assert git(root, "status", "--porcelain") == ""


def test_a_real_vaults_references_are_adopted_and_its_clippings_promoted(real_vault, tmp_path):
    if not (real_vault / "Clippings").is_dir():
        pytest.skip("this vault has no clippings")
    root = shutil.copytree(real_vault, tmp_path / "vault")
    before = files_in(root)
    Vault.init(root)
    assert vault(root, "adopt", "References", "--type", "reference").returncode == 0
    assert before.items() <= files_in(root).items()
    page = min((root / "References").glob("*.md"))
    write(page.parent, {page.name: page.read_bytes() + b"\nA new thought, and [[no such page]].\n"})
    git(root, "commit", "-am", "Edit a reference")
    for clipping in sorted((root / "Clippings").iterdir()):
        clipping.rename(root / "intake" / clipping.name)
        done = vault(root, "promote", clipping.stem)
        assert done.returncode == 0, done.stderr
        assert (root / "atlas/references" / clipping.name).exists()
    git(root, "commit", "-am", "Clear the clippings")
