import pytest
from hypothesis import given
from hypothesis import strategies as st

from vaultkit.errors import VaultError
from vaultkit.markdown.editing.citations import cite
from vaultkit.markdown.parse import parse

FACT = "Tea came to Japan from China."
SOURCE = "[Source: via meeting, 2026-02-26]"
STATUS = "https://x.com/someone/status/123"
GENERATED = f"<!-- vault:x -->\n{FACT}\n<!-- /vault:x -->"
TIMELINE = "---\n\n## Timeline\n\n"


def uncited(text):
    return [(spot.line, spot.what) for spot in parse(text.encode()).uncited]


@pytest.mark.parametrize(
    "text",
    [
        f"{FACT} [Source: [a](https://example.org), [[b]]]",
        f"{FACT}\n[SOURCES: a; b]",
        f"{FACT} [Source: a](https://example.org)",
        f"{FACT}[^1]\n\n[^1]: A book about all this.",
        f"{FACT}^[A book]",
        f"{FACT}\n\n- {FACT}\n\n---\n\n*{SOURCE}*",
        f"- {FACT}\n- {FACT} {SOURCE}",
        f"# {FACT}\n\n```\n{FACT}\n```\n\n$$\n{FACT}\n$$\n\n> [!note]\n> {FACT}\n\n|{FACT}|\n|-|",
        f"%%\n{FACT}\n\n{FACT}\n%%\n\n<!-- {FACT} -->\n\nx %% {FACT} %%",
        GENERATED,
        "- [[a]]\n- [[b]] (taught by him (once) in Sakai)\n  - [c](c), https://example.org and [[d]]",
        "See also [[a]] and [[b]].\n\nFurther reading: [[a]], [[b]]\n\n![[a.png]] ![a b c](b.png)",
        f"- [ ] {FACT}\n- [x] {FACT}\n\nThe three main schools are:\n\nDraft\n\n#a #b #c\n\n^an-id",
    ],
)
def test_what_needs_no_more_citation(text):
    assert uncited(text) == []


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (f"{FACT} {SOURCE}\n\n{FACT}", [(3, "paragraph")]),
        (f"{FACT}\n\n{FACT} {SOURCE}", [(1, "paragraph")]),
        (f"{FACT}\n\n## Next\n\n{SOURCE}\n\n{FACT}", [(1, "paragraph"), (7, "paragraph")]),
        (f"{FACT} `{SOURCE}` [Source: ] [^undefined] %% {SOURCE} %%", [(1, "paragraph")]),
        (f"- [[a]]\n  - {FACT}\n- {FACT}", [(1, "list")]),
        ("[[Rikyū]] taught [[Oribe]].\n\n茶は中国から伝わった。", [(1, "paragraph"), (3, "paragraph")]),
        (f"\n{TIMELINE}- **2026-01-01** | A. {SOURCE}\n- **2026-01-02** | Met.", [(7, "timeline entry")]),
        (f"{FACT}\n\n<!-- timeline -->\n- **2026-01-01** | {FACT}\n\n{SOURCE}", [(1, "paragraph")]),
    ],
)
def test_what_is_uncited(text, found):
    assert uncited(text) == uncited("\ufeff" + text.replace("\n", "\r\n")) == found


def test_a_finding_keeps_its_key_through_renames_and_shifts():
    before, after = parse(b"He met [[a]] in *Sakai*."), parse(b"# T\n\nHe met [b](x/b.md) in\r\n*Sakai*.")
    assert (
        before.uncited[0].key.split() == after.uncited[0].key.split() == ["He", "met", "\1", "in", "Sakai."]
    )


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (f"She tweeted that it rains. {SOURCE}", [1]),
        ("In a tweet, he agreed.\n\nHe posted on X that it was so.\n\n彼はそうツイートした。", [1, 3, 5]),
        ("She tweeted it. https://x.com/someone https://box.com/a/status/1", [1]),
        (f"She tweeted it. [Source: [X]({STATUS})]", []),
        (f"She tweeted it.[^t]\n\n[^t]: {STATUS}", []),
        (f"She tweeted it.\n\n[Source: {STATUS}]\n\nHe tweeted back.", [5]),
        ("A tweet is short. He wrote on X-rays. `she tweeted`", []),
    ],
)
def test_a_reported_tweet_needs_its_url(text, lines):
    assert [spot.line for spot in parse(text.encode()).bare_tweets] == lines


@pytest.mark.parametrize(
    ("text", "faults"),
    [
        (f"{TIMELINE}- **2026-01-01** | A\n  {FACT}\n  - more\n\n{SOURCE}\n\n[^1]: {FACT}", {}),
        (
            f"<!-- timeline -->\n## Timeline\n- **1 May 2026** | A\n{GENERATED}",
            {},
        ),
        (f"---\n\n{FACT}\n\n## Timeline\n\n{FACT}", {}),
        (f"{TIMELINE}- **2026-01-01** | A\n\n## Related\n\n- [[a]]", {}),
        ("## Timeline\n- **2026-01-01** | A", {3: "no separator"}),
        ("text\n---\n## Timeline\n- **2026-01-01** | A", {5: "no separator"}),
        (f"{TIMELINE}{TIMELINE}", {7: "second"}),
        (
            f"{TIMELINE}- 2026-01-01 A\n- **2026-02-30** | A\n- **3/4/2026** | A",
            {7: "DATE", 8: "date", 9: "date"},
        ),
        (f"{TIMELINE}- **2026-01-01** | A\n\n{FACT}", {9: "loose"}),
    ],
)
def test_timeline_faults(text, faults):
    found = parse(f"# T\n\n{text}".encode()).timeline_faults
    assert [spot.line for spot in found] == list(faults)
    assert all(faults[spot.line] in spot.what for spot in found)


@pytest.mark.parametrize(
    "wanted",
    [
        f"{FACT}\n\n{FACT}\n«\n{SOURCE}\n»\n[[a]]\n",
        f"{FACT}\n«\n{SOURCE}\n\n»## Next\n{FACT}«\n\n{SOURCE}»",
        f"- {FACT}\n\n  ```\n  code\n  ```\n\n^id\n«\n{SOURCE}\n»\n%% c %%\n",
        f"{FACT} %% a\n\nb %%\n«\n{SOURCE}\n\n»<!-- vault:x -->\n{FACT}\n<!-- /vault:x -->\n",
        f"{FACT} {SOURCE}\n",
    ],
)
@pytest.mark.parametrize("eol", ["\n", "\r\n"])
def test_cite_adds_one_line_a_section(wanted, eol):
    pieces = wanted.replace("\n", eol).replace("»", "«").split("«")
    assert cite("".join(pieces[::2]).encode(), SOURCE).decode() == "".join(pieces)


def test_cite_refuses_what_is_no_citation():
    with pytest.raises(VaultError, match="Source"):
        cite(FACT.encode(), "a meeting")


def assert_cites_by_inserting(data):
    cited = cite(data, SOURCE)
    before, after = parse(data), parse(cited)
    remaining = iter(cited.splitlines())
    assert all(line in remaining for line in data.splitlines())
    assert not after.uncited
    assert (after.blocks, list(map(str, after.links))) == (before.blocks, list(map(str, before.links)))
    assert [heading.text for heading in after.headings] == [heading.text for heading in before.headings]
    assert len(after.timeline_faults) == len(before.timeline_faults)


LINES = [
    FACT,
    f"- {FACT}",
    f"  {FACT}",
    f"    {FACT} [[a]]",
    "",
    "",
    "# H",
    "---",
    "## Timeline",
    "^id",
    "```",
]
LINES += [
    "%%",
    f"{FACT} %%",
    "$$",
    "> q",
    "<!--",
    "-->",
    "<!-- vault:x -->",
    "<!-- /vault:x -->",
    "[r]: a",
    "[r]",
]


@given(st.lists(st.sampled_from(LINES), max_size=12), st.sampled_from(["\n", "\r\n"]))
def test_cite_only_inserts_and_leaves_nothing_uncited(lines, eol):
    assert_cites_by_inserting(eol.join(lines).encode())


def test_real_pages_can_be_cited(real_vault):
    files = sorted(real_vault.rglob("*.md"))
    for file in files[:: len(files) // 100 + 1]:
        assert_cites_by_inserting(file.read_bytes())
