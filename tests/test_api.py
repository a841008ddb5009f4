"""docs/python.md lists exactly what is public, and what it says of all calls is so."""

import re
from pathlib import Path

import pytest
from support import draft, durable, every_bit

import vaultkit
from vaultkit import Choice, VaultError, sdk

PAGE = (Path(__file__).parents[1] / "docs/python.md").read_text(encoding="utf-8")
LISTED = {
    owner: set(re.findall(r"`(\w+)`", names))
    for owner, names in re.findall(r"(?m)^\| `(vault.*?)` \|(.+?)\|", PAGE)
}


def public(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


def test_the_page_lists_what_is_public(vault_of):
    vault = vault_of({})
    parts = {name for name in public(vault) - {"root"} if not callable(getattr(vault, name))}
    found = {module.__name__: set(module.__all__) for module in (vaultkit, sdk)}
    found |= {"vault": public(vault) - parts} | {
        f"vault.{name}": public(getattr(vault, name)) for name in parts
    }
    assert found == LISTED
    assert all(getattr(vaultkit, name).__name__ == name for name in vaultkit.__all__)


def test_one_string_is_not_taken_for_its_letters(vault_of):
    vault = vault_of({"atlas/wabi.md": durable("[[gone]]\n"), "notes/b.md": "#tea [[gone]]\n"})
    assert [one.path for one in vault.check("atlas", only="integrity")] == ["atlas/wabi.md"]
    assert [one.path for one in vault.pages("notes")] == ["notes/b.md"]
    assert [one.path for one in vault.search("gone", tags="tea")] == ["notes/b.md"]
    assert vault.lifecycle.verify("wabi").changed == ("atlas/wabi.md",)
    (note,) = vault.intake.observe("Thin.", involves="wabi").changed
    assert "[[wabi]]" in vault.read(note).text


def test_changing_a_result_changes_no_later_answer(vault_of):
    vault = vault_of({"a.md": "---\ntags: [tea]\nkiln: {fuel: [oak]}\n---\n"})
    (listed,) = vault.pages()
    listed.properties["tags"].append("clay")
    listed.properties["kiln"]["fuel"].clear()
    assert vault.pages()[0].properties == {"tags": ["tea"], "kiln": {"fuel": ["oak"]}}


def test_a_mistyped_choice_discards_nothing(vault_of):
    vault = vault_of({"intake/a.md": draft("A")})
    before = every_bit(vault.root)
    with pytest.raises(VaultError, match="'promot' is not a choice"):
        vault.intake.decide("a", Choice("promot"))
    assert every_bit(vault.root) == before
