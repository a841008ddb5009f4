"""Crashes, failures and races, at every step. A step is a call that changes the disk, in a forked child."""

import errno
import itertools
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import nullcontext
from pathlib import Path

import pytest
from support import files_in, git, repository, write

from vaultkit.disk import atomic
from vaultkit.errors import ConflictError, VaultError
from vaultkit.git import Repository
from vaultkit.git import commit as landing
from vaultkit.git.commit import commit_edits, locked, recover
from vaultkit.git.commit.journal import pending
from vaultkit.git.edits import Edit

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs fork")

RENAMES = ("rename", "replace", "link", "unlink", "mkdir", "rmdir")
EDITS = [
    Edit("a.md", b"uncommitted", b"new"),
    Edit("b", b"b", None),
    Edit("b/in.md", None, b"b", "b"),
    Edit("private/x.md", None, b"hidden"),
]
OLD = {".gitignore": b"private/", "a.md": b"uncommitted", "b": b"b"}
NEW = {".gitignore": b"private/", "a.md": b"new", "b/in.md": b"b", "private/x.md": b"hidden"}


@pytest.fixture(autouse=True)
def no_guardian(monkeypatch):
    """These tests run recovery themselves, as after a power cut."""
    monkeypatch.setattr(landing, "guarded", nullcontext)


@pytest.fixture
def original(tmp_path):
    git(tmp_path, "init", "-q", "--template=", "original")
    root = write(repository(tmp_path / "original", OLD | {"a.md": "a"}), OLD)
    repo = Repository.find(root)
    with locked(repo):  # so that no child has to import the lock's library
        return repo


@pytest.fixture(params=["exchange", "portable"])
def file_system(request, monkeypatch):
    """With the system's atomic exchange, and as on a system that has none."""
    if request.param == "portable":
        monkeypatch.setattr(atomic, "_system_rename", lambda: lambda *_: errno.ENOSYS)


def copy_of(repo):
    root = Path(tempfile.mkdtemp(dir=repo.root.parent))
    shutil.copytree(repo.root, root, dirs_exist_ok=True)
    return Repository(root, root / ".git", root / ".git", "")


def commit(repo, edits=EDITS):
    with locked(repo):
        return commit_edits(repo, edits, "Edit", {"Vault-Op": "edit"})


def start(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    return child


def status(child):
    child.join()
    return child.exitcode


def watched(work, watcher, calls=RENAMES):
    """Run `work` in a child that shows `watcher` each step first. Exits 0, or with 3 for a clear error."""

    def watch(name, call):
        return lambda *args, **options: watcher(name, *args) or call(*args, **options)

    def child():
        for name in calls:
            setattr(os, name, watch(name, getattr(os, name)))
        atomic._rename = watch("swap", atomic._rename)
        try:
            work()
        except (VaultError, KeyboardInterrupt):
            os._exit(3)

    return status(start(child))


def at_every_step(original, work, fault, calls=RENAMES):
    """Yield a copy of the repository, and the exit status, for a fault at each step of `work` in turn."""
    for step in itertools.count():
        repo, steps, struck = copy_of(original), itertools.count(), multiprocessing.RawValue("b")

        def watcher(*_, repo=repo, step=step, steps=steps, struck=struck):
            if next(steps) == step:
                struck.value = 1
                fault(repo)

        code = watched(lambda repo=repo: work(repo), watcher, calls)
        if not struck.value:
            assert step > 5
            return
        yield repo, code


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def disk_full(*_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def interrupt(*_):
    signal.raise_signal(signal.SIGINT)


def crashed(original, call, name):
    """A copy whose landing was killed just before it made this call on a file of this name."""
    repo = copy_of(original)
    watched(lambda: commit(repo), lambda made, *args: made == call and Path(args[0]).match(name) and die())
    assert pending(repo)
    return repo


def outcome(repo, original):
    """'old' or 'new', having checked that it is wholly so and that nothing is left over."""
    assert not pending(repo)
    assert not list(repo.git_dir.rglob("*.lock"))
    kept = list(repo.state_dir.glob("kept/*"))
    branch = (repo.git_dir / "refs/heads/main").read_text()
    if branch == (original.git_dir / "refs/heads/main").read_text():
        assert (files_in(repo.root), kept) == (OLD, [])
        assert not (repo.root / "private").exists()
        for name in ("index", "logs/HEAD"):
            assert (repo.git_dir / name).read_bytes() == (original.git_dir / name).read_bytes()
        return "old"
    id = git(repo.root, "log", "-1", "--format=%(trailers:key=Vault-Id,valueonly)").strip()
    assert (files_in(repo.root), [file.name for file in kept]) == (NEW, [id])
    assert git(repo.root, "status", "--porcelain") == ""
    return "new"


def assert_sound(repo):
    fsck = subprocess.run(["git", "-C", repo.root, "fsck", "--strict", "--no-dangling"], capture_output=True)
    assert (fsck.returncode, fsck.stdout, fsck.stderr) == (0, b"", b"")


def test_a_kill_at_any_step_leaves_all_old_or_all_new(original, file_system):
    outcomes = []
    for repo, code in at_every_step(original, commit, die, (*RENAMES, "write")):
        assert code == -signal.SIGKILL
        recover(repo)
        outcomes.append(outcome(repo, original))
        assert_sound(repo)
        if outcomes[-1] == "new":
            assert (repo.git_dir / "logs/HEAD").read_text().count("commit: Edit") == 1
    assert [kind for kind, _ in itertools.groupby(outcomes)] == ["old", "new"]


@pytest.mark.parametrize(
    ("call", "name", "expected"), [("replace", "ref", "old"), ("unlink", "armed", "new")]
)
def test_a_kill_at_any_step_of_recovery_is_recovered_from(original, file_system, call, name, expected):
    for repo, _ in at_every_step(crashed(original, call, name), recover, die):
        recover(repo)
        assert outcome(repo, original) == expected
        assert_sound(repo)


def test_a_failure_at_any_step_is_reported_truly_and_needs_no_recovery(original):
    for repo, code in at_every_step(original, commit, disk_full, ("write", "fsync", "rename", "replace")):
        assert (code, outcome(repo, original)) in [(3, "old"), (0, "new")]


def test_ctrl_c_at_any_step_needs_no_recovery(original):
    for repo, code in at_every_step(original, commit, interrupt, ("replace", "unlink")):
        assert code == 3
        assert outcome(repo, original)


def test_a_disk_that_stays_full_can_still_be_rolled_back(original):
    repo = copy_of(original)

    full = []

    def watcher(call, *_):
        if (repo.root / "private/x.md").exists():  # the last file to be swapped in
            full.append(True)
        if full and call != "swap":
            disk_full()

    assert watched(lambda: commit(repo), watcher, ("write", "fsync")) == 3
    assert outcome(repo, original) == "old"


@pytest.mark.parametrize("path", ["a.md", "b"])
def test_a_save_at_any_step_is_never_lost(original, file_system, path):
    edits = [Edit("a.md", OLD["a.md"], b"new"), Edit("b", b"b", None)]

    def save(repo):
        (repo.root / path).write_bytes(b"saved")

    for repo, code in at_every_step(original, lambda repo: commit(repo, edits), save, ("rename", "unlink")):
        assert (repo.root / path).read_bytes() == b"saved"
        assert code == 0 or (code, files_in(repo.root)) == (3, OLD | {path: b"saved"}) or rescued(repo)


def rescued(repo):
    return [file.read_bytes() for file in repo.root.glob("a.sync-conflict-*.md")] == [OLD["a.md"]]


def test_an_editor_that_holds_the_old_file_open_is_noticed(original):
    repo = copy_of(original)
    editors = []

    def watcher(call, *args):
        if call == "swap" and Path(args[1]).name == "a.md" and not editors:
            editors.append((repo.root / "a.md").open("ab", buffering=0))
        if call == "swap" and Path(args[1]).name == "x.md":
            editors[0].write(b" and more")

    assert watched(lambda: commit(repo), watcher) == 3
    assert files_in(repo.root) == OLD | {"a.md": b"uncommitted and more"}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can tell that a file has a writer")
def test_a_file_that_a_program_keeps_open_for_writing_is_not_replaced(original):
    with (original.root / "a.md").open("ab") as logger:
        with pytest.raises(ConflictError, match=r"has a\.md open for writing"):
            commit(original)
        logger.write(b" and more")
    assert files_in(original.root) == OLD | {"a.md": b"uncommitted and more"}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can tell that a file has a writer")
def test_an_editor_that_has_opened_the_old_file_is_waited_for(original):
    repo = copy_of(original)

    def work():
        with (repo.root / "a.md").open("ab") as editor:
            editor.write(b" and more")  # buffered until the landing waits
            atomic.time.sleep = lambda _: editor.close()
            commit(repo)

    assert watched(work, lambda *_: None) == 3
    assert files_in(repo.root) == OLD | {"a.md": b"uncommitted and more"}


def test_recovery_keeps_what_was_typed_after_the_crash_and_what_it_replaced(original):
    repo = crashed(original, "replace", "ref")
    write(repo.root, {"a.md": "typed later"})
    recover(repo)
    assert (repo.root / "a.md").read_text() == "typed later"
    assert rescued(repo)
    assert (repo.root / "b").read_bytes() == b"b"


@pytest.mark.parametrize(("name", "files"), [("index-*", OLD), ("ref", NEW)])
def test_recovery_respects_someone_who_deleted_the_locks_and_went_on(original, name, files):
    repo = crashed(original, "replace", name)
    for lock in repo.git_dir.rglob("*.lock"):
        lock.unlink()
    git(write(repo.root, {"theirs.md": "x"}), "add", "theirs.md")
    git(repo.root, "commit", "-qm", "Theirs")
    (repo.git_dir / "index.lock").touch()
    index = (repo.git_dir / "index").read_bytes()
    recover(repo)
    assert files_in(repo.root).items() >= files.items()
    assert OLD["a.md"] in files_in(repo.root).values()
    assert (repo.git_dir / "index").read_bytes() == index
    assert (repo.git_dir / "index.lock").exists()


def test_the_next_writer_recovers_first(original):
    repo = crashed(original, "replace", "ref")
    commit(repo)
    assert outcome(repo, original) == "new"


def test_recovery_leaves_a_live_writer_alone(original):
    repo = copy_of(original)

    def watcher(call, *args):
        if call == "replace" and Path(args[0]).name == "ref":
            reader = threading.Thread(target=recover, args=[repo])
            reader.start()
            reader.join()

    assert watched(lambda: commit(repo), watcher) == 0
    assert outcome(repo, original) == "new"


def test_a_read_only_folder_is_a_clear_error():
    def work():
        if os.geteuid() == 0:  # root may write anywhere
            os.setuid(65534)
        with tempfile.TemporaryDirectory() as home:
            config = write(Path(home), {"config": "[user]\nname = A\nemail = a@example.org"}) / "config"
            os.environ.update(HOME=home, XDG_CONFIG_HOME=home, GIT_CONFIG_GLOBAL=str(config))
            root = repository(Path(home, "vault"), {"a.md": "a", "shut/b.md": "b"})
            (root / "shut").chmod(0o555)
            for after in (b"y", None):
                with pytest.raises(
                    VaultError, match=r"shut/b\.md: Permission denied; make the folder writable"
                ):
                    commit(Repository.find(root), [Edit("a.md", b"a", b"x"), Edit("shut/b.md", b"b", after)])
                assert files_in(root) == {"a.md": b"a", "shut/b.md": b"b"}
                git(root, "commit", "--allow-empty", "-m", "Git still works")

    assert status(start(work)) == 0


def test_eight_processes_at_once_all_land(original):
    def work():
        for _ in range(3):
            with locked(original):
                before = (original.root / "b").read_bytes()
                commit_edits(original, [Edit("b", before, before + b"+")], "Edit", {})

    assert [status(child) for child in [start(work) for _ in range(8)]] == [0] * 8
    assert git(original.root, "show", "HEAD:b") == "b" + "+" * 24
    assert git(original.root, "rev-list", "--count", "HEAD") == "25\n"
    assert_sound(original)


def test_a_persons_saves_and_adds_racing_landings_are_never_lost(original):
    root = original.root

    def stream():
        landed = 0
        while landed < 25:
            with locked(original):
                before = (root / "a.md").read_bytes()
                try:
                    landed += bool(
                        commit_edits(original, [Edit("a.md", before, before + b"\nours\n")], "Edit", {})
                    )
                except ConflictError:
                    continue

    writer, saves, added = start(stream), [], []
    while writer.is_alive():
        saves.append(f"save-{len(saves)}")
        with (root / "a.md").open("a") as page:
            page.write(f"\n{saves[-1]}\n")
        for _ in range(20):
            name = f"{len(added)}.md"
            write(root, {name: name})
            if subprocess.run(["git", "-C", root, "add", name], capture_output=True).returncode == 0:
                added.append(name)
    assert status(writer) == 0
    words = [word for file in root.glob("a*.md") for word in file.read_text().split()]
    assert set(saves) <= set(words)
    assert git(root, "show", "HEAD:a.md").count("ours") >= 25
    assert added
    assert set(git(root, "diff", "--cached", "--name-only").split()) == set(added)
    assert_sound(original)
