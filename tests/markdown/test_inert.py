import html
import re

import mistune
import pyromark
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vaultkit.markdown.editing.escaping import escape_markdown, sanitize_value
from vaultkit.markdown.editing.sanitizing import SanitizeOptions, sanitize, sanitize_imported

PIECES = [
    *"`\\<>[]()!#-=*_~$%^&|:;@.+ \t\n\ra語",
    *["\n", "\n\n", " ", "    ", "> ", "- ", "1. ", "# ", "---", "===", "```", "~~~", "``", "$$", "%%"],
    *["[[Page]]", "[[", "]]", "![", "](", "[a]", "[a]: ", "[^1]", "^id", "[Source: x]", "&lt;", "|-|-|"],
    *[
        "<b>",
        "<div>",
        "<script>",
        "<img src=//example.org/a>",
        "<!--",
        "-->",
        "<!-- vault:ignore uncited -->",
    ],
    *["https://example.org", "<https://example.org>", "www.example.org", "a@example.org", "javascript:a"],
    *["![a](https://example.org/a)", "(//example.org)", "<% tp.a %>", "$= dv.a", "dataviewjs", "`<b>`"],
    *["`<script>`", "```\n<div>\n```", "<!-- a -->", "%% a %%", "![a](", "](<", "[^1]: ", "mermaid"],
]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
Options = pyromark.Options
OBSIDIAN = Options.ENABLE_TABLES | Options.ENABLE_MATH | Options.ENABLE_WIKILINKS | Options.ENABLE_FOOTNOTES
render = mistune.create_markdown(escape=False, plugins=["url", "table", "footnotes", "strikethrough"])
many = settings(max_examples=400)


def events(text):
    """(name, content) from two dialects, with a Start event named after what it starts."""
    for options in (Options(0), OBSIDIAN):
        for event in pyromark.events(text, options=options):
            event = event.get("Start", event) if isinstance(event, dict) else event
            yield next(iter(event.items())) if isinstance(event, dict) else (event, None)


def assert_nothing_runs(text):
    assert "<%" not in text
    assert "<!-- vault:" not in text
    for name, content in events(text):
        assert name not in ("Html", "InlineHtml") or not re.search("<(?!b>|!--)[!a-z]", content)
        assert name != "Code" or not content.strip().startswith("$=")
        assert name != "CodeBlock" or "'dataviewjs" not in str(content)
    assert not re.search("<(?:div|script|img src=//example.org/a)>", render(text))


def assert_inert(text):
    assert_nothing_runs(text)
    assert "[Source:" not in text
    for name, content in events(text + "\n\nAfter"):
        assert name not in ("Heading", "Rule", "Image", "Table", "DisplayMath", "FootnoteDefinition")
        assert name != "Link" or "WikiLink" in content["link_type"]
        assert name != "CodeBlock" or content == "Indented"
    assert pyromark.html(text + "\n\nAfter", options=OBSIDIAN).endswith("<p>After</p>\n")
    assert not re.search(r"<(?:a |img|h\d|hr|table)", render(text))


@many
@given(texts)
def test_plain_text_renders_as_it_was_typed(text):
    rendered = (
        pyromark.html(escape_markdown(text), options=OBSIDIAN).removeprefix("<p>").removesuffix("</p>\n")
    )
    assert "<" not in rendered
    assert html.unescape(rendered).split() == text.split()
    assert_inert(escape_markdown(text))


@many
@given(texts, st.booleans())
def test_a_defused_draft_runs_and_loads_nothing(text, by_agent):
    draft = (
        sanitize(text.replace("\r", "\n").encode(), b"", SanitizeOptions()).data.decode()
        if by_agent
        else sanitize_imported(text)
    )
    assert_nothing_runs(draft)
    for name, content in events(draft):
        if name == "Image" and "WikiLink" not in content["link_type"]:
            assert not re.match(r"\w+:|//", content["dest_url"])
        assert name != "Link" or not content["dest_url"].startswith("javascript:") or "[[" in draft
    assert not re.search('<img src="(?:https:)?//', render(draft))


@pytest.mark.parametrize(
    "text",
    [
        "It's *plain*, **worn** & ==old==: 5% off at $3 (or $4), 1 < 2 <3 [sic] C:\\dir x^2",
        "[[Page]]: taught by [[sen-no-rikyu|Rikyū]], see [[Tea#^a1]] and [[Cost $5]]. #tea",
        "Run `<b> && [a](https://example.org)` or ``a ` b``, and `a == b`.",
        "侘び寂び（わびさび）は「美」。",
    ],
)
def test_ordinary_prose_stays_byte_for_byte(text):
    assert sanitize_imported(text) == text


def test_text_from_outside_has_no_comments_and_an_agents_are_closed():
    assert sanitize_imported("a %%b%% <!-- c -->") == r"a \%\%b\%\% &lt;!-- c -->"
    assert sanitize(b"a %%b%% <!-- c --> %%", b"", SanitizeOptions()).data == rb"a %%b%% <!-- c --> \%\%"


def test_plain_text_has_no_tag_or_link():
    assert escape_markdown("#tea [[a]] snake_case") == r"\#tea &#91;&#91;a&#93;&#93; snake_case"


def test_a_draft_keeps_its_structure_code_links_and_citations():
    draft = (
        "# Tea\n\n- [[Wabi]] ![[bowl.png]] ![bowl](img/bowl.png) <https://example.org> `<b>`\n\n"
        "> Said. [Source: [example.org, 2026-02-26](https://example.org/a)][^1]\n\n"
        "```html\n<script>![a](https://example.org)</script>\n```\n\n| a |\n| - |\n| $x^2$ |\n\n[^1]: Book\n"
    )
    assert sanitize_imported(draft) == draft


@pytest.mark.parametrize(
    ("draft", "expected"),
    [
        ("![a](https://example.org/a.png)", "[a](https://example.org/a.png)"),
        ("```dataviewjs\ndv.a()\n```", "```text dataviewjs\ndv.a()\n```"),
        ("```\n$= dv.a()\n```", "```\n\u200b$= dv.a()\n```"),
        ("`= this.a`", "`\u200b= this.a`"),
        ("<details>\n```html\n<b>\n```", "&lt;details>\n```html\n<b>\n```"),
        ("a](<script a.md>", r"a]\(&lt;script a.md>"),
        ("`a\n<script>`", "`a\n&lt;script>`"),
        ("https://example.org`<b>`", "https://example.org `<b>`"),
        ("[^1]: ~~~dataviewjs", "[^1]: ~~~text dataviewjs"),
        ("$a<b c>d$", "$a< b c>d$"),
        ("<b>\n`<script>`", "&lt;b>\n`<script>`"),
        ("```mermaid\nA[<img src=a>]\n```", "```text mermaid\nA[<img src=a>]\n```"),
    ],
)
def test_defusing_changes_only_what_acts(draft, expected):
    assert sanitize_imported(draft) == expected


def test_templater_tags_in_properties_are_broken_up():
    assert sanitize_value({"a": ["<% tp.a %>", 1, "a < b"]}) == {"a": ["<\u200b% tp.a %>", 1, "a < b"]}
