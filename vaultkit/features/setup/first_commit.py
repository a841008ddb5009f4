"""The first commit of a new repository: the whole vault, except what must not enter history."""

import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from vaultkit.checks.overlay import is_kept_from_git
from vaultkit.checks.ratchet import new_secrets
from vaultkit.checks.view import View
from vaultkit.disk import ignores
from vaultkit.errors import VaultError
from vaultkit.git import run_git, split_paths
from vaultkit.git.messages import FIRST_MESSAGE
from vaultkit.markdown.model import MAX_ATTACHMENT_BYTES

# No Vault-Op trailer: this is no transaction, and undoing it would empty the vault.


class LeftOut(NamedTuple):
    """A file that the first commit excludes, and why."""

    path: str
    reason: str


def require_identity(folder: Path) -> None:
    """Raise unless git knows the author and the committer."""
    for role in ("AUTHOR", "COMMITTER"):
        if not run_git(folder, "var", f"GIT_{role}_IDENT", ok=(0, 128)):
            raise VaultError(
                "git doesn't know who you are, so it can't commit; run `git config --global user.name \"Your "
                'Name"` and `git config --global user.email you@example.org`'
            )


def files_to_exclude(root: Path, view: View) -> list[LeftOut]:
    """Return the files to keep out of the first commit. A temporary repository lists them."""
    if not root.is_dir():
        return []
    excluded = (f"--exclude={rule}" for rule in ignores.template_rules(ignores.GIT))
    with tempfile.TemporaryDirectory() as scratch:
        run_git(Path(scratch), "init", "--quiet")
        places = {"GIT_DIR": os.path.join(scratch, ".git"), "GIT_WORK_TREE": str(root)}
        listing = run_git(root, "ls-files", "-z", "--others", "--exclude-standard", *excluded, env=places)
    return [one for path in split_paths(listing) if (one := _exclusion(root, view, path))]


def _exclusion(root: Path, view: View, path: str) -> LeftOut | None:
    file = root / path
    if file.is_symlink():
        return None
    if path.endswith("/"):
        return LeftOut(path, "it is a git repository of its own")
    try:
        if file.stat().st_size > MAX_ATTACHMENT_BYTES:
            return LeftOut(path, "it is over 10 MB")
        found = new_secrets((), {path: file.read_bytes()})
    except OSError as error:
        return LeftOut(path, f"it cannot be read: {error.strerror}")
    if found:
        return LeftOut(path, f"a secret on line {found[0].line}: {found[0].message}")
    if not is_kept_from_git(view, path):
        return None
    return LeftOut(
        path, "it may be private; see `vault check`" if view.page(path).unreadable else "it is private"
    )


def commit_everything(root: Path, left_out: Sequence[LeftOut]) -> str:
    """Make the first commit. What is left out is ignored, or `git add -A` would bring it in."""
    if patterns := [_pattern(one.path) for one in left_out]:
        (root / ".git/info").mkdir(exist_ok=True)
        with (root / ".git/info/exclude").open("ab") as file:
            file.write(os.fsencode("\n".join(["", "# Left out by `vault init`.", *patterns, ""])))
    run_git(root, "-c", "core.safecrlf=false", "add", "--all")
    tree = run_git(root, "write-tree").decode().strip()
    signs = run_git(root, "config", "--type=bool", "commit.gpgSign", ok=(0, 1)).strip() == b"true"
    signing = "--gpg-sign" if signs else "--no-gpg-sign"
    commit = run_git(root, "commit-tree", signing, "-m", FIRST_MESSAGE, tree).decode().strip()
    run_git(root, "update-ref", "-m", f"commit (initial): {FIRST_MESSAGE}", "HEAD", commit, "")
    return commit


def _pattern(path: str) -> str:
    """Return an ignore rule for just this path. A rule cannot hold a line break, but `?` matches one."""
    return "/" + re.sub(r"[\r\n]", "?", re.sub(r"[\\*?\[]| $", r"\\\g<0>", path))
