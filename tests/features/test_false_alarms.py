"""Ordinary pages that look faulty and are not: namesakes, clips, and names with no-break spaces."""

import pytest
from support import page

from vaultkit.markdown.namesakes import are_different_entities
from vaultkit.markdown.parse import parse

CARPENTER = "A carpenter from Porto who built the racks"


@pytest.mark.parametrize(
    ("name", "properties", "is_another"),
    [
        ("Daniela Orvane", {"description": "A chemist from Lima, adviser on glazes"}, True),
        ("Daniela Orvane", {"description": "Porto's best carpenter"}, False),
        ("Daniela Orvane", {"description": "A chemist", "email": "D@example.org"}, False),
        ("Daniela Orvane", {}, False),
        ("Orvane, Danile", {"description": "A chemist"}, False),
    ],
)
def test_a_similar_name_is_another_person_if_nothing_else_is_alike(name, properties, is_another):
    known = parse(page("", type="person", description=CARPENTER, email="d@example.org").encode())
    new = parse(page("", type="person", **properties).encode())
    assert are_different_entities(f"{name}.md", new, "Daniel Orvane.md", known) == is_another


def test_a_clips_links_into_its_own_site_are_only_warnings(vault_of):
    text = "[a](#tbl-2) [b](/wiki/Ash) [c](ash.html#top) [d](../up)\n\n[[Nowhere]] [[#No such heading]]\n"
    vault = vault_of({"atlas/clip.md": page(text, source="https://example.org/"), "atlas/own.md": text})
    found = [one for one in vault.check() if one.rule.startswith("broken") and one.severity == "error"]
    assert sorted(one.path for one in found) == ["atlas/clip.md"] * 2 + ["atlas/own.md"] * 6


def test_a_no_break_space_in_a_path_is_a_space(vault_of):
    text = "[[Kiln\xa0log]] ![](My%20shots/9.41%20AM.png)\n"
    vault = vault_of({"Kiln log.md": "", "My\xa0shots/9.41\u202fAM.png": "", "a.md": text})
    assert not vault.check()
    with vault.writer.transaction() as tx:
        tx.move("Kiln log", "Diary")
    assert (vault.root / "a.md").read_text().startswith("[[Diary]]")
