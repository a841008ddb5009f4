"""The hook beside encryption and timed backups, and the secrets that it must find all the same."""

import re
import shutil
from pathlib import Path

import pytest
from support import SECRET, git, repository, write
from test_hook import BAD, PAGES, A, commit, commit_all, no_virtual_environment, page, passed, refused, root

from vaultkit import Vault
from vaultkit.features.check.secrets import PIECE
from vaultkit.git import Repository
from vaultkit.git.hook_install import hook_problem

__all__ = ["no_virtual_environment", "root"]

ENCRYPTED = {".gitattributes": "atlas/** filter=crypt\nvault.yaml filter=crypt\n"}
PLUGIN = {".obsidian/community-plugins.json": '["dataview", "obsidian-git"]'}
RELEASED_HOOK = Path(__file__).parent / "promises/releases/0.1.0/notes/dot-git/hooks/pre-commit"


def encrypt(root):
    for direction in ("clean", "smudge"):
        git(root, "config", f"filter.crypt.{direction}", "tr a-zA-Z n-za-mN-ZA-M")
    git(write(root, ENCRYPTED), "add", "--renormalize", ".")
    return commit_all(root)


def test_encrypted_pages_are_judged_in_plain_text_on_both_sides(tmp_path):
    old = "atlas/ old.md"
    Vault.init(write(tmp_path, {**PAGES, old: BAD}))
    assert passed(encrypt(tmp_path))
    assert "nowhere" not in git(tmp_path, "show", f"HEAD:{old}")
    assert passed(commit_all(tmp_path, {old: f"{BAD}\n## More\n", "atlas/c.md": page()}))
    assert refused(commit_all(tmp_path, {A: page("See [[b#Nothing]].")}), "broken-anchor")
    git(tmp_path, "reset", "--hard")
    (tmp_path / ".gitattributes").unlink()
    git(tmp_path, "add", "-A")
    git(tmp_path, "add", "--renormalize", ".")
    assert passed(commit(tmp_path))


@pytest.mark.parametrize("path", ["atlas/keys.txt", "atlas/keys.md"])
def test_an_encrypted_secret_is_found_and_is_new_once_it_is_plain(root, path):
    encrypt(root)
    assert refused(commit_all(root, {path: page(SECRET)}), "secret")
    commit(root, "--no-verify")
    assert passed(commit_all(root, {path: page(f"Still {SECRET}")}))
    git(root, "mv", path, "keys.md")
    git(root, "add", "--renormalize", ".")
    assert refused(commit(root), "secret")


@pytest.mark.parametrize(
    ("path", "content", "line"),
    [
        ("export.csv", f"a\n{SECRET}\n".encode("utf-16"), 2),
        ("note.md", f"{SECRET}\n".encode("utf-16-be"), 1),
        ("dump.log", b"\n" * (3 * PIECE - 10) + SECRET.encode(), 3 * PIECE - 9),
        (f"{SECRET}.txt", b"", 1),
    ],
    ids=["UTF-16", "UTF-16 page", "large", "name"],
)
def test_a_secret_is_found_in_files_of_any_encoding_and_size(root, path, content, line):
    done = commit_all(root, {path: content})
    assert re.findall(r":(\d+): error: secret", done.stderr) == [str(line)]
    assert done.returncode == 1 and SECRET not in done.stderr


@pytest.mark.parametrize("hooks", [".git/hooks", "../shared hooks"])
def test_an_amend_answers_for_the_secrets_of_the_commit_that_it_replaces(root, hooks):
    git(root, "config", "core.hooksPath", hooks)
    Vault.init(root)
    git(write(root, {"key.txt": SECRET, "atlas/c.md": BAD}), "add", "-A")
    commit(root, "--no-verify")
    assert refused(commit(root, "--amend"), "secret")
    git(root, "rm", "-q", "key.txt")
    assert passed(commit(root, "--amend"))


def test_a_filter_that_fails_lets_no_secret_in_another_file_pass(root):
    encrypt(root)
    commit_all(root, {"atlas/film.mov": "Frames.", ".gitattributes": "*.mov filter=crypt\n", **PLUGIN})
    git(
        write(root, {"atlas/film.mov": "More frames.", "key.txt": SECRET}), "add", "atlas/film.mov", "key.txt"
    )
    git(root, "config", "filter.crypt.smudge", "false")
    git(root, "config", "filter.crypt.required", "true")
    assert refused(commit(root), "secret")


def test_a_secret_that_is_added_in_a_merge_is_found(root):
    git(root, "checkout", "-qb", "side")
    commit_all(root, {"side.md": "Words."})
    git(root, "checkout", "-q", "main")
    git(root, "merge", "--no-commit", "--no-ff", "side")
    assert refused(commit_all(root, {"side.md": SECRET}), "secret")


SETUPS = {
    "warn": ({"vault.yaml": "format: 1\nhook: warn # not always\n"}, True),
    "warn, as typed": ({"vault.yaml": '\ufeffHook: "Warn"\r\nformat: 1\r\n'}, True),
    "warn, broken": ({"vault.yaml": "format: 1\nhook: warn\n[oops\n"}, True),
    "plugin": (PLUGIN, True),
    "plugin, broken": ({**PLUGIN, "vault.yaml": "format: 1\n[oops\n"}, True),
    "plugin, renamed": (
        {".obsidian/app.json": "{}", ".my mac/community-plugins.json": '\ufeff["obsidian-git"]'},
        True,
    ),
    "plugin, disabled": (
        {".obsidian/plugins/obsidian-git/main.js": "", ".obsidian/community-plugins.json": "[]"},
        False,
    ),
    "plugin, always": ({**PLUGIN, "vault.yaml": "format: 1\nhook: always\n"}, False),
}


@pytest.mark.parametrize("setup", SETUPS)
def test_backups_go_on_past_errors_a_crash_and_a_lost_environment(root, setup):
    files, goes_on = SETUPS[setup]
    done = commit_all(root, {**files, "atlas/c.md": BAD})
    assert (done.returncode == 0, "broken-link" in done.stderr) == (goes_on, True)
    assert refused(commit_all(root, {"key.txt": SECRET}), "secret")
    (root / "key.txt").unlink()
    hook = root / ".git/hooks/pre-commit"
    for python in (shutil.which("false"), "/gone/python"):
        hook.write_text(re.sub("(?m)^python=.*", f"python={python}", hook.read_text()))
        done = commit_all(root)
        assert (done.returncode == 0, "was not checked" in done.stderr) == (goes_on, goes_on)


def test_a_vault_below_the_root_is_backed_up_without_vaultkit(tmp_path):
    Vault.init(write(repository(tmp_path, {}) / "my 窯", PLUGIN))
    hook = tmp_path / ".git/hooks/pre-commit"
    hook.write_text(re.sub("(?m)^python=.*", "python=/gone", hook.read_text()))
    assert commit_all(tmp_path).returncode == 0


def test_when_the_rules_fail_a_backup_goes_on_and_a_secret_is_still_refused(root):
    git(write(root, {**PLUGIN, "atlas/c.md": BAD}), "add", "-A")
    (root / ".git/vaultkit/warned.jsonl").mkdir(parents=True)
    assert "only secrets were looked for" in (done := commit(root)).stderr
    assert done.returncode == 0
    assert refused(commit_all(root, {"atlas/d.md": BAD, "key.txt": SECRET}), "secret")


def test_init_renews_the_released_hook_and_keeps_the_owners_lines(root):
    hook, repo = root / ".git/hooks/pre-commit", Repository.find(root)
    current = hook.read_text()
    paths = "".join(re.findall("(?m)^(?:python|module)=.*\n", current))
    hook.write_text(re.sub("(?m)^python=.*\nmodule=.*\n", f"{paths}: mine\n", RELEASED_HOOK.read_text()))
    assert refused(commit_all(root, {A: BAD}))
    assert "outdated" in hook_problem(repo)
    Vault.init(root)
    assert hook.read_text() == current.replace(paths, f"{paths}: mine\n")
    assert (hook_problem(repo), Vault.init(root).notes) == (None, [])


def test_an_evicted_file_is_not_committed_as_deleted(root):
    commit_all(root, {"photo.png": "x"})
    (root / "photo.png").rename(root / ".photo.png.icloud")
    assert refused(commit_all(root), "unreadable")
    git(root, "restore", "--staged", "photo.png")
    assert git(root, "diff", "--cached") == ""


@pytest.mark.parametrize("how", ["-m", "-am"])
def test_a_backup_goes_through_and_keeps_an_evicted_file(root, how):
    commit_all(
        root, {"a [1].png": "x", "gone.png": "y", ".obsidian/community-plugins.json": '["obsidian-git"]'}
    )
    (root / "a [1].png").rename(root / ".a [1].png.icloud")
    (root / "gone.png").unlink()
    git(root, "add", "-A")
    git(root, "commit", how, "Back up")
    assert git(root, "show", "--diff-filter=D", "--no-renames", "--name-only", "--format=") == "gone.png\n"
