"""The real watcher, as a process of its own."""

import signal
import subprocess
import time

import pytest
from support import VAULT, draft, durable, git, grant, repository, until, vault, write

KEY = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@pytest.fixture
def root(tmp_path):
    return repository(tmp_path / "vault", {"atlas/a.md": durable("# A\n"), "atlas/b.md": durable("# B\n")})


@pytest.fixture
def watch(root, tmp_path):
    """Starts a watcher, and returns a reader of its output. It must stop cleanly in the end."""
    started, log = [], tmp_path / "log"

    def start(*args, settle=0.2, stop=signal.SIGTERM):
        with log.open("w") as output:
            command = [VAULT, "-C", root, *(args or ["watch"]), "--settle", str(settle)]
            started.append((subprocess.Popen(command, stdout=output, stderr=output), stop))
        until(lambda: "Watching" in log.read_text())
        return log.read_text

    yield start
    for process, stop in started:
        process.send_signal(stop)
        assert process.wait(60) == 0
    assert "Traceback" not in log.read_text() and "unexpected" not in log.read_text()
    assert not list((root / ".git").glob("*.lock"))


def committed(root, path):
    return git(root, "grep", "-h", "", "HEAD", "--", path) if git(root, "ls-tree", "HEAD", path) else ""


def test_triage_watch_catches_up_and_survives_a_bad_page(root, watch):
    write(root, {"intake/sabi.md": draft("Sabi")})
    watch("triage", "--watch", stop=signal.SIGINT)
    until(lambda: committed(root, "atlas/concepts/sabi.md"))
    write(root, {"intake/bad.md": b"\xff", "intake/wabi.md": draft("Wabi")})
    until(lambda: committed(root, "atlas/concepts/wabi.md"))


def test_a_second_watcher_says_who_has_the_vault(root, watch):
    watch()
    done = vault(root, "watch")
    assert done.returncode == 2 and "is watched already, by process" in done.stderr


def test_a_page_that_is_being_edited_is_not_touched_even_as_a_links_target(root, watch):
    watch(settle=1.5)
    write(
        root,
        {
            "intake/wabi.md": draft("Wabi", "It is close to [[a]] in meaning."),
            "intake/sabi.md": draft("Sabi"),
        },
    )
    number = 0
    while not committed(root, "atlas/concepts/sabi.md") or number < 30:
        assert "Referenced by" not in (root / "atlas/a.md").read_text() and (root / "intake/wabi.md").exists()
        write(root, {"atlas/a.md": durable(f"# A\n\n## Part {(number := number + 1)}\n")})
        time.sleep(0.1)
    until(lambda: f"## Part {number}\n" in (text := committed(root, "atlas/a.md")) and "- [[wabi]]" in text)


def test_back_links_follow_a_persons_edits_and_an_undo_stands(root, watch):
    watch()
    write(root, {"atlas/a.md": durable("# A\n\n[[b]]\n")})
    until(lambda: "- [[a]]" in committed(root, "atlas/b.md"))
    write(root, {"atlas/a.md": durable("# A\n")})
    until(lambda: committed(root, "atlas/b.md") == durable("# B\n"))
    assert vault(root, "undo").returncode == 0
    write(root, {"intake/wabi.md": draft("Wabi")})
    until(lambda: committed(root, "atlas/concepts/wabi.md"))
    assert "- [[a]]" in committed(root, "atlas/b.md")
    assert vault(root, "undo").returncode == 0
    until(lambda: "its promotion was undone" in committed(root, "_review/pending.md"))
    assert (root / "intake/wabi.md").read_text() == draft("Wabi")


@pytest.mark.parametrize(
    ("obstacle", "message"), [("index.lock", "git is busy"), ("MERGE_HEAD", "in progress")]
)
def test_it_waits_for_git(root, watch, obstacle, message):
    write(root, {f".git/{obstacle}": git(root, "rev-parse", "HEAD"), "intake/wabi.md": draft("Wabi")})
    output = watch()
    until(lambda: message in output())
    (root / ".git" / obstacle).unlink()
    until(lambda: committed(root, "atlas/concepts/wabi.md"))
    assert output().count(message) == 1


def test_a_tick_and_an_outbox_are_seen(root, watch, machine, tmp_path):
    grant(machine, root, {"curator": {"outbox": str(write(tmp_path / "out", {".keep": ""}))}})
    watch()
    write(tmp_path / "out", {"wabi.md": draft("Wabi")})
    write(root, {"intake/Kiln.md": "The kiln cools overnight."})
    until(lambda: all(word in committed(root, "_review/pending.md") for word in ("[[Kiln]]", "[[wabi]]")))
    review = root / "_review/pending.md"
    review.write_text(review.read_text().replace("[ ]", "[x]", 1))
    until(lambda: committed(root, "atlas/concepts/Kiln.md"))


def test_quiet_edits_are_committed_page_by_page_if_they_pass(root, watch):
    watch("watch", "--commit")
    write(root, {"atlas/a.md": durable("[[nothing]]"), "key.md": KEY, "x.md": "[[y]]", "y.md": "[[x]]"})
    (root / "atlas/b.md").rename(root / "atlas/z.md")
    until(lambda: committed(root, "y.md") and committed(root, "atlas/z.md"))
    subjects = git(root, "log", "--format=%s", "--grep=Vault-Op: edit").splitlines()
    assert sorted(subjects) == ["Add x.md", "Add y.md", "Move atlas/b.md to atlas/z.md"]
    assert git(root, "status", "--porcelain", "atlas", "key.md") == " M atlas/a.md\n?? key.md\n"
    until(lambda: "nothing is named" in committed(root, "_review/pending.md"))


def test_a_quiet_edit_is_committed_with_its_picture(root, watch):
    write(root, {"x.md": "![[kiln.png]]", "kiln.png": "picture", "unused.png": ""})
    watch("watch", "--commit")
    until(lambda: committed(root, "x.md"))
    assert git(root, "ls-tree", "--name-only", "HEAD", "kiln.png", "unused.png") == "kiln.png\n"


def test_a_draft_is_promoted_when_its_picture_arrives(root, watch):
    watch()
    write(root, {"intake/kiln.md": draft("Kiln", "![[kiln.png]]")})
    until(lambda: "kiln.png" in committed(root, "_review/pending.md"))
    write(root, {"kiln.png": ""})
    until(lambda: committed(root, "atlas/concepts/kiln.md"), patience=50)
