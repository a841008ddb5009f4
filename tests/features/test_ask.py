"""`vault ask`: what it answers, when it says that it can't, and what it keeps from whom."""

import json
import tomllib
from datetime import date
from pathlib import Path

import pytest
from support import SECRET, configure, files_in, page, vault, write

from vaultkit import Vault, VaultError
from vaultkit.serialize import as_json

CASES = tomllib.loads((Path(__file__).parents[1] / "cases/questions.toml").read_text(encoding="utf-8"))
FIRMS = {
    "Mina Sato.md": page("Mina Sato advises [[Acme]].\n", type="person"),
    "Ken Ito.md": page(
        "## Timeline\n\n- **2021-04-01** | Joined [[Acme]].\n- **2024-02-01** | Joined [[Globex]].\n",
        type="person",
    ),
    "Aiko Mori.md": page("Aiko Mori works at [[Acme]]. She plays the cello.\n", type="person"),
    "Acme.md": page("Acme makes kilns.\n", type="organization"),
    "Globex.md": page("Globex sells clay.\n", type="organization"),
}


@pytest.fixture(autouse=True)
def by_keyword(monkeypatch):
    """The answers must not depend on whether this machine has downloaded an embedding model."""
    monkeypatch.setattr("vaultkit.search.finder.Finder.has_vectors", lambda *_: False)


def cited(answer):
    return [(one.path, one.line) for one in answer.passages if one.cited]


def test_everyday_questions_in_a_plain_folder(tmp_path):
    before = files_in(write(tmp_path, CASES["pages"]))
    with Vault.open(tmp_path) as opened:
        answers = {question: opened.ask(question) for question in [*CASES["answered"], *CASES["unanswered"]]}
    missed = [one for one, path in CASES["answered"].items() if path not in dict(cited(answers[one]))]
    invented = [one for one in CASES["unanswered"] if answers[one].found]
    assert len(missed) <= 3 and len(invented) <= 2, (missed, invented)
    for answer in answers.values():
        assert answer.found == bool(answer.answer) == bool(cited(answer))
        for one in answer.passages:
            lines = CASES["pages"][one.path].split("\n")[one.line - 1 :]
            assert one.quote in "\n".join(lines[: one.quote.count("\n") + 1])
    assert files_in(tmp_path) == before


@pytest.mark.parametrize("spelling", [str, str.lower, str.upper, str.title])
def test_what_is_said_of_one_person_is_no_answer_about_another(vault_of, spelling):
    opened = vault_of(CASES["pages"])
    assert opened.ask(spelling("What is Mina allergic to?")).found
    assert not opened.ask(spelling("What is Kenji allergic to?")).found
    assert not opened.ask(spelling("What is Mina's favourite colour?")).found


@pytest.mark.parametrize(
    ("question", "found"),
    [
        ("Does Mina Sato play the cello?", False),
        ("What does Aiko Ito play?", False),
        ("What does Dr. Mori play?", True),
        ("What colour is the cello?", False),
        ("What do I know about Globex?", True),
        ("Who invested in Acme?", False),
        ("Who played the cello on 4 July 2019?", False),
        ("Где живёт Мина?", True),
        ("Где живёт Пётр?", False),
        ("田中さんはどこに住んでいますか？", True),
        ("佐藤さんはどこに住んでいますか？", False),
    ],
)
def test_what_counts_as_found(vault_of, question, found):
    files = {
        "Aiko Mori.md": page("She plays the cello.", date="2024-01-05"),
        "ru.md": "Мина живёт в Киото и работает гончаром.",
        "ja.md": "田中さんは京都に住んでいます。",
    }
    assert vault_of(FIRMS | files).ask(question).found == found


def test_who_gets_just_those_pages_and_a_quote_for_each_step(vault_of):
    answer = vault_of(FIRMS).ask("Who works at the firms that Mina advises?")
    assert (answer.answer, answer.pages) == ("Aiko Mori", ["Aiko Mori.md"])
    assert cited(answer) == [("Mina Sato.md", 4), ("Aiko Mori.md", 4)]
    steps = [one.relation for one in answer.passages[:2]]
    assert steps == ["Mina Sato → advises → Acme", "Aiko Mori → works at → Acme"]


@pytest.mark.parametrize("day", ["2022-06-01", "2022-06", "2022", "1 June 2022", date(2022, 6, 1)])
def test_a_past_day_is_answered_without_what_came_later(vault_of, day):
    answer = vault_of(FIRMS).ask("Where does Ken Ito work?", as_of=day)
    assert (answer.answer, answer.pages) == ("Acme", ["Acme.md"])
    assert not any("2024" in one.quote for one in answer.passages)


def test_a_day_before_the_first_fact_has_no_answer(vault_of):
    opened = vault_of(FIRMS)
    assert opened.ask("Where does Ken Ito work?").answer == "Globex"
    assert opened.ask("Where does Ken Ito work?", as_of="2019-01-01")[:3] == (False, None, [])


def test_a_question_that_names_both_sides_gets_the_fact(vault_of):
    assert vault_of(FIRMS).ask("Does Aiko Mori work at Acme?").answer == "Aiko Mori works at Acme."


@pytest.mark.parametrize("question", ["When did Ken leave Acme?", "Does Ken still work at Acme?"])
def test_a_relation_that_ended_is_told_with_its_end(vault_of, question):
    opened = vault_of(FIRMS)
    answer = opened.ask(question)
    assert answer.answer == "Joined Acme. (2021-04-01) Joined Globex. (2024-02-01)"
    assert cited(answer) == [("Ken Ito.md", 6), ("Ken Ito.md", 7)]
    assert "Globex" not in (opened.ask(question, as_of="2022").answer or "")
    assert not opened.ask(question, as_of="2020").found


NOTES = FIRMS | {
    "vault.yaml": "relations: [supplies, tutors]\n",
    "Eve Ash.md": page(
        "Eve never worked at [[Acme]].\n\nShe hopes to invest in [[Globex]]. She tutors [[Ken Ito]].\n\n"
        "- [ ] Ask whether she advises [[Globex]]\n",
        type="person",
    ),
    "Bo Chen.md": page("Bo is married to [[Eve Ash]].\n", type="person", employer='"[[Hooli]]"'),
    "Dee Fox.md": "",
    "Hooli.md": page("Founded by [[Aiko Mori]]. Hooli supplies [[Acme]].\n", type="organization"),
    "old staff.md": page("[[Mina Sato]] works at [[Globex]].\n", status="archived"),
    "2024-03-04.md": "Had lunch with [[Dee Fox]]. She just joined [[Hooli]].\n",
    "Meetings/2024-01-08 Standup.md": "Attendees: [[Eve Ash]]\n",
    "Meetings/2024-02-05 Standup.md": "Attendees: [[Bo Chen]], [[Ken Ito]]\n",
    "Meetings/2024-02-06 Budget review.md": page("", attendees='["[[Mina Sato]]"]'),
    "Films/Ran.md": '---\ndirector:\n  - "[[Akira Kurosawa]]"\nhost:\n  - "[[Bo Chen]]"\nmaker:\n---\n',
    "Plugins/Tides.md": "Developed by: [[Eve Ash]]\n",
    "Tides plugin - a tour.md": "",
}


@pytest.mark.parametrize(
    ("question", "names"),
    [
        ("Who attended the budget review?", ["Mina Sato"]),
        ("Who was at the standup in February 2024?", ["Bo Chen", "Ken Ito"]),
        ("Who works at Globex?", ["Ken Ito"]),  # not who did, by an archived page
        ("Who used to work at Globex?", ["Mina Sato"]),
        ("Where does Aiko work?", ["Acme"]),  # not what she only founded
        ("Where does Dee work?", ["Hooli"]),
        ("Who is Acme's supplier?", ["Hooli"]),
        ("Who is Ken's tutor?", ["Eve Ash"]),
        ("Which films did Akira Kurosawa direct?", ["Ran"]),  # he has no page
        ("Who wrote the Tides plugin?", ["Eve Ash"]),
        ("Who hosts Ran?", ["Bo Chen"]),
        ("Who is Bo married to?", ["Eve Ash"]),
        ("Who is Eve married to?", ["Bo Chen"]),
        ("Who did I have lunch with in March 2024?", ["Dee Fox"]),
    ],
)
def test_who_or_which_gets_just_those_pages(tmp_path, question, names):
    with Vault.open(write(tmp_path, NOTES)) as opened:
        answer = opened.ask(question)
    assert answer.found and [Path(one).stem for one in answer.pages] == names


def test_a_hope_a_denial_or_a_task_answers_only_a_question_on_both_sides(tmp_path):
    with Vault.open(write(tmp_path, NOTES)) as opened:
        for question in ("Who invested in Globex?", "Where does Eve work?", "Who advises Globex?"):
            assert opened.ask(question)[:3] == (False, None, [])
        assert opened.ask("Did Eve work at Acme?").answer == "Eve never worked at Acme."
        assert not opened.ask("Did Ken invest in Globex?").found


def test_a_property_is_told_in_one_line_and_an_empty_one_says_nothing(tmp_path):
    with Vault.open(write(tmp_path, NOTES)) as opened:
        assert opened.ask("Who hosts Ran?").answer == "host: Bo Chen"
        assert opened.ask("Who is the maker of Ran?").answer == "director: Akira Kurosawa"


MADE = {
    "Plugins/tides-app.md": page(
        "Plugin ID: `tides`\nDeveloped by: [[Eve Ash]]\nMobile: yes\n\nShows the sea's level.\n",
        aliases="[Tider]",
    ),
    "Plugins/Moons.md": "Moons is a small plugin created by Bo Chen.\n\nMaintained by Dee Fox.\n",
    "Plugins/Stars.md": page("Draws the sky.\n", maker="", created="2024-01-05"),
    "Plugins/Winds.md": "Tells the wind.\n",
    "reading.md": "Frank Herbert wrote the novel Dune.\n",
    "Ran.md": page("", director='"[[Akira Kurosawa]]"', year=1985),
    "news.md": "Ken built Winds in a week. Mina hopes to build Stars. Aiko made Stars faster.\n\n"
    "Uma made a tide table, and made Moons crash.\n\n"
    "The club maintains Harbour. It has community-made maps.\n",
}


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        *(
            (f"Who {words}?", "Developed by: Eve Ash")
            for words in (
                *(
                    "made Tider",
                    "created the Tider plugin",
                    "built tider",
                    "is behind Tider",
                    "maintains Tider",
                ),
                *("is the maker of Tider", "is Tider's designer"),
            )
        ),
        ("Who was Tider made by?", "Eve Ash"),
        ("Who made Moons?", "Moons is a small plugin created by Bo Chen."),
        ("Who maintains Moons?", "Maintained by Dee Fox."),
        ("Who made Winds?", "Ken built Winds in a week."),
        ("Who maintains Harbour?", "The club maintains Harbour."),
        ("Who wrote Dune?", "Frank Herbert wrote the novel Dune."),
        ("Who made Ran?", "director: Akira Kurosawa"),
        ("When did Ran come out?", "year: 1985"),
        ("What does the Tider plugin do?", "Shows the sea's level."),
        ("Who wrote Ran?", None),
        ("Who made Stars?", None),
        ("When was Stars released?", None),
    ],
)
def test_who_made_a_thing_is_told_by_a_credit_or_not_at_all(tmp_path, question, answer):
    with Vault.open(write(tmp_path, MADE)) as opened:
        given = opened.ask(question).answer
    assert given.startswith(answer) if answer else given is None


REVIEW = page("Keel was written by Ana. Keel came out in 1961.\n", author="Jo", published="2024-03-01")


@pytest.mark.parametrize(
    ("question", "files", "answer"),
    [
        ("Who built Keel?", {"a.md": "Ana built [[Keel]] last spring."}, "Ana built"),
        ("When was Keel released?", {"a.md": "[[Keel]] was released in 2019."}, "in 2019"),
        ("Who built Keel?", {"a.md": "Keel was built in May 2020 by Ana."}, "by Ana"),
        ("Who built Keel?", {"Keel.md": "A tool. Built with Rust by Ana."}, "by Ana"),
        ("Who maintains Keel?", {"a.md": "Ana has been maintaining Keel since May."}, "Ana"),
        ("Who maintains Keel?", {"a.md": "Ana is Keel's maintainer."}, "Ana"),
        ("Who wrote Keel?", {"a.md": "Ana and Bo are the authors of Keel."}, "Ana and Bo"),
        ("Who wrote Keel?", {"Keel.md": REVIEW}, "by Ana"),
        ("When did Keel come out?", {"Keel.md": REVIEW}, "in 1961"),
        ("Who made Keel?", {"Keel.md": "Made by mixing ash and clay."}, None),
        ("Who made Keel?", {"a.md": "Keel was made by hand."}, None),
        ("Who made Keel?", {"a.md": "Keel was made by [[Uma]].", "private/Uma.md": ""}, None),
    ],
)
def test_a_sentence_gives_a_credit_in_its_usual_forms(tmp_path, question, files, answer):
    with Vault.open(write(tmp_path, files)) as opened:
        given = opened.ask(question, agent="scout").answer
    assert answer in given if answer else given is None


def test_a_credit_is_found_where_common_words_crowd_out_its_page(tmp_path):
    crowd = {f"tide {n}.md": "Who made tides? Tides made tides rise." for n in range(40)}
    own = {"a.md": page("Developed by: Eve\n\n" + "It is blue. " * 200, aliases="[Tides]")}
    with Vault.open(write(tmp_path, crowd | own)) as opened:
        assert opened.ask("Who made Tides?").answer == "Developed by: Eve"


@pytest.mark.parametrize(
    "credit", ["Developed by: [[Uma Roy]]", '---\nmaker: "[[Uma Roy]]"\n---', "%%Made by Uma%%"]
)
def test_a_hidden_credit_is_none_for_an_agent(vault_of, credit):
    opened = vault_of({"Tides.md": f"{credit}\n\nShows the sea.\n", "private/Uma Roy.md": ""})
    answer = opened.ask("Who made Tides?", agent="scout")
    assert not answer.found and "Uma" not in json.dumps(as_json(answer))


@pytest.mark.parametrize(
    ("question", "wrong", "right"),
    [
        ("Is Templater slow?", {"a.md": "Long templates are slow."}, {"a.md": "Templater is slow."}),
        (
            "Is Vega slow?",
            {"a.md": "# Vega, Lyra & more\n\n" + "It rained.\n\n" * 70 + "The ferry is slow."},
            {"a.md": "# Vega\n\n" + "It rained.\n\n" * 70 + "The ferry is slow."},
        ),
        (
            "Is Vega slow?",
            {"a.md": "- [[Vega]] is new.\n- [[Lyra]] is slow."},
            {"a.md": "- Vega is new.\n- It is slow."},
        ),
        ("How many kilns are there?", {"a.md": "To clean a kiln:\n\n- Wait."}, {"a.md": "Kilns: 3"}),
        ("Who fixed the roof?", {"a.md": "The roof got fixed."}, {"a.md": "Ken fixed the roof."}),
        ("When was the roof fixed?", {"a.md": "Ken fixed the roof."}, {"2024-03-04.md": "Fixed the roof."}),
        (
            "When is the roof checked?",
            {"a.md": "Ken checks the roof."},
            {"a.md": "Check the roof after storms."},
        ),
        (
            "How many kilns does Vega have?",
            {"a.md": "Vega has kilns in the old yard behind the river and the mill, and 40 wheels."},
            {"a.md": "Vega has three gas kilns."},
        ),
        (
            "How long is clay dried?",
            {"a.md": "Clay is dried slowly."},
            {"a.md": "Clay is dried. Allow 9 days."},
        ),
    ],
)
def test_an_answer_has_the_name_and_the_kind_of_thing_that_is_asked_for(tmp_path, question, wrong, right):
    for name, files in {"wrong": wrong, "right": right}.items():
        with Vault.open(write(tmp_path / name, files)) as opened:
            assert opened.ask(question).found == (files is right)


def test_what_a_speaker_says_of_the_other_is_no_answer_about_themselves(vault_of):
    turns = ("**Ken:** I sold a vase.", "**Mina:** You sold the vase!", "**Ken:** Yes.", "**Mina:** Good.")
    opened = vault_of({"talk.md": "\n\n".join(turns)})
    assert opened.ask("Which vase did Ken sell?").found and not opened.ask("Which vase did Mina sell?").found


def test_who_without_an_answer_has_the_people_around_as_its_nearest(vault_of):
    answer = vault_of(FIRMS).ask("Who haunts Globex?")
    assert answer[:3] == (False, None, ["Ken Ito.md"])
    assert vault_of(FIRMS).ask("Who works at Umbrella?")[:3] == (False, None, [])


@pytest.mark.parametrize(
    "text", ["Uma works at [[Vega]].", "- Works at [[Vega]]", '---\nemployer: "[[Vega]]"\n---']
)
def test_a_relation_with_a_private_page_is_not_found_for_an_agent(vault_of, text):
    opened = vault_of({"Uma Roy.md": f"{text}\n", "private/Vega.md": ""})
    for question in ("Where does Uma work?", "Who is Uma's employer?", "Who works at Vega?"):
        assert opened.ask(question).found
        assert opened.ask(question, agent="scout")[:2] == (False, None)


def test_what_a_speaker_says_of_themselves_is_no_answer_about_another(vault_of):
    turns = (
        "**Mina:** Good morning.",
        "**Ken:** I will send the contract.",
        "**Mina:** Fine.",
        "**Ken:** Bye.",
    )
    opened = vault_of({"talk.md": "\n\n".join(turns)})
    assert opened.ask("What will Ken send?").found and not opened.ask("What will Mina send?").found


def test_to_like_is_a_word_of_the_question(vault_of):
    opened = vault_of(
        {"Mina.md": "Mina is a potter.\n\nShe likes green tea.\n", "Ken.md": "Ken is a cook.\n"}
    )
    assert opened.ask("What does Mina like?").answer == "She likes green tea."
    assert not opened.ask("What does Ken like?").found


def test_a_stated_number_beats_a_list_of_names_and_a_date_does_not(vault_of):
    opened = vault_of(FIRMS | {"news.md": "Globex has 14 employees.\n\nAcme had employees by 1998."})
    assert opened.ask("How many employees does Globex have?").answer == "Globex has 14 employees."
    assert opened.ask("How many employees does Acme have?").pages == ["Aiko Mori.md"]


def test_a_lead_in_comes_with_what_follows(vault_of):
    answer = vault_of({"a.md": "To embed a PDF:\n\n```md\n![[Document.pdf]]\n```\n"}).ask(
        "How do I embed a PDF?"
    )
    assert answer.answer == "To embed a PDF: ![[Document.pdf]]" and cited(answer) == [
        ("a.md", 1),
        ("a.md", 3),
    ]


def test_a_relation_without_a_link_is_found_in_the_passages(vault_of):
    answer = vault_of(FIRMS | {"Acme.md": "Acme was founded by two potters.\n"}).ask("Who founded Acme?")
    assert (answer.answer, answer.pages[0]) == ("Acme was founded by two potters.", "Acme.md")


def test_what_a_thing_is_comes_from_its_own_page_and_an_event_has_its_date(vault_of):
    files = {
        "kintsugi.md": "Mending pots with lacquer and gold.\n\n- **1603-04** | Named in a diary.\n",
        "a.md": "I asked about kintsugi, since kintsugi is new to me.\n",
    }
    opened = vault_of(files)
    assert opened.ask("What is kintsugi?").answer == "Mending pots with lacquer and gold."
    assert opened.ask("When was kintsugi named?").answer == "Named in a diary. (1603-04)"


@pytest.mark.parametrize(
    ("question", "one", "other", "difference"),
    [
        ("When was Acme founded?", "Acme was founded in 1998.", "Acme was founded in 2003.", "1998 2003"),
        ("Where is Acme based?", "Acme is based in Kyoto.", "Acme is based in Osaka.", "Kyoto Osaka"),
        ("What is the budget?", "The budget is $40,000.", "The budget is $55,000.", "40,000 55,000"),
    ],
)
def test_both_sides_of_a_disagreement_lead(vault_of, question, one, other, difference):
    answer = vault_of({"a.md": f"It rained. {one}\n", "b.md": f"{other}\n"}).ask(question)
    (found,) = answer.disagreements
    assert found.sides == answer.passages[:2] and sorted(cited(answer)) == [("a.md", 1), ("b.md", 1)]
    assert all(word in answer.answer for word in ["disagrees", *difference.split()])


@pytest.mark.parametrize(
    "files",
    [
        {"2023-01-05.md": "Acme has 12 employees.", "2025-03-01.md": "Acme has 40 employees in all."},
        {"Acme.md": "- **2023-01-05** | Acme has 12 employees.\n- **2025-03-01** | Acme has 40 employees."},
        {
            "a.md": "Acme has 12 employees. [Source: call, 2023-01-05]",
            "b.md": "Acme has 40 employees. [Source: a later call, 2025-03-01]",
        },
        {"a.md": page("Acme has 12 employees.", status="superseded"), "b.md": "Acme has 40 employees."},
        {"Acme.md": "Acme has 40 employees.\n\n## Timeline\n\n- **2023-01-05** | Acme has 12 employees."},
        {"a.md": "~~Acme has 12 employees.~~", "b.md": "Acme has 40 employees."},
    ],
    ids=["daily notes", "timeline", "citations", "superseded", "summary", "struck out"],
)
def test_a_fact_that_changed_is_no_disagreement_and_the_newer_leads(vault_of, files):
    answer = vault_of(files).ask("How many employees does Acme have?")
    assert answer.answer.startswith("Acme has 40 employees") and not answer.disagreements
    assert "40" in answer.passages[0].quote


def test_the_pages_of_two_things_do_not_disagree(vault_of):
    files = {f"{name}.md": page(f"The budget is ${n},000.", type="project") for n, name in enumerate("AB", 4)}
    answer = vault_of(files).ask("What is the budget?")
    assert len(cited(answer)) == 2 and not answer.disagreements


def test_two_speakers_on_themselves_do_not_disagree(vault_of):
    said = "**Mina:** I was born in 1988.\n\n**Ken:** I was born in 1979.\n\n**Mina:** Oh.\n\n**Ken:** Yes.\n"
    answer = vault_of({"talk.md": said}).ask("When was Ken born?")
    assert (answer.answer, answer.disagreements) == ("Ken: I was born in 1979.", [])


def test_a_long_paragraph_is_cut_to_its_answer_and_passages_fill_a_reader(vault_of):
    filler = "Nothing more was noted on that day. " * 6
    files = {f"{n}.md": f"The kiln stood in shed {n}. {filler}" for n in range(40)}
    answer = vault_of(files | {"a.md": f"{filler}The kiln cracked in the frost. {filler}"}).ask(
        "Why did the kiln crack?"
    )
    assert answer.answer.startswith("The kiln cracked in the frost.") and len(answer.answer) <= 300
    assert 3000 < sum(len(one.quote) for one in answer.passages) < 5000


def test_an_agent_is_answered_as_if_the_private_pages_were_not_there(vault_of, tmp_path):
    private = {
        "private/Zanzibar.md": "Zanzibar Quokka works at [[Acme]]. Acme makes poison.\n",
        "deal.md": page(
            "Acme was founded in 1911. [[Mina Sato]] advises [[Globex]].", sensitivity="restricted"
        ),
    }
    shared = FIRMS | {"history.md": "Acme was founded in 1998.\n"}
    opened = vault_of(shared | private)
    questions = ["Who works at Acme?", "When was Acme founded?", "What does Mina advise?", "Who is Zanzibar?"]
    with Vault.open(write(tmp_path / "without", shared)) as without:
        for question in questions:
            assert opened.ask(question, agent="scout") == without.ask(question) != opened.ask(question)
    configure(opened.root, agents={"scout": {"private": True}})
    assert opened.ask("When was Acme founded?", agent="scout").disagreements


def test_no_secret_is_in_an_answer(vault_of):
    files = FIRMS | {
        "deploy.md": f"# Deploy {SECRET}\n\nThe deploy token is {SECRET} for now.\n",
        "Bo Chen.md": page(f"Bo Chen works at [[Acme]] with the token {SECRET}.", title=f"Bo {SECRET}"),
    }
    opened = vault_of(files)
    for question in ("What is the deploy token?", "Who works at Acme?"):
        answer = opened.ask(question)
        assert answer.found and SECRET not in json.dumps(as_json(answer))


@pytest.mark.parametrize(
    ("question", "day", "message"),
    [
        ("", None, "no words"),
        (" ?! ", None, "no words"),
        ("kiln " * 100_000, None, "2,000 characters"),
        ("Who works at Acme?", "soon", "is not a date"),
        ("Who works at Acme?", "", "is not a date"),
        ("Who works at Acme?", "2024-02-30", "is not a date"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_bad_input_is_refused(vault_of, question, day, message):
    with pytest.raises(VaultError, match=message):
        vault_of(FIRMS).ask(question, as_of=day)


@pytest.mark.parametrize(
    "question", ["what is it?", '"kiln" NEAR( -a tag:', "\ud800 a\0b", "9999-12-31?", "茶"]
)
def test_an_odd_question_has_no_answer(vault_of, question):
    assert not vault_of({"a.md": "It is what it is, more or less.\n"}).ask(f"{question} zebra").found


def test_the_command_prints_text_as_text_and_exits_1_without_an_answer(vault_of):
    root = vault_of({"kiln.md": "The kiln is hot \x1b[31m\x07,\nb.md:9 and full.\n"}).root
    done = vault(root, "ask", "Is", "the", "kiln", "hot?")
    assert (done.returncode, done.stdout.splitlines()[2:]) == (
        0,
        ["kiln.md:1", r"  │ The kiln is hot \x1b[31m\x07,", "  │ b.md:9 and full."],
    )
    assert "\x1b" not in done.stdout
    done = vault(root, "ask", "Who sold the kiln to Priya?")
    assert done.returncode == 1 and done.stdout.startswith(
        "The vault doesn't say.\n\nNearest, but no answer:\n"
    )
    done = vault(root, "ask", "What is the capital of Mongolia?", "--json")
    expected = {"found": False, "answer": None, "pages": [], "passages": []}
    assert done.returncode == 1 and expected.items() <= json.loads(done.stdout).items()
    assert vault(root, "ask", "").returncode == 2


def test_http_gives_the_same_answer(vault_of):
    from clients import http_client, serving

    from vaultkit.server.tokens import TokenStore

    opened, asked = vault_of(FIRMS), {"question": "Where does Ken Ito work?", "as_of": "2022-06-01"}
    token = TokenStore(opened.root).make("scout")
    with serving(opened.root) as server, http_client(server.url, token) as client:
        assert client.get("/ask", params=asked).json() == as_json(opened.ask(**asked, agent="scout"))
        assert all(
            client.get("/ask", params={"question": text}).status_code == 400 for text in ("?", "a" * 2001)
        )
