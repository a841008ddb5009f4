"""The trees that a commit builds are the ones that git would build."""

import pytest
from support import git, repository, write

from vaultkit.errors import VaultError
from vaultkit.git import Repository, TreeEntry
from vaultkit.git.plumbing import open_objects

# Git sorts a folder as if its name ended in '/', which lies between '.' and '0'.
BEFORE = dict.fromkeys(
    ["a.md", "a/b.md", "a-b/c.md", "100644 a.md", "file", "folder/x.md", "茶/碗.md"], "old"
)
CHANGES = {"file": None, "folder/x.md": None, "茶/碗.md": None}
CHANGES |= dict.fromkeys(["a0.md", "a b.md", "a/b.md", "file/in.md", "folder", "file.md"], "new")


def test_a_changed_tree_has_the_id_that_git_gives_it(tmp_path):
    root = repository(tmp_path, BEFORE)
    with open_objects(Repository.find(root), {}) as objects:
        new = TreeEntry(0o100644, objects.add_blob(b"new"))
        base = objects.tree_of(git(root, "rev-parse", "HEAD").strip())
        tree = objects.add_tree(base, {path: text and new for path, text in CHANGES.items()})
        assert objects.lookup(tree, "file/in.md") == new
        assert objects.lookup(base, "file") and not objects.lookup(tree, "file")
    git(root, "rm", "-q", "--", *(path for path, text in CHANGES.items() if text is None))
    git(write(root, {path: text for path, text in CHANGES.items() if text}), "add", "-A")
    assert tree == git(root, "write-tree").strip()


def test_an_object_of_the_wrong_kind_is_reported_as_damage(tmp_path):
    with open_objects(Repository.find(repository(tmp_path, BEFORE)), {}) as objects:
        blob = objects.add_blob(b"no tree")
        with pytest.raises(VaultError, match="git fsck"):
            objects.lookup(blob, "a.md")
