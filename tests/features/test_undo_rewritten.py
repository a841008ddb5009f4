"""Undo after git has rewritten or copied a transaction's commit: it is whole, or it refuses."""

import json
import os
import re
import shutil

import pytest
from support import draft, every_bit, files_in, git, write
from support import vault as run

from vaultkit import RefusedError, Vault

LINES = "".join(f"Line {number}.\n\n" for number in range(9))
FILES = {"note.md": LINES, ".gitignore": "private/\nscratch/\n"}


@pytest.fixture
def vault(vault_of):
    vault = vault_of(FILES)
    git(vault.root, "checkout", "-qb", "desk")
    commit(vault.root, {"note.md": f"{LINES}From the desk.\n"})
    git(vault.root, "checkout", "-q", "main")
    write(vault.root, {"private/prices.md": "Quillwort.\n", "scratch/plan.md": "A plan.\n"})
    return vault


def commit(root, files, *options):
    git(write(root, files), "add", "-A")
    git(root, "commit", "-q", "--allow-empty", *(options or ["-m", "Edit"]))


def mark(vault, *pages, value="autumn"):
    ops = [{"op": "set_frontmatter_field", "page": one, "key": "season", "value": value} for one in pages]
    return vault.writer.apply({"ops": ops}).commit


def move(vault, old, new):
    return vault.writer.apply({"ops": [{"op": "move", "from": old, "to": new}]}).commit


def marked(root):
    return {path for path, data in files_in(root).items() if b"autumn" in data}


def without_ids(root):
    """Store the last transaction as release 0.1.0 did."""
    message = git(root, "log", "-1", "--format=%B")
    record = root / ".git/vaultkit/kept" / re.search("Vault-Id: (.*)", message)[1]
    plain = re.sub("Vault-(Id|Checksum|Outside-Git|Undoes-Ids): .*\n", "", message)
    commit(root, {}, "--amend", "-m", plain)
    if record.exists():
        record.rename(record.with_name(git(root, "rev-parse", "HEAD").strip()))


def refuses(vault, *commit, match):
    before = every_bit(vault.root)
    with pytest.raises(RefusedError, match=match):
        vault.undo(*commit)
    assert every_bit(vault.root) == before


def clone(vault):
    git(vault.root, "clone", "-q", ".", "../clone")
    return Vault.open(vault.root.parent / "clone")


REWRITES = {
    "rebase": [["rebase", "desk"]],
    "amend": [["commit", "--amend", "--no-edit", "--allow-empty", "--signoff", "--reset-author"]],
    "cherry-pick": [["checkout", "desk"], ["cherry-pick", "-x", "--allow-empty", "main"]],
    "merge": [["checkout", "desk"], ["merge", "--no-edit", "main"]],
}


@pytest.mark.parametrize("pages", [["note", "prices"], ["note", "plan"], ["prices"]], ids="+".join)
@pytest.mark.parametrize("rewrite", REWRITES)
def test_the_part_outside_git_is_undone_too(vault, rewrite, pages):
    mark(vault, *pages)
    for command in REWRITES[rewrite]:
        git(vault.root, *command)
    vault.undo()
    assert marked(vault.root) == set()
    assert ("From the desk" in (vault.root / "note.md").read_text()) == (rewrite != "amend")


def test_a_commit_tells_nothing_of_its_private_part(vault):
    messages = {git(vault.root, "log", "-1", "--format=%B", mark(vault, one)) for one in ("prices", "plan")}
    assert all("Vault-Outside-Git: true" in one and "Vault-Checksum: 00000000" in one for one in messages)
    assert not any("prices" in one for one in messages)


SQUASHES = {
    "amended with an edit": lambda root: commit(root, {"mine.md": "Mine."}, "--amend", "--no-edit"),
    "amended in its page": lambda root: commit(
        root, {"note.md": (root / "note.md").read_text() + "Mine.\n"}, "--amend", "--no-edit"
    ),
    "reworded": lambda root: commit(root, {}, "--amend", "-m", "My own words"),
    "reset": lambda root: (git(root, "reset", "--soft", "HEAD^"), commit(root, {})),
    "squash merge": lambda root: (
        git(root, "checkout", "desk"),
        git(root, "merge", "--squash", "main"),
        commit(root, {}),
    ),
    "merge commit": lambda root: (git(root, "checkout", "desk"), git(root, "merge", "--no-edit", "main")),
}


@pytest.mark.parametrize("squash", SQUASHES)
def test_a_commit_that_is_no_longer_just_its_transaction_is_refused(vault, squash):
    mark(vault, "note", "prices")
    SQUASHES[squash](vault.root)
    refuses(vault, "HEAD", match="git revert")


@pytest.mark.parametrize("how", ["squash", "fixup"])
def test_a_page_whose_checkpoint_was_squashed_is_not_deleted(vault, how, monkeypatch):
    write(vault.root, {"new.md": "Never committed.\n"})
    mark(vault, "new")
    monkeypatch.setenv("GIT_SEQUENCE_EDITOR", f"sed -i.bak '2s/pick/{how.replace('fixup', 'fixup -C')}/'")
    monkeypatch.setenv("GIT_EDITOR", "true")
    git(vault.root, "rebase", "-i", "HEAD~2")
    refuses(vault, match="squash")


@pytest.mark.parametrize("has_id", [True, False])
@pytest.mark.parametrize(
    ("old", "new"),
    [("private/prices.md", "prices.md"), ("note.md", "scratch/note.md")],
)
def test_a_clone_refuses_a_move_of_which_it_has_one_end(vault, old, new, has_id):
    move(vault, old, new)
    if not has_id:
        without_ids(vault.root)
    with clone(vault) as cloned:
        refuses(cloned, match="git ignores")


@pytest.mark.parametrize("has_id", [True, False])
def test_a_clone_undoes_what_is_all_in_git(vault, has_id):
    move(vault, "note.md", "moved.md")
    if not has_id:
        without_ids(vault.root)
    with clone(vault) as cloned:
        cloned.undo()
        assert set(files_in(cloned.root)) == set(FILES)


def test_a_clone_takes_back_the_move_of_a_confidential_page(vault):
    commit(vault.root, {"pay.md": "---\nsensitivity: confidential\n---\nQuillwort.\n"})
    move(vault, "pay.md", "wages.md")
    with clone(vault) as cloned:
        write(cloned.root, {"wages.md": (cloned.root / "wages.md").read_text() + "More.\n"})
        cloned.undo()
        assert (cloned.root / "pay.md").read_text().endswith("Quillwort.\nMore.\n")
        assert "More." not in git(cloned.root, "log", "-p")


@pytest.mark.parametrize("damage", [None, b"", b"junk"])
def test_a_missing_or_damaged_record_refuses_and_leaves_the_log(vault, damage):
    made = mark(vault, "note", "prices")
    [record] = (vault.root / ".git/vaultkit/kept").iterdir()
    record.unlink() if damage is None else record.write_bytes(damage)
    refuses(vault, match="no record|damaged")
    assert vault.log()[0].commit == made


@pytest.mark.parametrize("is_pruned", [False, True])
def test_a_rebased_commit_without_an_id_is_whole_while_git_has_its_original(vault, is_pruned):
    mark(vault, "note", "plan")
    without_ids(vault.root)
    git(vault.root, "rebase", "desk")
    if is_pruned:
        git(vault.root, "reflog", "expire", "--expire=now", "--all")
        git(vault.root, "prune", "--expire=now")
        refuses(vault, match="git ignores")
    else:
        vault.undo()
        assert marked(vault.root) == set()


def test_a_commit_without_an_id_is_refused_once_an_edit_is_amended_into_it(vault):
    mark(vault, "note", "prices")
    without_ids(vault.root)
    SQUASHES["amended with an edit"](vault.root)
    refuses(vault, match="amend")


@pytest.mark.parametrize("has_ids", [True, False])
def test_what_was_undone_stays_known_after_a_rebase(vault, has_ids):
    for step in (
        lambda: mark(vault, "note"),
        lambda: move(vault, "note.md", "moved.md"),
        vault.undo,
    ):
        step()
        if not has_ids:
            without_ids(vault.root)
    git(vault.root, "rebase", "desk")
    undo, moved, first, *_ = vault.log()
    assert (undo.undoes, moved.undone_by, first.undone_by) == ((moved.commit,), undo.commit, None)
    assert vault.undo().undone == (first,)


def test_a_redone_promotion_and_an_undone_one_are_known_in_a_clone_after_a_rebase(vault):
    for title in ("Wabi", "Sabi"):
        commit(vault.root, {f"intake/{title}.md": draft(title)})
    run(vault.root, "triage")
    by_page = {entry.subject: entry.commit for entry in vault.log() if "promote" in entry.operations}
    undos = {subject: vault.undo(made).commit for subject, made in by_page.items()}
    vault.undo(next(undo for subject, undo in undos.items() if "sabi" in subject.lower()))
    git(vault.root, "rebase", "desk")
    with clone(vault) as cloned:
        promotions = [entry for entry in cloned.log() if "promote" in entry.operations]
        assert [bool(one.undone_by) for one in promotions] == ["Wabi" in one.subject for one in promotions]
        run(cloned.root, "triage")
        assert os.listdir(cloned.root / "intake") == ["Wabi.md"]


def test_a_transaction_that_is_cherry_picked_after_its_undo_stands(vault):
    made = mark(vault, "note")
    vault.undo()
    git(vault.root, "cherry-pick", made)
    vault.undo()
    assert marked(vault.root) == set()


@pytest.mark.parametrize(("path", "mode"), [("tool.md", 0o755), ("private/prices.md", 0o600)])
def test_a_deleted_file_comes_back_with_its_mode(vault, path, mode):
    (write(vault.root, {path: "#!/bin/sh\n"}) / path).chmod(mode)
    vault.writer.apply({"ops": [{"op": "delete", "page": path}]})
    vault.undo()
    assert (vault.root / path).stat().st_mode & 0o777 == mode
    assert git(vault.root, "status", "--porcelain") == ""


def test_a_change_of_mode_is_taken_back_or_refused(vault):
    (vault.root / "note.md").chmod(0o755)
    commit(vault.root, {"note.md": "Other.\n"})
    vault.undo("HEAD")
    assert not os.access(vault.root / "note.md", os.X_OK)
    (vault.root / "note.md").chmod(0o755)
    commit(vault.root, {"other.md": ""})
    refuses(vault, "HEAD", match="permissions")


def test_an_undone_import_into_private_can_be_redone_without_its_source(vault, tmp_path):
    said = {
        "id": 3,
        "timestamp": "2026-02-26T10:00Z",
        "author": {"id": 4, "name": "Ito"},
        "content": "Bowls!",
    }
    export = {"guild": {"id": 1}, "channel": {"id": 2, "name": "kiln"}, "messages": [said]}
    source = write(tmp_path / "export", {"kiln.json": json.dumps(export)})
    assert run(vault.root, "import", source / "kiln.json").returncode == 0
    imported = files_in(vault.root / "private")
    shutil.rmtree(source)
    vault.undo()
    assert files_in(vault.root / "private") != imported
    git(vault.root, "rebase", "desk")
    vault.undo("HEAD")
    assert files_in(vault.root / "private") == imported
    assert "Bowls" not in git(vault.root, "log", "-p")


@pytest.mark.parametrize("how", ["confidential", "ignored", "encrypted"])
def test_words_written_out_of_gits_sight_do_not_come_out(vault, how):
    for direction in ("clean", "smudge"):
        git(vault.root, "config", f"filter.crypt.{direction}", "tr a-z n-za-m")
    commit(vault.root, {".gitattributes": "safe/** filter=crypt\n"})
    path = {"confidential": "note.md", "ignored": "scratch/note.md", "encrypted": "safe/note.md"}[how]
    if how == "confidential":
        op = {"op": "set_frontmatter_field", "page": path, "key": "sensitivity", "value": how}
        vault.writer.apply({"ops": [op]})
    else:
        move(vault, "note.md", path)
    write(vault.root, {path: (vault.root / path).read_text() + "Quillwort.\n"})
    refuses(vault, match="changed while")
