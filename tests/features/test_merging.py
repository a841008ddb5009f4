import json
import re

import pytest
from support import draft, durable, every_bit, files_in, page
from support import vault as run

from vaultkit import RefusedError
from vaultkit.markdown.parse import parse

KEEP, DUPLICATE = "atlas/concepts/wabi.md", "domains/tea/wabi-cha.md"
SHARED = "- **2026-01-01** | Both know this. [Source: a]\n"


def properties(vault, name):
    return parse(vault.read(name).text.encode()).properties


def test_texts_timelines_and_links_are_joined_and_undo_parts_them(vault_of):
    vault = vault_of(
        {
            KEEP: durable(
                "# Wabi\n\nPlain things.[^1] ^core\n\n## History\n\n[^1]: A book\n\n"
                f"---\n\n## Timeline\n\n{SHARED}"
            ),
            DUPLICATE: durable(
                "# Wabi-cha\n\nRustic tea, in a ![bowl](./bowl.png).[^1] ^core\n\nHistory\n-------\n\n"
                f"[^1]: A talk\n\n---\n\n## Timeline\n\n{SHARED}- **2026-01-02** | Only here.[^1]\n"
            ).replace("\n", "\r\n"),
            "domains/tea/bowl.png": "",
            "atlas/concepts/sabi.md": durable("See [[wabi]] and [[wabi-cha]].\n"),
            "note.md": "[[wabi-cha#^core]] [[wabi-cha#History|then]] [[wabi-cha#Timeline]] [[wabi#^core]]",
            ".raw/atlas/concepts/wabi/talk.json": "1",
            ".raw/domains/tea/wabi-cha/talk.json": "2",
        }
    )
    vault.fix()
    start = files_in(vault.root)
    vault.lifecycle.merge("wabi", "wabi-cha")
    assert vault.read("wabi").text.partition("# Wabi\n")[2] == (
        "\nPlain things.[^1] ^core\n\n## History\n\n[^1]: A book\n\n## Wabi-cha\n\n"
        "Rustic tea, in a ![bowl](../../domains/tea/bowl.png).[^1-2] ^core-2\n\n### History\n\n"
        f"[^1-2]: A talk\n\n---\n\n## Timeline\n\n{SHARED}- **2026-01-02** | Only here.[^1-2]\n\n"
        "<!-- vault:backlinks -->\n## Referenced by\n\n- [[sabi]]\n<!-- /vault:backlinks -->\n"
    )
    assert vault.read("note").text == (
        "[[wabi#^core-2|wabi-cha > ^core]] [[wabi#Wabi-cha#History|then]] "
        "[[wabi#Timeline|wabi-cha > Timeline]] [[wabi#^core]]"
    )
    assert files_in(vault.root / ".raw") == {
        "atlas/concepts/wabi/talk.json": b"1",
        "atlas/concepts/wabi/talk-2.json": b"2",
    }
    assert vault.check() == []
    vault.undo()
    assert files_in(vault.root) == start


def test_no_name_tag_or_value_is_lost(vault_of):
    vault = vault_of(
        {
            "a.md": page("A.\n", aliases="Ay, Eh", tags="[tea]", born=1522, seen="[x]"),
            "b.md": page(
                "B.\n", title="Bee", Aliases="[eh, B2]", tags="Tea, zen", born=1521, seen="[y]", died=1591
            ),
        }
    )
    vault.lifecycle.merge("a", "b")
    assert properties(vault, "a") == {
        "aliases": ["Ay", "Eh", "Bee", "B2", "b"],
        "tags": ["tea", "zen"],
        "born": 1522,
        "merged_born": 1521,
        "seen": ["x", "y"],
        "died": 1591,
    }
    assert vault.read("a").text.endswith("A.\n\n## Bee\n\nB.\n")


def test_a_page_that_both_link_to_lists_the_kept_one_once(vault_of):
    files = {
        KEEP: durable("[[sabi]]\n"),
        DUPLICATE: durable("[[sabi]]\n"),
        "atlas/sabi.md": durable("# Sabi\n"),
    }
    vault = vault_of(files)
    vault.fix()
    vault.lifecycle.merge(KEEP, DUPLICATE)
    assert [link.resolved for link in vault.links("sabi")] == [KEEP]


def test_a_draft_is_cited_from_its_own_source_and_leaves_the_review_page(vault_of):
    body = "It shuns all ornament.\n\n## Use\n\n---\n\n## Timeline\n\n- **2026-01-02** | It was named. ^named"
    files = {KEEP: durable("# Wabi\n\n## Use\n"), "intake/wabi.md": draft("Wabi", body)}
    vault = vault_of(files | {"note.md": "[[intake/wabi#Use]]"})
    vault.intake.triage()
    vault.lifecycle.merge(KEEP, "intake/wabi.md")
    text = vault.read(KEEP).text
    assert "ornament.\n\n[Source: via meeting, 2026-02-26]\n" in text
    assert "named. [Source: via meeting, 2026-02-26] ^named" in text
    assert "draft" not in text
    assert "[[" not in vault.read("pending").text
    assert vault.read("note").text == "[[atlas/concepts/wabi#Wabi#Wabi#Use|intake/wabi > Use]]"


def test_what_covered_the_duplicates_text_still_does(vault_of):
    body = "It shuns ornament.\n\n---\n\n## Timeline\n\n- **2026-01-02** | It was named.\n\n[Source: diary]\n"
    vault = vault_of(
        {
            KEEP: durable(type="reference"),
            DUPLICATE: durable(body, type="reference", url="https://example.org/w"),
        }
    )
    vault.lifecycle.merge(KEEP, DUPLICATE)
    assert vault.read(KEEP).text.endswith(
        "[Source: [via example.org](https://example.org/w)]\n\n---\n\n## Timeline\n\n"
        "- **2026-01-02** | It was named. [Source: diary]\n"
    )
    assert "url" not in properties(vault, KEEP)


def test_link_references_that_clash_are_kept_apart(vault_of):
    vault = vault_of(
        {"a.md": "[x][r]\n\n[r]: x.md\n", "b.md": "[*y*][R] [r] [r][]\n\n[r]: y.md\n", "x.md": "", "y.md": ""}
    )
    vault.lifecycle.merge("a", "b")
    assert [link.resolved for link in vault.links("a")] == ["x.md", "y.md", "y.md", "y.md"]
    assert "[*y*][R-2] [r][r-2] [r][r-2]\n" in vault.read("a").text


@pytest.mark.parametrize(
    ("keep", "duplicate", "cause"),
    [
        ("a", "a.md", "both names"),
        ("a", "guarded", "more private"),
        ("guarded", "hidden", "more private"),
        ("a", "board", "plugin's data"),
        ("board", "a", "plugin's data"),
        ("open", "a", "code fence"),
    ],
)
def test_a_merge_that_would_leak_or_mangle_is_refused(vault_of, keep, duplicate, cause):
    vault = vault_of(
        {
            "a.md": "A.\n",
            "guarded.md": page("", sensitivity="confidential"),
            "private/hidden.md": "",
            "board.md": page("", **{"kanban-plugin": "basic"}),
            "open.md": "```\ncode\n",
        }
    )
    before = every_bit(vault.root)
    with pytest.raises(RefusedError, match=cause):
        vault.lifecycle.merge(keep, duplicate)
    assert every_bit(vault.root) == before


def test_a_public_duplicate_does_not_publish_the_kept_page(vault_of):
    vault = vault_of({"a.md": "A.\n", "b.md": page("B.\n", sensitivity="public")})
    assert json.loads(run(vault.root, "merge", "a", "b", "--json").stdout)["changed"] == ["a.md", "b.md"]
    assert properties(vault, "a") == {"aliases": ["b"], "merged_sensitivity": "public"}


def test_values_carry_over_as_spelled_and_the_kept_items_stay(vault_of):
    kept = '---\naliases:\n  - 007 # bond\n{}tags:\n  - "#b"\n{}ver: 1.20\nn: [1, 1, 01]\n{}---\n'
    values = 'zip: 01234\nphone: +4912345\ncode: "0042"\nat: 11:45\n'
    other = f"---\ntitle: 1.10\ntags: [B, two words]\nver: 1.10\nn: [1, 02]\n{values}---\n"
    vault = vault_of({"a.md": kept.format("", "", ""), "b.md": other})
    vault.lifecycle.merge("a", "b")
    expected = kept.format('  - "1.10"\n  - b\n', "  - two words\n", f"merged_ver: 1.10\n{values}")
    assert vault.read("a").text == expected.replace("01]", "01, 02]")


def test_anchors_follow_a_heading_that_names_the_duplicate(vault_of):
    vault = vault_of({"a.md": "A.\n", "b.md": "B.\n\n### On [[b]]\n", "s.md": "[[b#On b]]"})
    vault.lifecycle.merge("a", "b")
    assert vault.read("s").text == "[[a#On a b|b > On b]]" and vault.check() == []


def test_promotion_sets_a_value_aside_with_all_its_digits(vault_of):
    vault = vault_of({"intake/Ma.md": draft("Ma", type="1.10")})
    vault.intake.promote("Ma")
    assert properties(vault, "Ma")["original_type"] == "1.10"


@pytest.mark.parametrize(
    ("own", "body", "role"),
    [
        ({"source_date": "2022-04-01"}, "", "Head"),
        ({}, "", "Apprentice"),
        ({"source_date": "2022-04-01", "promoted_date": "2026-02-27"}, "", "Head"),
        ({"source_date": "spring", "promoted_date": "2026-02-27", "updated": "2022-04-01"}, "", "Apprentice"),
        ({"source_date": "2022-04-01", "last_verified": "2026-02-27"}, "", "Apprentice"),
        (
            {"source_date": "2022-04-01"},
            "---\n\n## Timeline\n\n- **2026-02-27** | Seen. [Source: a]\n",
            "Apprentice",
        ),
    ],
)
def test_a_value_counts_if_it_is_surely_newer_and_the_result_names_both(vault_of, own, body, role):
    vault = vault_of(
        {KEEP: durable(body, role="Apprentice", **own), "intake/a.md": draft("Wabi", role="Head")}
    )
    (told,) = (one.message for one in vault.lifecycle.merge(KEEP, "a").findings if "`role`" in one.message)
    merged = properties(vault, KEEP)
    assert merged["role"] == role and {role, merged["merged_role"]} == {"Head", "Apprentice"}
    assert "'Head'" in told and "'Apprentice'" in told


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_every_word_of_the_duplicate_arrives(vault_of, newline):
    duplicate = (
        "---\n# w1\nrole: w2 # w3\nnote: | # w4\n  w5 # w6\nseen: [w7, # w8\n  'w9 # w10']\nblank: # w11\n"
        "---\n# W12 %% w13 %%\n\n## W14 <!-- w15 -->\n\nw16[^1] ^w17\n\n[^1]: w18\n\n---\n\n## Timeline\n\n"
        "-\t**2026-01-02** | w19 %% w20\n\nw21 %%\n- **2026-01-03** | w22\n  %% w23 %%\n%% w24 %%\n\n"
        "[Source: w25] %% w26 %%\n\n"
        "<!-- vault:backlinks -->\n## Referenced by\n\nw27\n<!-- /vault:backlinks --> w28\n"
    ).replace("\n", newline)
    vault = vault_of({"a.md": "A.[^1]\n\n[^1]: Mine\n", "w29.md": duplicate, "b.md": "# W30 #w31 ^w32\n"})
    vault.lifecycle.merge("a", "w29")
    vault.lifecycle.merge("a", "b")
    merged = vault.read("a").text
    assert set(re.findall(r"w(\d+)", merged.lower())) == set(map(str, range(1, 33)))
    assert "**2026-01-02**" in merged and "# w3 (role)\n" in merged and merged.count("w6") == 1


def test_the_duplicate_does_not_vouch_for_publish_or_retire_the_kept_page(vault_of):
    claims = {"agent": "manual", "source_status": "verified", "publish": "true", "status": "archived"}
    vault = vault_of({"a.md": "A.\n", "b.md": page("B.\n", **claims, last_verified="2026-01-01")})
    result = vault.lifecycle.merge("a", "b")
    aside = {f"merged_{key}" for key in (*claims, "last_verified")}
    assert set(properties(vault, "a")) == {"aliases", *aside}
    assert all(key in str(result.findings) for key in aside)


def test_a_shared_page_is_not_made_to_name_a_private_one(vault_of):
    vault = vault_of({"private/Merger.md": "", "deal.md": "A deal.\n", "day.md": "[[deal]]"})
    with pytest.raises(RefusedError, match="would name a private page"):
        vault.lifecycle.merge("Merger", "deal")
