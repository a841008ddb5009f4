"""A page that can't be read is hidden from agents, but keeps its backup unless it may be marked private."""

from contextlib import closing

import pytest
from support import git, repository, write

from vaultkit.checks.overlay import is_kept_from_git
from vaultkit.errors import VaultError
from vaultkit.storage import Storage
from vaultkit.watch.steps import commit_quiet_edits
from vaultkit.writer.manager import TransactionManager

FLAWED = pytest.mark.parametrize(
    ("data", "is_committed"),
    [
        (b"---\ntitle: a: b\n---\nText.\n", True),
        (b"---\r\ntitle: a: b\r\nsensitivity: Internal\r\n---\r\nText.\r\n", True),
        ("Caf\xe9.\n".encode("latin-1"), True),
        (b"---\ntitle: a: b\nsensitivity: public\nsensitivity: ours\n---\nText.\n", False),
        (b"---\ntitle: a: b\nsensitivity: [\n---\nText.\n", False),
        ("---\nsensitivity: confidential\n---\nText.\n".encode("utf-16"), False),
    ],
)


@FLAWED
def test_a_move_commits_it(vault_of, data, is_committed):
    vault = vault_of({"kiln.md": "Hot."})
    (vault.root / "odd.md").write_bytes(data)
    vault.writer.apply({"ops": [{"op": "move", "from": "odd", "to": "notes/"}]})
    assert ("notes/odd.md" in git(vault.root, "ls-files")) == is_committed
    with pytest.raises(VaultError, match="nothing is named"):
        vault.read("odd", agent="scout")


@FLAWED
def test_the_watcher_commits_it(tmp_path, data, is_committed):
    root = write(repository(tmp_path, {"vault.yaml": "format: 1\nhook: warn\n"}), {"odd.md": data})
    storage = Storage(root)
    with closing(storage.index):
        list(commit_quiet_edits(TransactionManager(storage)))
    assert ("odd.md" in git(root, "ls-files")) == is_committed


def test_the_copy_of_a_page_that_cannot_be_opened_stays_out_of_git(vault_of):
    copy = "pay (conflicted copy 2026-02-26 101500).md"
    vault = vault_of({"pay.md": "Text."})
    (vault.root / "pay.md").rename(vault.root / ".pay.md.icloud")
    write(vault.root, {copy: "More."})
    assert is_kept_from_git(vault._manager.view(), copy)
