"""Work in a burst shares a look at the disk, and must stay right all the same."""

import pytest
from support import durable, git, repository, write

from vaultkit import RefusedError, Vault
from vaultkit.store.storage import Storage
from vaultkit.writer import brain


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """A desk in a burst that has made `first.md`."""
    monkeypatch.setattr(brain, "BURST_SECONDS", 3600)
    desk = brain.Desk(Storage(repository(tmp_path, {"old.md": "Old."})))
    with desk.burst():
        create(desk, "first.md")
        yield desk
    desk.storage.index.close()


def create(desk, path, text="Text."):
    """Land a page, and return the files that the work started from."""
    with desk.work("apply") as work:
        work.create(path, text.encode())
    return set(work.base.files)


def test_work_builds_on_what_landed_without_another_sweep(desk, tmp_path):
    write(tmp_path, {"unseen.md": ""})
    assert create(desk, "second.md") == {"old.md", "first.md"}
    assert create(desk, "third.md") == {"old.md", "first.md", "second.md"}


def test_another_writers_commit_is_seen_at_once(desk, tmp_path):
    with Vault.open(tmp_path) as other:
        other.apply({"ops": [{"op": "delete", "page": "old"}]})
    assert create(desk, "second.md") == {"first.md"}


def test_a_look_expires(desk, tmp_path, monkeypatch):
    monkeypatch.setattr(brain, "BURST_SECONDS", 0)
    git(tmp_path, "commit", "--allow-empty", "-m", "Start a new look")
    create(desk, "second.md")
    write(tmp_path, {"new.md": ""})
    assert "new.md" in create(desk, "third.md")


def test_an_unseen_file_is_never_overwritten(desk, tmp_path):
    write(tmp_path, {"second.md": "Mine."})
    with pytest.raises(RefusedError, match="taken"):
        create(desk, "second.md")
    assert (tmp_path / "second.md").read_text() == "Mine."


def test_refused_work_leaves_nothing_for_the_next(desk):
    with pytest.raises(RefusedError, match="broken-link"):
        create(desk, "atlas/concepts/bad.md", durable("[[nowhere]]"))
    assert create(desk, "second.md") == {"old.md", "first.md"}
