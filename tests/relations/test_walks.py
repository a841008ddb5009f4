"""Questions that are answered by walking relations."""

import random
import re
from datetime import date
from pathlib import Path

import pytest
from quality.relations import WORDINGS, read_wordings, walk
from support import page, write

from vaultkit import Vault
from vaultkit.markdown.paths import stem_of

MINA = """Mina advises [[Acme]] and [[Globex]]. She wrote [[Clay Notes]].

---

## Timeline

- **2019-04-01** | Joined [[Initech]] as an engineer.
- **2021-06-01** | Invested in [[Globex]].
- **2024-02-01** | Joined [[Hooli]] as CTO.
- **2024-09-01** | Invested in [[Hooli]].
"""
FILES = {
    "Mina Sato.md": page(MINA, type="person", aliases="[Minnie]", manager='"[[Jo Ng]]"'),
    "Bo Chen.md": page("Bo is the CEO of [[Acme]].", type="person", reports_to='"[[Ravi Rao]]"'),
    "Ravi Rao.md": page("Founded [[Acme]] in 2015. Joined [[Globex]] in 2020.", type="person"),
    "Jo Ng.md": page("Works at [[Hooli]]. Mentor of [[Lee Ito]].", type="person"),
    "Lee Ito.md": page("An investor in [[Acme]] and [[Globex]]. Works at [[Umbrella]].", type="person"),
    "Zoë Park.md": page("Zoë founded [[Initech]] with [[Sam One]].", type="person"),
    "Sam One.md": page("", type="person"),
    "Sam Two.md": page("Works at [[Vandelay]].", type="person"),
    **{f"{name}.md": page("", type="organization") for name in ("Acme", "Globex", "Initech", "Hooli")},
    "vandelay-7.md": page("# Vandelay - Imports\n\nBacked by [[Hooli]].", type="organization"),
    "Kickoff.md": page("", type="meeting", date="2024-05-06", attendees='["[[Bo Chen]]", "[[Jo Ng]]"]'),
    "Clay Notes.md": page("", type="reference", genre='"[[Craft]]"'),
    "Craft.md": "",
    "Work.md": "",
}


@pytest.fixture
def manager(tmp_path):
    with Vault.open(write(tmp_path, FILES)) as vault:
        yield vault._manager


def names(found):
    return found and " ".join(sorted(re.split("[ -]", stem_of(path))[0] for path in found.pages))


ANSWERS = {
    "works_at": ("Acme", "Bo"),
    "founded": ("Acme", "Ravi"),
    "invested_in": ("Acme", "Lee"),
    "advises": ("Acme", "Mina"),
    "attended": ("Kickoff", "Bo Jo"),
}


@pytest.mark.parametrize("relation", ANSWERS)
def test_every_wording_finds_the_subjects(manager, relation):
    name, right = ANSWERS[relation]
    answers = {one: names(walk(manager, re.sub(r"\bX\b", name, one))) for one in read_wordings()[relation]}
    assert {one: got for one, got in answers.items() if got != right} == {}


QUESTIONS = {
    "Where does Mina work?": "Hooli",
    "WHERE DOES MINA SATO WORK": "Hooli",
    "where does minnie work": "Hooli",
    "Who employs Mina?": "Hooli",
    "Who does Mina work for?": "Hooli",
    "What is Mina's employer?": "Hooli",
    "Which company is Mina at?": "Hooli",
    "Where is Mina employed?": "Hooli",
    "Where is Mina CTO?": "Hooli",
    "Where did Mina work in 2023?": "Initech",
    "Where did Mina work in March 2024?": "Hooli",
    "Where did Mina work in 2024?": "Hooli Initech",
    "Where did Mina work in 2010?": "",
    "Where has Mina worked?": "Hooli Initech",
    "Where did Mina use to work?": "Initech",
    "Where did Mina work before?": "Initech",
    "Where did Mina work before Hooli?": "Initech",
    "Where did Mina work after Initech?": "Hooli",
    "Mina's former employers": "Initech",
    "Who used to work at Initech?": "Mina",
    "Who left Initech?": "Mina",
    "Who no longer works at Initech?": "Mina",
    "Who joined Hooli in 2024?": "Mina",
    "Who joined Hooli in 2023?": "",
    "Who is the CEO of Acme?": "Bo",
    "Who is Hooli's CTO?": "Mina",
    "What has Mina invested in?": "Globex Hooli",
    "What did Mina invest in in 2021?": "Globex",
    "Mina's investments": "Globex Hooli",
    "What is in Mina's portfolio?": "Globex Hooli",
    "Which companies is Mina an advisor to?": "Acme Globex",
    "Which firms does Mina advise?": "Acme Globex",
    "companies advised by Mina": "Acme Globex",
    "What did Ravi found?": "Acme",
    "Which company did zoe start?": "Initech",
    "What has Hooli invested in?": "vandelay",
    "Hooli's investments": "vandelay",
    "Who invested in Hooli?": "Mina",
    "Who backs Vandelay?": "Hooli",
    "Who wrote Clay Notes?": "Mina",
    "Who is the author of “Clay Notes”?": "Mina",
    "What did Mina write?": "Clay",
    "books by Mina": "Clay",
    "Which meetings did Bo attend?": "Kickoff",
    "What meetings was Bo in?": "Kickoff",
    "Who advises Lee?": "Jo",
    "Who does Jo mentor?": "Lee",
    "Who works at the firms that Mina advises?": "Bo Ravi",
    "Who works at companies Mina advises?": "Bo Ravi",
    "Who founded the companies advised by Mina?": "Ravi",
    "Who are the investors in the companies that Mina advises?": "Lee",
    "Where does Acme's founder work?": "Globex",
    "Where does the founder of Acme work now?": "Globex",
    "Where do the people who attended Kickoff work?": "Acme Hooli",
    "What else have Acme's investors backed?": "Globex",
    "Who founded the company where Bo works?": "Ravi",
    "Who invested in Bo's employer?": "Lee",
    "Who works with Mina?": "Jo",
    "Who are Mina's colleagues?": "Jo",
    "Who are Zoë's co-founders?": "Sam",
    "Who invested in both Acme and Globex?": "Lee",
    "Who founded Acme or Initech?": "Ravi Sam Zoë",
    "Who founded or advises Acme?": "Mina Ravi",
    "Which Acme employees attended Kickoff?": "Bo",
    "Who from Hooli attended Kickoff?": "Jo",
    "Who is Mina's manager?": "Jo",
    "Whose manager is Jo?": "Mina",
    "Who does Bo report to?": "Ravi",
    "Who reports to Ravi?": "Bo",
    "What is the genre of Clay Notes?": "Craft",
    "Does Mina work at Hooli?": "Mina",
    "Does Mina work at Initech?": "Mina",  # which says that it ended
    "When did Mina join Hooli?": "Mina",
    "Since when has Mina worked at Hooli?": "Mina",
}
NOT_RELATIONAL = (
    "What is Acme?",
    "Who is Mina?",
    "Why did Mina leave Initech?",
    "When was Acme founded?",
    "How much did Lee invest in Acme?",
    "What is Mina working on?",
    "What does Acme work on?",
    "How does Acme work?",
    "What did Mina write about glazes?",
    "What did Acme's founder say?",
    "Who called the founder of Acme?",
    "Where does Acme's founder live?",
    "Who at Acme likes tea?",
    "Who started the fire at Acme?",
    "Who founded Acme's rival?",
    "What was decided at Kickoff?",
    "What happened at Kickoff?",
    "What did Mina find?",
    "What does Acme build?",
    "What advice did Mina give?",
    "What is Mina's role?",
    "Who does not work at Acme?",
    "Who might invest in Acme?",
    "Who wants to join Acme?",
    "Who works at Nowhere?",
    "Where does Sam work?",
    "",
    "Who works at Acme " * 50,
)


def test_questions(manager):
    answers = {question: names(walk(manager, question)) for question in QUESTIONS}
    assert {question: got for question, got in answers.items() if got != QUESTIONS[question]} == {}


def test_other_questions_are_left_to_passages(manager):
    answers = {question: names(walk(manager, question)) for question in NOT_RELATIONAL}
    assert {question: got for question, got in answers.items() if got is not None} == {}


def test_a_past_day_has_its_own_answer(manager):
    def on(day, question):
        return names(walk(manager, question, as_of=date.fromisoformat(day)))

    assert on("2024-01-31", "Where does Mina work?") == "Initech"
    assert on("2024-02-01", "Where did Mina work?") == "Hooli"
    assert on("2019-01-01", "Who works at Acme?") == "Bo Ravi"
    assert on("2022-01-01", "What has Mina invested in?") == "Globex"
    assert on("2024-06-01", "Where did Mina work last year?") == "Initech"
    assert on("2024-05-05", "Who attended Kickoff?") == ""


def test_an_answer_quotes_each_step(manager):
    found = walk(manager, "Who invested in Bo's employer?")
    assert [fact[:3] for fact in found.facts] == [
        ("Bo Chen.md", 5, "Bo is the CEO of [[Acme]]."),
        ("Lee Ito.md", 4, "An investor in [[Acme]] and [[Globex]]."),
    ]


def test_a_link_to_no_page_is_an_answer_without_a_page(manager):
    found = walk(manager, "Where does Lee work?")
    assert (found.pages, list(found.steps)) == ([], ["Umbrella"])


def test_no_answer_for_a_day_differs_from_no_fact(manager):
    assert walk(manager, "Where did Mina work in 2010?").known
    assert not walk(manager, "Who advises Hooli?").known


SAMPLES = Path(__file__).with_name("sentences.txt").read_text("utf-8") + WORDINGS.read_text("utf-8")
WORDS = re.findall(r"\[\[.*?\]\]|\w+|\S", SAMPLES.replace("X", "Acme").replace(" | ", " "))


def scrambled(seed, count):
    """Texts that are made of short stretches of the samples."""
    pick = random.Random(seed)
    for _ in range(count):
        starts = pick.choices(range(len(WORDS)), k=pick.randint(1, 5))
        text = " ".join(word for start in starts for word in WORDS[start : start + pick.randint(1, 4)])
        yield text.replace(" ' ", "'").replace("¶", "\n")


def test_any_text_is_read_and_quoted_verbatim(tmp_path):
    texts = {
        f"{kind}.md": page("\n\n".join(scrambled(kind, 500)), type=kind) for kind in ("person", "company")
    }
    texts["meeting.md"] = page("\n\n".join(scrambled("meeting", 300)), type="meeting")
    files = FILES | texts
    with Vault.open(write(tmp_path, files)) as vault:
        facts = [fact for relation in vault.relations() for fact in relation.facts]
    assert len(facts) > 30
    for path, line, quote, *_ in facts:
        assert quote in "\n".join(files[path].split("\n")[line - 1 : line + quote.count("\n")])


def test_any_question_is_walked_or_left_alone(tmp_path):
    with Vault.open(write(tmp_path, FILES)) as vault:
        walks = [walk(vault._manager, question) for question in scrambled("questions", 400)]
    assert {path for found in filter(None, walks) for path in found.pages} <= set(FILES)
    assert any(walks)
