import json
import os
import shutil
import subprocess
import sys
import tempfile

import pytest
from support import SECRET, VAULT, files_in, git, repository, vault, write

from vaultkit import Vault, VaultError


def tracked(root):
    return set(git(root, "ls-files", "-z").split("\0")[:-1])


def test_a_new_vault_is_clean_and_a_second_run_changes_nothing(tmp_path):
    root = tmp_path / "new" / "vault"
    done = json.loads(subprocess.run([VAULT, "init", root, "--json"], capture_output=True).stdout)
    assert done["commit"] == git(root, "rev-parse", "HEAD").strip()
    assert set(done["changed"]) == tracked(root) == set(files_in(root))
    assert (root / "vault.yaml").read_text().startswith("format: 1\n")
    assert (root / "private").is_dir()
    assert vault(root, "check").stdout == "No problems.\n"
    before = files_in(root), git(root, "log")
    assert vault(root, "init").stdout == "No file is missing.\n"
    assert (files_in(root), git(root, "log")) == before


@pytest.mark.parametrize("start", [write, repository])
def test_a_dry_run_shows_the_diff_and_writes_nothing(tmp_path, start):
    start(tmp_path, {"note.md": "Mine."})
    before = sorted(tmp_path.rglob("*"))
    for place in (".", "not/yet"):
        done = vault(tmp_path, "init", place, "--dry-run")
        assert "+++ b/vault.yaml" in done.stdout
        assert sorted(tmp_path.rglob("*")) == before


def test_the_first_commit_holds_all_but_what_it_lists(tmp_path):
    left = {"keys [1]*.md": SECRET, "film.mov": bytes(10 * 1024 * 1024 + 1)}
    ignored = ["PRIVATE/a.md", ".trash/a.md", ".obsidian/workspace-mobile.json", "a/.syncthing.b.md.tmp"]
    kept = {"atlas/old.md": "[[nowhere]]", "keys 1.md": "", ".obsidian/app.json": "{}", "a/private": ""}
    write(tmp_path, {**left, **kept, **dict.fromkeys(ignored, SECRET), "nested/page.md": ""})
    git(tmp_path / "nested", "init", "-q")
    done = Vault.init(tmp_path)
    assert {one.path for one in done.left_out} == {*left, "nested/"}
    assert SECRET not in str(done)
    assert tracked(tmp_path) == {*kept, *done.changed}
    assert "private" not in os.listdir(tmp_path)
    assert "back them up another way" in done.notes[0]

    write(tmp_path, {"later.md": "See [[film.mov]] and [[page]]."})
    git(tmp_path, "add", "-A")
    git(tmp_path, "commit", "-m", "Go on")
    assert git(tmp_path, "show", "--name-only", "--format=") == "later.md\n"


def test_an_existing_repository_gets_a_commit_of_the_new_files_only(tmp_path):
    top = repository(
        tmp_path, {"notes/private/a.md": "", "notes/b.md": "---\nsensitivity: restricted\n---\n"}
    )
    git(write(top, {"staged.md": "", "notes/loose.md": ""}), "add", "staged.md")
    status = git(top, "status", "--porcelain")
    done = Vault.init(top / "notes")
    assert git(top, "show", "--name-only", "--format=").splitlines() == [f"notes/{p}" for p in done.changed]
    assert git(top, "status", "--porcelain") == status
    assert "b.md, private/a.md" in done.notes[-1]


def test_a_folder_that_its_repository_ignores_gets_its_own(tmp_path):
    top = repository(tmp_path, {".gitignore": "notes/\n"})
    assert Vault.init(top / "notes").new_repository
    assert git(top / "notes", "rev-parse", "--git-dir") == ".git\n"
    assert git(top, "rev-list", "--count", "HEAD") == "1\n"


@pytest.mark.parametrize("start", [write, repository])
def test_ignore_rules_are_spliced_in_where_they_take_effect(tmp_path, start):
    start(
        tmp_path, {".gitignore": "\ufeff/.trash\r\n*.bak", ".stignore": "// mine\n.git\n!/*\n(?i)private\n"}
    )
    Vault.init(tmp_path)
    for_git = (tmp_path / ".gitignore").read_bytes().decode()
    assert for_git.startswith("\ufeff/.trash\r\n*.bak\r\n# ")
    assert (for_git.count("/.trash"), for_git.count("\n")) == (1, for_git.count("\r\n"))
    rules = [line for line in (tmp_path / ".stignore").read_text().splitlines() if line[:2] != "//"]
    assert rules == [".git", "/.obsidian/workspace*.json", "(?i)private", "!/*", "(?i)private"]
    assert Vault.init(tmp_path).changed == ()


def test_folders_that_are_there_are_used_and_a_new_meaning_is_told(tmp_path):
    daily = {".obsidian/daily-notes.json": '{"folder": "Log/#1: days/"}'}
    write(tmp_path, {**daily, "Templates/Book.md": "", "Atlas/People/Me.md": ""})
    done = Vault.init(tmp_path)
    assert any(note.startswith("Your folder Atlas/ is now the atlas") for note in done.notes)
    assert {"Templates/Intake person.md", "Log/#1: days/.gitkeep"} <= set(done.changed)
    assert not {"templates", "atlas", "journal"} & set(os.listdir(tmp_path))
    assert "people" not in os.listdir(tmp_path / "Atlas")
    assert "`Atlas/`" in (tmp_path / "AGENTS.md").read_text()
    assert Vault.init(tmp_path).changed == ()


@pytest.mark.parametrize("other", ["Topics/Agents.md", "Agents.md", "unrelated.md"])
def test_no_link_is_captured(tmp_path, other):
    write(tmp_path, {"note.md": "[[Agents]] [[intake person]] [[concept]]", other: ""})
    with Vault.open(tmp_path) as opened:
        before = opened.links()
        assert "AGENTS.md" not in Vault.init(tmp_path).changed
        assert opened.links() == before


def test_init_says_what_the_git_plugin_means_for_the_hook(tmp_path):
    write(tmp_path, {".obsidian/community-plugins.json": '["obsidian-git"]'})
    assert "only a secret stops a commit" in vault(tmp_path, "init").stdout
    assert "\nhook: refuse\n" in (tmp_path / "vault.yaml").read_text()


def test_a_synced_copy_is_told_that_one_machine_holds_git(tmp_path):
    write(tmp_path, {".stfolder/marker": "", "vault.yaml": "format: 1 # mine"})
    assert "only one machine should hold git" in Vault.init(tmp_path).notes[0]
    assert (tmp_path / "vault.yaml").read_text() == "format: 1 # mine"


def test_no_repository_is_made_where_syncthing_would_copy_it(tmp_path):
    write(tmp_path, {".stfolder/marker": ""})
    with pytest.raises(VaultError, match=r"put `\.git` and `\(\?i\)/notes/private` and `.*` first"):
        Vault.init(tmp_path / "notes")
    write(tmp_path, {".stignore": ".git\n(?i)/notes/private\n(?i)/notes/**/private\n"})
    assert Vault.init(tmp_path / "notes").commit


def refusal(root, *args):
    before = files_in(root), sorted(os.listdir(root))
    done = vault(root, "init", *args)
    assert done.returncode == 2
    assert (files_in(root), sorted(os.listdir(root))) == before
    return done.stderr


def test_without_git_nothing_is_written(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "git is not on the PATH" in refusal(tmp_path, "new")


def test_without_an_identity_nothing_is_written(tmp_path, machine):
    write(machine, {"gitconfig": "[user]\nuseConfigOnly = true\n"})
    assert "git config --global user.name" in refusal(tmp_path, "new")


def test_an_identity_for_this_place_only_is_enough(tmp_path, machine):
    shutil.copy(machine / "gitconfig", machine / "here")
    write(
        machine, {"gitconfig": f'[user]\nuseConfigOnly = true\n[includeIf "gitdir:{tmp_path}/"]\npath = here'}
    )
    assert Vault.init(tmp_path).commit


def test_during_a_merge_nothing_is_written(tmp_path):
    repository(tmp_path, {})
    write(tmp_path, {".git/MERGE_HEAD": git(tmp_path, "rev-parse", "HEAD")})
    assert "merge is in progress" in refusal(tmp_path)


def test_a_read_only_folder_is_refused():
    as_nobody = "os.getuid() or os.setuid(65534)"  # root may write anywhere
    imports = "import os, sys, vaultkit.features.setup.init"  # while Python's own files can still be read
    code = f"{imports}; from vaultkit import Vault; {as_nobody}; Vault.init(sys.argv[1])"
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o555)
        done = subprocess.run([sys.executable, "-c", code, folder], capture_output=True, text=True)
        assert "make the folder writable" in done.stderr
        assert os.listdir(folder) == []


@pytest.mark.parametrize(
    ("files", "place", "message"),
    [
        ({"note.md": ""}, "note.md", "is a file"),
        ({"vault.yaml": "format: 1\n"}, "atlas", "is inside the vault"),
        ({"vault.yaml": "hook: maybe\n"}, ".", "hook should be one of"),
        ({".gitignore": "*.bak".encode("utf-16")}, ".", "save it as UTF-8"),
    ],
)
def test_a_wrong_place_or_file_is_named(tmp_path, files, place, message):
    assert message in refusal(write(tmp_path, files), place)


def test_a_real_vault_keeps_every_byte_and_link_and_can_commit(real_copy):
    root = real_copy
    before = files_in(root)
    with Vault.open(root) as opened:
        links = opened.links()
        done = Vault.init(root)
        assert opened.links() == links
    after = files_in(root)
    assert {path for path in after if after[path] != before.get(path)} == set(done.changed)
    assert before.keys() <= after.keys()
    git(write(root, {"later.md": "Words."}), "add", "-A")
    git(root, "commit", "-m", "Go on")
    assert git(root, "show", "--name-only", "--format=") == "later.md\n"


def test_the_first_commit_holds_no_private_page(tmp_path):
    marked = {
        "pay.md": "---\nsensitivity: confidential\n---\n",
        "off.md": "---\nsensitivity: restricted\na: [\n---\n",
    }
    marked["wide.md"] = marked["pay.md"].encode("utf-16")
    shared = {"broken [1].md": "---\na: [\n---\n![[kiln.png]]", "kiln.png": "", "latin.md": b"caf\xe9"}
    write(tmp_path, {**marked, **shared, "Work/Private/b.md": ""})
    done = Vault.init(tmp_path)
    assert {one.path for one in done.left_out} == set(marked)
    assert tracked(tmp_path) == {*shared, *done.changed}
    assert git(tmp_path, "status", "--porcelain") == ""


def test_a_second_init_widens_the_rules_for_private_folders(tmp_path):
    old = {".gitignore": "/[Pp][Rr][Ii][Vv][Aa][Tt][Ee]\n", ".stignore": ".git\n(?i)/private\n"}
    write(repository(tmp_path, old), {"a/PRIVATE/b.md": ""})
    Vault.init(tmp_path)
    assert git(tmp_path, "status", "--porcelain") == ""
    assert "(?i)private" in (tmp_path / ".stignore").read_text().splitlines()


@pytest.mark.parametrize("by", ["config", "variable"])
def test_a_new_repository_never_has_a_reftable(tmp_path, monkeypatch, by):
    if by == "config":
        git(tmp_path, "config", "--global", "init.defaultRefFormat", "reftable")
    else:
        monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
    git(tmp_path, "init", "-q", "probe")
    if not (tmp_path / "probe/.git/reftable").exists():
        pytest.skip("this git knows no reftable")
    Vault.init(write(tmp_path / "vault", {"a.md": ""}))
    assert vault(tmp_path / "vault", "set", "a", "rank", "1").returncode == 0


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
def test_the_first_commit_is_signed_or_not_made(tmp_path):
    settings = {"commit.gpgSign": "yes", "gpg.format": "ssh", "user.signingKey": tmp_path / "key"}
    for key, value in settings.items():
        git(tmp_path, "config", "--global", key, value)
    with pytest.raises(VaultError, match="commit-tree"):
        Vault.init(tmp_path / "vault")
    assert not (tmp_path / "vault/.git").exists()
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    Vault.init(tmp_path / "vault")
    assert "\ngpgsig " in git(tmp_path / "vault", "cat-file", "commit", "HEAD")
