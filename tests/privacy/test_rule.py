"""Which files are private: any reasonable reading of the bytes or the path is enough."""

import pytest
from support import durable, git, page, write

from vaultkit import Vault
from vaultkit.checks.overlay import Overlay
from vaultkit.errors import VaultError
from vaultkit.markdown import fields
from vaultkit.markdown.editing.properties import set_property, unset_property
from vaultkit.markdown.parse import parse
from vaultkit.markdown.reading.sensitivity import CONFIDENTIAL
from vaultkit.privacy.redaction import redact_links
from vaultkit.writer.hubs.updating import update_hubs

MARK = "sensitivity: confidential"
BLOCK = f"---\ntype: concept\n{MARK}\n---\nText.\n"
COPY = ".sync-conflict-20260301-101500-PHONE77.md"
SECRET = page("The fee is high.", sensitivity="confidential")

MISPLACED = {
    "a blank line first": f"\n{BLOCK}",
    "a BOM and a blank line": f"\ufeff\r\n{BLOCK}",
    "two BOMs": f"\ufeff\ufeff{BLOCK}",
    "a space first": f" {BLOCK}",
    "all indented": "".join(f"    {line}" for line in BLOCK.splitlines(keepends=True)),
    "never closed": f"---\ntype: concept\n{MARK}\n\nText.\n",
    "closed with dots": f"---\n{MARK}\n...\nText.\n",
    "closed with two dashes": f"---\n{MARK}\n--\nText.\n",
    "four dashes": f"----\n{MARK}\n----\nText.\n",
    "CR line ends": BLOCK.replace("\n", "\r"),
    "conflict markers": f"<<<<<<< HEAD\n---\ntype: concept\n---\n=======\n{BLOCK}>>>>>>> origin/main\n",
    "below the title": f"# Fees\n\n{BLOCK}",
    "below a template's command": f"<% tp.file.cursor() %>\n{BLOCK}",
    "misplaced, with a comment": f"\n---\n# Fees\n{MARK}\n---\n",
    "misplaced, as a list": "\n---\nsensitivity:\n  - internal\n  - confidential\n---\n",
    "misplaced, with an unknown value": "\n---\nsensitivity: family only\n---\n",
    "misplaced, quoted": '\n---\n"Sensitivity" : "Confidential" # since May\n---\n',
}
PRIVATE = MISPLACED | {
    "a second block": f"---\nyear: 2026\n---\n{BLOCK}",
    "no fences": f"{MARK}\n\nText.\n",
    "a phone's dashes": f"\u2014\n{MARK}\n\u2014\nText.\n",
    "TOML": '+++\nsensitivity = "confidential"\n+++\n',
    "JSON": '{"title": "Fees", "sensitivity": "confidential"}\n',
    "first in braces": "\n---\n{sensitivity: confidential, type: concept}\n---\n",
    "a Dataview field": "# Fees\n\nsensitivity:: confidential\n",
    "an inline Dataview field": "# Fees\n\nDue in May [sensitivity:: restricted].\n",
    "a Dataview field in a list": "# Fees\n\n- due:: May\n- sensitivity:: confidential\n",
    "as a tag": "---\ntype: concept\nsensitivity: #confidential\n---\n",
    "in a comment": f"Text.\n\n%%\n{MARK}\n%%\n",
    "two keys": "---\nsensitivity: internal\nSensitivity: confidential\n---\n",
    "one key twice": f"---\n{MARK}\nsensitivity: public\n---\n",
    "an invisible character": "---\nsensi\u200btivity: confidential\n---\n",
    "an escape": '---\n"\\x73ensitivity": confidential\n---\n',
    "markers inside": f"---\n<<<<<<< HEAD\n{MARK}\n=======\nsensitivity: public\n>>>>>>> main\n---\n",
    "invalid YAML": f"---\ntitle: a: b\n{MARK}\n---\n",
    "a list": "---\nsensitivity: [public, confidential]\n---\n",
    "no space": "---\ntitle: Fees\nsensitivity:confidential\n---\n",
    "nested by a slip": f"---\naliases:\n  {MARK}\n---\n",
    "swallowed by a list": f"---\ntags:\n  - fees\n  - {MARK}\n---\n",
    "swallowed by a long text": f"---\ndescription: |\n  The fees\n  {MARK}\n---\n",
    "an unknown value": "---\nsensitivity: true\n---\n",
    "UTF-16": BLOCK.encode("utf-16"),
    "UTF-16 without a BOM": BLOCK.encode("utf-16-le"),
    "Latin-1": f"{BLOCK}café".encode("latin-1"),
}
SHARED = {
    "no properties": "Text.\n",
    "public": "---\nsensitivity: Public\n---\n",
    "empty": "---\nsensitivity:\n---\n",
    "a hint in a comment": "---\nsensitivity: # confidential\n---\n",
    "two shared values": "---\nsensitivity: [public, internal]\n---\n",
    "misplaced, but public": "\n---\nsensitivity: public\n---\n",
    "commented out": f"---\ntype: concept\n# {MARK}\n---\n",
    "in a description": f'---\ndescription: "What {MARK} does"\n---\n',
    "another's property": "---\ncamera:\n  sensitivity: 400\n---\n",
    "prose": f"Write {MARK} at the top.\n",
    "prose that begins so": f"{MARK} is what hides a page.\n",
    "a code span": f"Write\n`{MARK}`\nor `[sensitivity:: confidential]`.\n",
    "fenced code": f"# How to\n\n```yaml\n{BLOCK}```\n",
    "fenced code after properties": f"---\ntype: concept\n---\n~~~\n{BLOCK}~~~\n",
    "a fence in a fence": f"````md\n```\n{BLOCK}```\n````\n",
    "fenced code in a list": f"- Write:\n  ```\n  {MARK}\n  ```\n",
    "indented code": f"Write:\n\n    {MARK}\n",
    "an indented block as code": f"Write:\n\n    ---\n    {MARK}\n    ---\n",
    "a quotation": f"> {MARK}\n",
    "a list of values": f"The values:\n\n- sensitivity: public\n- {MARK}\n",
    "many unclosed fields": "[sensitivity::" * 30_000,
    "a measurement": "---\ntype: concept\n---\nSensitivity: 95%\n\n---\nSensitivity: high\n",
}


def as_bytes(text):
    return text if isinstance(text, bytes) else text.encode()


@pytest.mark.parametrize("name", [*PRIVATE, *SHARED])
def test_a_page_is_read_as_it_was_meant(name):
    secrecy = fields.secrecy(parse(as_bytes((PRIVATE | SHARED)[name])))
    assert (secrecy >= CONFIDENTIAL) == (name in PRIVATE)


@pytest.mark.parametrize("name", MISPLACED)
def test_no_second_block_is_added_to_a_misplaced_one(name):
    with pytest.raises(VaultError, match="first line"):
        set_property(MISPLACED[name].encode(), "year", 2026)
    with pytest.raises(VaultError, match="first line"):
        unset_property(MISPLACED[name].encode(), "sensitivity")


@pytest.mark.parametrize(
    "text", ["---\nA rule, then text.\n", "Text.\n\n---\nNote: more.\n", SHARED["fenced code"]]
)
def test_a_rule_or_an_example_is_no_misplaced_block(text):
    assert set_property(text.encode(), "year", 2026) == f"---\nyear: 2026\n---\n{text}".encode()


def private_in(vault):
    view = vault._manager.view()
    return set(filter(view.is_private, view.files))


@pytest.mark.parametrize(
    "private",
    [
        {"private/a.md": "", "Work/PRIVATE/Deep/d.md": "", "Work/Private/c.png": ""},
        {"a.md": SECRET, f"a{COPY}": "Text."},
        {"a.md": "Text.", f"a{COPY}": SECRET, "a (Ann's conflicted copy 2026-03-01).md": "More."},
        {"private/a.md": "", f"Notes/a{COPY}": "Moved since."},
        {f"Notes/a{COPY}": "Moved and renamed since."},
        {"a.md": SECRET, "a 2.md": "The fee is high."},
        {
            "a.md": page("It is high.", sensitivity="confidential", promoted_from="intake/fee.md"),
            "intake/fee.md": "It is high. It was lower.",
        },
        {"a.md": SECRET, "a 2.md": "We said that it is far too much."},
        {"private/a.md": "Moved since.", "Notes/a 2.md": "Moved, and much was added on the phone since."},
        {"private/a.md": "Moved since then.", "Notes/a 2.md": "Moved since then."},
        {"a.md": page("![[scan.png]] ![[logo.png]]", sensitivity="restricted"), "scan.png": ""},
    ],
)
def test_folders_copies_and_attachments(vault_of, private):
    shared = {"privateer/b.md": "![[logo.png]]", f"privateer/b{COPY}": "", f"old/b{COPY}": "", "logo.png": ""}
    assert private_in(vault_of(private | shared | {"private.md": "", "a 3.md": "Other words."})) == set(
        private
    )


def test_an_observation_is_as_private_as_the_page_that_it_is_about(vault_of):
    about = {"a": {"involves": '["[[Fees]]"]'}, "b": {"missing_page": "Fees"}, "c": {"involves": "Kiln"}}
    files = {f"intake/.observations/{name}.md": page("Text.", **own) for name, own in about.items()}
    vault = vault_of(files | {"Fees.md": SECRET, "Kiln.md": ""})
    assert private_in(vault) == {"Fees.md", "intake/.observations/a.md", "intake/.observations/b.md"}


def test_sidecars_and_other_versions(vault_of):
    view = vault_of({"a.md": SECRET, "b.md": "Text."})._manager.view()
    assert view.is_private(".raw/a/x.json")
    assert not view.is_private(".raw/b/x.json")
    assert view.is_private("b.md", parse(SECRET.encode()))
    assert view.is_private("a.md", parse(b"Text."))
    swapped = Overlay(view, {"a.md": view.page("b.md"), "b.md": view.page("a.md")})
    assert (swapped.is_private("a.md"), swapped.is_private("b.md")) == (False, True)


def shown(vault, text):
    return redact_links(vault._manager.view(), "note.md", text.encode()).decode()


def by_hand(vault, to, text=None, commit=False):
    data = (vault.root / "Fees.md").read_bytes()
    (vault.root / "Fees.md").unlink()
    write(vault.root, {to: text or data})
    if commit:
        git(vault.root, "add", "-A")
        git(vault.root, "commit", "-m", "Rename")


def moved_then_rewritten(vault):
    vault.writer.apply({"ops": [{"op": "move", "from": "Fees", "to": "private/Costs.md"}]})
    write(vault.root, {"private/Costs.md": "Nothing of the old text."})


def moved_twice_then_marked(vault):
    for old, new in (("Fees", "Dues.md"), ("Dues", "Costs.md")):
        vault.writer.apply({"ops": [{"op": "move", "from": old, "to": new}]})
    write(vault.root, {"Costs.md": SECRET})


@pytest.mark.parametrize(
    "change",
    [
        moved_then_rewritten,
        moved_twice_then_marked,
        lambda vault: by_hand(vault, "private/Costs.md"),
        lambda vault: by_hand(vault, "private/Costs.md", commit=True),
        lambda vault: by_hand(vault, "Costs.md", SECRET),
        lambda vault: by_hand(vault, "Costs.md", SECRET, commit=True),
    ],
)
def test_a_broken_link_to_an_old_name_is_hidden(vault_of, change):
    vault = vault_of({".gitignore": "private/\n", "Fees.md": "The fee is high.", "Kiln.md": "It is hot."})
    vault.writer.apply({"ops": [{"op": "move", "from": "Kiln", "to": "Oven.md"}]})
    text = "[[Fees]] and [[old/fees#Due]], [[Kiln]] and [[Nothing]]"
    assert shown(vault, "[[Kiln]]") == "[[Kiln]]"
    change(vault)
    assert shown(vault, text) == " and , [[Kiln]] and [[Nothing]]"


def test_an_agent_reads_a_vault_on_a_machine_without_git(vault_of, monkeypatch):
    vault = vault_of({"note.md": "See [[Nothing]]."})
    monkeypatch.setenv("PATH", "")
    with Vault.open(vault.root) as fresh:
        assert fresh.read("note", agent="scout").text == "See [[Nothing]]."


def test_an_agent_gets_no_outdated_words_from_a_hub(vault_of):
    files = {"atlas/concepts/a.md": durable(description="Tea with Oribe"), "atlas/concepts/b.md": durable()}
    vault = vault_of(files | {"vault.yaml": "format: 1\n"})
    with vault._manager.begin("hubs") as changeset:
        update_hubs(changeset)
    hub = vault.read("concepts/_index").text
    assert vault.read("concepts/_index", agent="scout").text == hub
    copy = f"atlas/concepts/_index{COPY}"
    write(vault.root, {"atlas/concepts/a.md": durable(description="Tea"), copy: hub})
    for name in ("concepts/_index", copy):
        assert vault.read(name, agent="scout").text == hub.replace(": Tea with Oribe", "")


def test_a_link_to_a_deleted_page_is_hidden_only_if_that_was_private(vault_of):
    vault = vault_of({"Fees.md": SECRET, "Kiln.md": "It is hot."})
    git(vault.root, "rm", "Fees.md", "Kiln.md")
    git(vault.root, "commit", "-m", "Delete")
    assert shown(vault, "[[Fees]] [[Kiln]]") == " [[Kiln]]"


@pytest.mark.parametrize(
    ("query", "rest"),
    [
        ('dataview\nLIST FROM "private/Clients" OR "Notes"', 'dataview\nLIST FROM "" OR "Notes"'),
        ('dataviewjs\ndv.page("Fees")', 'dataviewjs\ndv.page("")'),
        ("base\nfilters: file.hasLink('Fees')", "base\nfilters: file.hasLink('')"),
        ("tasks\npath includes private/Clients", "tasks\npath includes "),
        ('python\nopen("private/x.py")', 'python\nopen("private/x.py")'),
    ],
)
def test_a_query_names_no_private_page(vault_of, query, rest):
    assert shown(vault_of({"Fees.md": SECRET}), f"```{query}\n```\n") == f"```{rest}\n```\n"
