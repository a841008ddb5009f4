"""What sentences, list items and properties say of relations."""

from pathlib import Path

import pytest
from support import write

from vaultkit import Vault
from vaultkit.markdown.paths import stem_of
from vaultkit.relations.graph import open_graph

PAGES = {
    **dict.fromkeys(["Mina Sato", "Bo Chen", "Ravi Rao"], "type: person"),
    **dict.fromkeys(["Acme", "Globex"], "type: organization"),
    **dict.fromkeys(["Lisbon", "Note", "2024-02-03"], "seen: 1"),
    "Kickoff": "type: meeting\ndate: 2024-05-06",
    "Clay Notes": "type: reference",
}
CASES = Path(__file__).with_name("sentences.txt").read_text(encoding="utf-8").splitlines()[2:]


def shown(relation):
    dates = f" {relation.since or ''}..{relation.until or ''}" * bool(relation.since or relation.until)
    subject, object = (stem_of(path).split()[0] for path in (relation.subject, relation.object))
    return f"{'~' * (not relation.current)}{subject} {relation.relation} {object}{dates}"


def relations_of(root, name, body="", properties="", save=str):
    """The relations in a vault where one page has this text, each checked to quote its line."""
    files = {f"{title}.md": f"---\n{own}\n---\n" for title, own in PAGES.items()}
    (title,) = (title for title in PAGES if title.startswith(name))
    files[f"{title}.md"] = save(f"---\n{PAGES[title]}\n{properties}\n---\n{body}\n")
    with Vault.open(write(root, files)) as vault, open_graph(vault._manager) as graph:
        found = [one for path in files for one in graph.relations(path)]
    for fact in (fact for one in found for fact in one.facts):
        assert fact.quote in files[fact.path]
        assert fact.quote.split("\n")[0] in files[fact.path].split("\n")[fact.line - 1]
    return set(map(shown, found))


def expected(listed):
    return set(filter(None, map(str.strip, listed.split(";"))))


@pytest.mark.parametrize("case", CASES)
def test_what_a_page_says(tmp_path, case):
    name, _, rest = case.partition(" | ")
    body, _, listed = rest.replace("¶", "\n").rpartition(" |")
    assert relations_of(tmp_path, name, body.replace("¦", "|")) == expected(listed)


@pytest.mark.parametrize(
    ("name", "properties", "listed"),
    [
        ("Mina", 'works_at: "[[Acme]]"', "Mina works_at Acme"),
        ("Mina", "works_at: [[Acme]]", "Mina works_at Acme"),
        ("Mina", 'Company: "[[Acme]]"', "Mina works_at Acme"),
        ("Mina", 'org:\n  - "[[Acme]]"\n  -\n  - "[[Globex]]"', "Mina works_at Acme; Mina works_at Globex"),
        ("Mina", 'former employer: "[[Acme]]"', "~Mina works_at Acme"),
        ("Mina", 'investedIn: ["[[Acme]]"]', "Mina invested_in Acme"),
        ("Mina", 'investments: ["[[Acme]]"]', "Mina invested_in Acme"),
        ("Mina", 'reports-to: "[[Bo Chen]]"', "Mina reports_to Bo"),
        ("Mina", 'manager: "[[Bo Chen]]"', "Mina manager Bo"),
        ("Mina", 'partner: "[[Bo Chen]]"', "Mina partner Bo"),
        ("Mina", 'cover: "[[face.png]]"', ""),
        ("Acme", 'founders: ["[[Mina Sato]]", "[[Bo Chen]]"]', "Mina founded Acme; Bo founded Acme"),
        ("Acme", 'founded_by: "[Mina](Mina%20Sato.md)"', "Mina founded Acme"),
        ("Acme", 'ceo: "[[Mina Sato]]"', "Mina works_at Acme"),
        ("Acme", 'investors: "[[Globex]]"', "Globex invested_in Acme"),
        ("Clay", 'author:\n  - "[[Mina Sato]]"', "Mina wrote Clay"),
        ("Kickoff", 'people: "[[Bo Chen]]"', "Bo attended Kickoff 2024-05-06.."),
        ("Kickoff", 'org: "[[Acme]]"', "Kickoff org Acme"),
        ("Kickoff", "attendees: [Bo Chen, Jo Ng]", "Bo attended Kickoff 2024-05-06.."),
    ],
)
def test_what_a_property_says(tmp_path, name, properties, listed):
    assert relations_of(tmp_path, name, properties=properties) == expected(listed)


def test_a_bom_and_crlf_change_nothing(tmp_path):
    body = "Zoë says that Mina\nworks at [[acme]].\n\n- **3 May 2021** | Invested in [[Globex]]."
    found = relations_of(
        tmp_path, "Mina", body, 'Advises:\n- "[[Globex]]"', lambda text: "\ufeff" + text.replace("\n", "\r\n")
    )
    assert found == {"Mina works_at Acme", "Mina invested_in Globex 2021-05-03..", "Mina advises Globex"}
