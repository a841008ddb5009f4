import json

import pytest
from support import durable, vault, write

from vaultkit import VaultError
from vaultkit.search.context import estimate

BODY = """# Raku

Low fired ware.

## Glaze

The glaze is lead, see [a study](https://example.org/lead). [Source: meeting, 2026-02-26]

Some glaze is black.[^1]

## Clay

Dug near Kyoto, says https://example.org/clay.

[^1]: Kiln notes, p. 4
"""
MANY = {f"{n}.md": durable(f"glaze 釉薬 {n}. " * 200, description=f"About glaze {n}") for n in range(8)}


def test_a_section_comes_with_its_place_and_its_own_sources(vault_of):
    found = vault_of({"raku.md": durable(BODY, source_url="https://example.org/raku")}).context("glaze")
    (section,) = found.sections
    assert (section.path, section.heading, section.line) == ("raku.md", "Glaze", 13)
    assert section.text.startswith("The glaze") and section.text.endswith("black.[^1]")
    assert section.sources == (
        "https://example.org/raku",
        "[Source: meeting, 2026-02-26]",
        "[^1]: Kiln notes, p. 4",
        "https://example.org/lead",
    )


def test_a_citation_further_down_its_section_covers_a_part(vault_of):
    body = "Celadon is green.\n\n" + "Other words follow here. " * 200 + "\n\n[Source: a book]\n"
    (section,) = vault_of({"a.md": body}).context("celadon", tokens=400).sections
    assert section.sources == ("[Source: a book]",) and "[Source" not in section.text


def test_the_budget_holds_and_the_rest_is_described(vault_of):
    opened = vault_of(MANY)
    for budget in (1, 20, 150, 400, 1000, 5000):
        found = opened.context("glaze", tokens=budget)
        assert estimate(str(found)) <= found.tokens <= budget
    found = opened.context("glaze", tokens=1000)
    assert found.sections and found.pages
    assert sorted([*{one.path for one in found.sections}, *(one.path for one in found.pages)]) == sorted(MANY)
    with pytest.raises(VaultError, match="at least one token"):
        opened.context("glaze", tokens=0)


def test_cjk_costs_more_than_a_token_a_character():
    assert (estimate("茶" * 100), estimate("tea" * 100)) == (150, 100)


def test_light_gives_descriptions_alone_and_marks_what_is_superseded(tmp_path):
    write(
        tmp_path, {"a.md": durable("glaze", status="superseded", description="Old"), "b.md": "A glaze. More."}
    )
    assert vault(tmp_path, "context", "glaze", "--light").stdout == (
        "- b.md: A glaze.\n- a.md [no longer current]: Old\n"
    )
    found = json.loads(vault(tmp_path, "context", "glaze", "--json").stdout)
    assert [(one["path"], one["retired"]) for one in found["sections"]] == [("b.md", False), ("a.md", True)]


def test_generated_text_leaves_no_gap(vault_of):
    listed = "<!-- vault:backlinks -->\n## Referenced by\n\n- [[b]]\n- [[c]]\n<!-- /vault:backlinks -->\n"
    (section,) = vault_of({"a.md": f"Glaze.\n{listed}Clay.\n"}).context("glaze").sections
    assert section.text == "Glaze.\n\nClay."


@pytest.mark.parametrize(
    ("question", "answer", "other"),
    [
        ("when do we fire the mug", "Fire it on Monday.", "When the ferry is late, we do not wait."),
        ("Wie heiß wird der Ofen?", "Der Ofen ist aus Ziegeln.", "Wie immer wird der Zug zu spät sein."),
        ("quelle est la couleur du céladon", "Le céladon est vert.", "La roue du vélo est à plat."),
        ("какая температура в печи", "В печи всегда жарко.", "Какая у нас в мае была погода?"),
        ("青磁の温度は何ですか", "青磁は緑です。", "これは何ですか。自転車です。"),
        ("青瓷的温度是什么", "青瓷是绿色的。", "这是什么？我的自行车。"),
    ],
)
def test_pages_that_share_only_function_words_are_left_out(vault_of, question, answer, other):
    opened = vault_of({"a.md": answer, "b.md": other, "c.md": "Unrelated."})
    found = opened.context(question)
    assert [one.path for one in [*found.sections, *found.pages]] == ["a.md"]
    assert "b.md" in [hit.path for hit in opened.search(question)]


def test_it_says_so_when_no_page_is_on_the_subject(tmp_path):
    write(tmp_path, {"a.md": "What is the time of the ferry?", "b.md": "The Who played there."})
    done = vault(tmp_path, "context", "what is the capital of Peru")
    assert (done.stdout, done.stderr[:17]) == ("", "Nothing was found")
    assert "b.md" in vault(tmp_path, "context", "the who").stdout
    assert "b.md" in vault(tmp_path, "context", '"the who" tickets').stdout


def test_a_word_is_not_taken_for_another_languages_function_word(vault_of):
    opened = vault_of({"a.md": "It was in the war.", "b.md": "Raku is fired in a hurry."})
    assert {one.path for one in opened.context("raku war").sections} == {"a.md", "b.md"}


def test_comments_are_not_quoted(vault_of):
    (section,) = vault_of({"a.md": "Glaze %%hush%%is <!-- hush -->thick.\n"}).context("glaze").sections
    assert section.text == "Glaze is thick."


def test_a_date_in_the_question_chooses_the_page(vault_of):
    opened = vault_of({"2023-03-04.md": "Fired the kiln.", "2023-09-04.md": "Fired the kiln."})
    for month, path in (("March", "2023-03-04.md"), ("September", "2023-09-04.md")):
        assert opened.context(f"the kiln in {month} 2023").sections[0].path == path
