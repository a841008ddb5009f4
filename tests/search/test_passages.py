import random
from datetime import date

import pytest
from support import page, write

from vaultkit import Vault
from vaultkit.search.passages import split_passages
from vaultkit.search.retrieval import retrieve

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
NOTE = """---
title: Kilns
fuel:
  - pine
---
# Kilns

One paragraph
on two lines.

- An item
  - and one below it

| Kiln | Cone |
|---|---|
| Anagama | 12 |

> Quoted.

Mina: Hello.
Ken: Morning.

```sh
fire --slow
```
"""
TALK = """**Mina Sato** (00:01:00): Ken, which glaze did you try on the bowls? ^t1

**Ken Ito** (00:01:09): A shino, and it crawled badly. ^t2

**Mina Sato** (00:01:20): I bought a new wheel. ^t3

**Ken Ito** (00:01:31): I bought a new kiln. ^t4
"""
TIMELINE = """The studio is in Osaka.

---

## Timeline

- **2024-05-02** | Moved the studio to Kyoto.
- **2023-03-10** | Moved the studio to Uji.
- **2021** | Moved the studio to Nara.
"""


@pytest.fixture
def ask(tmp_path):
    def ask(files, question, **options):
        with Vault.open(write(tmp_path / "vault", files)) as vault:
            return retrieve(vault._wiring.finder, vault._manager.storage.disk(), question, **options)

    return ask


def quotes(text):
    return [(one.line, one.quote) for one in split_passages("a.md", text.encode(), None)]


def test_a_page_is_cut_into_properties_paragraphs_items_rows_and_turns():
    assert quotes(NOTE) == [
        (3, "fuel:\n  - pine"),
        (8, "One paragraph\non two lines."),
        (11, "- An item"),
        (12, "- and one below it"),
        (14, "| Kiln | Cone |"),
        (16, "| Anagama | 12 |"),
        (18, "> Quoted."),
        (20, "Mina: Hello."),
        (21, "Ken: Morning."),
        (23, "```sh\nfire --slow\n```"),
    ]
    saved = "\ufeff" + NOTE.replace("\n", "\r\n")
    assert [(line, quote.replace("\r", "")) for line, quote in quotes(saved)] == quotes(NOTE)


def test_every_quote_stands_at_its_line_and_has_nothing_hidden():
    hidden = ["%%hush%%", "<!-- hush -->", "\n\n%%\nhush\n\nhush\n%%\n\n", f" {TOKEN} "]
    parts, chance = (
        [*hidden, "\n", "\n\n", "\r\n", "- ", "> ", "## ", "Mina: ", "茶の湯。" * 30, "| a |", "Tea. "],
        random.Random(1),
    )
    for _ in range(300):
        text = "".join(chance.choices(parts, k=25))
        for line, quote in quotes(text):
            assert quote in "\n".join(text.split("\n")[line - 1 : line + quote.count("\n")])
            assert "hush" not in quote and "a1B2" not in quote, text


def test_an_answer_follows_the_turn_that_asks(ask):
    best = ask({"talk.md": TALK}, "Which glaze did Ken try?").passages[0]
    assert (best.line, best.speaker) == (3, "Ken Ito")


@pytest.mark.parametrize(("name", "line"), [("Mina", 5), ("ken", 7), ("Ken Ito", 7)])
def test_the_speaker_who_is_named_comes_first(ask, name, line):
    assert ask({"talk.md": TALK}, f"What did {name} buy?").passages[0].line == line


def test_a_word_in_a_speakers_name_is_still_a_word(ask):
    talk = (
        "Project Manager: Hello.\n\nKen: The project costs a lot.\n\nProject Manager: Lunch costs little.\n"
    )
    assert ask({"a.md": talk}, "What does the project cost?").passages[0].line == 3


def test_titles_headings_and_properties_answer_too(ask):
    files = {
        "Mina.md": page("Throws bowls.\n\n## Allergies\n\nWalnuts.\n", birthday="1990-04-01"),
        "Ken.md": page("## Allergies\n\nPollen.\n", birthday="1985-01-09"),
    }
    assert ask(files, "What allergies does Mina have?").passages[0].quote == "Walnuts."
    found = ask(files, "When is Ken's birthday?")
    assert "1985-01-09" in found.passages[0].quote and all(word.is_known for word in found.words)


@pytest.mark.parametrize(
    ("question", "as_of", "place"),
    [
        ("Where did Mina move in March 2023?", None, "Uji"),
        ("Where did Mina move on 2 May?", None, "Kyoto"),
        ("Where did Mina move last March?", date(2024, 1, 1), "Uji"),
        ("Where did Mina move before 2022?", None, "Nara"),
        ("What is the latest move?", None, "Kyoto"),
        ("Where is the studio now?", None, "Osaka"),
        ("Where is the studio?", date(2023, 12, 1), "Uji"),
    ],
)
def test_dates_choose_among_timeline_entries(ask, question, as_of, place):
    found = ask({"Mina.md": TIMELINE}, question, as_of=as_of).passages
    assert place in found[0].quote
    assert not as_of or all(one.day <= as_of for one in found if one.day)


def test_a_pages_name_brings_its_opening_and_no_badge_or_footer(ask):
    text = "![build](https://example.org/b.svg)\n\nA low fired ware from Kyoto, shaped by hand.\n\nSee:\n\n[Edit](https://example.org)\n"
    assert [one.line for one in ask({"Raku.md": text}, "What is raku?").passages] == [3, 5]


def test_a_day_finds_its_page_among_many_without_a_word_in_common(ask):
    files = {f"2023-{month:02}-{day:02}.md": "Threw bowls." for month in (5, 6, 7) for day in range(1, 29)}
    assert ask(files, "What happened on 3 June 2023?").passages[0].path == "2023-06-03.md"
    assert ask({}, "What did I do yesterday?", as_of=date(2023, 7, 9)).pages[0].path == "2023-07-08.md"


def test_a_passage_speaks_of_days_before_its_own(ask):
    files = {"2023-08-20.md": "I fired it two months ago.", "2023-08-21.md": "I fired it."}
    assert ask(files, "What did I fire in June 2023?").passages[0].path == "2023-08-20.md"


def test_later_pages_are_unknown_as_of_an_earlier_day(ask):
    files = {f"{n}.md": page("The kiln is hot.", date="2024-01-01") for n in range(60)}
    files |= {"old.md": page("We built a shed, a wall and a kiln.", date="2020-01-01")}
    assert [one.path for one in ask(files, "kiln", as_of=date(2021, 1, 1)).pages] == ["old.md"]


def test_a_retired_page_comes_later_but_may_be_all_that_answers(ask):
    files = {f"{n}.md": f"The kiln is number {n}." for n in range(40)}
    files |= {
        "old.md": page("The kiln burns pine. Its chimney is of brick.", status="superseded"),
        "new.md": "The kiln burns oak, since last year's repairs.",
    }
    assert [one.path for one in ask(files, "What does the kiln burn?").passages[:2]] == ["new.md", "old.md"]
    assert ask({}, "What is the kiln's chimney made of?").passages[0].retired


@pytest.mark.parametrize(
    ("question", "other", "answer"),
    [
        (
            "Wo ist die Versicherung?",
            "Der Ofen ist in der Halle.",
            "Die Haftpflichtversicherung ist im Ordner.",
        ),
        ("Сколько воды нужно?", "Печь стоит в саду.", "Вода занимает треть ведра."),
        ("青磁の温度は何ですか", "これは自転車です。", "青磁は高い温度で焼く。"),
        ("When did Mina found it?", "Mina swept the floor.", "Mina founded it."),
        ("Где живёт Мина?", "Где печь, там и дым.", "Мина живёт в Киото и работает гончаром."),
        ("What did we buy?", "We swept the floor.", "We bought clay."),
    ],
)
def test_other_forms_and_languages_are_found(ask, question, other, answer):
    assert ask({"a.md": f"{other}\n\n{answer}\n\n{other}\n"}, question).passages[0].quote == answer


def test_a_long_transcript_is_searched_to_its_end(ask):
    filler = "".join(f"Mina: Point {n} is about clay.\n\nKen: I agree with it.\n\n" for n in range(500))
    found = ask({"a.md": f"{filler}Mina: Who has the key?\n\nKen: Aiko took it home.\n"}, "Who has the key?")
    assert {one.line for one in found.passages[:2]} == {2001, 2003}


def test_coverage_is_the_share_of_the_question_that_was_found(ask):
    whole, part = (ask({"talk.md": TALK}, f"Did Mina buy a {thing}?") for thing in ("wheel", "tractor"))
    assert whole.coverage(whole.passages[:1]) == 1 and 0 < part.coverage(part.passages[:1]) < 0.6
    assert [word.text for word in part.words if not word.is_known] == ["tractor"]


@pytest.mark.parametrize(
    "question", ["", "?", "the", '"', "\ud800", "on 29 February", "z " * 5000, "before 1000"]
)
def test_any_question_is_taken(ask, question):
    assert ask({"a.md": "Clay.", "empty.md": "", "b.md": b"\xff\0"}, question).passages == []


def test_nothing_private_changes_what_an_agent_gets(tmp_path):
    shared = {"talk.md": TALK, "a.md": "Ken bought glaze from [[private/Oribe]] in May."}
    found = []
    for at, secret in enumerate(["Nothing.", "Ken bought a glaze, a glaze and a tractor.\n\n" * 9]):
        with Vault.open(write(tmp_path / str(at), shared | {"private/Oribe.md": secret})) as vault:
            finder, disk = vault._wiring.finder, vault._manager.storage.disk()
            retrieve(finder, disk, "glaze")
            got = retrieve(finder, disk, "Did Ken buy glaze or a tractor?", sees=shared.__contains__)
            found.append((got.passages, got.words, [one.path for one in got.pages]))
    assert found[0] == found[1] and "Oribe" not in repr(found) and "bought glaze" in repr(found)
