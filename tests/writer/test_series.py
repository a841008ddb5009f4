"""Work in a series lands together, and must be as safe as work that lands alone."""

import pytest
from support import draft, durable, every_bit, git, write

from vaultkit import ConflictError, RefusedError
from vaultkit.git import commit as landing


@pytest.fixture
def manager(vault_of):
    return vault_of({"old.md": "Old."})._manager


def create(manager, path, text="Text."):
    with manager.begin("apply") as changeset:
        changeset.create(path, text.encode())
    return changeset


def test_work_builds_on_earlier_work_and_each_has_its_commit(manager):
    root = manager.storage.root
    with manager.batch():
        first = create(manager, "first.md")
        with pytest.raises(RefusedError, match="broken-link"):
            create(manager, "atlas/concepts/bad.md", durable("[[nowhere]]"))
        with manager.begin("apply") as second:
            second.rename({"first.md": "second.md"})
        assert not (root / "second.md").exists()
    assert git(root, "rev-list", "-2", "HEAD").split() == [second.result.commit, first.result.commit]
    assert (set(manager.view().files), git(root, "status", "--porcelain")) == ({"old.md", "second.md"}, "")


def test_a_file_that_appears_meanwhile_is_kept_and_nothing_lands(manager):
    root = manager.storage.root
    with pytest.raises(ConflictError), manager.batch():
        create(manager, "first.md")
        create(manager, "second.md")
        before = every_bit(write(root, {"second.md": "Mine."}))
    assert every_bit(root) == before
    assert set(manager.view().files) == {"old.md", "second.md"}


def test_a_draft_that_is_saved_during_triage_holds_up_no_other(vault_of, monkeypatch):
    vault = vault_of({f"intake/{name}.md": draft(name) for name in ("Anagama", "Celadon", "Tenmoku")})
    real, saved = landing.plan_swaps, draft("Celadon", "Its green comes from iron.")

    def save_once(root, edits):
        monkeypatch.setattr(landing, "plan_swaps", real)
        write(root, {"intake/Celadon.md": saved})
        return real(root, edits)

    monkeypatch.setattr(landing, "plan_swaps", save_once)
    promoted = vault.intake.triage().promoted
    assert [one.commit for one in promoted] == git(
        vault.root, "rev-list", "--reverse", "-3", "--grep=Promote", "HEAD"
    ).split()
    assert "comes from iron" in vault.read("Celadon").text
