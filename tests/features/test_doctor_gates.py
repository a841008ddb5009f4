import json
from datetime import date, timedelta

import pytest
from support import SECRET, draft, durable, files_in, git, page, vault, write

from vaultkit import Vault
from vaultkit.features.health.gates import check_gates
from vaultkit.features.health.survey import Survey
from vaultkit.schedule.tasks import TaskInput
from vaultkit.watch.tasks import doctor

NAMES = ["intent", "precision", "materia", "containment", "currency", "cost", "verification"]
CITED = "[Source: [example.org, 2026-02-26](https://example.org/tea)]"
WABI, RIKYU = "atlas/concepts/wabi.md", "atlas/people/rikyu.md"


def ago(days):
    return date.today() - timedelta(days)


def known(body, **properties):
    return durable(body, **{"description": "What the tea room values, and who first taught it"} | properties)


def wabi(more="", **properties):
    return known(f"# Wabi\n\nIt was taught by [[rikyu]] in Sakai. {CITED}\n{more}", **properties)


def rikyu(**properties):
    usual = {"type": "person", "last_verified": ago(180)}
    return known(f"# Rikyu\n\nHe taught [[wabi]] all his life. {CITED}\n", **usual | properties)


def observation(days):
    return page(
        "A gap.\n", type="observation", category="gap", observed=ago(days), agent="a", status="pending"
    )


HEALTHY = {
    WABI: wabi(),
    RIKYU: rikyu(),
    "intake/raku.md": draft("Raku", source_date=ago(3)),
    "intake/.observations/new.md": observation(30),
    "private/diary.md": page("Mine.\n", sensitivity="restricted"),
    ".gitignore": "private/\n",
}


def troubled(found):
    return {gate.name: gate.status for gate in found if gate.status != "PASS"}


def test_a_healthy_vault_passes_the_seven_gates_in_order(vault_of):
    found = vault_of(HEALTHY).doctor.examine()
    assert [(gate.name, gate.status, gate.worst, gate.next_step) for gate in found.gates] == [
        (name, "PASS", (), "") for name in NAMES
    ]
    assert (found.findings, found.how_to_start, found.failed) == ([], "", False)


@pytest.mark.parametrize(
    ("name", "status", "figure", "path", "text"),
    [
        ("intent", "FAIL", "no_type", WABI, wabi(type=None)),
        ("intent", "FAIL", "no_description", WABI, wabi(description=None)),
        ("intent", "WARN", "thin_description", WABI, wabi(description="About wabi")),
        ("precision", "FAIL", "schema", WABI, wabi(status="done")),
        ("precision", "WARN", "unreadable", "note.md", "---\na: [\n---\n"),
        ("materia", "FAIL", "uncited", WABI, wabi("\nThe first tea room was built in 1582 near Kyoto.\n")),
        (
            "materia",
            "WARN",
            "second_hand",
            WABI,
            wabi("\nThe first tea room was built in 1582. [Source: via meeting, 2026-02-26]\n"),
        ),
        ("containment", "FAIL", "misplaced", WABI, wabi(status="draft")),
        ("containment", "FAIL", "secrets", "note.md", f"{SECRET}\n"),
        ("containment", "WARN", "exposed", "note.md", page("Mine.\n", sensitivity="confidential")),
        ("currency", "WARN", "stale", RIKYU, rikyu(last_verified=ago(181))),
        ("currency", "WARN", "never_verified", RIKYU, rikyu(last_verified=None)),
        ("currency", "WARN", "never_verified", WABI, wabi(time_sensitive="true")),
        ("cost", "WARN", "old", "intake/old.md", draft("Old", source_date=ago(91))),
        ("verification", "WARN", "orphans", "atlas/concepts/alone.md", known("# Alone\n")),
        ("verification", "FAIL", "broken_links", WABI, wabi("\n- [[nowhere]]\n")),
        ("verification", "WARN", "overdue_observations", "intake/.observations/old.md", observation(31)),
    ],
    ids=lambda value: value if value.isidentifier() else "",
)
def test_one_decay_troubles_one_gate(vault_of, name, status, figure, path, text):
    opened = vault_of(HEALTHY)
    write(opened.root, {path: text})
    found = opened.doctor.examine()
    assert troubled(found.gates) == {name: status}
    gate = found.gates[NAMES.index(name)]
    assert (gate.figures[figure], [case.path for case in gate.worst]) == (1, [path])
    assert gate.next_step and found.failed == (status == "FAIL")
    assert SECRET not in repr(found)


def test_a_domains_own_schema_counts(vault_of):
    structure = "---\ntypes: [vessel]\nrequired: [kiln]\n---\n"
    bowl = known("# Bowl\n\n- [[cup]]\n", type="vessel", kiln="Raku")
    files = {"domains/tea/_STRUCTURE.md": structure, "domains/tea/bowl.md": bowl}
    cup = known("# Cup\n\n- [[bowl]]\n", type="vessel")
    found = vault_of(HEALTHY | files | {"domains/tea/cup.md": cup}).doctor.examine().gates
    assert troubled(found) == {"precision": "FAIL"}
    assert [case.path for case in found[1].worst] == ["domains/tea/cup.md"]


def test_a_draft_is_as_old_as_its_commit(vault_of, monkeypatch):
    opened = vault_of(HEALTHY | {"intake/classic.md": draft("Classic", source_date="1906-05-01")})
    write(opened.root, {"intake/old.md": draft("Old", source_date=ago(0))})
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{ago(100)}T12:00:00")
    git(opened.root, "add", "-A")
    git(opened.root, "commit", "-qm", "Add")
    assert opened.doctor.examine().gates[5].worst == (("intake/old.md", "100 days old"),)


def test_a_pile_of_new_drafts_is_a_cost(vault_of):
    drafts = {f"intake/d{number}.md": draft(f"D{number}") for number in range(9)}
    found = vault_of(HEALTHY | drafts).doctor.examine().gates
    assert troubled(found) == {"cost": "WARN"}
    assert found[5].summary == "10 drafts against 2 durable pages: 1 too many"


def test_duplicates_are_found_unless_told_apart(vault_of):
    opened = vault_of(HEALTHY | {RIKYU: rikyu(aliases="[Sen no Rikyū]")})
    for properties, count in [({}, 1), ({"disambiguator": "potter"}, 0), ({"type": "reference"}, 0)]:
        write(
            opened.root, {"atlas/people/z.md": known("# Rikyu, Sen no\n", **{"type": "person"} | properties)}
        )
        assert opened.doctor.examine().gates[6].figures["duplicates"] == count


def test_a_generated_link_saves_no_orphan(vault_of):
    opened = vault_of(HEALTHY | {"atlas/concepts/alone.md": known("# Alone\n")})
    opened.doctor.mend()
    assert "alone" in (opened.root / "atlas/concepts/_index.md").read_text()
    assert opened.doctor.examine().gates[6].figures["orphans"] == 1


@pytest.mark.parametrize(
    ("settings", "status"),
    [
        ("", "FAIL"),
        ("health: {fail_pages: 6}", "WARN"),
        ("health: {fail_percent: 90}", "WARN"),
        ("health: {fail_percent: 90, warn_percent: 90}", "PASS"),
        ("health: {verified_days: 400}", "PASS"),
        ("adopted: {atlas/people: {type: person}}", "WARN"),
    ],
)
def test_thresholds_are_settings(vault_of, settings, status):
    people = {f"atlas/people/p{n}.md": known("", type="person", last_verified=ago(300)) for n in range(5)}
    assert vault_of(HEALTHY | people | {"vault.yaml": settings}).doctor.examine().gates[4].status == status


def test_new_people_do_not_fail_currency(vault_of):
    people = {f"atlas/people/p{n}.md": known("", type="person") for n in range(9)}
    currency = vault_of(HEALTHY | people).doctor.examine().gates[4]
    assert (currency.status, currency.summary) == ("WARN", "10 time-sensitive pages: 9 never verified")


def test_a_draft_that_was_deleted_by_hand_asks_for_no_mending(vault_of):
    opened = vault_of(HEALTHY | {"intake/thin.md": "Hm.\n"})
    opened.intake.triage()
    (opened.root / "intake/thin.md").unlink()
    found = opened.doctor.examine()
    assert "stale-backlink" in [one.rule for one in found.findings if one.path == "_review/pending.md"]
    assert found.gates[6].figures["backlinks"] == 0


def test_a_page_that_is_not_shown_is_counted_and_never_named(vault_of):
    hidden = known("# Wabi\n\n- [[nowhere]]\n", sensitivity="restricted", description="Thin")
    files = {"atlas/concepts/a-merger.md": hidden, WABI: wabi("\n- [[a-merger#Terms]]\n")}
    view = vault_of(HEALTHY | files)._manager.view()
    everything = check_gates(Survey(view, date.today()))
    shared = check_gates(Survey(view, date.today(), lambda path: not view.is_private(path)))
    assert "merger" in repr(everything) and "merger" not in repr(shared)
    assert [gate.figures for gate in shared] == [gate.figures for gate in everything]


def test_a_plain_folder_is_not_failed_and_is_told_how_to_start(tmp_path):
    files = {"A.md": "See [[B]] and [[C]].\n", "B.md": "Tea came from China in 805.\n", "Untitled.md": ""}
    done = vault(write(tmp_path, files), "doctor", "--json")
    found = json.loads(done.stdout)
    assert (done.returncode, [gate["name"] for gate in found["gates"]]) == (0, NAMES)
    assert [gate["name"] for gate in found["gates"] if gate["status"] == "WARN"] == ["intent", "verification"]
    assert [finding["rule"] for finding in found["findings"]] == ["broken-link"]
    assert "your notes were judged as they are" in found["how_to_start"]
    assert "vault init" in found["how_to_start"] and found["installation"][0]["name"] == "git"
    assert files_in(tmp_path).keys() == files.keys()


def test_the_command_is_short_and_exits_1_when_a_gate_fails(vault_of):
    broken = {f"atlas/concepts/p{n}.md": known("- [[nowhere]]\n") for n in range(50)}
    done = vault(vault_of(HEALTHY | broken).root, "doctor")
    assert done.returncode == 1 and len(done.stdout.splitlines()) < 25
    assert "FAIL  Links" in done.stdout and "50 broken links" in done.stdout


def test_the_task_tells_only_of_what_got_worse(vault_of):
    opened, last = vault_of(HEALTHY), ""
    notices = []
    for text in (wabi(), wabi(description="Thin"), wabi(description="Slim"), wabi(description=None), wabi()):
        write(opened.root, {WABI: text})
        done = doctor(opened._manager, TaskInput("key", last, ""))
        last = done.watermark
        notices.append(done.notice.removeprefix("The vault's health is worse: ").partition(".")[0])
    assert notices == ["", "Descriptions WARN", "", "Descriptions FAIL", ""]


def test_no_real_vault_is_failed_for_lacking_our_properties(real_copy):
    with Vault.open(real_copy) as opened:
        assert "FAIL" not in troubled(opened.doctor.examine().gates).values()
