"""Reweave edits nobody else's words, and links no common word."""

import datetime

import pytest
from support import draft, durable, page, write

TODAY = datetime.date.today()
LENA = {"atlas/Lena Park.md": durable(type="person", promoted_date=TODAY)}
SAID = "It is the cooling, says Lena Park of her glaze.\n"


def woven(vault, path="note.md"):
    vault.reweave.apply(vault.reweave.suggest())
    return (vault.root / path).read_text()


@pytest.mark.parametrize(
    ("name", "kind", "text"),
    [
        ("Decision", "reference", "We put off the decision. Decision made. Our Big Decision Day."),
        ("Will", "person", "Will it rain? It will. We saw Will Smith. Then I asked [[Will]] to come."),
        ("Rose", "person", "Rose early, and cut a rose."),
        ("May", "person", "We fire in May."),
        ("Apple", "organization", "Apple pie is for lunch, and the new phone is from [[Apple]]."),
        ("The End", "reference", "The end of the firing is near. We watched [[The End]]."),
        ("Kyoto", "concept", "[[Kyoto]] was cold."),
        ("York", "concept", "New York is big. See New\nYork, New **York** and York Minster. I saw [[York]]."),
        ("York", "concept", "Michael York met the Duke of York.\n\n# Old Kilns\nWe left [[York]]. Then"),
        ("Lena Park", "person", "At Lena Park Studio, on Monday Dr [[Lena Park]] of Kyoto spoke."),
        ("Lena Park", "person", "Yesterday [[Lena Park]] spoke."),
        ("Lena Park", "person", "Wir haben mit der Töpferin [[Lena Park]] über den Ofen gesprochen."),
        ("Lena", "person", "Wir haben mit Lena Müller und dann mit [[Lena]] über den Ofen gesprochen."),
        ("York", "concept", "Open York notes.pdf.\n\n> [!tip]\n> See New\n> York, and then [[York]]."),
        ("Lena Park", "person", "Clay and/or glaze from [[Lena Park]] came. It is in a.md."),
        ("Apollo", "concept", "We read of Apollo 11, and then of [[Apollo]]."),
        ("Anna", "person", "[[Anna]] called about the clay."),
        ("Mark", "person", "Mark the date. [[Mark]] said so."),
        ("Art", "person", "Art is hard. Art supplies ran out. Art, like clay, dries. [[Art]] called."),
        ("John", "person", "[[John]] brought clay."),
        ("Mark Brown", "person", "Do not mark brown pots. [[Mark Brown]] did."),
        ("kintsugi", "concept", "The bowl needs [[kintsugi]]."),
        ("Entscheidung", "reference", "Wir haben die Entscheidung auf morgen verschoben."),
        ("Lena", "person", "Wir haben mit [[Lena]] über den Ofen gesprochen."),
        ("Pierre", "person", "Le four est en pierre, et je le dois à mon ami [[Pierre]]."),
        ("Решение", "reference", "Решение отложили."),
        ("王明", "person", "国王明白了。我和[[王明]]去喝茶。"),
        ("文化", "reference", "我们谈了文化。"),
        ("決定", "reference", "その決定は延期された。"),
        ("田中", "person", "昨日は[[田中]]さんと会った。"),
    ],
)
def test_a_name_is_linked_and_a_common_word_is_not(vault_of, name, kind, text):
    target = {f"atlas/{name}.md": durable(type=kind, promoted_date=TODAY)}
    assert woven(vault_of(target | {"note.md": text.replace("[[", "").replace("]]", "")})) == text


def test_no_source_is_edited_or_offered(vault_of):
    sources = {
        "raw/a.md": SAID,
        "wiki/03 - Sources/books/b.md": SAID,
        "Clippings/c.md": SAID,
        "Letters/d.md": SAID,
        "e.md": page(SAID, source="https://example.org/cooling"),
        "f.md": page(SAID, tags="[clippings]"),
        "nested.md": page(SAID, tags="[source/article]"),
        "g.md": page(SAID, import_id="abc", type="meeting-extract"),
        "atlas/h.md": durable(SAID, type="reference", source_url="https://example.org/"),
        "CLAUDE.md": f"`Letters/` is immutable, so write in `Open source/`.\n\n{SAID}",
    }
    vault = vault_of(LENA | sources | {"Open source/own.md": SAID})
    assert {one.source for one in vault.reweave.suggest(all=True)} & sources.keys() == set()
    assert vault.reweave.apply(vault.reweave.suggest()).changed == ("Open source/own.md",)


@pytest.mark.parametrize(
    "rule",
    [
        "`own/` is yours, and `mail/` is immutable.",
        "`papers/`, `mail/` and `scans/` are read-only; `own/` is not.",
        "Never edit anything in mail/. Don't edit `own/` by hand.",
        "## `mail/`\n\nThese are immutable.\n\n## `own/`\n",
    ],
)
def test_instructions_lock_the_folder_that_they_mean(vault_of, rule):
    vault = vault_of(LENA | {"AGENTS.md": rule, "mail/a.md": SAID, "own/b.md": SAID})
    assert vault.reweave.apply(vault.reweave.suggest()).changed == ("own/b.md",)


@pytest.mark.parametrize(
    ("name", "text"),
    [("York", "We saw New York.\n"), ("Minster", "See [[x|York]] Minster.\n"), ("王明", "国王明白了。\n")],
)
def test_a_tick_links_no_part_of_a_longer_name(vault_of, name, text):
    vault = vault_of({f"atlas/{name}.md": durable(promoted_date=TODAY), "note.md": text})
    vault.reweave.review([one for one in vault.reweave.suggest(all=True) if one.source == "note.md"])
    listed = vault.root / "_review/reweave.md"
    listed.write_text(listed.read_text().replace("[ ] Link it", "[x] Link it"))
    vault.intake.triage()
    assert (vault.root / "note.md").read_text() == f"{text}\n## Related\n\n- [[{name}]]\n"


def test_a_tick_edits_no_page_that_has_become_a_source(vault_of):
    vault = vault_of(LENA | {"note.md": SAID})
    vault.reweave.review(vault.reweave.suggest())
    listed = vault.root / "_review/reweave.md"
    listed.write_text(listed.read_text().replace("[ ] Link it", "[x] Link it"))
    write(vault.root, {"note.md": (clipped := page(SAID, clipped=TODAY))})
    vault.intake.triage()
    assert (vault.root / "note.md").read_text() == clipped


@pytest.mark.parametrize(
    "quoted",
    [
        f"> {SAID}",
        f"> [!quote]\n> {SAID}",
        'He wrote: "I owe it\nto *dear* Lena Park."\n',
        "He wrote “to Lena Park”, «to Lena Park», 'to Lena Park' and 「Lena Park」.\n",
        f"[^1]: {SAID}",
    ],
)
def test_a_quotation_keeps_its_words(vault_of, quoted):
    own = "\n> [!note]\n> It's a 5\" bowl of {}'s, isn't it?\n".format
    assert woven(vault_of(LENA | {"note.md": quoted + own("Lena Park")})) == quoted + own("[[Lena Park]]")


def test_a_timeline_keeps_its_words(vault_of):
    text = f"Plain.\n\n---\n\n## Timeline\n\n- **2026-03-01** | {SAID}"
    assert woven(vault_of(LENA | {"note.md": text})) == text


@pytest.mark.parametrize("is_promoted", [True, False])
def test_a_dismissal_is_not_inherited(vault_of, is_promoted):
    vault = vault_of({"intake/w.md": draft("Wabi"), "note.md": "On wabi.\n"})
    vault.intake.triage()
    vault.reweave.review(vault.reweave.suggest())
    listed = vault.root / "_review/reweave.md"
    listed.write_text(listed.read_text().replace("[ ] Dismiss", "[x] Dismiss"))
    vault.intake.triage()
    assert vault.reweave.suggest() == []
    vault.writer.apply({"ops": [{"op": "delete", "page": "wabi"}]})
    about = "A band from Osaka that plays on broken instruments"
    new = (
        {"intake/band.md": draft("Wabi", description=about)}
        if is_promoted
        else {"band.md": f"# Wabi\n\n{about}."}
    )
    write(vault.root, new)
    vault.intake.triage()
    assert "note.md" in [one.source for one in vault.reweave.suggest(all=True)]
