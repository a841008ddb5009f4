"""What `vault watch --commit` leaves to its owner."""

from contextlib import closing

import pytest
from support import durable, git, page, repository, write

from vaultkit.storage import Storage
from vaultkit.watch.steps import commit_quiet_edits
from vaultkit.writer.manager import TransactionManager

OLD = {"vault.yaml": "format: 1\nhook: warn\n", "kiln.md": "Fired on Fridays.\n"}
MARKERS = "<<<<<<< HEAD\nFridays.\n=======\nMondays.\n>>>>>>> origin/main\n"


def committed_by_a_round(root):
    storage = Storage(root)
    with closing(storage.index):
        return {path for result in commit_quiet_edits(TransactionManager(storage)) for path in result.changed}


@pytest.mark.parametrize(
    "files",
    [
        {"pay.md": page("Quillwort.", sensitivity="confidential")},
        {"kiln.md": page("Quillwort.", sensitivity="Restricted")},
        {"Work/Private/pay.md": "Quillwort."},
        {"pay.md": "---\nsensitivity: [\n---\nQuillwort."},
        {"kiln.md": MARKERS},
        {"kiln (conflicted copy 2026-02-26 101500).md": "Quillwort."},
    ],
    ids=["new", "marked", "nested", "unreadable", "markers", "copy"],
)
def test_private_text_and_conflicts_are_not_committed(tmp_path, files):
    root = write(repository(tmp_path, OLD), {**files, "wheel.md": "By the window."})
    assert committed_by_a_round(root) == {"wheel.md"}
    assert git(root, "rev-list", "--count", "HEAD") == "2\n"


def test_an_evicted_page_is_no_deletion(tmp_path):
    root = repository(tmp_path, {**OLD, "gone.md": "Deleted."})
    (root / "kiln.md").rename(root / ".kiln.md.icloud")
    (root / "gone.md").unlink()
    assert committed_by_a_round(root) == {"gone.md"}


@pytest.mark.parametrize(("mode", "expected"), [("refuse", {"atlas/a.md"}), ("always", set())])
def test_errors_pass_as_they_would_pass_the_hook(tmp_path, mode, expected):
    files = {"vault.yaml": f"hook: {mode}\n", ".obsidian/community-plugins.json": '["obsidian-git"]'}
    root = write(repository(tmp_path, files), {"atlas/a.md": durable("It is fired on Fridays.\n")})
    assert committed_by_a_round(root) == expected
