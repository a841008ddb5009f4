"""Triage lists claims that disagree, and a tick settles them."""

import pytest
from support import draft, durable, git, write

from vaultkit import Vault
from vaultkit.features.disagreements.striking import strike_out
from vaultkit.watch.triage import triage

PAGE, ACME = "_review/disagreements.md", "atlas/organizations/acme.md"
OLD, NEW = "It was founded in 2011.", "Acme was founded in 2014."
FILES = {
    "vault.yaml": "trusted_agents: [curator]\n",
    ACME: durable(
        f"# Acme\n\n{OLD} It has 40 employees. [Source: a talk, 2024-05-01]\n", type="organization"
    ),
}


@pytest.fixture
def disputed(vault_of):
    vault = vault_of(FILES | {"notes/trip.md": "Acme was founded in 2011 by Lena.\n"})
    assert vault.intake.triage().notes == []
    write(vault.root, {"intake/kilns.md": draft("Kilns", f"{NEW} Acme has 90 employees.")})
    assert vault.intake.triage().notes == [f"1 new disagreement between pages: see {PAGE}"]
    return vault


def listed(vault):
    return (vault.root / PAGE).read_text()


def tick(vault, label):
    write(vault.root, {PAGE: listed(vault).replace(f"[ ] {label}", f"[x] {label}")})
    return vault.intake.triage().notes


def test_a_conflict_is_one_item_with_both_quotes_and_dates(disputed):
    assert f"1. [[acme]], 2024-05-01: “{OLD}”\n\t2. [[kilns]], 2026-02-26: “{NEW}”" in listed(disputed)
    assert listed(disputed).count("[ ]") == 3 and "employees" not in listed(disputed)
    assert OLD in disputed.read("acme").text and "~~" not in disputed.read("kilns").text
    head = git(disputed.root, "rev-parse", "HEAD")
    assert disputed.intake.triage().notes == [] and git(disputed.root, "rev-parse", "HEAD") == head


def test_a_run_that_gives_way_keeps_the_list_and_leaves_new_pages_for_the_next(disputed):
    write(
        disputed.root,
        {"notes/a.md": "Ann Lo was born in 1970.\n", "notes/b.md": "Ann Lo was born in 1975.\n"},
    )
    before = listed(disputed)
    assert triage(disputed._manager, gives_way=lambda: True).notes == [] and listed(disputed) == before
    assert disputed.intake.triage().notes == [f"1 new disagreement between pages: see {PAGE}"]


def test_a_tick_strikes_out_the_wrong_claim(disputed):
    before = disputed.read("kilns").text
    assert tick(disputed, "The first") == ["struck out a claim in atlas/concepts/kilns.md"]
    assert disputed.read("kilns").text == before.replace(NEW, f"~~{NEW}~~")
    assert "[ ]" not in listed(disputed) and disputed.check(["atlas"]) == []


def test_a_dismissal_outlasts_edits_moves_and_the_review_page(disputed):
    assert tick(disputed, "Dismiss") == [] and "founded" not in listed(disputed)
    (disputed.root / PAGE).unlink()
    disputed.writer.apply({"ops": [{"op": "move", "from": "kilns", "to": "ovens"}]})
    write(disputed.root, {ACME: disputed.read("acme").text.replace("40", "41")})
    assert disputed.intake.triage().notes == [] and not (disputed.root / PAGE).exists()


@pytest.mark.parametrize("change", ["correct", "delete", "hide"])
def test_an_item_goes_with_its_claim(disputed, change):
    path = disputed.root / "atlas/concepts/kilns.md"
    if change == "correct":
        path.write_text(path.read_text().replace("2014", "2011"))
    elif change == "delete":
        path.unlink()
    else:
        disputed.writer.apply({"ops": [{"op": "move", "from": "kilns", "to": "private/kilns.md"}]})
        assert "2014" not in listed(disputed)
    disputed.intake.triage()
    assert "2014" not in listed(disputed)


@pytest.mark.parametrize(
    "files",
    [
        {"private/acme.md": f"{NEW}\n"},
        {"private/Zed.md": "A secret.\n", "notes/a.md": "Acme was founded in 2014 by [[Zed]].\n"},
        {"notes/a.md": f"{NEW} [Source: [[acme]]]\n"},
        {"atlas/concepts/a.md": durable(f"{NEW} [Source: a talk]\n", status="superseded")},
    ],
)
def test_what_is_private_cited_or_retired_is_not_compared(vault_of, files):
    vault = vault_of(FILES | files)
    assert vault.intake.triage().notes == [] and not (vault.root / PAGE).exists()


@pytest.mark.parametrize(
    ("said", "denied"),
    [
        ("Acme sells glazes to potters.", "Acme doesn’t sell\r\nglazes to potters."),
        ("Acme can fire large bowls.", "- Kilns\n- Acme cannot fire large bowls."),
        ("Acme продаёт глазури гончарам.", "Acme не продаёт глазури гончарам."),
    ],
)
@pytest.mark.parametrize("path", ["acme.md", "notes/trip.md"])
def test_plain_prose_meets_its_denial_on_an_older_page(vault_of, said, denied, path):
    vault = vault_of({"acme.md": "# Acme\n", path: f"{denied}\n"})
    assert vault.intake.triage().notes == []
    write(vault.root, {"notes/new.md": f"{said}\n"})
    assert vault.intake.triage().notes == [f"1 new disagreement between pages: see {PAGE}"]


def test_a_link_names_its_subject_by_one_name(vault_of):
    files = {
        "notes/Lena Park.md": "She was born in 1985.\n",
        "notes/a.md": "[[Lena Park|Lena]] was born in 1958.\n",
    }
    vault = vault_of(FILES | files)
    assert vault.intake.triage().notes and "[[Lena Park]]" in listed(vault)


def test_the_same_words_on_two_subjects_are_two_items(vault_of):
    files = {"notes/Hooli.md": f"{OLD}\n", "notes/a.md": f"{NEW} Hooli was founded in 1999.\n"}
    assert vault_of(FILES | files).intake.triage().notes == [f"2 new disagreements between pages: see {PAGE}"]


def test_a_dry_run_finds_it_and_forgets_it(vault_of):
    vault = vault_of(FILES | {"intake/kilns.md": draft("Kilns", NEW)})
    with Vault.open(vault.root, dry_run=True) as trial:
        assert len(trial.intake.triage().notes) == 1 and not (vault.root / PAGE).exists()
    assert len(vault.intake.triage().notes) == 1


@pytest.mark.parametrize(
    "struck",
    [
        "\ufeffIt is old. [Source: a] ~~Acme was **founded** in 2014.~~ [Source: b]\r\n",
        "~~Acme was founded in 2014 ![[logo.png]].~~ It is old.\n",
        "- One thing is so.\n- ~~[[Acme]] was founded\n  in 2014.~~\n",
        "---\n\n## Timeline\n\n- **2026-01-02** | ~~Acme was founded in 2014.~~ [Source: b]\n",
    ],
)
def test_striking_out_adds_only_the_marks(struck):
    line = struck[: struck.index("~~")].count("\n") + 1
    assert strike_out(struck.replace("~~", "").encode(), NEW, line) == struck.encode()


def test_striking_out_a_japanese_sentence_leaves_its_full_stop():
    page = "窯は1605年に築かれた。釉薬は緑色である。\n"
    assert (
        strike_out(page.encode(), page[:13], 1).decode() == "~~窯は1605年に築かれた~~。釉薬は緑色である。\n"
    )
