"""A landing and the owner's git, meeting at each point where either can be made to stand still.

The tests run on the git that is on the PATH, and on each program that VAULTKIT_TEST_GITS lists.
"""

import itertools
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from support import VAULT, git, repository, until, write

from vaultkit.errors import VaultError
from vaultkit.git import Repository, running
from vaultkit.git import commit as landing
from vaultkit.git.commit import commit_edits, locked, locks
from vaultkit.git.commit.journal import Journal
from vaultkit.git.commit.swaps import Swap
from vaultkit.git.edits import Edit

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")

GITS = ["git", *filter(None, os.environ.get("VAULTKIT_TEST_GITS", "").split(os.pathsep))]
HOOKS = [
    "pre-commit",
    "prepare-commit-msg",
    "commit-msg",
    "post-commit",
    "pre-merge-commit",
    "post-merge",
    "pre-rebase",
    "post-rewrite",
    "post-checkout",
    "post-index-change",
    "reference-transaction",
    "pre-auto-gc",
]
COMMANDS = [
    "add -A",
    "commit -aem Backup",
    "pull --no-rebase --edit",
    "pull --no-rebase --autostash --no-edit",
    "pull --rebase --autostash",
    "-c alias.up=merge up --no-edit origin/main",
    "rebase --autostash origin/main",
    "stash",
    "checkout other",
    "reset",
    "gc --prune=now",
]
LINES = "1\n2\n3\n4\n5\n"

# While the owner's git stands still here, the test is told so on one pipe, and answers on another.
PAUSE = '[ -n "$PAUSES" ] && echo >"$PAUSES/paused" && read answer <"$PAUSES/go"'
CONFIG = """
[core]
editor = "PAUSE; true"
[filter "slow"]
clean = "PAUSE; cat"
smudge = "PAUSE; cat"
[merge "slow"]
driver = "PAUSE; git merge-file %A %O %B"
[maintenance]
auto = false
"""


@pytest.fixture(params=GITS)
def any_git(request, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(shutil.which(request.param)).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def root(any_git, tmp_path):
    """A clone that has diverged from its remote, with typed text, and a pause wherever git runs a program."""
    files = {"ours.md": "old\n", "typed.md": "", "both.md": LINES}
    git(tmp_path, "init", "-q", "--template=", "remote")
    remote = repository(tmp_path / "remote", files | {".gitattributes": "both.md merge=slow filter=slow"})
    git(tmp_path, "clone", "-q", "--template=", "remote", "vault")
    root = tmp_path / "vault"
    git(write(remote, {"remote.md": "remote\n", "both.md": f"remote\n{LINES}"}), "add", "-A")
    git(remote, "commit", "-qm", "Remote")
    git(root, "fetch", "-q")
    git(write(root, {"both.md": f"{LINES}local\n"}), "commit", "-qam", "Local")
    git(root, "branch", "other")
    for hook in HOOKS:
        (write(root, {f".git/hooks/{hook}": f"#!/bin/sh\n{PAUSE}\nexit 0"}) / ".git/hooks" / hook).chmod(
            0o755
        )
    with (root / ".git/config").open("a") as config:
        config.write(CONFIG.replace("PAUSE", PAUSE.replace('"', r"\"")))
    return write(root, {"typed.md": "typed\n"})


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(locks, "GIT_TIMEOUT", 0)


def write_a_line(root):
    """Land a line more. False if the landing gave up."""
    repo = Repository.find(root)
    try:
        with locked(repo):
            before = (root / "ours.md").read_bytes()
            return bool(commit_edits(repo, [Edit("ours.md", before, before + b"ours\n")], "Write", {}))
    except VaultError as error:
        if "git is busy" not in str(error):
            raise
        return False


def attempt(root, command, **options):
    return subprocess.run(["git", *command.split()], cwd=root, capture_output=True, **options)


def pauses(root, command):
    """Run a git command, and yield each time that it stands still."""
    folder = root.parent
    for name in ("paused", "go"):
        os.mkfifo(folder / name)
    with open(folder / "paused", "r+b", 0) as paused, open(folder / "go", "r+b", 0) as go:
        done = []

        def run():
            done.append(attempt(root, command, env=os.environ | {"PAUSES": str(folder)}))
            paused.write(b".")

        threading.Thread(target=run, daemon=True).start()
        while paused.read(1) == b"\n":
            yield
            go.write(b"\n")
    assert done[0].returncode == 0, done[0].stderr


def assert_nothing_lost(root, lines):
    """After the backup timer has come round, HEAD and the disk have everybody's text."""
    assert not list((root / ".git").rglob("*.lock"))
    assert git(root, "diff", "--cached", "--name-only", "ours.md") == ""
    if git(root, "stash", "list"):
        git(root, "stash", "pop")
    git(root, "add", "-A")
    attempt(root, "commit -m Backup")
    git(root, "pull", "--no-rebase", "--no-edit", "origin", "main")
    assert git(root, "status", "--porcelain") == ""
    assert {file.name: file.read_text() for file in root.glob("*.md")} == {
        "ours.md": "old\n" + "ours\n" * lines,
        "typed.md": "typed\n",
        "remote.md": "remote\n",
        "both.md": f"remote\n{LINES}local\n",
    }
    git(root, "fsck", "--strict")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_write_at_each_pause_of_git_upsets_nothing(root, impatient, command):
    outcomes = [write_a_line(root) for _ in pauses(root, command)]
    assert outcomes
    assert write_a_line(root)
    assert_nothing_lost(root, sum(outcomes) + 1)


def test_a_running_status_does_not_write_back_the_index_that_it_read(root):
    git(root, "config", "index.skipHash", "true")  # part of feature.manyFiles
    git(root, "add", "typed.md")
    os.utime(root / "both.md", (1000, 1000))
    lines = sum(write_a_line(root) for _ in pauses(root, "status"))
    assert lines
    assert_nothing_lost(root, lines)


def once_before(monkeypatch, owner, name, action):
    original, calls = getattr(owner, name), itertools.count()

    def patched(*args, **options):
        if next(calls) == 0:
            action()
        return original(*args, **options)

    monkeypatch.setattr(owner, name, patched)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("step", [(locks.GitLocks, "take"), (Journal, "confirm")], ids=["built", "locked"])
def test_git_during_a_write_upsets_nothing(root, monkeypatch, step, command):
    done = []
    once_before(monkeypatch, *step, lambda: done.append(attempt(root, command)))
    assert write_a_line(root)
    assert done[0].returncode == 0 or step[0] is Journal
    assert_nothing_lost(root, 1)


def start_merge(root):
    """A merge that has read HEAD, and waits for the lock on ORIG_HEAD."""
    trace = root.parent / "trace"
    command = ["git", "-c", "core.filesRefLockTimeout=1500", "merge", "--no-edit", "origin/main"]
    merge = subprocess.Popen(command, cwd=root, env=os.environ | {"GIT_TRACE_REFS": str(trace)})
    until(lambda: trace.exists() and "read_raw_ref: refs/heads/main" in trace.read_text())
    return merge


def test_a_write_gives_way_to_a_merge_that_starts_while_it_holds_the_locks(root, monkeypatch):
    merges = []
    once_before(monkeypatch, Swap, "apply", lambda: merges.append(start_merge(root)))
    assert write_a_line(root)
    merges[0].wait()
    assert_nothing_lost(root, 1)


def test_a_merge_that_starts_just_before_head_moves_fails_cleanly(root, monkeypatch):
    merges, replace = [], os.replace
    monkeypatch.setattr(locks, "NEW_GIT_TIMEOUT", 60)

    def start_first(source, target):
        if Path(source).name == "ref":
            merges.append(start_merge(root))
        replace(source, target)

    monkeypatch.setattr(os, "replace", start_first)
    assert write_a_line(root)
    assert merges[0].wait() != 0
    assert_nothing_lost(root, 1)


def test_a_write_waits_for_a_pull_to_end(root, monkeypatch):
    pull, sleep = pauses(root, "pull --rebase --autostash"), locks.time.sleep
    next(pull)
    monkeypatch.setattr(locks.time, "sleep", lambda seconds: list(pull) or sleep(seconds))
    assert write_a_line(root)
    assert_nothing_lost(root, 1)


def test_no_lock_is_held_while_a_filter_or_hook_runs(root):
    log = root.parent / "log"
    note = f"echo ran $(ls .git/*.lock 2>/dev/null) >>{log}"
    git(root, "config", "filter.slow.clean", f"{note}; cat")
    write(
        root,
        {".git/info/attributes": "*.md filter=slow", ".git/hooks/post-index-change": f"#!/bin/sh\n{note}"},
    )
    assert write_a_line(root)
    assert set(log.read_text().splitlines()) == {"ran"}


def test_a_refreshed_index_costs_no_second_build(root, monkeypatch):
    builds = []
    monkeypatch.setattr(landing, "build", lambda *args, build=landing.build: builds.append(1) or build(*args))
    once_before(monkeypatch, locks.GitLocks, "take", lambda: git(root, "add", "typed.md"))
    assert write_a_line(root)
    assert (builds, git(root, "status", "--porcelain")) == ([1], "M  typed.md\n")


def test_an_edit_that_is_only_committed_takes_back_no_newer_commit(root):
    repo = Repository.find(root)
    git(write(root, {"typed.md": "typed\nmore\n"}), "commit", "-qam", "Backup")
    with locked(repo), pytest.raises(VaultError, match="committed by someone else"):
        commit_edits(repo, [Edit("typed.md", b"", b"typed\n")], "Edit", {}, on_disk=True)


KILLED = """
import os, signal, sys
from pathlib import Path
from vaultkit import Vault
call, name, root = sys.argv[1:]
original = getattr(os, call)
setattr(os, call, lambda *at: os.killpg(0, signal.SIGKILL) if Path(at[0]).match(name) else original(*at))
Vault.open(root).writer.apply({"ops": [{"op": "set_frontmatter_field", "page": "a", "key": "k", "value": 1}]})
"""


@pytest.mark.parametrize(
    ("call", "name", "is_new"),
    [("rename", "*.tmp", False), ("replace", "ref", False), ("unlink", "armed", True)],
)
def test_git_works_after_a_kill_without_a_vault_command(tmp_path, call, name, is_new):
    root = repository(tmp_path, {"a.md": "A page.\n"})
    killed = subprocess.run([sys.executable, "-c", KILLED, call, name, root], start_new_session=True)
    assert killed.returncode == -signal.SIGKILL
    until(lambda: not (root / ".git/vaultkit/landing").exists())
    assert git(root, "status", "--porcelain") == ""
    assert ("k: 1" in (root / "a.md").read_text()) == is_new
    git(root, "commit", "--allow-empty", "-m", "Later")


@pytest.mark.parametrize(
    ("hook", "command", "lands"),
    [
        ("post-commit", "commit -am Backup", True),
        ("post-merge", "pull --ff-only", True),
        ("post-checkout", "checkout other", True),
        ("pre-merge-commit", "merge --no-edit origin/main", False),
    ],
)
def test_a_write_from_a_hook_does_not_wait_for_its_own_git(root, hook, command, lands):
    said = root.parent / "said"
    if hook == "post-merge":
        git(root, "reset", "--keep", "HEAD~")
    write(root, {f".git/hooks/{hook}": f"#!/bin/sh\n{VAULT} set ours k 1 2>{said}\nexit 0"})
    assert attempt(root, command).returncode == 0
    assert ("k: 1" in git(root, "show", "HEAD:ours.md")) == lands
    assert ("would upset the `git merge`" in said.read_text()) != lands
    assert (root / "typed.md").read_text() == "typed\n"


@pytest.mark.parametrize("hook", ["pre-commit", "post-commit"])
def test_a_write_from_another_repositorys_hook_lands_in_the_vault(tmp_path, hook):
    vault = repository(tmp_path / "vault", {"a.md": "A page.\n", ".gitignore": "a.md\n"})
    git(vault, "add", "-f", "a.md")  # only the vault's own index shows that it is tracked
    git(vault, "commit", "-qm", "Track")
    code = repository(tmp_path / "code", {"main.c": ""})
    git(code, "worktree", "add", "-q", "../linked")  # where hooks get an absolute GIT_DIR
    write(code, {f".git/hooks/{hook}": f"#!/bin/sh\n{VAULT} -C {vault} set a k 1 && {VAULT} -C {vault} log"})
    (code / ".git/hooks" / hook).chmod(0o755)
    linked = write(tmp_path / "linked", {"main.c": "int x;\n"})
    done = attempt(linked, "commit -am Code")
    assert done.returncode == 0, done.stderr
    assert "k: 1" in git(vault, "show", "HEAD:a.md")
    assert b"Track" in done.stderr  # the vault's own log
    assert git(linked, "ls-tree", "--name-only", "HEAD").split() == ["main.c"]
    assert git(vault, "status", "--porcelain") == git(linked, "status", "--porcelain") == ""


def test_a_write_from_a_linked_worktrees_hook_finds_a_vault_below_its_root(tmp_path):
    main = repository(tmp_path / "main", {"notes/a.md": "A page.\n", "notes/vault.yaml": ""})
    git(main, "worktree", "add", "-q", "../linked")
    write(main, {".git/hooks/post-commit": f"#!/bin/sh\n{VAULT} -C notes set a k 1"})
    (main / ".git/hooks/post-commit").chmod(0o755)
    git(tmp_path / "linked", "commit", "--allow-empty", "-m", "Backup")
    assert "k: 1" in git(tmp_path / "linked", "show", "HEAD:notes/a.md")


def test_a_slow_post_commit_hook_is_not_waited_for(root, impatient):
    outcomes = [write_a_line(root) for _ in pauses(root, "commit -am Backup")]
    assert outcomes[-1]
    assert not any(outcomes[:-1])
    assert_nothing_lost(root, 1)


def test_a_git_that_reads_or_works_elsewhere_is_not_waited_for(root, impatient):
    with subprocess.Popen(["git", "cat-file", "--batch"], cwd=root, stdin=subprocess.PIPE):
        assert write_a_line(root)
    other = repository(root.parent / "other", {"ours.md": ""})
    assert all(write_a_line(other) for _ in pauses(root, "reset"))


def test_other_systems_find_the_same_process(root, monkeypatch):
    pytest.importorskip("psutil")
    repo = Repository.find(root)
    for _ in pauses(root, "reset"):
        found = running.running_git(repo)
        with monkeypatch.context() as patch:
            patch.setattr(running.sys, "platform", "darwin")
            assert running.running_git(repo) == found
        assert found.command == "reset"


@pytest.mark.parametrize(
    ("line", "command"),
    [
        ("/usr/lib/git-core/git -c a=b -C merge --no-pager commit -m log", "commit"),
        ("git.exe --git-dir .git --work-tree=. pull", "pull"),
        ("git-merge x", "merge"),
        ("git stash pop", "stash"),
        ("git stash show -p", None),
        ("git log merge", None),
        ("git gc --auto", None),
        ("git fsmonitor--daemon run", None),
        ("vim merge", None),
        ("git -C", None),
        ("", None),
    ],
)
def test_which_commands_are_waited_for(line, command):
    assert running.writing_command(line.split()) == command
