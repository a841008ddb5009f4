"""docs/reference/python.md lists exactly what is public, and what it says of all calls is so."""

import ast
import inspect
import os
import re
import textwrap
from pathlib import Path

import pytest
from support import draft, durable, every_bit

import vaultkit
from vaultkit import Choice, VaultError, sdk

FILE = Path(__file__).parents[1] / "docs/reference/python.md"
PAGE = FILE.read_text(encoding="utf-8")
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


def definition(thing):
    return ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]


def summary(node):
    text = ast.get_docstring(node)
    assert text, f"{node.name} is public, so it needs a docstring"
    return text.partition("\n")[0]


def calls(kind, only=None):
    """A list item for each public method, with its signature as the source has it."""
    for node in definition(kind).body:
        if isinstance(node, ast.FunctionDef) and node.name[0] != "_" and (only is None or node.name in only):
            node.args.args = [one for one in node.args.args if one.arg not in ("self", "cls")]
            is_property = any("property" in ast.unparse(one) for one in node.decorator_list)
            taken, given = ast.unparse(node.args), ast.unparse(node.returns)
            signature = f": {given}" if is_property else f"({taken}) -> {given}"
            yield f"- `{node.name}{signature}`<br>{summary(node)}"


def exports(module, skipped=(), methods=()):
    """A list item for each class that a module exports, with its fields or its base, and its methods."""
    for name in sorted(set(module.__all__) - set(skipped)):
        if not inspect.isclass(kind := getattr(module, name)):
            yield f"- `{name}: {type(kind).__name__}`"
            continue
        node = definition(kind)
        if issubclass(kind, Exception):
            bases = ", ".join(map(ast.unparse, node.bases))
            yield f"- `{name}({bases})`, code `{kind.code}`<br>{summary(node)}"
            continue
        fields = [ast.unparse(one) for one in node.body if isinstance(one, ast.AnnAssign)]
        listed = ", ".join(one for one in fields if one[0] != "_")
        is_record = hasattr(kind, "_fields") or hasattr(kind, "__dataclass_fields__")
        yield f"- `{name}{f'({listed})' * is_record}`<br>{summary(node)}"
        yield from (f"  {line}" for line in calls(kind, methods))


def reference(vault):
    classes = {"vault": type(vault)} | {
        name: type(getattr(vault, name.removeprefix("vault.")))
        for name in LISTED
        if name.startswith("vault.")
    }
    for name, kind in (classes | {"Transaction": vaultkit.Transaction}).items():
        yield from (f"### `{name}`", "", summary(definition(kind)), "", *calls(kind, LISTED.get(name)), "")
    others = exports(vaultkit, skipped=("Vault", "BrainWriter", "Transaction"))
    yield from ("### Records and errors", "", *others, "")
    # Of the SDK's methods, those are public that the page on resolvers describes.
    described = re.findall(
        r"(?:`|\.|def )(\w+)[(`]", FILE.with_name("resolvers.md").read_text(encoding="utf-8")
    )
    yield from ("### `vaultkit.sdk`", "", *exports(sdk, methods=described), "")


def test_the_reference_is_what_the_code_says(vault_of):
    """Set VAULTKIT_TEST_REWRITE=1 to write it anew."""
    expected = PAGE[: PAGE.index("### `vault`")] + "\n".join(reference(vault_of({})))
    if os.environ.get("VAULTKIT_TEST_REWRITE"):
        FILE.write_text(expected, encoding="utf-8")
    assert FILE.read_text(encoding="utf-8") == expected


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
