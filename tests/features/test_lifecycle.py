import json
from datetime import date

import pytest
from support import draft, durable, every_bit, files_in, page
from support import vault as run

from vaultkit import RefusedError, VaultError
from vaultkit.features.health.gaps import MOST_GAPS, file_gaps
from vaultkit.markdown.parse import parse

TODAY = date.today().isoformat()
OLD = "atlas/old.md"
PAGES = {
    f"atlas/{name}.md": durable(f"# {name.title()}\n\nKilns burn pine. [Source: meeting]\n")
    for name in ("old", "new", "newer")
}
ADOPTED = {"vault.yaml": "format: 1\nadopted:\n  Books: {type: reference}\n"}
MEETING = [{"label": "meeting"}]
NOTICE = "<!-- vault:lifecycle -->\n> [!warning] {}\n> {}\n<!-- /vault:lifecycle -->\n"


def text(vault, path=OLD):
    return (vault.root / path).read_bytes().decode()


def stored(vault, path=OLD):
    return parse(text(vault, path).encode()).properties.get("completeness")


def do(vault, op, **given):
    return vault.writer.apply({"ops": [{"op": op, **given}]})


def entry(vault, name="old", summary="Fired again.", sources=MEETING):
    return do(vault, "append_timeline", page=name, date="2026-02-26", summary=summary, sources=sources)


def observe_gaps(vault):
    with vault._manager.begin("doctor") as changeset:
        file_gaps(changeset)
    return changeset.result


def test_a_score_is_stored_with_knowledge_and_never_makes_a_commit(vault_of):
    vault = vault_of(PAGES)
    do(vault, "set_frontmatter_field", page="old", key="tags", value=["tea"])
    vault.lifecycle.verify("old")
    assert stored(vault) is None
    entry(vault)
    assert stored(vault) == vault.read("old").completeness == 0.3
    do(vault, "add_link", **{"from": "new", "to": "old"})
    assert entry(vault).commit is None
    do(vault, "move", **{"from": "old", "to": "atlas/moved.md"})
    assert (stored(vault, "atlas/moved.md"), vault.read("moved").completeness) == (0.3, 0.45)


def test_a_merge_scores_the_page_that_stays(vault_of):
    vault = vault_of({**PAGES, "atlas/twin.md": durable("# Twin\n", completeness=0.9, last_verified=TODAY)})
    vault.lifecycle.merge("old", "twin")
    assert stored(vault) == 0.25
    assert "merged_completeness" not in text(vault)
    assert vault.read("old").confidence is None


@pytest.mark.parametrize(("own", "expected"), [(None, None), ("half read", "half read"), (1, 0.1)])
def test_an_adopted_page_gets_a_score_only_if_it_has_one(vault_of, own, expected):
    vault = vault_of({**ADOPTED, "Books/b.md": page("# B\n", rating=5, completeness=own)})
    entry(vault, "b")
    assert stored(vault, "Books/b.md") == expected


def test_a_later_score_does_not_stop_an_undo(vault_of):
    vault = vault_of(PAGES)
    first = do(
        vault,
        "set_compiled_truth",
        page="old",
        sections=[{"paragraphs": [{"text": "Kilns burn oak.", "sources": MEETING}]}],
    )
    entry(vault, sources=[{"label": "site", "url": "https://example.org"}])
    vault.undo(first.commit)
    assert "pine" in text(vault)
    assert "Fired again" in text(vault)


def test_verify_is_a_splice_and_once_a_day_is_enough(vault_of):
    before = "\ufeff---\r\nLast_Verified: 2020-01-01 # by phone\r\n---\r\nText"
    vault = vault_of({"a.md": before, "b.md": "Text\n"})
    assert vault.lifecycle.verify(["a", "b"]).changed == ("a.md", "b.md")
    assert text(vault, "a.md") == before.replace("2020-01-01", TODAY)
    assert vault.lifecycle.verify("a").commit is None


def test_supersede_points_the_way_and_undo_takes_it_back(vault_of):
    vault = vault_of(PAGES)
    before = files_in(vault.root)
    vault.lifecycle.supersede("old", "new")
    notice = NOTICE.format("Superseded", "Read [[new]] instead.")
    expected = PAGES[OLD].replace("final", 'superseded\nsuperseded_by: "[[new]]"')
    assert text(vault) == expected.replace("# Old\n", f"# Old\n\n{notice}")
    assert vault.check() == []
    assert [(hit.path, hit.retired) for hit in vault.search("old kilns")][-1] == (OLD, True)
    assert vault.lifecycle.supersede("old", "new").commit is None
    vault.undo()
    assert files_in(vault.root) == before


def test_a_chain_is_followed_and_a_circle_is_refused(vault_of):
    vault = vault_of(PAGES)
    vault.lifecycle.supersede("old", "new")
    vault.lifecycle.supersede("new", "newer")
    before = every_bit(vault.root)
    with pytest.raises(RefusedError, match="itself superseded"):
        vault.lifecycle.supersede("newer", "old")
    assert every_bit(vault.root) == before
    vault.lifecycle.supersede("old", "newer")
    assert "[[old]]" not in text(vault, "atlas/new.md")
    assert vault.check() == []


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("old", "old", "both names"),
        ("old", "diary", "private"),
        ("old", "a.png", "not a markdown"),
        ("old", "atlas/c#.md", "no wikilink"),
        ("idea", "new", "is a draft"),
        ("old", "form", "not a page of knowledge"),
    ],
)
def test_what_cannot_be_superseded(vault_of, old, new, cause):
    others = {"private/diary.md": "", "a.png": "", "atlas/c#.md": durable(), "intake/idea.md": draft("Idea")}
    with pytest.raises(RefusedError, match=cause):
        vault_of(PAGES | others | {"templates/form.md": ""}).lifecycle.supersede(old, new)


@pytest.mark.parametrize(
    ("operation", "advice"),
    [
        ({"op": "move", "from": "new", "to": "atlas/fresh.md"}, "Read [[fresh]] instead."),
        (
            {"op": "set_compiled_truth", "page": "old", "sections": [{"heading": "A", "paragraphs": []}]},
            "Read [[new]] instead.",
        ),
        (
            {"op": "set_frontmatter_field", "page": "old", "key": "superseded_by", "value": "newer"},
            "Read [[newer]] instead.",
        ),
        (
            {"op": "set_frontmatter_field", "page": "new", "key": "sensitivity", "value": "restricted"},
            "This page is no longer kept up.",
        ),
    ],
)
def test_the_notice_stays_true_and_on_top(vault_of, operation, advice):
    vault = vault_of(PAGES)
    vault.lifecycle.supersede("old", "new")
    vault.writer.apply({"ops": [operation]})
    assert f"# Old\n\n{NOTICE.format('Superseded', advice)}" in text(vault)
    assert vault.check() == []


@pytest.mark.parametrize("mend", [lambda vault: vault.doctor.mend(), lambda vault: vault.fix()])
def test_a_successor_that_was_made_private_in_an_editor_leaves_the_notice(vault_of, mend):
    vault = vault_of(PAGES)
    vault.lifecycle.supersede("old", "new")
    (vault.root / "atlas/new.md").write_text(durable("# New\n", sensitivity="restricted"))
    mend(vault)
    assert NOTICE.format("Superseded", "This page is no longer kept up.") in text(vault)
    assert vault.check() == []


def test_the_doctor_takes_the_notice_from_a_page_that_was_brought_back_in_an_editor(vault_of):
    vault = vault_of(PAGES)
    vault.lifecycle.archive("old")
    (vault.root / OLD).write_bytes(text(vault).replace("status: archived", "status: final").encode())
    vault.doctor.mend()
    assert text(vault) == PAGES[OLD]
    assert vault.doctor.mend().commit is None


def test_a_page_is_not_merged_into_one_that_it_superseded(vault_of):
    vault = vault_of(PAGES)
    vault.lifecycle.supersede("old", "new")
    vault.lifecycle.supersede("new", "newer")
    for successor in ("new", "newer"):
        with pytest.raises(RefusedError, match="is superseded by"):
            vault.lifecycle.merge("old", successor)
    vault.lifecycle.merge("newer", "old")
    assert vault.check() == []


@pytest.mark.parametrize("path", ["templates/person.md", "atlas/_index.md", "agents/curator.md"])
def test_only_knowledge_is_verified(vault_of, path):
    with pytest.raises(RefusedError, match="not a page of knowledge"):
        vault_of(PAGES | {path: "Text\n"}).lifecycle.verify(["old", path])


def test_a_successor_is_deleted_only_by_force_and_then_leaves_the_notice(vault_of):
    vault = vault_of(PAGES)
    vault.lifecycle.supersede("old", "new")
    with pytest.raises(RefusedError, match="broken-link"):
        do(vault, "delete", page="new")
    vault.writer.apply({"ops": [{"op": "delete", "page": "new"}]}, strict=False)
    assert NOTICE.format("Superseded", "This page is no longer kept up.") in text(vault)


@pytest.mark.parametrize("eol", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "body", ["", "# Old", "# Old\n", "# Old\nText", "Text\n", "\n# Old\n\n- a\n", "```\nopen"]
)
def test_a_page_comes_back_from_the_archive_as_it_was(vault_of, body, eol):
    before = durable(body).replace("\n", eol)
    vault = vault_of({OLD: before})
    vault.lifecycle.archive("old")
    assert NOTICE.format("Archived", "This page is no longer kept up.").strip().replace("\n", eol) in text(
        vault
    )
    assert vault.check() == []
    do(vault, "set_frontmatter_field", page="old", key="status", value="final")
    assert text(vault) == before


def test_text_goes_below_the_notice_of_an_empty_page(vault_of):
    vault = vault_of({OLD: durable("# Old\n")})
    vault.lifecycle.archive("old")
    entry(vault)
    assert text(vault).index("Archived") < text(vault).index("Timeline")
    assert vault.check() == []


def test_an_adopted_pages_own_status_is_kept(vault_of):
    vault = vault_of({**ADOPTED, "Books/b.md": page("# B\n", status="reading")})
    vault.lifecycle.archive("b")
    assert vault.pages(["Books"])[0].properties == {"status": "archived", "original_status": "reading"}


def test_an_observation_becomes_a_draft_that_waits_for_a_person(vault_of):
    vault = vault_of(PAGES)
    (path,) = vault.intake.observe(
        "Nothing covers ash glazes.", category="gap", involves=["old"], agent="curator"
    ).changed
    result = vault.intake.promote(path.rpartition("/")[2], as_type="concept")
    assert result.changed == (path, "intake/nothing-covers-ash-glazes.md")
    assert vault.intake.observations() == []
    assert [one.status for one in vault.intake.observations(status="all")] == ["promoted"]
    with pytest.raises(RefusedError, match="promoted already"):
        vault.intake.promote(path)
    with pytest.raises(VaultError, match="not a status"):
        vault.intake.observations(status="open")
    assert len(vault.intake.triage().held) == 1


def test_a_gap_is_filed_once_for_a_name_that_shared_pages_often_want(vault_of):
    links = "[[Ash Glaze]] [[Raku]] [[2026-01-01]] [[scan.pdf]] [[Anagama]] %% [[Hidden]] %%"
    files = {f"{n}.md": links + " [[Rare]]" * (n < 2) for n in range(3)}
    files |= {f"private/{n}.md": "[[Diagnosis]] [[Rare]]" for n in range(3)}
    vault = vault_of({**files, "kiln.md": page("", aliases="Anagama")})
    ash, raku = observe_gaps(vault).changed
    assert vault.intake.observations()[0].summary == "3 pages link to “Ash Glaze”, which has no page."
    vault.lifecycle.archive(raku)
    assert "intake/Ash Glaze.md" in vault.intake.promote(ash).changed
    assert len(vault.backlinks("Ash Glaze")) == 3
    assert observe_gaps(vault).commit is None


def test_a_name_that_a_page_has_under_another_file_name_is_no_gap(vault_of):
    files = {f"{n}.md": "[[Sen no Rikyū]] [[The Merger]] [[Ash Glaze]]" for n in range(3)}
    vault = vault_of(files | {"sen-no-rikyu.md": "", "private/plan.md": "# The merger\n"})
    observe_gaps(vault)
    assert [one.summary for one in vault.intake.observations()] == [
        "3 pages link to “Ash Glaze”, which has no page."
    ]
    (vault.root / "ash-glaze.md").write_text("")
    observe_gaps(vault)
    assert vault.intake.observations() == []


def test_gaps_are_capped_and_a_filled_one_makes_room(vault_of):
    links = " ".join(f"[[Name {n:02}]]" for n in range(MOST_GAPS + 5))
    vault = vault_of({f"{n}.md": links for n in range(3)})
    assert len(observe_gaps(vault).changed) == MOST_GAPS
    assert observe_gaps(vault).commit is None
    (vault.root / "Name 00.md").write_text("")
    assert len(observe_gaps(vault).changed) == 2
    assert len(vault.intake.observations()) == MOST_GAPS
    assert observe_gaps(vault).commit is None


def test_the_commands(vault_of):
    root = vault_of(PAGES).root
    assert "+> Read [[new]] instead." in run(root, "supersede", "old", "new", "--dry-run").stdout
    assert json.loads(run(root, "verify", "old", "--json").stdout)["changed"] == [OLD]
    assert "Old [confidence 1.00]" in run(root, "search", "old").stdout
    assert "  source-urls   0.00 of 0.15\n" in run(root, "score", "old").stdout
