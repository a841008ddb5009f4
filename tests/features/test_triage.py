import datetime

import pytest
from support import draft, durable, every_bit, files_in, git, grant, page, vault, write

from vaultkit import RefusedError

TODAY = datetime.date.today()
ATLAS = {"atlas/concepts/cone-6.md": durable("# Cone 6\n", aliases="[Mid-range firing]")}


def test_a_promotion_is_one_commit_that_cites_relinks_and_links_back(vault_of):
    vault = vault_of(
        ATLAS
        | {
            "intake/note 1.md": draft("Wabi", "It suits glazes fired to [[cone-6]] well."),
            "h.md": "[[note 1]]",
        }
    )
    (promoted,) = vault.intake.triage().promoted
    assert promoted == (
        "intake/note 1.md",
        "atlas/concepts/wabi.md",
        git(vault.root, "rev-parse", "HEAD~").strip(),
    )
    assert vault.read("wabi").text == draft(
        "Wabi",
        "It suits glazes fired to [[cone-6]] well.\n\n[Source: via meeting, 2026-02-26]",
        status="final",
        promoted_from="intake/note 1.md",
        promoted_date=TODAY,
        completeness=0.55,
    )
    assert vault.read("h").text == "[[wabi|note 1]]" and "- [[wabi]]" in vault.read("cone-6").text
    assert "Vault-Agent: curator" in git(vault.root, "log", "-1", promoted.commit)
    assert vault.check() == []


@pytest.mark.parametrize(
    ("text", "gates"),
    [
        (draft("Wabi", type="idea"), "promotable-type"),
        (draft("Wabi", type="meeting-extract"), "promotable-type not-temporal"),
        (draft("Wabi", source=None), "required-fields"),
        (draft("Wabi", description="Too short to be of use"), "substantive"),
        (
            draft("A long title about the tea room", description="A long title about the tea room."),
            "substantive",
        ),
        (draft("侘び", description="茶室で大切にされる美しさ"), "substantive"),
        (draft("CONE 6"), "no-duplicate"),
        (draft("Mid-range firings"), "no-duplicate"),
        (draft("Wabi", agent="stranger"), "trusted-agent"),
        (draft("Wabi", agent=None), "trusted-agent"),
        (draft("Wabi", "See [[nothing]]."), "checks"),
        (draft("Wabi", "See [[nothing]].", agent=None), "trusted-agent checks"),
        (b"\xff\xfe\0", "checks"),
        ("---\ntype: [\n---\n", "checks"),
    ],
)
def test_each_gate_holds_its_page_and_the_others_go_on(vault_of, text, gates):
    vault = vault_of(ATLAS | {"intake/a.md": text, "intake/cone-8.md": draft("Cone 8")})
    before = files_in(vault.root)["intake/a.md"]
    promoted, held, *_ = vault.intake.triage()
    assert [one.to for one in promoted] == ["atlas/concepts/cone-8.md"]
    assert [(one.path, " ".join(one.gates)) for one in held] == [("intake/a.md", gates)]
    assert files_in(vault.root)["intake/a.md"] == before


@pytest.mark.parametrize(
    ("name", "text", "path"),
    [
        ("Sen no Rikyū", draft("Sen no Rikyū", type="Person"), "atlas/people/Sen no Rikyū.md"),
        ("Untitled", draft("Sen no Rikyū", type="person", agent="Curator"), "atlas/people/sen-no-rikyū.md"),
        (
            "Untitled",
            draft("侘び", description="茶室で大切にされる質素で静かな美しさ"),
            "atlas/concepts/侘び.md",
        ),
        ("Untitled", "\ufeff" + draft("Wabi").replace("\n", "\r\n"), "atlas/concepts/wabi.md"),
    ],
)
def test_drafts_as_people_write_them_are_promoted(vault_of, name, text, path):
    vault = vault_of({f"intake/{name}.md": text})
    assert [one.to for one in vault.intake.triage().promoted] == [path]
    assert vault.check() == []


def test_drafts_that_link_to_each_other_are_promoted_and_twins_are_not(vault_of):
    files = {
        "intake/note 1.md": draft("Wabi", "It goes with [[note 2]] and with [[yugen]]."),
        "intake/note 2.md": draft("Sabi", "It goes with [[intake/note 1]] in most accounts."),
        "intake/note 3.md": draft("Yugen"),
        "intake/note 4.md": draft("Sabi"),
    }
    vault = vault_of(files)
    promoted, held, *_ = vault.intake.triage()
    assert len(promoted) == 3 and [(one.path, one.gates) for one in held] == [
        ("intake/note 4.md", ("no-duplicate",))
    ]
    assert vault.check() == []


def test_the_review_page_lists_reasons_counts_private_pages_and_keeps_a_persons_text(vault_of):
    files = {
        "intake/a.md": draft("A", agent="x [[x]] <b>"),
        "intake/Merger.md": draft("Merger", type="idea", sensitivity="restricted"),
        "_review/pending.md": "My own notes.\n",
    }
    vault = vault_of(files)
    vault.intake.triage()
    text = vault.read("pending").text
    assert text.startswith("My own notes.\n") and "is not trusted" in text and "Merger" not in text
    assert "pages that wait: 1" in text
    assert [link.resolved for link in vault.links("pending")] == ["intake/a.md"]
    before = every_bit(vault.root)
    vault.intake.triage()
    assert every_bit(vault.root) == before
    vault.intake.promote("a")
    assert vault.links("pending") == []


def test_a_dry_run_shows_what_the_real_one_does(vault_of):
    vault = vault_of(
        {
            "intake/note 1.md": draft("Wabi", "It is close to [[note 2]] in meaning."),
            "intake/note 2.md": draft("Sabi"),
        },
        dry_run=True,
    )
    before = every_bit(vault.root)
    assert [one.to for one in vault.intake.triage().promoted] == [
        "atlas/concepts/wabi.md",
        "atlas/concepts/sabi.md",
    ]
    assert "+It is close to [[sabi|note 2]] in meaning." in vault.diff() and "+- [[wabi]]" in vault.diff()
    assert every_bit(vault.root) == before


def test_promote_fills_in_a_phone_note(vault_of):
    vault = vault_of({"intake/Kiln log.md": "The kiln cools overnight. Open it at noon."})
    vault.intake.promote("Kiln log")
    assert vault.read("atlas/concepts/Kiln log.md").text == page(
        "The kiln cools overnight. Open it at noon.",
        description="The kiln cools overnight.",
        type="concept",
        status="final",
        source="manual",
        promoted_from="intake/Kiln log.md",
        promoted_date=TODAY,
        completeness=0.25,
    )


def test_promote_keeps_the_values_that_it_replaces_and_never_overwrites(vault_of):
    clip = page(
        "Glazes mature at this heat.\n", source="https://example.org/a", status="reading", type="clip"
    )
    vault = vault_of({"intake/x.md": clip, "atlas/references/x.md": durable()})
    assert "atlas/references/x-2.md" in vault.intake.promote("intake/x").changed
    text = vault.read("x-2").text
    assert "\nstatus: reading\n" in text and "original_type: clip\n" in text and "[Source" not in text


def test_an_agents_url_is_marked_unverified(vault_of):
    url = "https://example.org/a"
    vault = vault_of(
        {
            "intake/a.md": draft("A", source_url=url),
            "intake/b.md": draft("B", source_url=url, type="reference"),
        }
    )
    vault.intake.triage()
    assert f"({url}), unverified]" in vault.read("a").text
    assert "source_status: unverified" in vault.read("b").text


@pytest.mark.parametrize(
    ("name", "kind", "cause"),
    [
        ("a", None, "broken-link"),
        ("cone-6", None, "already"),
        ("p", None, "is private"),
        ("a", "idea", "durable type"),
    ],
)
def test_promote_never_overrides_the_checks(vault_of, name, kind, cause):
    vault = vault_of(ATLAS | {"intake/a.md": "[[nothing]]", "private/p.md": "p"})
    with pytest.raises(RefusedError, match=cause):
        vault.intake.promote(name, as_type=kind)


def test_outboxes_are_collected_under_their_agents_name(vault_of, machine, tmp_path):
    vault = vault_of({})
    outbox = write(
        tmp_path / "out", {"a.md": draft("Wabi", "<% tp.run() %>"), "bad.md": b"\xff", "c.txt": ""}
    )
    grant(machine, vault.root, {"scout": {"outbox": str(outbox)}})
    _, held, _, notes = vault.intake.triage()
    assert [(one.path, one.gates) for one in held] == [("intake/a.md", ("trusted-agent",))]
    assert "agent: scout" in vault.read("a").text and "<% tp" not in vault.read("a").text
    assert set(files_in(outbox)) == {"bad.md", "c.txt"} and "bad.md stays in the outbox" in notes[-1]
    assert "`agent` was left out" in notes[0]


@pytest.mark.parametrize("text", [draft("🍵"), draft("Buying a rival", sensitivity="restricted")])
def test_a_draft_whose_title_cannot_be_its_name_keeps_its_own(vault_of, text):
    vault = vault_of({"intake/curator-deal.md": text, "day.md": "[[curator-deal]]"})
    assert [one.to for one in vault.intake.triage().promoted] == ["atlas/concepts/curator-deal.md"]
    assert vault.read("day").text == "[[curator-deal]]"


def test_a_promotion_commits_the_new_attachments_that_may_enter_history_and_undo_leaves_them(vault_of):
    opened = vault_of({".gitignore": "ignored.png\n", "old.png": "old"})
    files = {"kiln [1].png": "new", "intake/plan.pdf": "plan", "ignored.png": "x"}
    files |= {"old.png": "retouched", "nested/n.png": "n"}
    body = "".join(f"![](<{path}>)\n" for path in files)
    write(opened.root, files | {"unused.png": "", "intake/k.md": draft("Kiln", body)})
    git(opened.root / "nested", "init", "--quiet")

    assert len(opened.intake.triage().promoted) == 1
    left = " M old.png\n?? nested/\n?? unused.png\n"
    assert git(opened.root, "status", "--porcelain") == left
    assert git(opened.root, "show", "HEAD:kiln [1].png", "HEAD:intake/plan.pdf") == "newplan"
    opened.undo()
    assert git(opened.root, "status", "--porcelain") == left
    assert (opened.root / "intake/k.md").exists() and (opened.root / "kiln [1].png").read_text() == "new"


def test_a_draft_brings_no_attachment_into_git(vault_of):
    opened = vault_of({"note.md": ""})
    write(opened.root, {"taxes.pdf": "mine"})
    assert vault(opened.root, "add", "Kiln", "See [[taxes.pdf]].", "--agent", "crawler").returncode == 0
    assert git(opened.root, "status", "--porcelain") == "?? taxes.pdf\n"
