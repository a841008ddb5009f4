"""The page of suggested links, and its ticks."""

import datetime
import subprocess

import pytest
from support import VAULT, draft, durable, git, until, write
from support import vault as run

from vaultkit import Vault
from vaultkit.schedule.tasks import TaskInput
from vaultkit.watch import tasks

PAGE = "_review/reweave.md"
COPY = "_review/reweave.sync-conflict-20260226-101500-ABCDEFG.md"
DISMISSED = "_review/dismissed-links.md"


@pytest.fixture
def vault(vault_of):
    opened = vault_of(
        {"atlas/wabi.md": durable(promoted_date=datetime.date.today()), "note.md": "On wabi.\n"}
    )
    review(opened)
    return opened


def review(vault, **options):
    return vault.reweave.review(vault.reweave.suggest(**options))


def text(vault, path=PAGE):
    return (vault.root / path).read_text()


def tick(vault, label, into=PAGE):
    write(vault.root, {into: text(vault).replace(f"[ ] {label}", f"[x] {label}", 1)})


def test_the_page_is_written_once_and_a_bare_undo_passes_over_it(vault):
    assert "- [[note]] → [[wabi]]" in text(vault) and "Enrichment: mentions 'wabi'" in text(vault)
    assert review(vault).commit is None and vault.intake.triage().notes == []
    assert git(vault.root, "rev-list", "--count", "HEAD") == "2\n"
    assert run(vault.root, "undo").returncode == 1


def test_a_tick_survives_regeneration_and_acts_once(vault):
    write(vault.root, {PAGE: "\ufeff" + text(vault).replace("[ ] Link", "[X] Link").replace("\n", "\r\n")})
    stale = text(vault)
    vault.reweave.review([])
    assert vault.intake.triage().notes == ["linked   note.md -> atlas/wabi.md"]
    assert text(vault, "note.md") == "On [[wabi]].\n" and "[[note]]" not in text(vault)
    vault.undo()
    write(vault.root, {COPY: stale})
    vault.intake.triage()
    assert text(vault, "note.md") == "On wabi.\n" and not (vault.root / COPY).exists()


def test_a_tick_in_a_conflict_copy_follows_a_rename(vault):
    tick(vault, "Link it", into=COPY)
    assert run(vault.root, "mv", "note", "memo").returncode == 0
    vault.intake.triage()
    assert text(vault, "memo.md") == "On [[wabi]].\n" and vault.check() == []


def test_a_ticked_suggestion_without_a_mention_goes_under_related(vault):
    write(vault.root, {"note.md": "Plain things.\n"})
    tick(vault, "Link it")
    vault.intake.triage()
    assert text(vault, "note.md") == "Plain things.\n\n## Related\n\n- [[wabi]]\n"


def test_two_ticks_on_one_suggestion_wait_with_the_cause(vault):
    tick(vault, "Link it")
    tick(vault, "Dismiss")
    vault.intake.triage()
    assert "both boxes are ticked" in text(vault) and text(vault).count("[x]") == 2
    assert text(vault, "note.md") == "On wabi.\n"


def test_a_dismissal_outlasts_renames_and_reaches_a_fresh_clone(vault, tmp_path):
    tick(vault, "Dismiss")
    assert vault.reweave.suggest() == []
    vault.intake.triage()
    assert run(vault.root, "mv", "note", "memo").returncode == 0
    git(vault.root, "mv", "atlas/wabi.md", "atlas/Wabi.md")
    git(vault.root, "rm", "-q", PAGE)
    git(vault.root, "commit", "-m", "Tidy")
    git(tmp_path, "clone", "-q", vault.root, "clone")
    with Vault.open(tmp_path / "clone") as clone:
        assert clone.reweave.suggest(all=True) == []


def test_a_dismissal_outlasts_a_rename_that_mends_no_link(vault):
    write(vault.root, {"note.md": "# A note\n\nOn wabi.\n"})
    tick(vault, "Dismiss")
    vault.intake.triage()
    (vault.root / "note.md").rename(vault.root / "memo.md")
    assert vault.reweave.suggest() == []
    vault.intake.triage()
    assert "[[memo]] → [[wabi]]" in text(vault, DISMISSED)


def test_a_dismissal_can_be_undone(vault):
    tick(vault, "Dismiss")
    vault.intake.triage()
    vault.undo()
    review(vault)
    vault.intake.triage()
    assert len(vault.reweave.suggest()) == 1 and "[ ] Dismiss" in text(vault)


def test_a_page_that_turns_private_is_no_longer_named_and_stays_dismissed(vault):
    tick(vault, "Dismiss")
    vault.intake.triage()
    write(vault.root, {"a.md": "On wabi. [[note]]", "note.md": "[[a]] [[wabi]]"})
    review(vault)
    assert "'note'" in text(vault)
    write(vault.root, {"note.md": "---\nsensitivity: restricted\n---\nOn wabi.", "private/diary.md": "Wabi."})
    vault.intake.triage()
    assert "note" not in text(vault) + text(vault, DISMISSED)
    assert [one.source for one in vault.reweave.suggest() if one.source != "a.md"] == ["private/diary.md"]
    review(vault)
    assert "diary" not in text(vault) and "private pages: 1." in text(vault)


def test_a_deleted_page_leaves_the_list(vault):
    vault.writer.apply({"ops": [{"op": "delete", "page": "note"}]})
    vault.intake.triage()
    assert "Nothing waits" in text(vault) and vault.check() == []


def test_the_watcher_lists_links_after_a_promotion_and_carries_out_ticks(vault):
    write(vault.root, {"bowl.md": "It has sabi.\n", "intake/sabi.md": draft("Sabi")})
    with subprocess.Popen(
        [VAULT, "-C", vault.root, "watch", "--settle", "0.2"], stdout=subprocess.DEVNULL
    ) as watch:
        try:
            until(lambda: "[[bowl]] → [[sabi]]" in git(vault.root, "show", f"HEAD:{PAGE}"))
            assert "[[note]] → [[wabi]]" in text(vault) and text(vault, "bowl.md") == "It has sabi.\n"
            write(vault.root, {PAGE: text(vault).replace("[ ] Link it", "[x] Link it")})
            until(lambda: text(vault, "bowl.md") == "It has [[sabi]].\n")
        finally:
            watch.terminate()


def test_a_move_can_be_undone_after_the_page_was_written_anew(vault):
    vault.writer.apply({"ops": [{"op": "move", "from": "note", "to": "memo.md"}]})
    vault.reweave.review([])
    assert vault.undo().commit and (vault.root / "note.md").exists()


def test_the_scheduled_job_lists_what_it_is_not_confident_of(vault):
    write(vault.root, {"atlas/tea.md": durable()})
    vault.intake.observe("They belong together.", category="connection", involves=["tea", "wabi"])
    tasks.reweave(vault._manager, TaskInput("key", "", ""))
    assert "[[tea]] → [[wabi]]" in text(vault) and "[[note]]" not in text(vault)
