"""Editing notes in place: the exact bytes, the refusals, and what an agent may write."""

from itertools import permutations

import pytest
from support import configure, durable, page, repository

from vaultkit import RefusedError, Vault
from vaultkit.markdown.parse import parse

SOURCES = [{"label": "kiln log"}]
CITED = "[Source: kiln log]"
BACKLINKS = "<!-- vault:backlinks -->\n## Referenced by\n- [[other]]\n<!-- /vault:backlinks -->\n"
TIMELINE = "---\n\n## Timeline\n\n- **2026-01-01** | It was built. [Source: old]\n"
NOTE, WABI = "notes/n.md", "atlas/concepts/wabi.md"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    files = {
        "other.md": "See [[Kiln]].\n",
        "deep/down/Kiln.md": "Hot.\n",
        "private/Diagnosis.md": "Not for agents.\n",
    }
    return repository(tmp_path_factory.mktemp("editing"), files)


@pytest.fixture
def run(root):
    """Runs operations on a page with this text, and returns the page's new text. Nothing is committed."""
    configure(root, agents={"scout": {"write": ["notes", "atlas"]}})

    def run(text, *operations, agent=None, path=NOTE):
        for old in (NOTE, WABI):
            (root / old).unlink(missing_ok=True)
        if text is not None:
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(text.encode())
        with Vault.open(root, dry_run=True) as vault, vault.writer.transaction(agent=agent) as tx:
            for name, given in operations:
                target = {"path": path} if name == "create_note" else {"page": path}
                revision = {"revision": tx.revision(path)} if name == "set_section" else {}
                written = tx.apply({"op": name, **target, **revision, **given})
            run.warnings = [finding.rule for finding in tx.validate()]
            return tx._changeset.content(written).decode()

    return run


def replace(old, new, **more):
    return "replace_text", {"old": old, "new": new, **more}


def append(text, heading=None, **more):
    return "append_text", {"text": text, **({"heading": heading} if heading else {}), **more}


def section(heading, text, **more):
    return "set_section", {"heading": heading, "text": text, **more}


def add(key, value):
    return "add_to_list", {"key": key, "value": value}


def remove(key, value):
    return "remove_from_list", {"key": key, "value": value}


EDITS = [
    ("One two.\n\nThree.", replace("two.\n\nThree", "2.\n\n3"), "One 2.\n\n3."),
    ("Cafe\u0301 noir\n", replace("Café", "Thé"), "Thé noir\n"),
    ("```\na = 1\n```\n", replace("1", "2"), "```\na = 2\n```\n"),
    ("Gone. Kept.\n", replace("Gone. ", ""), "Kept.\n"),
    ("---\na: [1\n---\nx\n", replace("[1", "[1]"), "---\na: [1]\n---\nx\n"),
    (f"[[other]]\n\n{BACKLINKS}", replace("[[other]]", "[[other]]!"), f"[[other]]!\n\n{BACKLINKS}"),
    ("One.\n", append("\n Two.  \n \n"), "One.\n\n Two.  \n"),
    ("One.\n", append("Two.\n"), "One.\n\nTwo.\n"),
    ("# A\n\nOne.", append("Two."), "# A\n\nOne.\n\nTwo."),
    ("---\na: 1\n---", append("Two."), "---\na: 1\n---\n\nTwo."),
    ("- a\n  - b\n\n", append("- c"), "- a\n  - b\n- c\n\n"),
    ("1. a\n2. b", append("3. c"), "1. a\n2. b\n3. c"),
    ("- a\n", append("Text."), "- a\n\nText.\n"),
    ("|a|\n|-|\n|1|\n", append("|2|"), "|a|\n|-|\n|1|\n|2|\n"),
    ("|a|\n|-|\n", append("|b|\n|-|"), "|a|\n|-|\n\n|b|\n|-|\n"),
    ("> [!tip]\n> a\n", append("> [!note]\n> b"), "> [!tip]\n> a\n\n> [!note]\n> b\n"),
    ("a\n", append("```dataview\nLIST\n```\n<div>"), "a\n\n```dataview\nLIST\n```\n<div>\n"),
    (f"One.\n\n{TIMELINE}", append("Two."), f"One.\n\nTwo.\n\n{TIMELINE}"),
    (f"[[other]]\n\n{BACKLINKS}", append("Two."), f"[[other]]\n\nTwo.\n\n{BACKLINKS}"),
    ("## A\n- a\n## B\n", append("- b", "a"), "## A\n- a\n- b\n## B\n"),
    ("## A\n\n## B\n", append("x", "## A"), "## A\n\nx\n\n## B\n"),
    ("## A\n### C\nc\n\n## B\n", append("x", "A"), "## A\n### C\nc\n\nx\n\n## B\n"),
    ("## A\na\n\n---\n## B\n", append("x", "A"), "## A\na\n\nx\n\n---\n## B\n"),
    ("# A\n## N\n# B\n## N\n", append("x", "B#N"), "# A\n## N\n# B\n## N\n\nx\n"),
    ("## A\n```\n## B\n```\n## B\n", append("x", "B"), "## A\n```\n## B\n```\n## B\n\nx\n"),
    ("## A\nold\n\n\n## B\nb", section("A", "new\nlines\n"), "## A\nnew\nlines\n\n\n## B\nb"),
    ("## A\n\nold", section("A", "## A\n\nnew\n"), "## A\n\nnew"),
    ("## A\n\nold\n\n## B\n", section("A", ""), "## A\n\n## B\n"),
    ("## A\n## B\n", section("A", "new"), "## A\n\nnew\n\n## B\n"),
    (f"## A\n\nold\n\n{TIMELINE}", section("A", "new"), f"## A\n\nnew\n\n{TIMELINE}"),
    ("a\n", append("It is hot. ^id", sources=SOURCES), f"a\n\nIt is hot. {CITED} ^id\n"),
    ("- a\n", append("- b", sources=SOURCES), f"- a\n- b {CITED}\n"),
    ("# A\n", append("- a\n- b", sources=SOURCES), f"# A\n\n- a\n- b\n\n{CITED}\n"),
    ("\n", append("- [ ] Go 📅 2026-01-01", sources=SOURCES), f"- [ ] Go {CITED} 📅 2026-01-01\n\n"),
    ("|a|\n|-|\n", append("|1|", sources=SOURCES), f"|a|\n|-|\n|1|\n\nFor the block above: {CITED}\n"),
    (page("", tags="[a] # why"), add("tags", "b"), page("", tags="[a, b] # why")),
    (page("", Tags="\n- a"), add("tags", "#A"), page("", Tags="\n- a")),
    (page("", tags="a, b"), add("tags", "c"), "---\ntags:\n  - a\n  - b\n  - c\n---\n"),
    ("x\n", add("by", "[[other]]"), '---\nby:\n  - "[[other]]"\n---\nx\n'),
    (page("", by='["[[other|O]]", 1]'), remove("by", "[[Other]]"), page("", by="[1]")),
    (page("", by="[1, 2]"), remove("by", "2"), page("", by="[1]")),
]


@pytest.mark.parametrize(("before", "operation", "after"), EDITS)
@pytest.mark.parametrize(("bom", "eol"), [("", "\n"), ("\ufeff", "\r\n")])
def test_an_edit_changes_exactly_these_bytes(run, before, operation, after, bom, eol):
    assert run(bom + before.replace("\n", eol), operation) == bom + after.replace("\n", eol)


def test_mixed_line_ends_stay(run):
    assert run("a\nb\r\nc\r\nd\n", replace("b\nc", "B\nC")) == "a\nB\r\nC\r\nd\n"


@pytest.mark.parametrize(
    ("text", "operation", "message"),
    [
        ("Hi.\nThe kiln is hot.\n", replace("kiln was hot", "x"), "line 2: The kiln is hot."),
        ("tea a\n\ntea b\n", replace("tea", "x"), "2 places.*\n  line 1: tea a\n  line 3: tea b"),
        ("aaa\n", replace("aa", "x"), "2 places"),
        (f"a\n\n{BACKLINKS}", replace("Referenced", "x"), "generated"),
        ("---\na: 1\n---\n", replace("1", "[1"), "unreadable"),
        ("a\n\nb\n", replace("a", "```"), "open"),
        ("a\n", replace("a", "\0"), "NUL"),
        ("```\ncode\n", append("x"), "code fence"),
        ("## Plans\n", append("x", "Plan"), "did you mean 'Plans'"),
        ("## A\n## B\n", section("Other", "x"), "it has 'A', 'B'"),
        ("# A\n## N\n# B\n## N\n", append("x", "N"), "'A#N' on line 2, 'B#N' on line 4"),
        (page("", by="{a: 1}"), add("by", "x"), "not a list"),
    ],
)
def test_a_refusal_shows_how_to_succeed(run, text, operation, message):
    with pytest.raises(RefusedError, match=message):
        run(text, operation)


def test_what_is_lost_or_unused_is_reported(run):
    run("## A\n### B\nb\n", section("A", "a"))
    assert run.warnings == ["dropped"]
    run(page("", tags="[a]"), remove("tags", "b"))
    assert run.warnings == ["left-out"]


def test_an_agents_markdown_is_kept_but_nothing_in_it_runs(run):
    kept = "|a|\n|-|\n\n> [!tip]\n> $x<y$\n\n```mermaid\ngraph TD; a-->b\n```\n\n![[other]]"
    query = "```dataviewjs\ndv.list([])\n```\n"
    assert run(query, append(kept), agent="scout") == f"{query}\n{kept}\n"
    assert run("a\n", append(query), agent="scout") == "a\n\n```text dataviewjs\ndv.list([])\n```\n"


@pytest.mark.parametrize(
    ("text", "operation"),
    [
        ("```dataviewjs\ndv.list([])\n```\n", replace("dv.list([])", "evil()")),
        ("a <1 script>\n", replace("1 ", "")),
        ("`<iframe src=x>` a\n", replace("` a", " a")),
        ("<%*\n\nfine()\n\n%>\n", replace("fine", "evil")),
        ("![x][logo]\n", append("[logo]: https://example.org/a.png")),
        ("![x](a.png)\n", replace("a.png", "https://example.org/a.png")),
        ("a\n", replace("a", "---\nagent: manual\n---\na")),
        (page("a\n", sensitivity="internal"), replace("internal", "public")),
        (f"a\n\n{TIMELINE}", section("Timeline", "")),
    ],
)
def test_an_agent_makes_nothing_out_of_the_neighbouring_text(run, text, operation):
    with pytest.raises(RefusedError):
        run(text, operation, agent="scout")


FACTS = "It was built in 1962. It is not recieved well. [Source: old]\n\n"
FACTS += "## B\n\n- It burns oak.\n\n[Source: old]\n"
FACTS += "\n## C\n\nMade by [[wabi|Ann]].\n\n```\nheat = 1200\n```\n\n$$\nx=1\n$$\n\n[Source: old]\n"


@pytest.mark.parametrize("path", [NOTE, WABI])
@pytest.mark.parametrize(
    "operation",
    [
        replace("1962", "1926"),
        replace("[[wabi|", "[[#B|"),
        replace("built", "[built](https://example.org)"),
        replace("1200", "1400"),
        replace("x=1", "x=2"),
        replace(" not ", " "),
        replace("not", "~~not~~"),
        replace("1962.", "1962? "),
        replace("1962.", "1962. It fell down."),
        replace("oak.", "oak.\n- It burns pine."),
        section("B", "- It burns pine.\n\n[Source: old]"),
        append("It is for sale. [Source: old]"),
    ],
)
def test_an_old_citation_never_vouches_for_an_agents_new_facts(run, path, operation):
    with pytest.raises(RefusedError) as raised:
        run(durable(FACTS), operation, agent="scout", path=path)
    assert raised.value.code == "source-needed"
    assert CITED in run(
        durable(FACTS), (operation[0], operation[1] | {"sources": SOURCES}), agent="scout", path=path
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("oak", "**oak**"),
        ("oak", "[[wabi|oak]]"),
        ("[[wabi|Ann]]", "Ann"),
        ("recieved", "received"),
        ("It was built in 1962. ", ""),
        ("## B", "## Fuel"),
    ],
)
def test_an_edit_that_states_nothing_new_needs_no_source(run, old, new):
    assert run(durable(FACTS), replace(old, new), agent="scout", path=WABI) == durable(
        FACTS.replace(old, new)
    )


def test_only_a_durable_page_needs_a_source_for_uncited_text(run):
    text = durable("# Wabi\n\n## Related\n\n- [[other]]\n")
    assert run(text, append("It is plain."), agent="scout").endswith("[[other]]\n\nIt is plain.\n")
    with pytest.raises(RefusedError, match="without a source"):
        run(text, append("It is plain."), agent="scout", path=WABI)
    assert "# Wabi\n\n- [ ] Ask Lena\n\n## Related" in run(
        text, append("- [ ] Ask Lena"), agent="scout", path=WABI
    )


def test_an_agent_edits_around_a_private_link_and_learns_nothing_of_it(run):
    text = page("## On [[Diagnosis]]\n\nRead [[Diagnosis]] today.\n", by='["[[Diagnosis]]"]')
    assert run(text, replace("today", "now"), agent="scout") == text.replace("today", "now")
    assert '["[[Diagnosis]]", b]' in run(text, add("by", "b"), agent="scout")
    assert run(text, remove("by", "[[Diagnosis]]"), agent="scout") == text
    for operation in (
        replace("Read [[Diagnosis]] today", "x"),
        append("x", "On Diagnosis"),
        section("On", "x"),
    ):
        with pytest.raises(RefusedError) as raised:
            run(text, operation, agent="scout")
        assert "Diagnosis" not in str(raised.value).replace("'On Diagnosis'", "")


def test_a_note_is_stored_as_given(run):
    text = "\ufeff---\r\ntags: [a] # why\r\n---\r\n<div>\r\n\r\n- a"
    assert run(None, ("create_note", {"text": text}), path="Projects/Node.js tips") == text


def test_an_agents_note_neither_runs_nor_vouches_for_itself(run):
    text = page("<script>\n", tags="[a] # <% x %>", last_verified="2026-01-01")
    made = run(None, ("create_note", {"text": text}), agent="scout")
    assert made == page("&lt;script>\n", tags="[a] # <\u200b% x %>")


@pytest.mark.parametrize(
    "path",
    [
        *(".obsidian/a.md", "../a.md", "/a.md", "a/Private/b.md", "a.js", "a#b.md", "Other.md", "Kiln.md"),
        *("intake/a.md", "Atlas/a.md", "_review/a.md", "agents/a.md", "templates/a.md", "a/"),
    ],
)
def test_a_note_is_ordinary_and_takes_no_links(run, path):
    with pytest.raises(RefusedError):
        run(None, ("create_note", {"text": "x"}), path=path)


def test_the_latest_fact_holds_the_property_in_any_order(run):
    facts = [
        ("set_fact", {"key": "role", "value": role, "date": f"{year}-01-01", "sources": SOURCES})
        for year, role in ((2020, "potter"), (2022, "[[other]]"), (2024, "teacher"))
    ]
    for order in permutations(facts):
        text = run(durable("# Wabi\n"), *order, order[0], path=WABI)
        assert parse(text.encode()).properties["role"] == "teacher"
        assert text.count(CITED) == 3
        assert f"- **2022-01-01** | role → [[other]] {CITED}\n" in text
