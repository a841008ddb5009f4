import json
import re
from pathlib import Path
from urllib.parse import unquote

import mistune
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vaultkit.markdown.model import MAX_PAGE_BYTES, Heading, Link, Location
from vaultkit.markdown.parse import parse

CASES = json.loads((Path(__file__).parents[1] / "cases/obsidian.json").read_text(encoding="utf-8"))


def page(text):
    return parse(text.encode())


@pytest.mark.parametrize("case", [c for c in CASES if c["kind"] == "links"], ids=lambda case: case["id"])
def test_each_case_has_its_number_of_links(case):
    assert len(page(case["files"][case["page"]]).links) == len(case["expect"])


@pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["lf", "crlf"]
)
@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("[[ a b # c |d]] [[a#b#c]] [[#^x]] [[a]b]] [[[c]]]", ["a b#c", "a#b#c", "#^x", "a]b", "c"]),
        ("[[]] [[ ]] [[#]] [[|x]] [x]() [x](#) [[a\nb]] \\[[a]]", []),
        ("> [!note] [[a]]\n> - [[b]]\n>   - [c](c)\n", ["a", "b", "c"]),
        ("- x\n\t- y\n\t\t- [[a]]\n", ["a"]),
        ("x[^1] ^[see [[a]]]\n\n[^1]: [[b]]\n\n[^2]: [[c]]\n", ["a", "b", "c"]),
        ("|h|i|\n|-|-|\n|[[a|x]]|[[b#c\\|y]]|\n", ["a", "b#c"]),
        ("# [[a]] and [b](b)\n", ["a", "b"]),
        ("[![x](i.png)](a.md) [![[j.png]]](https://example.org)", ["a.md", "i.png", "j.png"]),
        ("[x](a%20(b).md) [y](a\\(.md 't') [z](caf%C3%A9#A%20b)", ["a (b).md", "a(.md", "café#A b"]),
        ("[x][R] [r] [u]\n\n[r]: <a b.md>\n[u]: https://example.org\n[unused]: c.md\n", ["a b.md"] * 2),
        ("$5 for [[a]], $10 for [[b]]; US$5/[[c]]/US$6 [[$d]] [[e$]] $2[[x]]$", ["a", "b", "c", "$d", "e$"]),
        ("$$\n[[x]]\n\n- [[y]]\n$$\n[[a]]", ["a"]),
        ("~~~\n[[x]]\n```\n~~~\n[[a]]\n\n    [[x]]\n\n> ```\n> [[x]]\n\n[[b]]", ["a", "b"]),
        ("`[[` [a](a) `]]` ``[[x]]` `` [[b#`c`]]", ["a", "b#`c`"]),
        ("<div>\n[[x]]\n</div>\n\n<b>[[a]]</b> <a@example.org> [x](//example.org)", ["a"]),
        ("%%\n\n    [[a]]\n```\n<div>\n[b](b)\n%%\n[[c]]", ["a", "b", "c"]),
        ("%% `[[x]]` <!-- [[x]] --> [[a\nb]] %%", []),
        ('---\na: "[x](a%20b.md)"\nb: "see [[x]]"\nc: "[[x]] [[y]]"\nd: " ![[c]]"\n---\n', ["a b.md", "c"]),
    ],
)
def test_links_are_found_as_obsidian_finds_them(text, links, saved):
    assert [str(link) for link in page(saved(text)).links] == links


def test_links_know_their_line_and_place():
    text = (
        '---\nup: "[[a]]"\n---\né ![[b]] %% [[c]]\n\n[[d]] %% [[e]]\n'
        "<!-- vault:backlinks -->\n- [[f]]\n<!-- /vault:backlinks -->\n<!-- vault:open -->\n[[g]]\n"
    )
    assert page(text).links == (
        Link("a", "", 2, "property"),
        Link("b", "", 4, embed=True),
        Link("c", "", 4, "comment"),
        Link("d", "", 6, "comment"),
        Link("e", "", 6),
        Link("f", "", 8, "generated", region="backlinks"),
        Link("g", "", 11),
    )


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("`%%` [[a]] `%%`", "body"),
        ("```mermaid\n%% note\n```\n[[a]] %% b %%", "body"),
        ("```mermaid\n%% note\n```\n%% [[a]] %%", "comment"),
        ("Use `%%`.\n\n```\n%%b%%\n```\n\n[[a]]\n", "body"),
        ("Use `%%`\nfor [[a]] %% b %%", "body"),
        ("Use `%%`.\n\n%% [[a]] %%", "comment"),
        ("x <!-- %% --> $b %% c$ [[a]] %% d %%", "body"),
        ("%%\n```\n%%\n\n`%%` %% [[a]] %%", "comment"),
        ("100%% of [[a]]", "body"),
        ("%%\n\n[[a]]", "comment"),
        ("```\n<!-- vault:x -->\n```\n[[a]]\n<!-- /vault:x -->\n", "body"),
        ("text <!-- vault:x -->\n[[a]]\n<!-- /vault:x -->\n", "body"),
        ("<!-- vault:x -->\n[[a]]\n<!-- vault:x -->\n<!-- /vault:x -->\n", "body"),
        ("\ufeff<!-- vault:x -->\r\n[[a]]\r\n<!-- /vault:x -->", "generated"),
    ],
)
def test_only_real_marks_bound_comments_and_regions(text, place):
    assert [link.place for link in page(text).links] == [place]


def test_canvas_cards_link_from_their_line():
    nodes = [
        {"type": "file", "file": "é/a.md", "subpath": "#H"},
        {"type": "text", "text": "x\n[[b]] `[[x]]`"},
        {"type": "group", "background": "c.png", "label": "[[x]]"},
        {"type": "link", "url": "https://example.org"},
        {"type": "file", "file": 3},
        None,
    ]
    text = '{"nodes":[\n' + ",\n".join(map(json.dumps, nodes)) + "]}"
    links = parse(text.encode(), canvas=True).links
    assert [(str(link), link.line) for link in links] == [("/é/a.md#H", 2), ("b", 3), ("/c.png", 4)]


@pytest.mark.parametrize("data", [b"", b"{}", b"\xef\xbb\xbf{}\n"])
def test_an_empty_canvas_is_fine(data):
    assert parse(data, canvas=True).unreadable is None


@pytest.mark.parametrize("data", [b"{", b"[]", b'{"nodes": 3}', b"[" * 100_000], ids=lambda data: data[:12])
def test_a_broken_canvas_is_unreadable(data):
    assert parse(data, canvas=True).unreadable


def test_what_is_not_text_is_unreadable_but_scanned_for_secrets():
    key = b"ghp_" + b"aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0hJ2lM4"
    latin = parse(b"a\ncaf\xe9 " + key)
    assert (latin.unreadable, len(latin.secrets)) == (Location(2, "not UTF-8"), 1)
    assert "NUL" in parse(b"a\0").unreadable.what
    assert "5 MB" in parse(b"\n" * (MAX_PAGE_BYTES + 1)).unreadable.what


def test_the_body_is_read_despite_bad_yaml():
    found = page("---\na: @b\n---\n[[c]]")
    assert found.unreadable and found.links == (Link("c", "", 4),)


def test_headings_keep_their_text_as_written():
    text = "# *A* [[b]] ##\r\nC#\n---\n## C#\n```\n# x\n```\n%%\n# x\n%%\n#\n"
    assert page(text).headings == (
        Heading(1, "*A* [[b]]", 1),
        Heading(2, "C#", 2),
        Heading(2, "C#", 4),
        Heading(1, "", 11),
    )


def test_block_ids_end_a_block():
    text = "a ^p-1 \r\n\nx^2\n\nb ^no\nc\n\n- d ^i\n  - [[e]] ^j\n\n^list\n\n`^no`\n\n> q ^q"
    assert page(text).blocks == ("p-1", "i", "j", "list", "q")


def test_tags_come_from_the_property_and_the_text():
    text = (
        "---\ntags:\n  - '#a'\n  -\n  - b, c\n---\n#d/e, #A #123 x#no `#no` \\#no [[p#no]] [#no](u)\n"
        "https://example.org/#no **#f** %% #g %%　#茶。 #🌱\n"
    )
    assert page(text).tags == ("a", "b", "c", "d/e", "f", "茶", "🌱", "g")


@pytest.mark.parametrize(
    ("text", "title"),
    [("%% c %%\n# *A* [[b|c]] `d` &amp; e\n", "A c d & e"), ("text\n# A\n", ""), ("## A\n", "")],
)
def test_the_opening_heading_is_plain_words(text, title):
    assert page(text).opening_heading == title


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        (
            "# T\n![[a.png]]\n\n#tag\n\nDr. [[x/Sen]] made **[tea](u)** in\n1.5 h. More.",
            "Dr. Sen made tea in 1.5 h.",
        ),
        ("Tea is green [Source: [a](https://example.org)]. More.", "Tea is green."),
        ("> a quoted line here\n\n[[茶]]は緑の飲み物だ。次の文。", "茶は緑の飲み物だ。"),
        ("- only an item here ^id\n", "only an item here"),
        ("word " * 100, "word " * 39 + "word…"),
        ("```\ncode and more code\n```\n", ""),
    ],
)
def test_the_first_sentence_is_the_first_real_prose(text, sentence):
    assert page(text).first_sentence == sentence


def test_a_waiver_names_its_line_or_the_next():
    text = (
        "[[a]] <!-- vault:ignore broken-link -->\n\n<!-- vault:ignore a -->\n<!-- vault:ignore b -->\n"
        "one\ntwo <!-- vault:ignore uncited -->\n\n`<!-- vault:ignore no -->`\n"
    )
    assert page(text).waivers == (
        Location(1, "broken-link"),
        Location(5, "a"),
        Location(5, "b"),
        Location(5, "uncited"),
    )


@pytest.mark.parametrize("unit", ["[[a]] ", "[[", "[a](", "![", "$1", "%% ", "[Source: [a", "> ", "- ", "("])
def test_a_long_run_of_one_mark_is_read_to_its_end(unit):
    assert page(unit * 20_000 + "\n\n[[z]]").links[-1].target == "z"


@given(st.binary() | st.text('[]()!|#%$`<>-*^\\"{}: \n\r\té\1\2\3\v').map(str.encode), st.booleans())
def test_any_bytes_give_a_page(data, canvas):
    assert all(1 <= link.line <= data.count(b"\n") + 1 for link in parse(data, canvas).links)


def destinations(tokens):
    for token in tokens:
        if token["type"] in ("link", "image"):
            yield unquote(token["attrs"]["url"])
        yield from destinations(token.get("children", []))


def test_mistune_finds_the_same_links(real_vault):
    """mistune knows no wikilinks, so each is first respelled as a markdown link, wherever it stands."""
    read = mistune.create_markdown(renderer=None, plugins=["table", "task_lists", "footnotes"])
    files = sorted(real_vault.rglob("*.md"))
    for file in files[:: len(files) // 100 + 1]:
        text = re.sub(r"\A---\n.*?\n---\n", "", file.read_text(encoding="utf-8"), flags=re.DOTALL)
        respelled = re.sub(r"(?<!\\)\[\[[^\[\]\n]+\]\]", "[w](wikilink)", text)
        theirs = [url for url in destinations(read(respelled)) if not re.match(r"\w[\w+.-]*:|//|#?$", url)]
        assert len(page(text).links) == len(theirs), file
