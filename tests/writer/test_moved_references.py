"""Queries and settings follow a move where that is certain, and the result names the rest."""

import json
import re

import pytest
from support import draft, durable, every_bit, files_in, git, write

from vaultkit import RefusedError
from vaultkit.disk.machine import machine_file

KILNS = {"Topics/Kilns.md": "# Kilns\n\n## Fuel\n", "Topics/Old/Pit.md": "", "Topics2/Other.md": ""}


def move(vault, source, destination, agent=None):
    """The files afterwards, and the paths that the result warns of."""
    with vault.writer.transaction(agent=agent) as tx:
        tx.move(source, destination)
    files = {path: data.decode() for path, data in files_in(vault.root).items()}
    return files, [one.path for one in tx.result.findings if one.rule == "stale-reference"]


def base(expression):
    return f"# mine\nfilters:\n  and:\n    - {expression}\nviews:\n  - type: table\n    name: Kilns\n"


def block(language, code):
    return f"Text.\n\n```{language}\n{code}\n```\n"


@pytest.mark.parametrize(
    "expression",
    [
        'file.hasLink("Kilns")',
        "file.hasLink('Topics/Kilns.md')",
        'categories.contains(link("Kilns", "ovens"))',
        'topic == link("[[Kilns|ovens]]")',
        """'!file.hasLink("Kilns")'""",
        "'!file.hasLink(''Kilns'')'",
        r'"!file.hasLink(\"Kilns\")"',
        'file.name == "Kilns"',
        '("Kilns.md" != file.name)',
        'file.basename == "Kilns" && file.path == "Topics/Kilns.md"',
        '>-\n      file.hasLink("Kilns") ||\n      file.name == "Kilns"',
    ],
)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_base_follows_a_renamed_page(vault_of, expression, saved):
    files, warned = move(vault_of(KILNS | {"a.base": saved(base(expression))}), "Kilns", "Öfen")
    assert (files["a.base"], warned) == (saved(base(expression.replace("Kilns", "Öfen"))), [])


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("base", base('file.inFolder("Topics")')),
        ("base", base('file.inFolder("Topics/Old/") || file.folder == "Topics"')),
        ("base", base('file.path.startsWith("Topics/")')),
        ("dataview", 'LIST\nFROM "Topics" and -"Topics/Old"\nSORT file.name'),
        ("dataview", 'table x from "Topics/Kilns" or outgoing([[Topics/Kilns#Fuel]])'),
        ("dataview", 'LIST WHERE startswith(file.path, "Topics/") OR file.folder = "Topics"'),
    ],
)
def test_a_query_follows_a_folder(vault_of, language, code):
    callout = "> [!note]\n" + "".join(f"> {line}\n" for line in block(language, code).splitlines())
    canvas = json.dumps({"nodes": [{"type": "text", "text": block(language, code)}]})
    given = {"a.md": block(language, code), "b.md": callout, "c.canvas": canvas}
    files, warned = move(vault_of(KILNS | given), "Topics", "Area/Themes")
    assert {path: files[path] for path in given} == {
        path: text.replace("Topics", "Area/Themes") for path, text in given.items()
    }
    assert not warned


@pytest.mark.parametrize(
    "text",
    [
        block("dataviewjs", "dv.list(dv.pages('\"Topics\"').file.link)"),
        block("tasks", "not done\npath includes Topics"),
        block("query", "path:Topics"),
        block("base", base('file.path.startsWith("Topics")')),  # which Topics2 does too
        block("base", base('file.inFolder("Topics/" + this.name)')),
        block("base", 'filters: [file.inFolder("Topics"'),
        block("dataview", 'LIST WHERE area = "Topics"'),
        "`$= dv.pages('\"Topics\"').length`",
        '<% tp.file.move("/Topics/" + tp.file.title) %>',
    ],
)
def test_a_query_that_cannot_follow_is_named(vault_of, text):
    files, warned = move(vault_of(KILNS | {"a.md": text}), "Topics", "Themes")
    assert (files["a.md"], warned) == (text, ["a.md"])


@pytest.mark.parametrize(
    "text",
    [
        block("python", 'link("Kilns")'),
        f"````md\n{block('dataview', 'LIST FROM [[Kilns]]')}````\n",
        block("base", base('file.hasTag("kilns") && file.hasLink("Kilns2")')),
        block("dataview", 'LIST FROM #kilns AND "Topics"'),
        block("tasks", "not done\ntag includes kilns"),
    ],
)
def test_what_means_something_else_is_left_in_peace(vault_of, text):
    files, warned = move(vault_of(KILNS | {"a.md": text}), "Kilns", "Ovens")
    assert (files["a.md"], warned) == (text, [])


def test_a_name_that_another_file_has_too_is_not_respelled(vault_of):
    given = {"Topics2/Kilns.md": "", "a.base": base('file.name == "Kilns"')}
    files, warned = move(vault_of(KILNS | given), "Topics/Kilns.md", "Topics/Ovens.md")
    assert (files["a.base"], warned) == (given["a.base"], ["a.base"])


def test_a_new_name_captures_no_query(vault_of):
    files, _ = move(vault_of(KILNS | {"a.base": base('file.hasLink("Kilns")')}), "Pit", "./Kilns.md")
    assert files["a.base"] == base('file.hasLink("Topics/Kilns")')


def test_a_name_is_written_so_that_the_base_still_reads(vault_of):
    given = {"a.base": base("""'!file.hasLink("Kilns")'"""), "b.base": base("file.hasLink('Kilns')")}
    files, warned = move(vault_of(KILNS | given), "Kilns", "Ann's kilns")
    assert files["a.base"] == base("""'!file.hasLink("Ann''s kilns")'""")
    assert (files["b.base"], warned) == (given["b.base"], ["b.base"])


def test_a_query_of_a_folder_that_was_emptied_is_named(vault_of):
    vault = vault_of(KILNS | {"a.md": block("dataview", 'LIST FROM "Topics/Old"')})
    assert move(vault, "Pit", "Topics2/")[1] == ["a.md"]


def test_a_heading_takes_its_queries_and_bookmarks_along(vault_of):
    marks = json.dumps({"items": [{"type": "file", "path": "Topics/Kilns.md", "subpath": "#Fuel"}]})
    given = {"a.md": "`= [[Kilns#Fuel]].x`", ".obsidian/bookmarks.json": marks}
    tasks = {"b.md": block("tasks", "heading includes Fuel")}
    files, warned = move(vault_of(KILNS | given | tasks), "Kilns#Fuel", "#Wood")
    assert {path: files[path] for path in given} == {p: t.replace("Fuel", "Wood") for p, t in given.items()}
    assert warned == ["b.md"]


def test_promotion_and_merging_carry_a_base_along(vault_of):
    given = {"intake/Untitled.md": draft("Wabi"), "x.md": "Plain.\n", "y.md": "Worn.\n"}
    vault = vault_of(given | {"a.base": base('file.hasLink("Untitled") || file.hasLink("x")')})
    vault.intake.triage()
    vault.lifecycle.merge("y", "x")
    assert (vault.root / "a.base").read_text() == base('file.hasLink("wabi") || file.hasLink("y")')


def test_undo_takes_back_queries_and_settings_and_mends_later_ones(vault_of):
    given = {
        "a.base": base('file.inFolder("Topics") || file.inFolder("Themes")'),
        ".obsidian/daily-notes.json": '{"folder": "Topics/Old"}',
        "vault.yaml": "format: 1\nfolder_rules: {Topics: {uncited: off}}\n",
    }
    vault = vault_of(KILNS | given)
    before = files_in(vault.root)
    move(vault, "Topics", "Themes")
    later = block("dataview", 'LIST FROM "Themes" OR [[Themes/Kilns]]')
    write(vault.root, {"later.md": later})
    vault.undo()
    assert files_in(vault.root) == before | {"later.md": later.replace("Themes", "Topics").encode()}


@pytest.mark.parametrize(
    ("folder", "new", "before", "after"),
    [
        ("journal", "diary", "folders:\n  journal: journal # days\n", "folders:\n  journal: diary # days\n"),
        ("journal", "diary", "# none\n", "# none\nfolders:\n  journal: diary\n"),
        ("journal", "a, b", "folders: {journal: ./journal/}\n", 'folders: {journal: "a, b/"}\n'),
        ("People", "Folk", "adopted:\r\n  'People':\r\n    type: person\r\n", None),
        ("People", "Folk", "folder_rules: {People/Old: {uncited: off}}\n", None),
        ("atlas/people", "atlas/folk", "types:\n  person: people\n  concept: concepts\n", None),
        ("atlas", "wiki", "folders:\n  intake: intake\n", "folders:\n  intake: intake\n  atlas: wiki\n"),
    ],
)
def test_vault_yaml_follows_a_folder(vault_of, folder, new, before, after):
    pages = {"journal/a.md": "", "People/Ann.md": "Uncited.", "atlas/people/bo.md": durable(type="person")}
    files, warned = move(vault_of(pages | {"vault.yaml": f"format: 1\n{before}"}), folder, new)
    after = after or before.replace(folder.rpartition("/")[2], new.rpartition("/")[2])
    assert (files["vault.yaml"], warned) == (f"format: 1\n{after}", [])


def test_a_folder_in_another_letter_case_is_another_folder(vault_of):
    files, _ = move(vault_of({"Journal/a.md": "", "vault.yaml": "format: 1\n"}), "Journal", "Diary")
    assert files["vault.yaml"] == "format: 1\n"


def test_graduating_carries_a_query_along(vault_of):
    vault = vault_of(
        {"atlas/concepts/wabi.md": durable(), "a.md": block("dataview", 'LIST FROM "atlas/concepts/wabi"')}
    )
    vault.domains.graduate("tea", ["wabi"])
    assert (vault.root / "a.md").read_text() == block("dataview", 'LIST FROM "domains/tea/concepts/wabi"')


def test_moved_templates_are_still_templates(vault_of):
    given = {
        "Forms/Day.md": "[[Yesterday]]",
        "Forms/Week.md": "",
        ".obsidian/templates.json": '{"folder":"Forms"}',
    }
    vault = vault_of(given)
    with vault.writer.transaction() as tx:
        tx.move("Forms", "Meta/Forms")
    assert not tx.result.findings
    assert not vault.check()
    assert not vault.undo().findings


def test_a_folder_that_the_settings_cannot_have_is_refused(vault_of):
    vault = vault_of({"intake/a.md": "", "vault.yaml": "format: 1\n"})
    before = every_bit(vault.root)
    with pytest.raises(RefusedError, match="outside private"):
        move(vault, "intake", "private/intake")
    assert every_bit(vault.root) == before


def test_a_default_that_cannot_follow_is_named(vault_of):
    vault = vault_of({"journal/a.md": "", "atlas/people/bo.md": durable(type="person")})
    assert move(vault, "journal", "diary")[1] == ["vault.yaml"]
    assert move(vault, "atlas/people", "People")[1] == ["vault.yaml"]


def test_obsidians_settings_follow(vault_of):
    settings = {
        "app.json": {"attachmentFolderPath": "Topics/Old", "userIgnoreFilters": ["Topics/", "Topics2/"]},
        "daily-notes.json": {"folder": "/Topics/", "template": "Topics/Kilns", "format": "Topics2"},
        "bookmarks.json": {"items": [{"items": [{"type": "file", "path": "Topics/Kilns.md"}]}]},
        "plugins/templater-obsidian/data.json": {"folder_templates": [{"folder": "Topics"}]},
    }
    given = {f".obsidian/{name}": json.dumps(value, indent="\t") for name, value in settings.items()}
    others = {
        ".obsidian/graph.json": '{"search": "-path:Topics"}',
        ".obsidian/plugins/home/data.json": '{"value": "Topics/Kilns"}',
        ".obsidian/workspace.json": '{"lastOpenFiles": ["Topics/Kilns.md"]}',
    }
    files, warned = move(vault_of(KILNS | given | others), "Topics", "Thèmes")
    respelled = {
        p: text.replace("Topics", "Thèmes").replace("Thèmes2", "Topics2") for p, text in given.items()
    }
    assert {path: files[path] for path in given | others} == respelled | others
    assert warned == list(others)[:2]


def test_ignored_settings_follow_and_stay_out_of_git(vault_of):
    vault = vault_of(KILNS | {".gitignore": ".obsidian\n", ".obsidian/templates.json": '{"folder":"Topics"}'})
    assert move(vault, "Topics", "Themes")[0][".obsidian/templates.json"] == '{"folder":"Themes"}'
    assert ".obsidian" not in git(vault.root, "ls-files")


def test_rules_grants_and_linked_folders_are_named(vault_of, tmp_path):
    vault = vault_of(KILNS | {".stignore": "// Topics\n(?i)/Topics/Old\n", ".gitignore": "Topics/*.tmp\n"})
    grants = f"vaults:\n  {vault.root}:\n    agents:\n      bot: {{write: [Topics]}}\n"
    write(machine_file().parent, {machine_file().name: grants})
    write(tmp_path, {"team/plan.md": "[[Topics/Kilns]]", "team/quiet.md": "[[Kilns]]"})
    (vault.root / "Team").symlink_to(tmp_path / "team")
    (vault.root / "Short.md").symlink_to("Topics/Kilns.md")
    _, warned = move(vault, "Topics", "Themes")
    assert set(warned) == {".gitignore", ".stignore", str(machine_file()), "Short.md", "Team/plan.md"}


def test_what_icloud_has_evicted_is_named(vault_of):
    vault = vault_of(KILNS | {"a.md": "[[Kilns]]", "b.base": base('file.hasLink("Kilns")'), "c.md": ""})
    for name in ("a.md", "b.base", "c.md"):
        (vault.root / name).rename(vault.root / f".{name}.icloud")
    with vault.writer.transaction() as tx:
        tx.move("Kilns", "Ovens")
    assert {one.path for one in tx.result.findings} == {"a.md", "b.base"}


def test_an_agent_changes_no_setting_and_learns_of_no_private_query(vault_of):
    given = {"vault.yaml": "format: 1\nfolders: {journal: Topics/Old}\n", "private/p.md": "`$= f('Kilns')`"}
    vault = vault_of(KILNS | given)
    grants = f"vaults:\n  {vault.root}:\n    agents:\n      bot: {{write: [Topics]}}\n"
    write(machine_file().parent, {machine_file().name: grants})
    with pytest.raises(RefusedError, match="only the owner"):
        move(vault, "Topics/Old", "Topics/New", agent="bot")
    assert move(vault, "Kilns", "Ovens", agent="bot")[1] == []


@pytest.mark.parametrize(
    ("text", "is_named"),
    [
        ('<img src="../../Topics/Kiln%20door.png">', True),
        ("[it](obsidian://open?vault=notes&file=Topics%2FKiln%20door.png)", True),
        ('<img src="https://example.org/Topics/Kiln%20door.png">', False),
        ('`<img src="Topics/Kiln door.png">`', False),
    ],
)
def test_an_address_that_cannot_follow_is_named(vault_of, text, is_named):
    files, warned = move(vault_of({"Topics/Kiln door.png": "", "a.md": text}), "Kiln door.png", "Door.png")
    assert (files["a.md"], warned) == (text, ["a.md"] * is_named)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('<img alt="a > b" src="img/a%20b.png" width=9>', "img/c%20%26%20d.png"),
        ("See <A HREF = 'img/a b.png?v=1#top'>it</A>.", "img/c %26 d.png"),
        ("<img src=./img/a%20b.png/>", "img/c%20%26%20d.png"),
        ('<video\r\n src="x.mp4" poster="/N/img/a%20b.png"></video>', "img/c%20%26%20d.png"),
        ('<img src="N/img/a%20b.png" srcset="x.png 1x, img/a%20b.png 2x">', "img/c%20%26%20d.png"),
    ],
)
def test_an_address_in_html_follows_its_file(vault_of, old, new):
    files, warned = move(vault_of({"N/img/a b.png": "", "N/a.md": old}), "a b.png", "c & d.png")
    assert (files["N/a.md"], warned) == (re.sub("img/a( |%20)b.png", new, old), [])


def test_a_pages_own_addresses_follow_it_through_a_move_a_split_and_a_merge(vault_of):
    text = '# A\n\n## Door\n\n<img src="img/a.png"> <img src="top.png">\n'
    others = {
        "N/img/a.png": "",
        "top.png": "",
        "c.md": '<a href="N/a.md#Door">it</a>',
        "K/L/keep.md": "Kept.\n",
    }
    vault = vault_of(others | {"N/a.md": text})
    files, _ = move(vault, "N/a.md", "M/a.md")
    assert files["M/a.md"] == text.replace("img/", "../N/img/")
    with vault.writer.transaction() as tx:
        tx.split("M/a.md#Door", "N/img/door.md")
    assert 'src="./a.png"' in (vault.root / "N/img/door.md").read_text()
    assert 'href="N/img/door.md#Door"' in (vault.root / "c.md").read_text()
    vault.lifecycle.merge("keep", "door")
    assert 'src="../../N/img/a.png"> <img src="top.png"' in (vault.root / "K/L/keep.md").read_text()


def test_undo_takes_a_later_address_back_with_its_file(vault_of):
    vault = vault_of({"N/img/a.png": "", "N/a.md": '<img src="img/a.png">'})
    move(vault, "a.png", "N/b.png")
    write(vault.root, {"N/later.md": '<img src="b.png">'})
    vault.undo()
    assert {(vault.root / f"N/{name}.md").read_text() for name in ("a", "later")} == {'<img src="img/a.png">'}


def test_a_tag_that_wraps_in_a_callout_follows(vault_of):
    text = '> [!tip]\n> <img\n> width="3"\n> src="{0}">\n\n<img\n  src="{0}"\n>\n'.format
    files, warned = move(vault_of({"kiln.png": "", "a.md": text("kiln.png")}), "kiln.png", "door.png")
    assert (files["a.md"], warned) == (text("door.png"), [])
