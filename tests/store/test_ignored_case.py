"""Vaults on a disk that ignores letter case: the system's own, or else exFAT on a loop device."""

import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import pytest
from support import durable, every_bit, files_in, git, repository, write

from vaultkit import RefusedError, Vault, VaultError
from vaultkit.git.commit import journal
from vaultkit.watch.steps import commit_quiet_edits
from vaultkit.writer.names import add_page
from vaultkit.writer.sidecars import put_sidecar

FILES = {
    "Notes/kiln.md": "Fired all night.\n",
    "Notes/Deep/glaze.md": "See [[kiln]].\n",
    ".raw/Notes/kiln/web.json": "{}\n",
    "plan.md": "Read [[Notes/kiln]].\n",
}


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


@pytest.fixture(scope="module")
def disk():
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory())).resolve()
        (mounted := folder / "disk").mkdir()
        if not (folder / "DISK").exists():
            if not all(map(shutil.which, ("mkfs.exfat", "mount.exfat-fuse"))):
                pytest.skip("needs exfatprogs and exfat-fuse")
            try:
                run("truncate", "--size=64M", folder / "image")
                run("mkfs.exfat", folder / "image")
                device = run("losetup", "--find", "--show", folder / "image")
                stack.callback(run, "losetup", "--detach", device)
                run("mount.exfat-fuse", device, mounted)
                stack.callback(run, "umount", "--lazy", mounted)
            except subprocess.CalledProcessError as error:
                pytest.skip(f"needs a loop device and FUSE: {error.stderr}")
        yield mounted


@pytest.fixture
def root(disk, monkeypatch):
    monkeypatch.setenv("GIT_TEMPLATE_DIR", "")  # each file that git makes is slow through FUSE
    return repository(Path(mkdtemp(dir=disk), "vault"), FILES)


@pytest.fixture
def vault(root):
    with Vault.open(root) as opened:
        yield opened


def apply(vault, op, **fields):
    return vault.writer.apply(
        {"ops": [{"op": op, **{key.rstrip("_"): value for key, value in fields.items()}}]}
    )


def agreed(root):
    """The files, whose spelling must be the same on the disk, in HEAD and in git's index."""
    found = sorted(files_in(root))
    assert git(root, "ls-tree", "-r", "--name-only", "HEAD").splitlines() == found
    assert git(root, "ls-files").splitlines() == found
    return found


def recased(old, new):
    return sorted(path.replace(old, new) for path in FILES)


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [("Notes/kiln.md", "Kiln", ("kiln", "Kiln")), ("Notes", "notes", ("Notes", "notes"))],
)
def test_a_page_or_folder_moves_to_another_case_and_back(root, vault, old, new, changed):
    before = files_in(root)
    apply(vault, "move", from_=old, to=new)
    assert agreed(root) == recased(*changed)
    vault.undo()
    assert agreed(root) == sorted(FILES)
    assert files_in(root) == before


def test_a_move_to_another_case_is_taken_back_if_it_fails(root, vault, monkeypatch):
    before = every_bit(root)
    monkeypatch.setattr(journal.Journal, "commit", lambda self: os.stat(root / "missing"))
    with pytest.raises(VaultError, match="can't write"):
        apply(vault, "move", from_="Notes", to="notes")
    assert every_bit(root) == before


def test_recovery_finishes_the_renaming_of_a_folder(root, vault, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(journal.Journal, "resolve", lambda self: None)  # as if killed at the commit point
        apply(vault, "move", from_="Notes", to="notes")
    assert "Notes" in os.listdir(root)
    Vault.open(root).close()
    assert agreed(root) == recased("Notes", "notes")


@pytest.mark.parametrize(
    "operation",
    [
        {"op": "move", "from": "plan", "to": "notes/"},
        {"op": "move", "from": "plan", "to": "Notes/deep/plan.md"},
        {"op": "move", "from": "plan", "to": "Notes/KILN.md"},
        {"op": "move", "from": "Notes/Deep", "to": "notes/Deep2"},
        {"op": "create_note", "path": "NOTES/new.md", "text": "New.\n"},
    ],
)
def test_a_name_in_another_case_is_not_a_new_one(root, vault, operation):
    before = every_bit(root)
    with pytest.raises(RefusedError, match="case"):
        apply(vault, **operation)
    assert every_bit(root) == before


def test_undo_restores_nothing_into_a_folder_of_another_case(root, vault):
    deletion = apply(vault, "delete", page="glaze").commit
    (root / "Notes").rename(root / "notes")
    with pytest.raises(RefusedError, match="only in case"):
        vault.undo(deletion)


@pytest.mark.parametrize("is_staged", [False, True])
@pytest.mark.parametrize(("old", "new"), [("plan.md", "Plan.md"), ("Notes/Deep", "Notes/deep")])
def test_a_rename_made_outside_is_tracked_once(root, vault, old, new, is_staged):
    (root / old).rename(root / new)
    if is_staged:
        git(root, "rm", "-rq", "--cached", old)
        git(root, "add", new)
    for page in ("plan", "glaze"):
        apply(vault, "set_frontmatter_field", page=page, key="rating", value=5)
    assert agreed(root) == recased(old, new)
    assert not git(root, "status", "--porcelain")
    vault.undo()
    vault.undo()
    assert files_in(root) == {path.replace(old, new): text.encode() for path, text in FILES.items()}


def test_a_rename_made_outside_commits_no_private_text(root, vault):
    (root / "plan.md").rename(root / "Plan.md")
    write(root, {"Plan.md": "---\nsensitivity: restricted\n---\nThe safe's code.\n"})
    apply(vault, "set_frontmatter_field", page="Plan", key="rating", value=5)
    assert agreed(root) == recased("plan", "Plan")
    assert "safe" not in git(root, "log", "--patch")


def test_the_watcher_commits_a_rename_and_then_the_edit(root, vault):
    (root / "plan.md").rename(root / "Plan.md")
    write(root, {"Plan.md": "Read [[Notes/kiln]] again.\n"})
    assert [result.changed for result in commit_quiet_edits(vault._manager)] == [("Plan.md",)]
    assert agreed(root) == recased("plan", "Plan")
    assert not git(root, "status", "--porcelain")


def test_private_data_goes_to_the_private_folder_in_its_own_case(root, vault):
    write(root, {"Private/diary.md": "Mine.\n"})
    with vault._manager.begin("import") as changeset:
        page = add_page(changeset, "private", "chat", b"Said.\n")
        put_sidecar(changeset, "plan.md", "mail", {})
    apply(vault, "move", from_="plan", to="Plan")
    assert page == "Private/chat.md"
    assert sorted(files_in(root / "Private")) == [".raw/Plan/mail.json", "chat.md", "diary.md"]


def test_an_export_follows_a_rename(root, vault):
    write(root, {"atlas/Tea/wabi.md": durable()})
    vault.exports.to_folder(out := root.with_name("out"))
    (root / "atlas/Tea/wabi.md").rename(root / "atlas/Tea/Wabi.md")
    (root / "atlas/Tea").rename(root / "atlas/tea")
    vault.exports.to_folder(out)
    assert [path for path in files_in(out) if path.endswith(".md")] == ["atlas/tea/Wabi.md"]
