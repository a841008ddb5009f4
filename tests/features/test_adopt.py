import datetime
import json

import pytest
from support import git, repository, vault, write

from vaultkit import RefusedError, Vault, VaultError

PERSON = '---\ncategories:\n  - "[[People]]"\ncreated: 2023-09-12\npublish: true\n---\n'
NOTES = {
    "Library/Ann Lee.md": f"{PERSON}She throws bowls in the old barn.\n",
    "Library/Bo Chen.md": "\ufeff" + PERSON.replace("categories", "Categories").replace("\n", "\r\n"),
    "Library/Clay Bodies.md": '---\ncategories: ["[[Books]]"]\n---\n',
    "People.md": "",
    "Books.md": "",
    "templates/Person.md": PERSON,
}
PEOPLE = ["Library/Ann Lee.md", "Library/Bo Chen.md"]
ABOUT = {"type": "person", "description": "A potter in Busan who supplies the studio's test tiles"}


@pytest.fixture
def notes(vault_of):
    opened = vault_of(NOTES)
    opened.adopt(where="categories = People", type="person")
    return opened


def people(notes):
    return [page.path for page in notes.pages(where=["type = person"])]


def rules(findings):
    return {(one.path, one.severity, one.rule) for one in findings}


def test_an_adopted_type_counts_in_queries_and_checks_and_only_the_settings_change(notes):
    assert git(notes.root, "show", "--name-only", "--format=").split() == ["vault.yaml"]
    assert people(notes) == PEOPLE
    for scope in ({"type": "person"}, {"collection": "atlas"}):
        assert [hit.path for hit in notes.search("bowls", **scope)] == PEOPLE[:1]
    assert (PEOPLE[0], "warning", "uncited") in rules(notes.check())
    assert notes.adopt(where="categories=People", type="person").commit is None


def test_a_page_gains_and_loses_the_type_with_the_property(notes):
    notes.check()
    write(notes.root, {PEOPLE[0]: "She throws bowls in the old barn.\n", "Cy.md": f"{PERSON}He digs clay.\n"})
    assert people(notes) == ["Cy.md", PEOPLE[1]]
    assert {one.path for one in notes.check()} == {"Cy.md"}


@pytest.mark.parametrize(
    ("where", "count"), [("not publish and categories", 1), ("folder = Library", 3), ("created < 2024", 2)]
)
def test_any_condition_makes_its_pages_durable(vault_of, where, count):
    notes = vault_of(NOTES)
    notes.adopt(where=where, type="concept")
    assert len(notes._storage.disk().paths("durable")) == count


def test_the_hook_judges_the_staged_properties(tmp_path):
    settings = "adopted_where: {tags = person: {type: person}}\nfolder_rules: {Notes: {schema: error}}\n"
    root = repository(tmp_path, {"vault.yaml": settings, "Notes/Ann.md": "Hello."})
    write(root, {"Notes/Ann.md": "Hello. #person"})
    git(root, "add", "-A")
    assert "'description' is missing" in vault(root, "check", "--staged").stdout


@pytest.mark.parametrize(
    "given", [{}, {"where": "a ="}, {"where": "due < today"}, {"where": "a", "folder": "x"}]
)
def test_a_bad_condition_writes_nothing(vault_of, given):
    notes = vault_of(NOTES)
    with pytest.raises(VaultError):
        notes.adopt(type="person", **given)
    assert not (notes.root / "vault.yaml").exists()


def test_an_adoption_without_pages_says_so(notes):
    (finding,) = notes.adopt(where="categories = Boks", type="reference").findings
    assert "did you mean Books" in finding.message
    with notes.writer.transaction() as tx:
        tx.set_where("categories = People", "categories", "[[Books]]")
    assert ("vault.yaml", "warning", "no-match") in rules(tx.result.findings)


@pytest.mark.parametrize(
    ("old", "move", "new"),
    [
        ("categories = People", ("People", "Folk"), "categories = Folk"),
        ("publish and Categories = [[people]]", ("People", "Folk"), "publish and Categories = [[Folk]]"),
        ("categories = People", ("People", "Kith and kin"), 'categories = "Kith and kin"'),
        ("categories = People", ("People", "Library/People.md"), "categories = People"),
        ("folder = Library and publish", ("Library", "Shelf"), "folder = Shelf and publish"),
    ],
)
def test_an_adoption_follows_a_move_and_its_undo(vault_of, old, move, new):
    notes = vault_of(NOTES)
    notes.adopt(where=old, type="person")
    before = (notes.root / "vault.yaml").read_text()
    with notes.writer.transaction() as tx:
        tx.move(*move)
    assert len(people(notes)) == 2
    assert (notes.root / "vault.yaml").read_text() == before.replace(old, new)
    assert not tx.result.findings
    notes.undo()
    assert (notes.root / "vault.yaml").read_text() == before


def test_a_category_in_plain_text_stays_adopted_when_its_page_is_renamed(notes):
    write(notes.root, {"Cy.md": "---\ncategories: People\n---\n"})
    with notes.writer.transaction() as tx:
        tx.move("People", "Folk")
    assert people(notes) == ["Cy.md", *PEOPLE]


def test_a_new_person_lands_beside_the_others_and_looks_like_them(notes):
    notes.intake.add("Lena Park", "She fires celadon in Busan.", properties=ABOUT)
    notes.intake.triage()
    today = datetime.date.today()
    assert (notes.root / "Library/Lena Park.md").read_text() == (
        f'---\ndescription: {ABOUT["description"]}\ncategories:\n  - "[[People]]"\ncreated: {today}\n'
        f"promoted_from: intake/lena-park.md\npromoted_date: {today}\n---\nShe fires celadon in Busan.\n"
    )
    with notes.writer.transaction() as tx:
        tx.create_entity(title="Mo Ito", **ABOUT)
    assert people(notes) == [*PEOPLE, "Library/Lena Park.md", "Library/Mo Ito.md"]


def test_a_draft_keeps_the_name_heading_and_values_that_a_person_gave_it(notes):
    own = 'categories: ["[[People]]"]\ntype: Potter\nstatus: Met\n'
    write(notes.root, {"intake/lena-park.md": f"---\n{own}---\n# Lena Park\n"})
    notes.intake.promote("lena-park")
    text = (notes.root / "Library/lena-park.md").read_text()
    assert own in text
    assert text.endswith("# Lena Park\n")


@pytest.mark.parametrize(
    ("files", "adoptions", "title", "path"),
    [
        ({"A B.md": "#who"}, ["tags = who"], "Lena Park", "Lena Park.md"),
        ({"A B.md": "#who"}, ["tags = who"], "CLAUDE", "atlas/people/CLAUDE.md"),
        ({"x/a-b.md": "---\nhuman: true\n---\n"}, ["human"], "Lena Park", "x/lena-park.md"),
        ({"private/A B.md": "#who"}, ["tags = who"], "Lena Park", "atlas/people/lena-park.md"),
        ({"x/A.md": "---\nage: 30\n---\n"}, ["age > 18"], "Lena Park", "atlas/people/lena-park.md"),
        (
            {"x/A.md": "#a", "y/B.md": "#b"},
            ["tags = a", "tags = b"],
            "Lena Park",
            "atlas/people/lena-park.md",
        ),
    ],
)
def test_a_page_joins_an_adoption_only_where_that_is_sure_and_safe(vault_of, files, adoptions, title, path):
    notes = vault_of(files)
    for where in adoptions:
        notes.adopt(where=where, type="person")
    notes.intake.add(title, properties=ABOUT)
    notes.intake.triage()
    assert path in people(notes)


def test_an_adoption_grants_an_agent_nothing(notes):
    with notes.writer.transaction(agent="curator") as tx:
        tx.create_entity(title="Mo Ito", **ABOUT)
    assert tx.result.changed == ("intake/mo-ito.md",)
    with pytest.raises(RefusedError), notes.writer.transaction(agent="curator") as tx:
        tx.set_frontmatter_field("Ann Lee", "role", "potter")


def test_the_owners_own_note_is_not_cited_but_an_agents_text_in_it_must_be(vault_of):
    notes = vault_of({"vault.yaml": "format: 1\n"})
    notes.intake.add("Lena Park", "She fires celadon in Busan.", properties=ABOUT)
    notes.intake.triage()
    assert "[Source" not in (notes.root / "atlas/people/lena-park.md").read_text()
    assert not notes.check()
    with pytest.raises(RefusedError, match="uncited"), notes._manager.begin("edit", agent="bot") as changeset:
        changeset.edit(
            "atlas/people/lena-park.md", lambda data: data + b"\nShe has closed her studio for good.\n"
        )


def test_init_offers_what_fits_and_adds_no_empty_layout(tmp_path):
    files = {
        f"Log/Day {day}.md": f"---\ntopics: [People]\nid: book {day}\n---\n#todo/author" for day in range(5)
    }
    files |= {f"30 Concepts/Idea {n}.md": "" for n in "ab"} | {"References/Acme.md": "#type/company"}
    files |= {f"References/P {n}.md": "---\nis: Contact\n---\n" for n in "abc"}
    files |= {f"Shelf/B {n}.md": "---\nisbn: 1\n---\n" for n in "abc"}
    write(tmp_path, files)
    offered = json.loads(vault(tmp_path, "init", "--json").stdout)["adoptions"]
    assert [one["command"] for one in offered] == [
        "vault adopt --where 'is = Contact' --type person",
        "vault adopt Shelf --type reference",
        "vault adopt '30 Concepts' --type concept",
        "vault adopt --where 'tags = type/company' --type organization",
    ]
    assert not (tmp_path / "atlas").exists()
    with Vault.open(tmp_path) as notes:
        for one in offered:
            notes.adopt(one["folder"], one["type"], where=one["where"])
        assert notes.intake.add("Lena Park").changed == ("intake/Lena Park.md",)
    assert Vault.init(tmp_path).adoptions == []


def test_an_adopted_page_needs_a_description_only_if_the_owner_requires_one(notes):
    assert "schema" not in {one.rule for one in notes.check()}
    with (notes.root / "vault.yaml").open("a") as file:
        file.write("schemas: {durable: {required: [description]}}\n")
    assert {one.path for one in notes.check() if one.rule == "schema"} == set(PEOPLE)


def test_the_first_weeks_digest_leaves_out_what_init_committed(tmp_path):
    root = write(tmp_path / "notes", {"old.md": "Tea.\n", "older.md": "Clay.\n"})
    vault(root, "init")
    assert "change" not in vault(root, "changes").stdout
    vault(root, "append", "old", "More.")
    digest = vault(root, "changes").stdout
    assert "1 change to 1 file" in digest
    assert "Changed (1)" in digest


def test_an_adoption_follows_its_tag(vault_of):
    notes = vault_of({"Ann.md": "#person/potter", "Bo.md": "---\ntags: [Person]\n---\n"})
    notes.adopt(where="tags = person", type="person")
    with notes.writer.transaction() as tx:
        tx.rename_tag("person", "folk")
    assert people(notes) == ["Ann.md", "Bo.md"]
    assert not tx.result.findings
