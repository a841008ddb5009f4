"""Splitting a page, renaming a tag, setting a property in bulk, and finding and fixing loose ends."""

import json

import pytest
from support import configure, durable, files_in, git, page, write
from typer.testing import CliRunner

from vaultkit.cli.root import app
from vaultkit.errors import RefusedError, VaultError
from vaultkit.markdown.editing.tags import TagRenaming
from vaultkit.markdown.editing.unlinking import unlink


def apply(vault, op, agent=None, **given):
    return vault.writer.apply({"ops": [{"op": op, **given}]}, agent=agent)


def split(vault, section, to, **given):
    return apply(vault, "split", **{"from": section, "to": to, **given})


def text(vault, path):
    return (vault.root / path).read_bytes().decode()


def run(vault, *words):
    done = CliRunner().invoke(app, ["-C", str(vault.root), *words, "--json"], catch_exceptions=False)
    return json.loads(done.stdout)


POTTERY = """\
# Pottery

See [[#Ash]], [[#Clay]] and [kilns][k].[^both]

## Glazes

Runs.[^own][^both] Like [[#Clay]], [[#Ash]], [it](./Kiln.md) and [more][m]. ^runs

### Ash

Grey. [[Nowhere]]

[k]: ./Kiln.md

## Clay

Wet.

[^own]: Seen, and [^deep].
[^both]: Twice.
[^deep]: Deep.

[m]: ./Kiln.md#Fire
"""
REST = """\
# Pottery

See [[Glazes#Ash]], [[#Clay]] and [kilns][k].[^both]

[[Glazes]]

[k]: ./Kiln.md

## Clay

Wet.

[^both]: Twice.

"""
GLAZES = """\
## Glazes

Runs.[^own][^both] Like [[Pottery#Clay]], [[#Ash]], [it](../a/Kiln.md) and [more][m]. ^runs

### Ash

Grey. [[Nowhere]]

[^own]: Seen, and [^deep].

[^both]: Twice.

[^deep]: Deep.

[m]: ../a/Kiln.md#Fire
"""


@pytest.mark.parametrize(("bom", "eol"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_split_keeps_every_link_and_footnote_and_can_be_undone(vault_of, bom, eol):
    links = "![[{0}#Glazes]] [[{0}#{1}Ash|ash]] [[{0}#^runs]] [[Pottery#Clay]] [[Pottery]] [x]({2}.md#Ash)\n"
    card = '{{"nodes":[{{"type":"file","file":"{}.md","subpath":"#Ash"}}]}}'
    bookmark = '{{"items":[{{"type":"file","path":"{}.md","subpath":"#^runs"}}]}}'
    vault = vault_of(
        {
            "a/Pottery.md": (bom + POTTERY.replace("\n", eol)).encode(),
            "a/Kiln.md": "# Fire\n",
            "n.md": links.format("Pottery", "Pottery#", "a/Pottery"),
            "c.canvas": card.format("a/Pottery"),
            ".obsidian/bookmarks.json": bookmark.format("a/Pottery"),
        }
    )
    before = files_in(vault.root)
    assert not split(vault, "Pottery#glazes", "b/Glazes").findings
    assert text(vault, "a/Pottery.md") == bom + REST.replace("\n", eol)
    assert text(vault, "b/Glazes.md") == GLAZES.replace("\n", eol)
    assert text(vault, "n.md") == links.format("Glazes", "", "b/Glazes")
    assert text(vault, "c.canvas") == card.format("b/Glazes")
    assert text(vault, ".obsidian/bookmarks.json") == bookmark.format("b/Glazes")
    vault.undo()
    assert files_in(vault.root) == before


def test_a_footnote_that_leaves_takes_its_blank_line(vault_of):
    vault = vault_of({"a.md": "Top.\n\n[^1]: One.\n\n    Two.\n\n## B\nSo.[^1]"})
    split(vault, "a#B", "b")
    assert text(vault, "a.md") == "Top.\n\n[[b]]\n"
    assert text(vault, "b.md") == "## B\nSo.[^1]\n\n[^1]: One.\n\n    Two.\n"


def test_a_page_with_cr_line_ends_is_not_split(vault_of):
    with pytest.raises(RefusedError, match="CR alone"):
        split(vault_of({"a.md": b"# A\r\r## B\r\rText.\r"}), "a#B", "b")


def test_a_split_takes_no_other_pages_links(vault_of):
    vault = vault_of({"a.md": "# A\n\n## B\n\nText.", "deep/B.md": "", "n.md": "[[B]]"})
    split(vault, "a#B", "B")
    assert text(vault, "n.md") == "[[deep/B]]" and text(vault, "B.md") == "## B\n\nText.\n"


def test_a_durable_page_splits_into_a_durable_one_and_keeps_its_timeline(vault_of):
    timeline = "---\n\n## Timeline\n\n- **2026-01-02** | Fired. [Source: log, 2026-01-02]\n"
    body = f"# Raku\n\n## Firing\n\nIt is pulled from the kiln while it is still glowing hot.\n\n{timeline}"
    vault = vault_of({"atlas/concepts/raku.md": durable(body)})
    split(vault, "raku#Firing", "firing")
    assert timeline in text(vault, "atlas/concepts/raku.md")
    (new,) = vault.pages(where="title = firing")
    assert new.properties["type"] == "concept" and new.description.startswith("It is pulled")


def test_a_split_exposes_nothing(vault_of):
    body = "# A\n\n## B\n\nHush.\n"
    files = {"private/p.md": body, "m.md": page(body, sensitivity="confidential"), "s.md": body}
    vault = vault_of(files | {".gitignore": "private/\nlocal/\n", "local/i.md": body})
    for section in ("p#B", "i#B"):
        with pytest.raises(RefusedError, match=r"is private|git ignores"):
            split(vault, section, "notes/out")
    split(vault, "m#B", "marked")
    assert "marked.md" not in [one.path for one in vault.pages(agent="scout")]
    write(vault.root, {"s.md": f"{body}Unsaid.\n"})
    split(vault, "s#B", "private/Quiet")
    history = git(vault.root, "log", "-p", "--all")
    assert "Unsaid" not in history and "Quiet" not in history and "marked.md" not in history


@pytest.mark.parametrize(
    ("section", "to", "why"),
    [("a", "x", "name the section"), ("a#Glaze", "x", "did you mean"), ("a#Glazes", "A", "is taken")],
)
def test_a_refused_split_says_why(vault_of, section, to, why):
    with pytest.raises(RefusedError, match=why):
        split(vault_of({"a.md": "## Glazes\n"}), section, to)


@pytest.mark.parametrize(
    "marked",
    [
        "{0} ({1}) {0}/Green, **{0}** %% {0} %%\n# Plan {0}\n",
        "{0} `#tea` #teapot #x/tea https://x.org/#tea [[a#tea]] [x](#tea) \\#tea\n\n```\n#tea\n```\n# tea\n",
        "\ufeff---\r\ntags:\r\n  - {2} # why\r\n  -\r\n  - '{0}/Green'\r\n  - teapot\r\nkind: tea\r\n---\r\n",
        '---\nTags: [ a ,"{2}" ]\n---\n',
        "---\ntags: a, {2} b\n---\n",
        '```dataview\nLIST FROM {0} AND -{0}/x OR [[#tea]] WHERE contains(tags, "{2}") OR a = "tea"\n```\n',
        "```tasks\ntags include {0}\n```\n\n```query\ntag:{2} tag:{0} tea\n```\n",
    ],
)
def test_a_tag_is_renamed_where_obsidian_reads_one(marked):
    old, new = (marked.format(f"#{tag}", "#tea", tag).encode() for tag in ("TEA", "drink/茶"))
    assert TagRenaming("tea", "drink/茶").in_file("a.md", old) == new


def test_a_list_gets_no_double_and_stays_text():
    assert TagRenaming("a", "b").in_file("a.md", b"---\ntags: [a, B]\n---\n") == b"---\ntags: [B]\n---\n"
    assert b'"true"' in TagRenaming("a", "true").in_file("a.md", b"---\ntags: [a]\n---\n")


def test_a_rename_follows_bases_canvases_and_headings_and_names_what_it_cannot(vault_of):
    files = {
        "a.md": "## Plan #{0}\n",
        "b.md": "[[a#Plan {0}]] #{0}/x\n",
        "t.base": 'filters:\n  and:\n    - file.hasTag("x", "{0}")\n    - \'kind == "tea"\'\n',
        "c.canvas": '{{"nodes":[{{"type":"text","text":"A\\n#{0}"}}]}}',
        "js.md": '```dataviewjs\ndv.pages("#tea")\n```\n',
    }
    vault = vault_of({path: one.format("tea") for path, one in files.items()})
    assert run(vault, "tags")["tags"] == [{"tag": "tea", "pages": 1}, {"tag": "tea/x", "pages": 1}]
    (warning,) = run(vault, "tags", "--rename", "#tea", "cha")["findings"]
    assert (warning["path"], warning["line"]) == ("js.md", 2)
    assert {path: text(vault, path) for path in files} == {p: one.format("cha") for p, one in files.items()}
    assert "did you mean cha" in run(vault, "tags", "--rename", "chaa", "x")["error"]
    assert "not a tag" in run(vault, "tags", "--rename", "cha", "two words")["error"]


def test_an_agent_changes_only_what_it_sees_and_may_write(vault_of):
    tagged = page("#tea [[Gone]]\n", status="todo")
    vault = vault_of({"n/a.md": tagged, "private/p.md": f"{tagged}#hush"})
    requests = [
        ("rename_tag", {"old": "tea", "new": "cha"}),
        ("set_where", {"where": "status = todo", "key": "status", "value": "open"}),
        ("unlink", {"name": "Gone"}),
    ]
    for op, given in requests:
        with pytest.raises(RefusedError, match="may not write"):
            apply(vault, op, "scout", **given)
    configure(vault.root, agents={"scout": {"write": ["n"]}})
    assert [apply(vault, op, "scout", **given).changed for op, given in requests] == [("n/a.md",)] * 3
    assert text(vault, "private/p.md") == f"{tagged}#hush" and vault.tags(agent="scout") == [("cha", 1)]
    with pytest.raises(RefusedError, match="name it in the condition"):
        apply(vault, "set_where", "scout", where="tags = cha", key="status", value="done")
    with pytest.raises(VaultError, match="no page has the tag"):
        apply(vault, "rename_tag", "scout", old="hush", new="x")


def test_set_where_changes_what_list_finds_in_one_commit(vault_of):
    files = {"a.md": "---\r\nStatus: todo # soon\r\n---\r\n", "b.md": page("", status="done"), "c.md": "#x"}
    vault = vault_of(files)
    assert run(vault, "set", "--where", "status = todo or tags = x", "status", "open")["changed"] == [
        "a.md",
        "c.md",
    ]
    assert text(vault, "a.md") == "---\r\nStatus: open # soon\r\n---\r\n"
    assert run(vault, "set", "--where", "status", "--where", "tags = x", "status", "--unset")["changed"] == [
        "c.md"
    ]
    assert "did you mean Status" in run(vault, "set", "--where", "staus = todo", "a", "1")["error"]
    assert "only KEY and VALUE" in run(vault, "set", "--where", "status", "a", "k", "1")["error"]


def test_rm_deletes_each_named_file_once_and_reports_broken_links(vault_of):
    vault = vault_of({"a.md": "A", "deep/a.md": "Other", "p.png": "", "n.md": "![[p.png]]"})
    done = run(vault, "rm", "a", "a", "p.png")
    assert done["changed"] == ["a.md", "p.png"] and [one["rule"] for one in done["findings"]] == [
        "broken-link"
    ]


def test_orphans_and_unused_attachments(vault_of):
    used = {
        "a.md": '---\ncover: img/cover.png\n---\n![[e.png]] [[b]] <img src="my%20pic.png"> `code.png`',
        "c.canvas": '{"nodes":[{"type":"file","file":"card.png"}]}',
        "t.base": 'formulas:\n  x: image("base.png")\n',
        "private/p.md": "<video src=clip.mp4></video>",
    }
    names = [
        "img/cover.png",
        "e.png",
        "my pic.png",
        "card.png",
        "base.png",
        "clip.mp4",
        "code.png",
        "x/old.pdf",
    ]
    vault = vault_of(used | dict.fromkeys([*names, "b.md", "alone.md", "AGENTS.md", "private/scan.png"], ""))
    assert [one.path for one in vault.pages(unused=True, agent="scout")] == ["code.png", "x/old.pdf"]
    assert [one["path"] for one in run(vault, "list", "x", "--unused")["pages"]] == ["x/old.pdf"]
    assert [one["path"] for one in run(vault, "list", "--orphans")["pages"]] == ["alone.md", "private/p.md"]


@pytest.mark.parametrize(
    ("linked", "plain"),
    [
        ("[[X]] [[X#H|words]] ![[X|300]] `[[X]]` [[Y]]", "X words X `[[X]]` [[Y]]"),
        ("[*a* `b`](X) ![](X) [c][r] [r][]\n\n[r]: X", "*a* `b` X c r\n\n[r]: X"),
        ("| a |\n|-|\n| [[X\\|b]] |", "| a |\n|-|\n| b |"),
        ('---\nby:\n  - "[[X]]"\n  - "[[Y]]"\n---\n', '---\nby:\n  - "X"\n  - "[[Y]]"\n---\n'),
    ],
)
def test_unlinking_leaves_the_words(linked, plain):
    assert unlink(linked.encode(), lambda link: link.target == "X").decode() == plain


def test_broken_links_are_listed_and_fixed_by_name(vault_of):
    vault = vault_of(
        {"a.md": "[[Wabbi]] [[wabi#Old]] [[Soon]]", "b.md": "[x](wabbi.md#New)", "wabi.md": "# New"}
    )
    assert vault.broken_names() == [
        ("Wabbi", 2, ["a.md", "b.md"], "Wabbi"),
        ("Soon", 1, ["a.md"], "Soon"),
        ("wabi#Old", 1, ["a.md"], ""),
    ]
    run(vault, "relink", "wabbi", "--to", "wabi")
    run(vault, "relink", "wabi#Old", "--to", "wabi#New", "--reword")
    assert text(vault, "a.md") == "[[wabi|Wabbi]] [[wabi#New]] [[Soon]]"
    assert text(vault, "b.md") == "[x](wabi.md#New)"
    assert "no broken link" in run(vault, "relink", "wabi", "--unlink")["error"]
    assert run(vault, "relink", "Soon", "--create")["changed"] == ["Soon.md"]
    assert run(vault, "links", "--by-name") == {"names": []}


@pytest.mark.parametrize(
    ("location", "folder", "made"),
    [
        ("folder", "Inbox/", "Inbox/"),
        ("current", "Inbox", "Trips/"),
        ("root", "Inbox", ""),
        ("folder", "intake", ""),
    ],
)
def test_missing_notes_are_made_where_obsidian_would_make_them(vault_of, location, folder, made):
    app = json.dumps({"newFileLocation": location, "newFileFolderPath": folder})
    vault = vault_of(
        {".obsidian/app.json": app, "Trips/a.md": "[[Node.js]] [[Places/Nara]] [x](../Up/Uji.md)"}
    )
    changed = run(vault, "relink", "node.js", "Places/Nara", "../Up/Uji", "--create")["changed"]
    assert set(changed) == {f"{made}Node.js.md", "Places/Nara.md", "Up/Uji.md"}
    assert vault.broken_names() == []
