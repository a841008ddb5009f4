import sys

import pytest
from support import files_in, write

from vaultkit.disk.atomic import check_writable, create_file
from vaultkit.errors import ConflictError, RefusedError, VaultError

OUTSIDE = ["", "/etc/x", "../x", "a/../../x", "a//b", "a/", "./a", "a\0b"]
INSIDE_GIT = [
    ".git",
    ".git/config",
    "a/.GIT/x",
    ".git./x",
    "GIT~1/x",
    ".g\u200cit/x",
    "a\\.git\\x",
    ".git:x/y",
]


@pytest.mark.parametrize("path", [*OUTSIDE, *INSIDE_GIT, "nested/x.md", "module/deep/x.md"])
def test_a_path_outside_the_vaults_own_files_is_refused(tmp_path, path):
    write(tmp_path, {"nested/.git/HEAD": "", "module/.git": "gitdir: elsewhere"})
    with pytest.raises(RefusedError):
        check_writable(tmp_path, path)


@pytest.mark.skipif(sys.platform == "win32", reason="symbolic links need a privilege")
@pytest.mark.parametrize("path", ["link", "link/x.md", "dangling"])
def test_a_symbolic_link_is_refused(tmp_path, path):
    (tmp_path / "link").symlink_to(tmp_path)
    (tmp_path / "dangling").symlink_to("nowhere")
    with pytest.raises(RefusedError, match="symbolic link"):
        check_writable(tmp_path, path)


@pytest.mark.parametrize("path", ["a/b/茶.md", ".gitignore", ".github/x", "..a.md"])
def test_a_file_is_created_with_its_folders(tmp_path, path):
    create_file(tmp_path, path, b"a\r\n")
    assert files_in(tmp_path) == {path: b"a\r\n"}


@pytest.mark.parametrize(
    ("path", "error"), [("a.md", ConflictError), ("a.md/b.md", VaultError), ("new/" + "x" * 300, VaultError)]
)
def test_a_file_that_cannot_be_created_leaves_nothing(tmp_path, path, error):
    write(tmp_path, {"a.md": "mine"})
    with pytest.raises(error, match=path):
        create_file(tmp_path, path, b"ours")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.md", "mine")]
