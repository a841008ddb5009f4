"""What keeps a large vault quick and small changes no answer."""

from types import SimpleNamespace

import pytest
from support import draft, durable, write

from vaultkit import RefusedError
from vaultkit.checks import view
from vaultkit.features.reweave import page_features
from vaultkit.index import parses, snapshots
from vaultkit.storage import Storage
from vaultkit.watch import steps
from vaultkit.watch.loop import Watcher
from vaultkit.watch.quiet import EditTracker

CITED = "[Source: a talk, 2024-05-01]"
FILES = {
    "vault.yaml": "trusted_agents: [curator]\n",
    "atlas/concepts/Ｒaku ware.md": durable(),
    "atlas/concepts/a.md": durable("# Japanese tea ceremony\n", aliases="[Chanoyu]"),
    **{
        f"atlas/concepts/p{n}.md": durable(f"It is near [[p{n + 1}]] and [[p{n // 2}#Gone]]. {CITED}\n")
        for n in range(12)
    },
}


def calls_of(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args: calls.append(args) or real(*args))
    return calls


@pytest.mark.parametrize("title", ["Raku wares", "Japanese tea cermony", "CHANOYU"])
def test_a_duplicate_is_found_without_reading_other_pages(vault_of, monkeypatch, title):
    vault, asked = vault_of(FILES), calls_of(monkeypatch, parses.Index, "labels")
    with pytest.raises(RefusedError, match="already covers"):
        vault.intake.add(title, "Some text.")
    assert sum(len(keys) for _, keys in asked) == 1


def test_triage_sweeps_at_its_start_and_for_each_transaction(vault_of, monkeypatch):
    vault, sweeps = vault_of(FILES), calls_of(monkeypatch, Storage, "disk")
    write(vault.root, {"intake/glaze.md": draft("Glaze")})
    assert len(vault.intake.triage().promoted) == 1
    assert len(sweeps) == 3  # the promotion, and the review page
    vault.intake.triage()
    assert len(sweeps) == 4  # that page has nothing new


def test_the_next_triage_sees_what_came_meanwhile(vault_of):
    vault = vault_of(FILES)
    assert vault.intake.triage().promoted == []
    write(vault.root, {"intake/glaze.md": draft("Glaze")})
    assert len(vault.intake.triage().promoted) == 1


def test_a_page_that_settles_just_after_the_scan_is_not_left_busy(vault_of, monkeypatch):
    manager, busy = vault_of(FILES)._manager, []
    watcher, take_settled = Watcher(manager, 1000, print), EditTracker.take_settled
    monkeypatch.setattr(
        EditTracker, "take_settled", lambda one: setattr(one, "_settle", 0) or take_settled(one)
    )
    watcher._poll([lambda: busy.append(manager.busy)])
    assert busy == [set()]


def test_a_first_reading_for_links_gives_way_and_resumes(vault_of, monkeypatch):
    manager, read = vault_of(FILES)._manager, calls_of(monkeypatch, page_features, "features_of")
    monkeypatch.setattr(page_features, "FEW_PAGES", 5)
    with pytest.raises(page_features.PostponedError):
        page_features.load_page_features(manager, manager.view(), lambda: True)
    read.clear()
    assert len(page_features.load_page_features(manager, manager.view(), lambda: True)) == 14
    assert len(read) == 9


def test_a_file_that_never_stops_changing_puts_no_work_off_for_good(vault_of, monkeypatch):
    vault = vault_of(
        {
            "atlas/concepts/firing.md": durable(f"A pot gets its ash glaze in the kiln. {CITED}\n"),
            "notes/a.md": "Ann Lo was born in 1970.\n",
            "notes/b.md": "Ann Lo was born in 1975.\n",
            "intake/ash-glaze.md": draft("Ash glaze"),
        }
    )
    monkeypatch.setattr(Watcher, "is_needed", lambda _: True)
    watch = steps.Steps(vault._manager, SimpleNamespace(flush=print), 0, print)
    written = []
    for _ in range(steps.MOST_PUT_OFF + 1):
        watch._watcher._poll([watch._triage, watch._reweave])
        written.append({one.name for one in vault.root.glob("_review/*")} - {"pending.md"})
    assert written[-2:] == [set(), {"disagreements.md", "reweave.md"}]


def test_a_view_that_holds_few_parses_gives_the_same_answers(vault_of, monkeypatch):
    vault = vault_of(FILES)
    storage, answers = vault._manager.storage, []
    for most in (1000, 3):
        for module in (view, snapshots):
            monkeypatch.setattr(module, "MOST_KEPT", most)
        storage.index.empty()
        storage.latest = None
        answers.append((vault.check(), vault.overview.status(), vault.doctor.examine().gates))
    assert answers[0] == answers[1] and answers[0][0]
    assert len(storage.latest._pages) == 3


def test_status_reads_each_parse_once_if_none_is_kept(vault_of, monkeypatch):
    monkeypatch.setattr(snapshots, "MOST_KEPT", 0)
    monkeypatch.setattr(parses, "RECENT_PAGES", 0)
    vault, read = vault_of(FILES), calls_of(monkeypatch, parses, "unpack")
    assert vault.overview.status().atlas.pages == len(read) == 14


def test_a_view_that_is_full_still_reads_a_large_parse_only_once(vault_of, monkeypatch):
    monkeypatch.setattr(snapshots, "MOST_KEPT", 0)
    monkeypatch.setattr(parses, "RECENT_PAGES", 0)
    glossary = "".join(f"## Term {number}\n" for number in range(snapshots.LARGE_PAGE))
    notes = {f"notes/{number}.md": f"See [[glossary#Term {number}]].\n" for number in range(5)}
    vault, read = vault_of(notes | {"notes/glossary.md": glossary}), calls_of(monkeypatch, parses, "unpack")
    assert not vault.check()
    assert sum("Term 199" in str(call) for call in read) == 1
