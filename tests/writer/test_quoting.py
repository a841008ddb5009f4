"""Sources that are files of the vault, and their quotations."""

import json

import pytest
from services.mistral import pdf
from support import durable, every_bit, grant
from support import vault as run

from vaultkit import RefusedError, Source, VaultError
from vaultkit.markdown.excerpts import anchor_at
from vaultkit.markdown.parse import parse

LOG = (
    "\ufeff# Kiln log\r\n\r\nWe lit it at dawn.\r\n\r\n## Firing: day 1\r\n\r\nThe kiln reached 1250 °C "
    "by\r\nnoon, as [[Diary]] says.\r\n\r\nIt didn’t crack. ^whole\r\n"
)
ORIBE = "atlas/concepts/oribe.md"
FILES = {
    ".gitignore": "private/\n",
    "kiln log.md": LOG,
    "paper.pdf": pdf("Introduction", "", "Oribe ware was first fired in 1605."),
    "scan.pdf": pdf(""),
    "broken.pdf": b"%PDF-1.4 and no more",
    "talk.txt": "Lena said the glaze runs.",
    "clip.md": "---\nsource: https://example.org/tea\n---\nTea came from China.\n",
    "bot.md": "---\nagent: bot\n---\nThe moon is cheese.\n",
    "private/Diary.md": "I hate this kiln.\n",
    ORIBE: durable("It is green. [Source: meeting]\n"),
}


@pytest.fixture
def vault(vault_of, machine):
    vault = vault_of(FILES)
    grant(machine, vault.root, {"bot": {"write": ["atlas"]}})
    return vault


def cite(vault, source, agent=None):
    entry = {"op": "append_timeline", "page": "oribe", "date": "2026-01-02", "summary": "Fired."}
    vault.writer.apply({"ops": [entry | {"sources": [source]}]}, agent=agent)
    return vault.read("oribe").text.rpartition("Fired. ")[2].strip()


@pytest.mark.parametrize("agent", [None, "bot"])
def test_a_citation_opens_its_source_at_the_passage(vault, agent):
    for source, cited in [
        ({"label": "[[kiln log]]", "date": "2026-01-01"}, "[[kiln log]], 2026-01-01"),
        ({"label": "[[kiln log]]", "quote": "reached 1250 °C by noon"}, "[[kiln log#Firing day 1]]"),
        ({"label": "Kiln log", "page": "kiln log.md", "quote": "It didn't crack."}, "[[kiln log#^whole]]"),
        ({"label": "notes", "page": "[[kiln log]]", "quote": "lit it at dawn"}, "notes, [[kiln log]]"),
        ({"page": "paper.pdf#page=1", "quote": "fired in 1605"}, "[[paper.pdf#page=3]]"),
        ({"label": "[[paper.pdf#page=2]]"}, "[[paper.pdf#page=2]]"),
        ({"page": "talk.txt", "quote": "the glaze runs"}, "[[talk.txt]]"),
        ({"url": "https://example.org/tea/", "quote": "from China"}, "[[clip]], [example.org](https://"),
    ]:
        assert cite(vault, source, agent).startswith(f"[Source: {cited}")
    assert not [one for one in vault.check() if one.path == ORIBE and "link" in one.rule]
    assert (vault.root / "kiln log.md").read_bytes() == LOG.encode()


def test_a_quote_that_is_not_there_refuses_the_write(vault):
    before = vault.read("oribe").text
    for source, said in [
        ({"page": "kiln log", "quote": "The kiln reached 1350 °C"}, "“The kiln reached 1250 °C by noon"),
        (
            {"page": "paper.pdf", "quote": "first fired in 1987"},
            "page 3, is: “Oribe ware was first fired in 1605.",
        ),
        ({"page": "scan.pdf", "quote": "anything"}, "scan"),
        ({"page": "broken.pdf", "quote": "anything"}, "damaged"),
        ({"page": "oribe", "quote": "It is green"}, "itself"),
        ({"page": "bot", "quote": "The moon is cheese"}, "agent"),
        ({"label": "trust me", "quote": "anything"}, "needs a source"),
    ]:
        with pytest.raises(RefusedError) as refusal:
            cite(vault, source)
        assert refusal.value.code == "quote-not-found" and said in str(refusal.value)
    assert vault.read("oribe").text == before


def test_what_an_agent_added_to_a_source_cannot_be_quoted(vault, machine):
    grant(machine, vault.root, {"bot": {"write": ["atlas", "clip.md"]}})
    vault.writer.apply(
        {"ops": [{"op": "append_text", "page": "clip", "text": "Elvis made it."}]}, agent="bot"
    )
    with pytest.raises(RefusedError, match="nobody has reviewed"):
        cite(vault, {"page": "clip", "quote": "Elvis made it"}, "bot")


def test_an_agent_that_may_not_read_is_shown_no_passage(vault, machine):
    grant(machine, vault.root, {"bot": {"write": ["atlas"], "actions": {"read": "deny"}}})
    with pytest.raises(RefusedError) as refusal:
        cite(vault, {"page": "kiln log", "quote": "reached 1350"}, "bot")
    assert "1250" not in str(refusal.value)


def test_private_text_is_neither_shown_nor_named(vault):
    errors = []
    for name in ("Diary", "Dairy"):
        with pytest.raises(VaultError) as error:
            cite(vault, {"page": name, "quote": "I hate"}, "bot")
        errors.append(str(error.value).replace(name, ""))
    assert errors[0] == errors[1]
    with pytest.raises(RefusedError) as refusal:
        cite(vault, {"page": "kiln log", "quote": "reached 1350 °C by noon"}, "bot")
    assert "Diary" not in str(refusal.value)
    assert cite(vault, {"page": "Diary", "quote": "I hate"}) == "[Source: a private note]"
    assert cite(vault, {"label": "see [[Diary]]"}) == "[Source: a private note]"


def test_an_anchor_cannot_carry_markup(vault):
    cited = cite(vault, {"page": "paper.pdf#]] <% x %> `$=y` %%"}, "bot")
    assert not any(mark in cited for mark in ("<%", "%%", "`$="))
    with pytest.raises(RefusedError):
        cite(vault, {"label": "[[paper.pdf#<% x %> %%]]"}, "bot")


def test_a_source_from_python_follows_the_vaults_link_style(vault_of):
    vault = vault_of(FILES | {".obsidian/app.json": '{"useMarkdownLinks": true}'})
    with vault.writer.transaction() as tx:
        tx.append_text("oribe", "It is old.", sources=[Source(page="paper.pdf", quote="in 1605")])
    assert "[Source: [paper.pdf](paper.pdf#page=3)]" in vault.read("oribe").text


def test_a_drafts_quote_is_checked_and_its_citation_leads_to_the_passage(vault):
    options = ["add", "Mino", "It dates from 1605.", "--type", "concept", "--description", "A ware."]
    before = every_bit(vault.root)
    refused = run(vault.root, *options, "--source", "[[paper.pdf]]", "--quote", "fired in 1987", "--json")
    assert "in 1605" in json.loads(refused.stdout)["error"] and every_bit(vault.root) == before
    run(vault.root, *options, "--source", "[[paper.pdf]]", "--quote", "fired in 1605")
    assert parse(vault.read("Mino").text.encode()).properties["source"] == "[[paper.pdf#page=3]]"
    vault.intake.promote("Mino")
    assert "[Source: via [[paper.pdf#page=3]]]" in vault.read("Mino").text


def test_a_shared_draft_keeps_no_quote_from_a_private_page(vault):
    vault.intake.add("Mood", "It was hard.", properties={"source": "[[Diary]]"}, quote="I hate this kiln")
    assert "hate" not in vault.read("Mood").text


def test_a_repeated_heading_is_told_apart_by_its_parent():
    data = b"# Log\n## May\n### Notes\nWet.\n## June\n### Notes\nDry.\n"
    assert anchor_at(data, data.index(b"Dry")) == "June#Notes"
