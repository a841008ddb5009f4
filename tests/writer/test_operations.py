"""What is derived from an operation's declaration: its schema, its method, its rights and the manual."""

import inspect
import os
import re
from pathlib import Path

import pytest
from support import configure, durable

from vaultkit import RefusedError, Transaction, VaultError
from vaultkit.schema import schema_error
from vaultkit.writer.operations.table import OPERATIONS
from vaultkit.writer.requests import schema

WABI = {"atlas/concepts/wabi.md": durable("# Wabi\n")}


def test_the_schema_is_valid_and_describes_every_operation():
    assert schema_error(schema()) is None
    for name in OPERATIONS:
        assert schema()["$defs"][name]["description"].endswith(".")
        assert inspect.getdoc(getattr(Transaction, name))


def test_a_method_has_the_signature_of_its_declaration(vault_of):
    assert str(inspect.signature(Transaction.move)) == (
        "(self, from_: str, to: str, *, revision: str | None = None) -> str"
    )
    with vault_of(WABI).writer.transaction() as tx:
        with pytest.raises(TypeError):
            tx.delete("wabi", "a revision is a keyword")
        with pytest.raises(VaultError, match="'key' is a required property"):
            tx.set_frontmatter_field("wabi", None, 1)
        assert tx.set_frontmatter_field("wabi", "era", None, revision=None) == "atlas/concepts/wabi.md"
    assert tx.result.changed == ("atlas/concepts/wabi.md",)


def test_an_operation_that_erases_needs_an_agents_revision(vault_of):
    vault = vault_of(WABI)
    configure(vault.root, agents={"scout": {"write": ["atlas"]}})
    with pytest.raises(RefusedError) as raised:
        vault.writer.apply({"ops": [{"op": "delete", "page": "wabi"}]}, agent="scout")
    assert raised.value.code == "revision-needed"


def table():
    yield "| Operation | Needs | Also takes | Does |\n|---|---|---|---|\n"
    for name in OPERATIONS:
        one = schema()["$defs"][name]
        needs = [f"`{key}`" for key in one["required"] if key != "op"]
        takes = [f"`{key}`" for key in one["properties"] if key not in one["required"]]
        yield f"| `{name}` | {', '.join(needs)} | {', '.join(takes)} | {one['description']} |\n"


def test_the_manuals_table_is_what_the_declarations_say():
    """Set VAULTKIT_TEST_REWRITE=1 to regenerate it."""
    page = Path(__file__).parents[2] / "docs/reference/writing.md"
    text = page.read_text(encoding="utf-8")
    (old,) = re.findall(r"(?m)^\| Operation \|.*\n(?:\|.*\n)+", text)
    expected = text.replace(old, "".join(table()))
    if os.environ.get("VAULTKIT_TEST_REWRITE"):
        page.write_text(expected, encoding="utf-8")
    assert page.read_text(encoding="utf-8") == expected
