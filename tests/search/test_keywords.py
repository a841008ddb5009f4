import json
import os
import sqlite3
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import VAULT, durable, grant, page, vault, write

from vaultkit import Vault, VaultError
from vaultkit.disk.progress import listening
from vaultkit.markdown.parse import parse
from vaultkit.search.query import read_query
from vaultkit.search.sections import SECTION_BYTES, split_sections
from vaultkit.search.words import TOKENIZER, indexed, tokens

TEA = {
    "wabi.md": "# Wabi\n\nBeauty in plain things.\n\n## Bowls\n\nA cracked bowl is mended with gold.\n",
    "kiln.md": "Firing takes days. The gold glaze is cracked by heat.\n",
    "garden.md": "Moss and stones.\n",
}


def paths(opened, query, **options):
    return [hit.path for hit in opened.search(query, **options)]


def test_a_sentence_finds_pages_that_hold_some_of_its_words(vault_of):
    first, second = vault_of(TEA).search("how are bowls mended with gold?")
    assert first._replace(score=0)[:8] == (
        "wabi.md", "Wabi", "Beauty in plain things.", 0, "A cracked bowl is mended with gold.", 7, None, False
    )  # fmt: skip
    assert second.path == "kiln.md" and first.score > second.score


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ('"cracked bowl"', ["wabi.md"]),
        ("“gold glaze” moss", ["kiln.md"]),
        ("gold -plain", ["kiln.md"]),
        ('gold -"gold glaze"', ["wabi.md"]),
        ("--moss", ["garden.md"]),
        ("moss-covered", ["garden.md"]),
        ('moss 5"', ["garden.md"]),
    ],
)
def test_phrases_are_required_and_exclusions_hold_for_the_whole_page(vault_of, query, found):
    assert paths(vault_of(TEA), query) == found


@given(st.text() | st.text("\"-*^():+ ANDORNEa茶'\0\ud800"))
def test_no_query_is_a_syntax_error(typed):
    db = sqlite3.connect(":memory:")
    db.execute(f'CREATE VIRTUAL TABLE t USING fts5(text, tokenize = "{TOKENIZER}")')
    db.execute("INSERT INTO t VALUES (?)", [indexed(typed)])
    query = read_query(typed)
    for term in query.terms + query.excluded:
        rows = db.execute("SELECT rowid FROM t(?)", [str(term)]).fetchall()
        assert rows or term.weight < 1 or not typed.isascii()
    db.close()


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("京都で抹茶を飲む。", "茶"),
        ("京都で抹茶を飲む。", "抹茶はどこで飲めますか"),
        ("Obsidianのプラグイン", "obsidian"),
        ("新しいﾌﾟﾗｸﾞｲﾝ", "プラグイン"),
        ("我们在北京喝茶", "北京"),
        ("녹차를 마십니다", "녹차"),
        ("녹차를 마십니다", "차"),
        ("Sen no Rikyū", "RIKYU"),
        ("cafe\u0301", "Café"),
        ("Die Straße in Łódź", "strasse"),
        ("Die Straße in Łódź", "lodz"),
        ("Мои заметки", "ЗАМЕТКА"),
        ("Eine Notiz", "Notizen"),
        ("हिन्दी भाषा", "भाषा"),
        ("كَتَبَ", "كتب"),
        ("It’s C++", "it's c++"),
    ],
)
def test_any_script_is_found_without_case_or_accents(vault_of, text, query):
    (hit,) = vault_of({"a.md": f"First line.\n\n{text}\n", "b.md": "Other words. 東"}).search(query)
    assert (hit.path, hit.line, hit.snippet) == ("a.md", 3, text)


def test_characters_apart_are_not_the_word(vault_of):
    opened = vault_of({"a.md": "北京的都市", "b.md": "京都", "c.md": "かき"})
    assert paths(opened, "京都") == ["b.md"]
    assert paths(opened, "かぎ") == []


def test_a_page_named_by_the_query_comes_first(vault_of):
    files = {
        "raku.md": page("Low fired.", aliases="soft ware"),
        "b.md": "# Soft ware notes\n\n" + "soft ware " * 9,
    }
    assert paths(vault_of(TEA | files), "soft ware")[0] == "raku.md"


def test_results_follow_edits_moves_and_deletions(vault_of):
    opened = vault_of(TEA)
    assert paths(opened, "moss") == ["garden.md"]
    write(opened.root, {"garden.md": "Fern and stones.\n", "new.md": "moss"})
    (opened.root / "kiln.md").rename(opened.root / "anagama.md")
    (opened.root / "wabi.md").unlink()
    told = []
    with listening(lambda *step: told.append(step)):
        assert paths(opened, "moss") == ["new.md"]
    assert [step for step in told if step[0] == "Indexing pages"] == [("Indexing pages", 3, 3)]
    assert paths(opened, "gold") == paths(opened, "anagama") == ["anagama.md"]
    assert paths(opened, "kiln") == []


@pytest.mark.parametrize("harm", ["missing", "garbage", "truncated", "old"])
def test_the_index_rebuilds_itself(vault_of, machine, harm):
    opened = vault_of(TEA)
    before = opened.search("gold")
    opened.close()
    (file,) = machine.rglob("*.words.sqlite")
    data = file.read_bytes()
    file.unlink()
    harmed = {"garbage": b"x" * 9000, "truncated": data[:5000], "old": data[:60] + b"\0\0\0\7" + data[64:]}
    if harm in harmed:
        file.write_bytes(harmed[harm])
    assert opened.search("gold") == before


def test_searches_at_once_share_the_first_index(tmp_path):
    write(tmp_path, {f"{number}.md": f"tea number{number}" for number in range(450)})
    command = [VAULT, "-C", tmp_path, "search", "tea", "--limit", "0", "--json"]
    running = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    assert [len(json.loads(one.communicate()[0])["results"]) for one in running] == [450] * 3


@pytest.mark.parametrize(
    ("scope", "found"),
    [
        ({"collection": "atlas"}, {"atlas/a.md"}),
        ({"collection": "Chanoyu"}, {"domains/chanoyu/b.md"}),
        ({"collection": "intake"}, {"intake/c.md"}),
        ({"collection": "journal"}, {"journal/d.md"}),
        ({"folder": "./Domains/"}, {"domains/chanoyu/b.md"}),
        ({"folder": "_review"}, {"_review/e.md"}),
        ({"type": "person"}, {"domains/chanoyu/b.md"}),
        ({"tags": ["#craft"]}, {"atlas/a.md", "journal/d.md"}),
        ({"tags": ["craft", "old"]}, {"atlas/a.md"}),
        ({"tags": "old", "type": "person"}, set()),
        ({}, {"atlas/a.md", "domains/chanoyu/b.md", "intake/c.md", "journal/d.md"}),
    ],
)
def test_scopes(vault_of, scope, found):
    files = {
        "atlas/a.md": durable("tea", tags="Craft/clay, old"),
        "domains/chanoyu/b.md": durable("tea", type="Person"),
        "intake/c.md": "tea",
        "journal/d.md": "tea #craft",
        "_review/e.md": "tea",
    }
    assert set(paths(vault_of(files), "tea", **scope)) == found


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"collection": "nope"}, "use one of: atlas"),
        ({"folder": "nope"}, "no files in nope"),
        ({"mode": "fuzzy"}, "keyword, vector, deep"),
        ({"limit": -1}, "negative"),
        ({"half_life": 30}, "needs the mode `deep`"),
    ],
)
def test_a_wrong_option_is_explained(vault_of, options, message):
    with pytest.raises(VaultError, match=message):
        vault_of(TEA).search("tea", **options)


def test_property_values_comments_and_addresses_are_searched(vault_of):
    text = page("Plain.\n\n%% a reminder %%\n\n[Shop](https://urushi.example/x)\n", kiln="[Shigaraki, 1574]")
    opened = vault_of({"a.md": text})
    assert [opened.search(word)[0].line for word in ("shigaraki", "1574", "reminder", "urushi")] == [
        2,
        2,
        6,
        8,
    ]
    assert "urushi.example" in opened.search("urushi")[0].snippet
    assert paths(opened, "kiln") == []


def test_obsidians_excluded_files_are_not_searched(vault_of):
    opened = vault_of({"Old/a.md": "tea", "b.draft.md": "tea", "Older.md": "tea", ".trash/c.md": "tea"})
    assert len(paths(opened, "tea")) == 3
    filters = {"userIgnoreFilters": ["Old/", r"/\.draft\./", "/(/", "", None]}
    write(opened.root, {".obsidian/app.json": json.dumps(filters)})
    assert paths(opened, "tea") == ["Older.md"]
    for hidden, shown in [("Older", ["Old/a.md", "b.draft.md"]), ("b.", ["Old/a.md", "Older.md"])]:
        write(opened.root, {".obsidian/app.json": json.dumps({"userIgnoreFilters": [hidden]})})
        with Vault.open(opened.root) as reopened:
            assert sorted(paths(reopened, "tea")) == shown


def test_generated_text_is_no_evidence(vault_of):
    region = "<!-- vault:backlinks -->\n## Referenced by\n\n- [[sabi]] moss\n<!-- /vault:backlinks -->\n"
    opened = vault_of({"a.md": f"Plain.\n\n{region}\nMoss below.\n"})
    assert paths(opened, "sabi referenced") == []
    assert opened.search("sabi moss")[0][4:6] == ("Moss below.", 9)


def test_superseded_and_archived_pages_come_last(vault_of):
    files = {f"tea {n}.md": durable("tea tea", status=("Superseded", "archived")[n % 2]) for n in range(60)}
    hits = vault_of(files | {"z.md": "Long ago, among other things, there was tea."}).search("tea", limit=3)
    assert hits[0].path == "z.md" and len(hits) == 3
    assert hits[0].score >= hits[1].score >= hits[2].score


def test_a_page_as_windows_saves_it_gives_the_same_hit(vault_of):
    text = durable("\nIntro.\n\n## Glaze\n\nFirst line,\nthen celadon.")
    hits = vault_of({"a/x.md": text, "b/x.md": "\ufeff" + text.replace("\n", "\r\n")}).search("celadon")
    assert hits[0][1:] == hits[1][1:] and hits[0][4:6] == ("then celadon.", 12)


def test_a_snippet_prefers_what_a_reader_sees_to_an_address(vault_of):
    text = "For celadon and other ware.\n\n## Badges\n\n![stars](https://example.org/celadon/celadon)\n"
    assert vault_of({"a.md": text}).search("celadon")[0].snippet == "For celadon and other ware."


def test_a_snippet_shows_the_match_in_a_long_line(vault_of):
    (hit,) = vault_of({"a.md": "word " * 5000 + "celadon " + "word " * 5000}).search("celadon")
    assert "celadon" in hit.snippet and len(hit.snippet) < 210


def test_unreadable_pages_are_found_as_far_as_they_can_be(vault_of):
    opened = vault_of({"latin.md": b"caf\xe9", "b.md": "---\na: [celadon\n---\nmoss", "empty.md": ""})
    found = [paths(opened, word) for word in ("latin", "celadon", "moss", "empty")]
    assert found == [["latin.md"], ["b.md"], ["b.md"], ["empty.md"]]


def test_a_secret_is_not_shown(vault_of):
    key = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0iL2oR4"
    block = "-----{} RSA PRIVATE " + "KEY-----\n"
    pem = block.format("BEGIN") + "MIIEowIBAAKCAQEA7bq98s1LkPzXw2Vn\n" * 40 + block.format("END")
    opened = vault_of({"a.md": f"The deploy token is {key} for now.\n\n{pem}"})
    shown = f"{opened.search('deploy')} {opened.context('deploy')}"
    assert "[secret]" in shown and key not in shown and "MIIE" not in shown


def test_an_agent_without_the_grant_learns_no_private_name(vault_of, machine):
    body = "Tea with [[Oribe]], [[Oribe|a friend]] and [him](private/Oribe.md).\n\n## On [[Oribe]]\nTea."
    files = {
        "private/Oribe.md": "tea",
        "Enshu.md": page("tea", sensitivity="confidential"),
        "a.md": page(body, source='"[[Enshu]]"'),
        "b.md": page("tea", description="Tea as [[Enshu]] made it"),
    }
    opened = vault_of(files)
    assert len(paths(opened, "tea")) == 4
    assert sorted(paths(opened, "tea", agent="scout")) == ["a.md", "b.md"]
    assert paths(opened, "oribe enshu", agent="scout") == []
    shown = repr([opened.search("tea oribe enshu", agent="scout"), opened.context("tea", agent="scout")])
    assert "a friend" in shown and "Oribe" not in shown and "Enshu" not in shown
    grant(machine, opened.root, {"scout": {"private": True}})
    assert len(paths(opened, "tea", agent="scout")) == 4


def test_the_command_takes_loose_words_and_needs_no_git_or_numpy(tmp_path):
    write(tmp_path, TEA)
    done = vault(tmp_path, "search", "gold", "-glaze")
    assert (
        done.stdout == "wabi.md:7: Wabi\n  Beauty in plain things.\n  > A cracked bowl is mended with gold.\n"
    )
    assert vault(tmp_path, "search", "gold", "-gold").stdout == "Nothing found.\n"
    assert "--limt is not an option" in vault(tmp_path, "search", "gold", "--limt", "3").stderr
    timing = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run(
        [VAULT, "-C", tmp_path, "search", "moss", "--json"], env=timing, capture_output=True
    )
    (hit,) = json.loads(done.stdout)["results"]
    assert list(hit)[:8] == [
        "path",
        "title",
        "description",
        "score",
        "snippet",
        "line",
        "confidence",
        "retired",
    ]
    assert b"vaultkit.search" in done.stderr and b"numpy" not in done.stderr


@given(
    st.lists(
        st.sampled_from(["茶" * 150, "word " * 60, "\n", "\n\n", "\n## H\n", "é" * 333, "。"]), max_size=12
    )
)
def test_sections_are_short_and_leave_out_no_text(parts):
    data = "".join(parts).encode()
    sections = split_sections("a.md", parse(data), data).sections
    assert all(end - start <= SECTION_BYTES for start, end, _ in sections)
    kept = "".join(data[start:end].decode() for start, end, _ in sections)
    assert "".join(tokens(kept)) == "".join(tokens(data.decode().replace("## H", "")))


def test_hits_in_a_real_vault_point_at_their_words(real_vault):
    folder = min((path for path in real_vault.iterdir() if any(path.glob("*.md"))), key=_size)
    files = sorted(folder.glob("*.md"))[:5]
    with Vault.open(folder) as opened:
        for file in files:
            hits = {hit.path: hit for hit in opened.search(file.stem, limit=0)}
            assert hits[file.name].line <= file.read_bytes().count(b"\n") + 1


def _size(folder):
    return abs(len(list(folder.rglob("*.md"))) - 30)


def test_nor_does_an_agent_learn_one_from_a_bare_property_or_html(vault_of):
    text = '---\nsuperseded_by: private/Oribe\n---\nOn <a href="private/Oribe.md">tea</a> bowls.\n'
    opened = vault_of({"a.md": text, "private/Oribe.md": ""})
    assert "Oribe" not in repr(
        [opened.search("tea oribe", agent="scout"), opened.context("tea", agent="scout")]
    )


def test_a_word_with_vowel_signs_has_a_stem_too(vault_of):
    assert paths(vault_of({"a.md": "किताबें"}), "किताब") == ["a.md"]
