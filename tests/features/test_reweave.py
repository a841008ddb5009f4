import datetime
import json

import pytest
from support import draft, durable, files_in, git, page, write
from support import vault as run

from vaultkit.features.reweave.page_features import features_of
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import stem_of

TODAY = datetime.date.today()
TARGETS = {
    "atlas/wabi.md": durable("# Wabi\n", aliases="[侘び, Rikyū's ideal]", promoted_date=TODAY),
    "atlas/京都.md": durable(type="organization", aliases="[교토]", promoted_date=TODAY),
    "atlas/raku.md": durable("# Raku\n", aliases="[ART]", promoted_date=TODAY),
    "atlas/raku-ware.md": durable("# Raku ware\n", promoted_date=TODAY - datetime.timedelta(31)),
    "atlas/ワードカウント.md": durable(promoted_date=TODAY),
    "atlas/Merger.md": durable(promoted_date=TODAY, sensitivity="confidential"),
}


@pytest.mark.parametrize(
    ("text", "woven"),
    [
        ("Wabi is wabi.", "[[wabi|Wabi]] is wabi."),
        ("\ufeffÉté: wabi\r\n", "\ufeffÉté: [[wabi]]\r\n"),
        ("茶の湯は侘びを重んじ、京都で育った。", "茶の湯は[[wabi|侘び]]を重んじ、[[京都]]で育った。"),
        ("他住在京都附近。", "他住在[[京都]]附近。"),
        ("ワードカウントプラグインを使う。", "[[ワードカウント]]プラグインを使う。"),
        ("교토에서 왔다.", "[[京都|교토]]에서 왔다."),
        ("On rikyū's ideal", "On [[wabi|rikyū's ideal]]"),
        ("| a |\n| - |\n| Wabi |\n", "| a |\n| - |\n| [[wabi\\|Wabi]] |\n"),
    ],
)
def test_the_first_mention_is_linked_and_keeps_its_words(vault_of, text, woven):
    vault = vault_of(TARGETS | {"note.md": text})
    assert vault.reweave.apply(vault.reweave.suggest()).changed == ("note.md",)
    assert vault.read("note").text == woven
    assert vault.reweave.suggest() == []


@pytest.mark.parametrize(
    "text",
    [
        "---\nabout: Wabi\n---\n# On wabi\n\n`wabi` [wabi](https://example.org/wabi) #wabi\n\n```\nwabi\n```",
        "Wabi, as in [[wabi]].",
        "wabi-sabi, Swabian, wabi.example.org",
        "東京都に住む。",
        "Raku ware is an art.",
        "The Merger.",
        "Wabi:: plain\n\n- **kind**:: Wabi",
        "Wabi(Japan), x^Wabi and C:\\\\Tea\\\\Wabi",
    ],
)
def test_what_is_no_mention_is_left(vault_of, text):
    assert (
        vault_of(TARGETS | {"note.md": text, "templates/t.md": "Wabi", "AGENTS.md": "Wabi"}).reweave.suggest()
        == []
    )


def test_all_takes_in_old_and_ordinary_pages(vault_of):
    vault = vault_of(TARGETS | {"note.md": "Raku ware needs a kiln.", "Kiln.md": ""})
    assert [one.target for one in vault.reweave.suggest(all=True)] == ["atlas/raku-ware.md", "Kiln.md"]
    assert len(vault.reweave.suggest(all=True, per_page=1)) == 1


def test_weaving_durable_pages_pays_back_links_in_the_same_commit(vault_of):
    vault = vault_of(TARGETS | {"atlas/a.md": durable("Wabi is prized in the tea room.\n")})
    assert vault.reweave.apply(vault.reweave.suggest()).changed == ("atlas/a.md", "atlas/wabi.md")
    assert git(vault.root, "log", "--format=%s") == "Link 1 mention\nStart\n"


def filler(count, text):
    return {f"notes/{number}.md": text for number in range(count)}


def by_pair(suggestions):
    return {(stem_of(one.source), stem_of(one.target)): one for one in suggestions}


def test_words_that_authors_link_outrank_a_title_that_they_leave_plain(vault_of):
    files = filler(12, "Take the [[Kiln|anagama]] and a bowl.") | {"Kiln.md": "", "Bowl.md": ""}
    found = by_pair(vault_of(files | {"note.md": "A bowl in an anagama."}).reweave.suggest(all=True))
    assert next(iter(found)) == ("note", "Kiln")
    assert (
        found["note", "Kiln"].reason == "mentions 'anagama' without a link (linked there in 12 of 13 pages)"
    )
    assert found["note", "Kiln"].confident and not found["note", "Bowl"].confident


def test_a_markdown_links_words_are_learned_too(vault_of):
    vault = vault_of(filler(2, "An [anagama](../Kiln.md).") | {"Kiln.md": "", "note.md": "The anagama."})
    assert by_pair(vault.reweave.suggest(all=True))["note", "Kiln"].words == "anagama"


def test_generated_links_are_no_evidence(vault_of):
    listed = "<!-- vault:x -->\n[[Kiln|anagama]] [[a]] [[b]]\n<!-- /vault:x -->\n"
    vault = vault_of(filler(3, listed) | {"Kiln.md": "", "a.md": "", "b.md": "", "note.md": "The anagama."})
    assert vault.reweave.suggest(all=True) == []


@pytest.mark.parametrize(
    ("name", "pages", "links", "confident"),
    [
        ("Time", 1, "", False),
        ("Sabi", 12, "", True),
        ("Sabi", 12, "[[a]]", False),
        ("Sabi", 30, "", False),
        ("Sen no Rikyū", 30, "[[a]]", True),
    ],
)
def test_a_new_pages_name_is_confident_unless_it_is_a_common_word(vault_of, name, pages, links, confident):
    files = filler(pages, f"On {name.lower()}. {links}") | {"a.md": ""}
    vault = vault_of(files | {f"atlas/{name}.md": durable(promoted_date=TODAY)})
    assert len(found := vault.reweave.suggest()) == pages
    assert len(vault.reweave.apply(found).changed) == pages * confident


def test_a_name_that_two_pages_have_is_suggested_but_not_applied(vault_of):
    twin = durable(aliases="[Raku]", promoted_date=TODAY)
    vault = vault_of({"atlas/a.md": twin, "atlas/b.md": twin, "note.md": "Raku."})
    assert len(found := vault.reweave.suggest()) == 2 and vault.reweave.apply(found).commit is None


def test_a_new_page_gets_links_of_its_own_but_none_to_a_draft(vault_of):
    new = durable("A kiln fires a glaze.", promoted_date=TODAY)
    vault = vault_of(
        {"atlas/new.md": new, "atlas/kiln.md": durable(), "intake/glaze.md": "", "n.md": "A kiln."}
    )
    assert list(by_pair(vault.reweave.suggest())) == [("new", "kiln")]


def test_similar_text_and_shared_neighbours_suggest_without_a_mention(vault_of):
    files = {"a.md": "Feldspar melts with silica and potash.", "b.md": "Potash, silica, feldspar: a recipe."}
    files |= {"c.md": "[[x]] [[y]]", "d.md": "[[x]] [[y]]", "x.md": "", "y.md": ""}
    found = by_pair(vault_of(files).reweave.suggest(all=True))
    assert found["a", "b"].reason == "both use 'feldspar', 'potash', 'silica'"
    assert found["c", "d"].reason == "shares 2 neighbours ('x', 'y')"
    assert not any(one.confident for one in found.values())


def test_three_shared_neighbours_rank_lower(vault_of):
    files = {"Kiln.md": "[[x]] [[y]] [[z]]", "x.md": "", "y.md": "", "z.md": ""}
    files |= {"none.md": "A kiln.", "some.md": "A kiln.\n[[x]]", "lots.md": "A kiln.\n[[x]] [[y]] [[z]]"}
    found = [one.source for one in vault_of(files).reweave.suggest(all=True) if one.target == "Kiln.md"]
    assert found == ["some.md", "none.md", "lots.md"]


def test_a_link_between_two_clusters_is_a_bridge(vault_of):
    files = {"Kiln.md": "[[a]] [[b]]", "a.md": "[[b]]", "b.md": "", "c.md": "A kiln. [[a]] [[b]]"}
    files |= {"x.md": "A kiln. [[y]] [[z]]", "y.md": "[[z]]", "z.md": ""}
    found = by_pair(vault_of(files).reweave.suggest(all=True))
    assert (found["x", "Kiln"].kind, found["c", "Kiln"].kind) == ("bridge", "enrichment")


@pytest.mark.parametrize("successor", ['"[[newer]]"', "[[newer]]", "newer"])
def test_the_last_successor_corrects_pages_that_lean_on_a_superseded_one(vault_of, successor):
    files = {
        "atlas/older.md": durable(status="superseded", superseded_by=successor),
        "atlas/newer.md": durable(status="superseded", superseded_by='"[[newest]]"'),
        "atlas/newest.md": durable(promoted_date=TODAY),
        "loop.md": page("", superseded_by="loop"),
    }
    found = by_pair(vault_of(files | {"a.md": "[[older]]", "b.md": "As older says."}).reweave.suggest())
    assert found["a", "newest"][3:6] == ("correction", "links to 'older', which it supersedes", False)
    assert found["b", "newest"].kind == "correction"


@pytest.mark.parametrize(
    ("category", "kind"), [("connection", "enrichment"), ("contradiction", "correction")]
)
def test_an_observation_counts_while_it_is_pending(vault_of, category, kind):
    vault = vault_of({"atlas/a.md": durable(promoted_date=TODAY), "atlas/b.md": durable()})
    (path,) = vault.intake.observe("They belong together.", category=category, involves=["a", "b"]).changed
    assert {pair: one.kind for pair, one in by_pair(vault.reweave.suggest()).items()} == {
        ("a", "b"): kind,
        ("b", "a"): kind,
    }
    text = (vault.root / path).read_text()
    write(vault.root, {path: text.replace("status: pending\n", "")})
    assert len(vault.reweave.suggest()) == 2
    write(vault.root, {path: text.replace("pending", "archived")})
    assert vault.reweave.suggest() == []


def test_no_reason_for_a_shared_page_names_a_private_one(vault_of):
    secret = page("[[a]] [[Kiln]] A bowl.", sensitivity="restricted", superseded_by="Kiln")
    files = {"Merger.md": secret, "a.md": "A kiln. [[Merger]]", "Kiln.md": "", "Bowl.md": ""}
    found = by_pair(vault_of(files).reweave.suggest(all=True))
    assert found["a", "Kiln"].kind == "correction" and ("Merger", "Bowl") in found
    assert "Merger" not in repr([one for one in found.values() if one.source != "Merger.md"])


def test_an_undone_weave_is_still_suggested_but_not_repeated(vault_of):
    vault = vault_of(TARGETS | {"note.md": "Wabi."})
    assert vault.reweave.apply(vault.reweave.suggest()).commit and vault.undo().commit
    assert len(found := vault.reweave.suggest()) == 1 and vault.reweave.apply(found).commit is None


def test_a_dry_run_builds_on_its_own_promotions(vault_of):
    vault = vault_of({"intake/a.md": draft("Wabi"), "note.md": "Wabi."}, dry_run=True)
    vault.intake.triage()
    assert vault.reweave.apply(vault.reweave.suggest()).changed == ("note.md",)


def test_answers_follow_edits_and_outlast_a_damaged_cache_and_bad_pages(vault_of, machine):
    vault = vault_of(
        TARGETS | {"note.md": "Nothing.", "bad.md": b"Wabi \xff", "worse.md": "---\n: [\n---\nWabi"}
    )
    assert vault.reweave.suggest() == []
    write(vault.root, {"note.md": "Wabi."})
    assert list(by_pair(found := vault.reweave.suggest())) == [("note", "wabi")]
    (cache,) = machine.rglob("*.gists")
    cache.write_bytes(b"damaged" * 999)
    assert vault.reweave.suggest() == found == vault.reweave.suggest()


def test_the_command_reads_without_git_and_writes_nothing(tmp_path):
    before = files_in(write(tmp_path, TARGETS | filler(3, "Wabi in 京都.")))
    found = json.loads(run(tmp_path, "reweave", "--per-page", "1", "--limit", "2", "--json").stdout)
    first, second = found["suggestions"]
    assert {"source", "target", "score", "kind", "reason"} <= first.keys()
    assert first["score"] >= second["score"] and first["source"] != second["source"]
    assert run(tmp_path, "reweave", "--review").returncode == 2
    assert files_in(tmp_path) == before


def test_obsidians_excluded_files_are_left_alone(vault_of):
    files = {".obsidian/app.json": '{"userIgnoreFilters": ["old/"]}', "old/a.md": "Wabi", "b.md": "Wabi"}
    assert [one.source for one in vault_of(TARGETS | files).reweave.suggest()] == ["b.md"]


def test_generated_headings_make_no_pages_alike():
    data = b"## Glazes\n\n<!-- vault:backlinks -->\n## Referenced by\n<!-- /vault:backlinks -->\n## Kilns\n"
    assert features_of("a.md", parse(data), data).headings == "Glazes\nKilns"


def test_a_list_is_not_padded_with_what_scores_far_below_its_best(vault_of):
    files = {"a.md": "Feldspar melts with silica and potash.", "b.md": "Potash, silica, feldspar: a recipe."}
    vault = vault_of(files | {"note.md": "It is like Raku Ware.", "Raku Ware.md": "See [[note]]."})
    assert list(by_pair(vault.reweave.suggest(all=True))) == [("note", "Raku Ware")]
    assert ("a", "b") in by_pair(vault.reweave.suggest(all=True, limit=0))


def test_common_words_do_not_crowd_out_a_confident_link(vault_of):
    new = {f"atlas/{name}.md": durable(promoted_date=TODAY) for name in ("Decision", "Lena Park")}
    others = {f"Clippings/{number}.md": "So says Lena Park." for number in range(12)}
    vault = vault_of(new | others | {"note.md": "We put off the decision, and saw Lena Park."})
    assert [one.confident for one in vault.reweave.suggest()] == [False, True]
    assert [one.target for one in vault.reweave.suggest(per_page=1)] == ["atlas/Lena Park.md"]
