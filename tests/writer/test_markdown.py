"""Operations keep Markdown as it is given, and say what they defuse or drop."""

import re
from contextlib import suppress

import pytest
from support import configure, draft, durable, every_bit, files_in, repository, write

from vaultkit import RefusedError, Vault, VaultError
from vaultkit.markdown.editing.layout import layout
from vaultkit.markdown.parse import parse
from vaultkit.markdown.reading.addresses import addresses
from vaultkit.markdown.reading.body import read_body
from vaultkit.markdown.reading.frontmatter import read_frontmatter

LOG = [{"label": "kiln log", "date": "2026-03-01"}]
CITED = "[Source: kiln log, 2026-03-01]"
KILN = "atlas/concepts/kiln.md"

MARKDOWN = [
    "```sh\nkilnlog --probe 2 > firing.csv\n\n\n# done <b>\n```",
    "````md\n```dataview\nLIST\n```\n````",
    "| Hour | Heat |\n|---|--:|\n| 12<br>13 | [[clay\\|Clay]] ![[bowl.png\\|90]] |",
    "- one thing here\n\t- below it\n\n1. first of all",
    "- [ ] stack the wood 📅 2026-03-02\n- [x] sweep",
    "> [!warning]- Hot\n> Stay back from the door.",
    "$$\n\\sum_{i<n} a_i\n$$",
    "```mermaid\ngraph TD\n  A[Load<br>it] --> B{Hot?}\n```",
    "![[bowl.png|100]]",
    "![a bowl|90](bowl.png)",
    "![[clay#Step 1: dig]]",
    "The heat is kept even. ^even",
    "| a |\n|---|\n| b |\n\n^table",
    "%% ask about `probe`\n\nand more %%",
    "<!-- a remark -->",
    "[^1]: Leach: A Potter's Book",
    "### Small heading",
    "heat:: 1280",
]
PROSE = (
    "It needs $a<b$, `<i> && x`, ==care==, <kbd>Ctrl</kbd>, [[Clay|clay]], [it](<clay.md>), $5 or $6, #tea, "
    "[a guide](https://example.org/a_(b)), <https://example.org>, www.example.org and a@example.org.[^1] So."
)
ACTIVE = [
    "```dataview\nLIST FROM #tea\n```",
    "<iframe src='https://example.org/map'></iframe>",
    "![map](https://example.org/map.png)",
    "Made <% tp.date.now() %> by `= this.author` here. [Source: a]",
    "It is so, they say. <!-- vault:ignore uncited -->",
    "Open [it](obsidian://open?file=a) now. [Source: a]",
    "It is old. [Source: [site](https://example.org/old)]",
]


@pytest.fixture
def opened(vault_of):
    def opened(body="# Kiln\n", **more):
        clay = durable("# Clay\n\n## Step 1: dig\n")
        vault = vault_of({KILN: durable(body), "atlas/clay.md": clay, "bowl.png": ""} | more)
        configure(vault.root, agents={"scout": {"write": ["atlas"]}})
        return vault

    return opened


def apply(vault, op, agent="scout", **given):
    return vault.writer.apply({"ops": [{"op": op, **given}]}, agent=agent)


def rewrite(vault, *paragraphs, agent="scout", read="kiln", **section):
    revision, sections = vault.read(read, agent=agent).revision, [{"paragraphs": paragraphs, **section}]
    return apply(vault, "set_compiled_truth", agent, page="kiln", revision=revision, sections=sections)


def cited(text):
    return {"text": text, "sources": LOG}


def body(vault, path=KILN):
    data = (vault.root / path).read_bytes()
    return data[read_frontmatter(data).body_start :].decode()


def told(result, rule):
    return [one.message for one in result.findings if one.rule == rule]


@pytest.mark.parametrize("agent", [None, "scout"])
def test_every_way_of_writing_keeps_markdown(opened, agent):
    vault, whole = opened(), "\n\n".join([PROSE, *MARKDOWN])
    paragraphs = [cited(text) for text in [PROSE, *MARKDOWN]]
    new = {"type": "concept", "title": "Ash", "description": "Grey", "paragraphs": paragraphs}
    results = {
        KILN: rewrite(vault, *paragraphs, agent=agent),
        "atlas/concepts/ash.md": apply(vault, "create_entity", agent, **new),
        "agents/scout.md": vault.agents.save_state("scout", whole),
    }
    for result in (vault.intake.add("Flux", whole, agent=agent), vault.intake.observe(whole, agent=agent)):
        results[result.changed[0]] = result
    for path, result in results.items():
        assert not told(result, "defused")
        assert PROSE in body(vault, path)
        assert [text for text in MARKDOWN if f"\n\n{text}\n" not in body(vault, path)] == []


@pytest.mark.parametrize("text", [text for text in MARKDOWN if not text.startswith("[^")])
def test_a_timeline_entry_keeps_it_indented(opened, text):
    vault, indented = opened(), re.sub(r"(?m)^(?=.)", "  ", text)
    for _ in range(2):
        apply(
            vault, "append_timeline", page="kiln", date="2026-03-01", summary="Lit.", detail=text, sources=LOG
        )
    assert body(vault).count(f"- **2026-03-01** | Lit. {CITED}\n") == 1
    assert f"\n{indented}\n" in body(vault)


@pytest.mark.parametrize(
    ("summary", "entry"),
    [
        ("See [it](https://example.org). ^a", f"See [it](https://example.org). {CITED} ^a"),
        ("Ran:\n```sh\nls\n```", f"Ran: {CITED}\n\n  ```sh\n  ls\n  ```"),
        ("| a |\n|---|\n| b |", f"{CITED}\n\n  | a |\n  |---|\n  | b |"),
    ],
)
def test_an_entrys_citation_harms_nothing(opened, summary, entry):
    vault = opened()
    apply(vault, "append_timeline", page="kiln", date="2026-03-01", summary=summary, sources=LOG)
    assert body(vault).endswith(f"- **2026-03-01** | {entry}\n")


def test_a_links_context_is_markdown(opened):
    vault = opened()
    result = apply(
        vault, "add_link", to="clay", context="[so](https://example.org) <img src=a>", **{"from": "kiln"}
    )
    assert body(vault).endswith("- [[clay]] ([so](https://example.org) &lt;img src=a>)\n")
    assert told(result, "defused") == ["HTML was made text"]


def test_a_block_that_is_given_in_pieces_is_cited_once_below(opened):
    vault = opened()
    rewrite(vault, cited("```\na"), cited("\nb\n```"), cited("- it is hot\n- it is long"), "^list")
    assert (
        body(vault)
        == f"# Kiln\n\n```\na\n\n\nb\n```\n\n{CITED}\n\n- it is hot\n- it is long\n\n^list\n\n{CITED}\n"
    )


@pytest.mark.parametrize("text", [*ACTIVE, "So. [Source: Nature]"])
@pytest.mark.parametrize("agent", [None, "scout"])
def test_what_acts_is_defused_in_every_operation_for_every_caller(opened, text, agent):
    vault, ash = opened(), "atlas/concepts/ash.md"
    result = rewrite(vault, cited(text), agent=agent)
    assert {one.line for one in result.findings if one.rule == "defused"} == {9}
    entity = {"type": "concept", "title": "Ash", "description": "Grey", "email": "ash@example.org"}
    for op, given in [
        ("append_timeline", {"page": "kiln", "date": "2026-03-01", "summary": text, "sources": LOG}),
        ("add_link", {"from": "kiln", "to": "clay", "context": text}),
        ("create_entity", entity | {"paragraphs": [cited(text)]}),
        ("create_entity", entity | {"paragraphs": [cited(f"More.\n\n{text}")]}),
    ]:
        assert told(apply(vault, op, agent, **given), "defused")
    for path in (KILN, ash):
        assert CITED in body(vault, path)
        assert " ".join(text.split()) not in " ".join(body(vault, path).split())


@pytest.mark.parametrize(
    "address", ["https://example.org/a_(b)", "[it](https://example.org/a)", "<https://example.org/a>"]
)
def test_an_address_in_an_agents_footnote_is_unverified(opened, address):
    vault, text = opened(), "It is very hot.[^1]\n\n[^1]: See {}, page 3."
    result = rewrite(vault, cited(text.format(address)))
    assert told(result, "defused") and f"See [Source: {address}, unverified], page 3." in body(vault)
    assert [one.unverified for one in addresses(read_body(body(vault).encode()))] == [True]
    assert parse(body(vault).replace(CITED, "").encode()).evidence[:2] == (1, 0)
    assert parse(body(vault).encode()).evidence.urls == 0
    assert not told(rewrite(vault, cited(text.format(address)), agent=None), "defused")
    assert f"See {address}, page 3." in body(vault)


def test_a_citation_in_the_text_is_no_source(opened):
    with pytest.raises(RefusedError, match="uncited"):
        rewrite(opened(), "It is very hot. [Source: Nature]", agent=None)


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("| a |\n|---|\n| b |", f"| a |\n|---|\n| b |\n\nFor the block above: {CITED}"),
        ("- it burns oak wood\n- it is long", f"- it burns oak wood {CITED}\n- it is long {CITED}"),
        ("It burns oak wood. ^oak", f"It burns oak wood. {CITED} ^oak"),
    ],
)
def test_a_source_vouches_for_no_other_passage(opened, text, stored):
    old = "Nobody says who built it."
    vault = opened(**{KILN: durable(f"# Kiln\n\n{old}\n", email="kiln@example.org")})
    entity = {"type": "concept", "title": "Kiln", "description": "Hot", "email": "kiln@example.org"}
    for change in (
        lambda: rewrite(vault, old, cited(text)),
        lambda: rewrite(vault, cited(f"{old}\n\n{text}")),
        lambda: apply(vault, "create_entity", **entity, paragraphs=[cited(text)]),
    ):
        change()
        assert body(vault) == f"# Kiln\n\n{old}\n\n{stored}\n"
        rewrite(vault, old)


def test_a_whole_page_with_sources_is_cited_only_where_it_changed(opened):
    vault = opened(SECTIONS)
    rewrite(vault, cited(vault.read("kiln").text.replace("Three", "Four")))
    assert body(vault) == SECTIONS.replace("Three days.", f"Four days. {CITED}")


@pytest.mark.parametrize(
    ("agent", "more", "stays"),
    [("scout", ["It is long."], False), ("scout", [], True), (None, ["So."], True)],
)
def test_an_old_check_does_not_vouch_for_an_agents_new_text(opened, agent, more, stays):
    vault = opened(**{KILN: durable("# Kiln\n\nHot.\n\nOld.\n", Last_Verified="2026-03-01")})
    result = rewrite(vault, "Hot.", *map(cited, more), agent=agent)
    assert (vault.read("kiln").confidence is not None) == stays
    assert ("2026-03-01" in str(told(result, "dropped"))) != stays


@pytest.mark.parametrize("eol", ["\n", "\r\n"])
def test_what_the_owner_had_is_given_back_in_any_order(opened, eol):
    vault = opened(**{KILN: durable("# Kiln\n\n" + "\n\n".join(ACTIVE) + "\n").replace("\n", eol)})
    assert rewrite(vault, cited("It is new here."), *reversed(ACTIVE)).findings == ()
    expected = "\n\n".join(["# Kiln", f"It is new here. {CITED}", *reversed(ACTIVE)]) + "\n"
    assert body(vault) == expected.replace("\n", eol)


def test_the_owners_markup_stays_in_a_sentence_that_changes(opened):
    old = "It takes <span class='n'>three</span> days, `= this.fuel`. [Source: [a](https://example.org)]"
    vault, new = opened(f"# Kiln\n\n{old}\n"), old.replace("three", "four")
    with pytest.raises(RefusedError, match="uncited"):
        rewrite(vault, new)
    assert rewrite(vault, cited(new)).findings == ()
    assert body(vault) == f"# Kiln\n\n{new} {CITED}\n"


@pytest.mark.parametrize(
    ("old", "new", "live"),
    [
        ("```html\n<iframe src=a>\n```", "<iframe src=a>", "<iframe"),
        ("```dataviewjs\ndv.a()\n```", "```dataviewjs\ndv.b()\n```", "```dataviewjs"),
        ("It is so. <!-- vault:ignore uncited -->", "It is not. <!-- vault:ignore uncited -->", "<!-- vault"),
        (
            "<!-- vault:ignore uncited -->\nIt is so.",
            "<!-- vault:ignore uncited -->\nIt is not.",
            "<!-- vault",
        ),
        (
            "So. [Source: https://example.org]",
            "So. [Source: https://example.org]\n\nOr. [Source: https://example.org]",
            "Or. [Source: https://example.org]",
        ),
        ("", "So. [Source: a](https://example.org)", "[Source: a]("),
    ],
)
def test_the_owners_markup_cannot_be_put_to_another_use(opened, old, new, live):
    vault = opened(f"# Kiln\n\n{old}\n")
    assert told(rewrite(vault, cited(new)), "defused")
    assert live not in body(vault)


@pytest.mark.parametrize(
    "text",
    [
        "```\nopen",
        "%% open",
        "---\n\n## Timeline\n\n- **2020-01-01** | Made up.",
        "<!-- timeline -->",
        "<!-- vault:backlinks -->\nx\n<!-- /vault:backlinks -->",
        "## Related\n\n- [[clay]]",
    ],
)
@pytest.mark.parametrize("agent", [None, "scout"])
def test_text_that_would_change_the_pages_structure_is_refused(opened, text, agent):
    vault = opened()
    before = every_bit(vault.root)
    with pytest.raises(RefusedError):
        rewrite(vault, cited(text), agent=agent)
    with pytest.raises(RefusedError):
        apply(
            vault,
            "create_entity",
            agent,
            type="concept",
            title="A",
            description="B",
            paragraphs=[cited(text)],
        )
    assert every_bit(vault.root) == before


@pytest.mark.parametrize(
    "text",
    [
        "<div>\n<!-- timeline -->",
        "<div>\n## Timeline\n- **2020-01-01** | Made up.",
        "---\nlast_verified: 2026-03-01\n---",
    ],
)
def test_defusing_lays_no_forgery_bare(opened, text):
    vault = opened(**{KILN: "Old.\n"})
    with suppress(RefusedError):
        rewrite(vault, cited(text))
        rewrite(vault, cited(text.replace("-", "\1-", 1)))
    data = (vault.root / KILN).read_bytes()
    assert layout(data).timeline is None and "last_verified" not in read_frontmatter(data).properties


def test_a_rewritten_draft_is_no_longer_verified(opened):
    vault = opened(**{"intake/own.md": draft("Own", agent="scout", last_verified="2026-03-01")})
    sections = [{"paragraphs": ["Something else."]}]
    result = apply(
        vault, "set_compiled_truth", page="own", sections=sections, revision=vault.read("own").revision
    )
    assert vault.read("own").confidence is None and "last_verified" in str(told(result, "dropped"))


def test_a_rewrite_names_the_links_and_sentences_that_it_loses(vault_of):
    text = "## Old name\n\nIt is hot. Ann keeps the key. It is long. ^heat\n"
    vault = vault_of({"kiln.md": text, "note.md": "[[kiln#Old name]] [[kiln#^heat]]\n"})
    result = rewrite(vault, "It is hot. It is long.", heading="New name", agent=None)
    assert len(told(result, "broken-anchor")) == 2
    assert "'Ann keeps the key.'" in str(told(result, "dropped")) and "Old name" in str(
        told(result, "dropped")
    )


@pytest.mark.parametrize(
    "text", ["\ufeffOne.\r\n\nTwo.", "\n\nOne.\n\n\n```\nopen\n\n", "\ufeff# A\n- b\n  \n"]
)
def test_an_oddly_saved_page_that_is_given_back_does_not_change(vault_of, text):
    vault = vault_of({"kiln.md": text})
    assert rewrite(vault, vault.read("kiln").text, agent=None) == (None, (), ())


def test_a_whole_page_can_be_given_back(opened):
    vault = opened("# Kiln\nIt is hot. [Source: a]\n\n## Related\n\n- [[clay]]\n\n## Use\n\nDaily.\n")
    apply(vault, "append_timeline", page="kiln", date="2026-03-01", summary="Lit.", sources=LOG)
    apply(vault, "add_link", to="kiln", **{"from": "clay"})
    text = vault.read("kiln").text
    for given in ([text], text.split("\n\n")):
        assert (rewrite(vault, *given).findings, vault.read("kiln").text) == ((), text)


SECTIONS = (
    "# Kiln\n\n## Building\n\nIt was dug.\n\n### Firing\n\nThree days.\n\n## Repairs\n\nThe arch fell.\n"
)


def test_a_rewrite_names_what_it_drops(opened):
    vault = opened(
        SECTIONS.replace("It was dug.", "It was dug.\n\n![[bowl.png]]\n\n- oak wood\n- pine\n- red cedar")
    )
    result = rewrite(vault, cited("It was dug out.\n\n- oak wood\n- red cedar"), heading="Building")
    assert sorted(one.removeprefix("the rewrite removed ") for one in told(result, "dropped")) == [
        "'![[bowl.png]]'",
        "'- pine'",
        "the section 'Firing'",
        "the section 'Repairs'",
    ]


def test_the_revision_of_a_section_rewrites_that_section_alone(opened):
    vault = opened(SECTIONS)
    rewrite(vault, cited("Four days."), read="kiln#Firing", heading="Firing")
    assert body(vault) == SECTIONS.replace("Three days.", f"Four days. {CITED}")
    before, revision = every_bit(vault.root), vault.read("kiln#Firing", agent="scout").revision
    for attempt in (
        lambda: rewrite(vault, cited("All new."), read="kiln#Firing"),
        lambda: rewrite(vault, cited("All new."), read="kiln#Firing", heading="Repairs"),
        lambda: apply(vault, "delete", page="kiln", revision=revision),
    ):
        with pytest.raises(RefusedError, match="for a part of"):
            attempt()
    assert every_bit(vault.root) == before
    assert apply(
        vault, "set_frontmatter_field", page="kiln", key="description", value="A", revision=revision
    ).commit


def test_only_the_last_part_of_a_long_page_gives_its_whole_revision(opened):
    from vaultkit.server.actions import call
    from vaultkit.server.actions.declaration import Caller

    vault = opened("# Kiln\n\n" + "".join(f"## Day {n}\n\n{'Hot ' * 250}\n\n" for n in range(30)))
    caller = Caller(vault, "scout", "mcp")

    def read(offset):
        return call(caller, "read", {"page": "kiln", "offset": offset})

    first = read(0)
    last = read(first["next_offset"])
    request = {"op": "set_compiled_truth", "page": "kiln", "sections": [{"paragraphs": [cited("Short.")]}]}
    for part in (first, read(29_000), read(48_000)):
        with pytest.raises(RefusedError, match="for a part of"):
            call(caller, "apply", {"ops": [request | {"revision": part["revision"]}]})
    assert call(caller, "apply", {"ops": [request | {"revision": last["revision"]}]})["status"] == "done"


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("last_verified", "2026-03-01"),
        ("Last_Verified", "2026-03-01"),
        ("SOURCE_STATUS", "verified"),
        ("merged_source_status", "verified"),
        ("completeness", 1),
        ("Status", " Final"),
        ("status", ["final"]),
        ("promoted_from", "intake/a.md"),
        ("promoted_date", "2026-03-01"),
    ],
)
def test_an_agent_cannot_vouch_for_a_draft(opened, key, value):
    vault = opened(**{"intake/own.md": draft("Own", agent="scout")})
    revision = vault.read("own").revision
    with pytest.raises(RefusedError, match="vouches"):
        apply(vault, "set_frontmatter_field", page="own", key=key, value=value, revision=revision)


def test_a_new_draft_loses_what_vouches_for_it_and_the_agent_is_told(opened):
    vault = opened()
    text = "---\nAgent: manual\nagent: x\nLast_Verified: 2026-03-01\nstatus: Final\nk: <% a %>\n---\n<hr>\n"
    given = {"title": "Ash", "text": text, "properties": {"completeness": 1, "Promoted_From": "a"}}
    receipt = vault.requests.submit("scout", "add", given)
    assert vault.pages(receipt.changed[0])[0].properties == {
        "k": "<\u200b% a %>",
        "status": "draft",
        "agent": "scout",
    }
    left_out = {message.split("`")[1] for message in told(receipt, "left-out")}
    assert left_out >= {"Last_Verified", "status", "completeness", "Promoted_From"}
    assert len(told(receipt, "defused")) == 2


def test_an_agent_cannot_swap_the_address_that_was_verified(opened):
    vault = opened(**{"intake/own.md": draft("Own", agent="scout", source_status="verified")})
    with pytest.raises(RefusedError, match="was verified"):
        apply(vault, "set_frontmatter_field", page="own", key="source_url", value="https://example.org")


@pytest.mark.parametrize("split", [False, True], ids=["whole", "in cited paragraphs"])
def test_real_pages_that_an_agent_gives_back_stay_as_they_are(real_copy, split):
    """Each gains a sentence, so that it is really rewritten. A large vault is sampled."""
    for file in real_copy.glob("*.md"):  # an agent can be granted only folders
        write(real_copy, {f"Top/{file.name}": file.read_bytes()})
    before, new = files_in(repository(real_copy, {})), "One sentence is new."
    pages = sorted(path for path in before if path.endswith(".md") and "/" in path and "/." not in f"/{path}")
    configure(real_copy, agents={"scout": {"write": sorted({path.split("/")[0] for path in pages})}})
    pages = [path for path in pages[:: len(pages) // 200 + 1] if not read_frontmatter(before[path]).error]
    refused = {}
    with Vault.open(real_copy) as vault, vault.writer.transaction(agent="scout") as tx:
        for path in pages:
            text = before[path][read_frontmatter(before[path]).body_start :].decode()
            given = [
                cited(one) if split else one
                for one in (text.split("\n\n") if split else [text])
                if one.strip()
            ]
            try:
                tx.set_compiled_truth(path, [{"paragraphs": [*given, new]}], revision=tx.revision(path))
            except VaultError as error:
                refused[path] = str(error)
    after, kept = files_in(real_copy), filled if split else bytes.rstrip
    added = re.compile(f"(?m)^(?:{re.escape(CITED)}|{new})".encode())
    damaged = [path for path in pages if kept(before[path]) != kept(added.sub(b"", after[path]))]
    print(f"{len(pages)} pages: {len(damaged)} damaged, {len(refused)} refused", *refused.values())
    assert damaged == [] and not told(tx.result, "defused") and not told(tx.result, "dropped")
    assert len(refused) <= len(pages) // 50


def filled(data):
    return [line for line in data.splitlines() if line.strip()]
