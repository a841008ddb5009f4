"""What a person named stays named, however a page is promoted."""

import json

import pytest
from support import draft, durable, every_bit, files_in, git, grant, page, write

from vaultkit import RefusedError, VaultError
from vaultkit.markdown.parse import parse

TEXT = "She fires celadon in Busan."
CONFLICT = "<<<<<<< HEAD\nIt is fired at cone 10.\n=======\nIt is fired at cone 6.\n>>>>>>> origin/main"


def text(vault, path):
    return (vault.root / path).read_bytes().decode()


def untitled(body, **properties):
    """A draft whose body is all of its text."""
    return draft("X", **properties).partition("# X")[0] + body


@pytest.mark.parametrize(
    ("name", "title", "stem"),
    [
        *(
            (name, "Lena Park", name)
            for name in (
                "Lena",
                "LENA park",
                "Le\u0301na",
                "レナ",
                "lena_v2",
                "1984",
                "Part 123456",
                "facade",
            )
        ),
        ("manual-wheel", "Kick wheel", "manual-wheel"),
        ("curator-notes", "Curator notes on clay", "curator-notes"),
        ("2011-03-11 Tōhoku", "2011-03-11 Tōhoku", "2011-03-11 Tōhoku"),
        ("2026-03-01 Lena Park", "Background", "2026-03-01 Lena Park"),
        *(
            (name, "Lena Park", "lena-park")
            for name in (
                *(
                    "Untitled",
                    "Untitled 2",
                    "無題のファイル 1",
                    "Sans titre",
                    "202603011215",
                    "202603011215 Lena",
                ),
                *("2026-03-01-lena", "curator-lena", "meeting-prep_lena", "lena-3fa9c2", "lena-park-123456"),
            )
        ),
    ],
)
def test_only_a_generated_name_yields_to_the_title(vault_of, name, title, stem):
    vault = vault_of({f"intake/{name}.md": draft(title), "day.md": f"[[{name}]]"})
    assert [one.to for one in vault.intake.triage().promoted] == [f"atlas/concepts/{stem}.md"]
    assert text(vault, "day.md") == (f"[[{name}]]" if stem == name else f"[[{stem}|{name}]]")


LINKS = {
    "[[Untitled]] [[Untitled|her]] [she](Untitled.md)": "[[lena|Untitled]] [[lena|her]] [she](lena.md)",
    "![[Untitled#Work]] [[Untitled#^a]]": "![[lena#Work|Untitled > Work]] [[lena#^a|Untitled > ^a]]",
    "| a |\n|---|\n| [[Untitled]] |\n": "| a |\n|---|\n| [[lena\\|Untitled]] |\n",
    '---\r\nwho: "[[Untitled]]" # her\r\n---\r\n': '---\r\nwho: "[[lena|Untitled]]" # her\r\n---\r\n',
    "[[intake/Untitled]] `[[Untitled]]`": "[[atlas/concepts/lena|intake/Untitled]] `[[Untitled]]`",
}


@pytest.mark.parametrize("how", ["triage", "promote", "tick", "merge"])
def test_links_of_every_kind_keep_their_words(vault_of, how):
    cards = [{"type": "text", "text": "[[Untitled]]"}, {"type": "file", "file": "intake/Untitled.md"}]
    files = {f"{at}.md": link for at, link in enumerate(LINKS)} | {"b.canvas": json.dumps({"nodes": cards})}
    agent = "stranger" if how == "tick" else "manual"
    files["intake/Untitled.md"] = draft("Lena", f"## Work\n\n{TEXT} ^a", agent=agent)
    vault = vault_of(files | ({"atlas/concepts/lena.md": durable()} if how == "merge" else {}))
    if how == "merge":
        vault.lifecycle.merge("atlas/concepts/lena.md", "Untitled")
    elif how == "promote":
        vault.intake.promote("Untitled")
    elif vault.intake.triage().held:
        review = "_review/pending.md"
        write(vault.root, {review: text(vault, review).replace("[ ] Promote", "[x] Promote")})
        vault.intake.triage()
    assert [text(vault, f"{at}.md") for at in range(len(LINKS))] == list(LINKS.values())
    card, file = json.loads(text(vault, "b.canvas"))["nodes"]
    assert (card["text"], file["file"]) == ("[[lena|Untitled]]", "atlas/concepts/lena.md")
    assert vault.check() == []


@pytest.mark.parametrize(
    ("note", "content", "link"),
    [
        ("References/Celadon.md", "Mine.", "[[Celadon]]"),
        (
            "A long way down/in the vault/celadon.md",
            "Mine.",
            "[[A long way down/in the vault/celadon|Celadon]]",
        ),
        ("Green.md", page("Mine.", aliases="[Celadon]"), "[[Green|Celadon]]"),
        ("Green.md", "# Celadon\n", "[[Green|Celadon]]"),
    ],
)
def test_a_draft_takes_no_links_from_a_note(vault_of, note, content, link):
    day = "[[Celadon]] and [[intake/Celadon|the draft]]"
    vault = vault_of({note: content, "day.md": day, "intake/Celadon.md": draft("Celadon")})
    (held,) = vault.intake.triage().held
    assert held.gates == ("no-duplicate",) and ("merge", note) in held.choices
    vault.intake.promote("intake/Celadon.md")
    assert text(vault, "day.md") == f"{link} and [[atlas/concepts/Celadon|the draft]]"
    assert [one.resolved for one in vault.links("day")] == [note, "atlas/concepts/Celadon.md"]


def test_a_merged_draft_leaves_its_namesakes_links_but_takes_those_to_its_own_headings(vault_of):
    files = {"References/Celadon.md": "Mine.", "a.md": "[[Celadon]]", "b.md": "[[Celadon#Iron|iron]]"}
    vault = vault_of(files | {"Glazes.md": "", "intake/Celadon.md": draft("Celadon", "## Iron\n\nA little.")})
    vault.lifecycle.merge("Glazes", "intake/Celadon.md")
    assert (text(vault, "a.md"), text(vault, "b.md")) == ("[[Celadon]]", "[[Glazes#Iron|iron]]")


def test_no_new_page_takes_the_links_to_an_alias_or_a_namesake(vault_of, machine, tmp_path):
    files = {"Deep/er/Green.md": page("", aliases="[Celadon]"), "Deep/er/Shino.md": ""}
    vault = vault_of(files | {"day.md": "[[Celadon]] [[Shino]]"})
    with pytest.raises(RefusedError, match=r"Green\.md already covers"):
        vault.intake.add("Celadon")
    vault.intake.add("Celadon", force=True)
    grant(machine, vault.root, {"scout": {"outbox": str(write(tmp_path / "out", {"Shino.md": TEXT}))}})
    vault.intake.triage()
    assert set(files_in(vault.root / "intake")) == {"celadon-2.md", "Shino-2.md"}
    assert f"# Shino\n\n{TEXT}" in text(vault, "intake/Shino-2.md")
    write(tmp_path / "out", {"Shino.md": TEXT})  # as after a crash
    vault.intake.triage()
    assert len(files_in(vault.root / "intake")) == 2
    assert [one.resolved for one in vault.links("day")] == [None, "Deep/er/Shino.md"]


@pytest.mark.parametrize("opening", ["# Background\n", "# 概要\n", "# Her kiln\n\n# Her clay\n"])
def test_a_sections_heading_is_no_title(vault_of, opening):
    files = {f"intake/{name}.md": untitled(f"{opening}\n{TEXT}\n") for name in ("Lena Park", "Mori Aiko")}
    vault = vault_of(files | {"intake/Park, Lena.md": untitled(TEXT)})
    promoted, (held,), *_ = vault.intake.triage()
    assert len(promoted) == 2 and "atlas/concepts/Lena Park.md has this name" in held.reason
    assert [one.title for one in vault.pages("atlas")] == ["Lena Park", "Mori Aiko"]


def test_two_pages_with_names_of_their_own_may_open_alike(vault_of):
    vault = vault_of({f"intake/{name}.md": draft("How we met") for name in ("Lena Park", "Mori Aiko")})
    assert len(vault.intake.triage().promoted) == 2
    assert [one.title for one in vault.pages("atlas")] == ["Lena Park", "Mori Aiko"]


@pytest.mark.parametrize(
    ("name", "heading", "title"),
    [
        ("LP", "Lena Park", "LP"),
        ("LenaPark", "Lena Park", "Lena Park"),
        ("利休", "千利休", "千利休"),
        ("potter", "Lena Park", "Lena Park"),
        ("2026-03-01 Capture", "Lena Park", "Lena Park"),
        ("Curator - Capture", "Lena Park", "Lena Park"),
    ],
)
def test_a_heading_reaches_its_page_even_where_the_file_name_is_the_title(vault_of, name, heading, title):
    vault = vault_of({f"intake/{name}.md": draft(heading)})
    vault.intake.triage()
    assert [(one.path, one.title) for one in vault.pages("atlas")] == [(vault.read(heading).path, title)]


@pytest.mark.parametrize(("name", "heading"), [("Lena Park", "Early years"), ("Capture", "Lena Park")])
def test_a_duplicate_is_known_by_its_file_name_or_by_its_heading(vault_of, name, heading):
    vault = vault_of({"atlas/lena-park.md": durable(), f"intake/{name}.md": draft(heading)})
    assert [one.gates for one in vault.intake.triage().held] == [("no-duplicate",)]


def test_the_owners_properties_stay_byte_for_byte(vault_of):
    own = (
        "\ufeff---\r\n# mine\r\nType: Person\r\ndescription: A potter in Busan who supplies our tiles\r\n"
        "source: meeting\r\nstatus:\r\n  - Reading # still\r\nagent: manual\r\n"
        "tags: a, b\r\nmet: 3 Feb 2026\r\n"
    )
    vault = vault_of({"intake/Lena.md": f"{own}---\r\n{TEXT}\r\n"})
    assert vault.intake.triage().notes == []
    assert text(vault, "atlas/people/Lena.md").startswith(own) and vault.check() == []
    (warning,) = vault.lifecycle.archive("Lena").findings
    assert warning.message == "`status` is now 'archived'; 'Reading' is kept as `original_status`"
    assert "# still" in text(vault, "atlas/people/Lena.md")


def test_a_status_that_the_vault_does_not_list_is_set_aside_and_triage_says_so(vault_of):
    settings = "schemas: {durable: {values: {status: [final, seedling]}}}\n"
    drafts = {"intake/a.md": draft("A", status="Reading"), "intake/b.md": draft("B", status="Seedling")}
    vault = vault_of(drafts | {"vault.yaml": settings})
    assert vault.intake.triage().notes == [
        "atlas/concepts/a.md: `status` is now 'final'; 'Reading' is kept as `original_status`"
    ]
    assert "\nstatus: Seedling\n" in text(vault, "atlas/concepts/b.md")


@pytest.mark.parametrize(
    ("source", "cited"),
    [
        ('"[[Talk]]"', "[[Talk]]"),
        ("[[Talk]]", "[[Talk]]"),
        ('"[[Talk#Kilns|our talk]]"', "[[Talk#Kilns|our talk]]"),
        ("at [[Talk#Gone]]", "at [[Talk]]"),
        ('"[the call](../Notes/A%20call.md)"', "[the call](../../Notes/A%20call.md)"),
        ('["[[Talk]]", a letter, "[[A call]]"]', "[[Talk]], a letter, [[A call]]"),
        ("lunch after [[Talk]] ended", "lunch after [[Talk]] ended"),
        ('["[[Talk]]", "https://a.org/x"]', "[[Talk]], [a.org](https://a.org/x)"),
        ("[https://a.org/x, https://b.org/y]", "[a.org](https://a.org/x), [b.org](https://b.org/y)"),
        ('"[[Nobody]]"', "Nobody"),
        ('"[[Wages|the pay list]]"', "a private note"),
        ('["[[Talk]]", "[x](private/Diary.md)", "[[Journal of mine]]"]', "[[Talk]], a private note"),
    ],
)
def test_a_citation_keeps_the_links_in_source_but_none_to_a_private_page(vault_of, source, cited):
    files = {
        "Notes/Talk.md": "## Kilns\n",
        "Notes/A call.md": "",
        "Wages.md": page("", sensitivity="restricted"),
    }
    files["private/Diary.md"] = page("", aliases="[Journal of mine]")
    vault = vault_of(files | {"intake/Lena.md": draft("Lena", TEXT, source=source, agent="manual")})
    assert len(vault.intake.triage().promoted) == 1
    assert text(vault, "atlas/concepts/Lena.md").endswith(f"{TEXT}\n\n[Source: via {cited}, 2026-02-26]\n")


def test_a_private_pages_name_enters_no_description_or_file_name(vault_of):
    body = "# After [[Merger]]\n\nIt came up in [[Merger]] talks.\n"
    vault = vault_of({"private/Merger.md": "", "intake/Untitled.md": body})
    vault.intake.promote("Untitled")
    assert parse(text(vault, "atlas/concepts/Untitled.md").encode()).properties["description"] == "Untitled"


TEMPLATE = "# {{title}}\n\nCreated {{date}}\n\nSay how you met.\n\n| Year | Kiln |\n|---|---|\n|  |  |\n"


@pytest.mark.parametrize(
    ("body", "waits"),
    [
        ("# Mori\n\n%% Who they are. %%\n", True),
        (
            "## Background\n\n<!-- one\ntwo -->\n\n- \n- [ ] \n\n**Role:**\nEmail:: \n\n> [!note]\n\nTODO\n",
            True,
        ),
        ("# Mori\r\n\r\n<% tp.file.cursor() %>\r\n\r\n{{content}}\r\n", True),
        (TEMPLATE.replace("{{title}}", "Mori").replace("{{date}}", "2026-03-01"), True),
        (f"# {{{{title}}}}\n\n{TEXT}\n", True),
        ("## Works\n\n| Pot | Glaze |\n|:--|---|\n| | |\n", True),
        ("", False),
        ("It is glazed.\n\n---\n", False),
        ("# Mori\n", False),
        ("## Background\n\nRole: potter\n", False),
        ("Say how you met.\n\n| Year | Kiln |\n|---|---|\n| 2024 | Hagi |\n", False),
        ("## Recipe\n\n```\nfeldspar 70\n```\n", False),
    ],
)
def test_an_unfilled_template_waits_and_a_short_page_does_not(vault_of, body, waits):
    vault = vault_of({"templates/Person.md": TEMPLATE, "intake/Mori.md": untitled(body)})
    assert [one.gates for one in vault.intake.triage().held] == [("filled-in",)] * waits


@pytest.mark.parametrize("opening", ["", "# Background\n\n"])
def test_a_draft_with_no_name_at_all_waits(vault_of, opening):
    (held,) = vault_of({"intake/Untitled 2.md": untitled(opening + TEXT)}).intake.triage().held
    assert held.gates == ("filled-in",) and "no title" in held.reason


@pytest.mark.parametrize("how", ["triage", "merge", "verified by the owner"])
def test_a_file_that_an_agent_saved_does_not_vouch_for_itself(vault_of, how):
    claims = {"last_verified": "2026-02-26", "source_status": "verified", "source_url": "https://a.org/x"}
    vault = vault_of({"intake/Shino.md": draft("Shino", **claims), "atlas/glazes.md": durable()})
    if is_verified := how == "verified by the owner":
        vault.lifecycle.verify("Shino")
    told = (
        vault.lifecycle.merge("glazes", "Shino").findings if how == "merge" else vault.intake.triage().notes
    )
    page = vault.read("Shino")
    assert (page.confidence is not None) == is_verified == ("unverified]" not in page.text)
    assert ("cannot vouch" not in str(told)) == is_verified


def test_conflict_markers_stop_every_way_up(vault_of):
    vault = vault_of({"intake/a.md": draft("A", CONFLICT), "b.md": ""})
    (held,) = vault.intake.triage().held
    assert "conflict markers" in held.reason and [one.verb for one in held.choices] == ["discard"]
    before = every_bit(vault.root)
    for act in (lambda: vault.intake.promote("a"), lambda: vault.lifecycle.merge("b", "a", strict=False)):
        with pytest.raises(RefusedError, match="conflict markers"):
            act()
    assert every_bit(vault.root) == before


def test_an_observation_keeps_its_name_properties_and_links_as_a_draft(vault_of):
    remark = page("See [it](../../Notes/a.md).\n", type="observation", status="pending", priority="high")
    vault = vault_of({"intake/.observations/Clay Bodies.md": remark, "Notes/a.md": ""})
    vault.intake.promote("Clay Bodies")
    assert text(vault, "intake/Clay Bodies.md").endswith("priority: high\n---\nSee [it](../Notes/a.md).\n")


def test_graduation_keeps_a_status_of_the_owners(vault_of):
    files = {
        "vault.yaml": "adopted: {Books: {type: reference}}\n",
        "Books/Tea.md": page("", status="Reading"),
    }
    vault = vault_of(files)
    vault.domains.graduate("tea", ["Tea"])
    assert "\nstatus: Reading\n" in text(vault, "domains/tea/references/Tea.md") and vault.check() == []


def test_triage_commits_no_word_of_a_private_draft_or_outbox_page(vault_of, machine, tmp_path):
    vault = vault_of({})
    write(vault.root, {"intake/Quillwort.md": draft("Quillwort", sensitivity="confidential")})
    outbox = write(tmp_path / "out", {"Quillwort pay.md": draft("Quillwort pay", sensitivity="confidential")})
    grant(machine, vault.root, {"curator": {"outbox": str(outbox)}})
    vault.intake.triage()
    assert sum(b"Quillwort" in data for data in files_in(vault.root).values()) == 2
    assert "quillwort" not in git(vault.root, "log", "--all", "-p").lower()


GOOD = {"type": "concept", "description": "A thick white glaze that crawls and blushes", "source": "talk"}


@pytest.mark.parametrize(
    ("body", "changes", "agent", "reasons"),
    [
        (TEXT, {}, "curator", []),
        (TEXT, {"description": "A glaze"}, "scout", ["too short", "not trusted"]),
        (TEXT, {"type": "meeting", "source": None}, "curator", ["takes", "temporal", "lacks source"]),
        ("## Notes\n\nTBD", {}, None, ["only headings"]),
        ("She tweeted that it is like [[nothing]] else.", {}, "curator", ["bare-tweet"]),
        (TEXT, {"aliases": ["Wabi"]}, "curator", ["atlas/wabi.md has this name"]),
    ],
)
def test_add_gives_the_reasons_that_triage_will(vault_of, body, changes, agent, reasons):
    vault = vault_of({"atlas/wabi.md": durable()})
    added = vault.intake.add("Shino", body, properties=GOOD | changes, agent=agent, force=True)
    told = [one.message.partition(": ")[2] for one in added.findings if one.rule == "held"]
    assert len(told) == len(reasons) and all(part in str(told) for part in reasons)
    assert set(told) == {why for one in vault.intake.triage().held for why in one.reason.split("; ")}


def test_add_tells_an_agent_nothing_of_a_private_namesake(vault_of):
    vault = vault_of({"atlas/x.md": durable("# Shino\n", sensitivity="restricted")})
    assert vault.intake.add("Shino", TEXT, properties=GOOD, agent="curator", force=True).findings == ()


@pytest.mark.parametrize("title", ["Sen no Rikyū", "C# | F#: which?", "A/B testing", "Overview", "*Ma* [間]"])
def test_an_agent_reaches_its_page_by_the_title_that_it_gave(vault_of, title):
    vault = vault_of({})
    (path,) = vault.intake.add(title, TEXT, properties=GOOD, agent="curator").changed
    assert vault.read(title, agent="curator").path == path
    (promoted,) = vault.intake.triage().promoted
    assert vault.read(title.upper(), agent="curator").path == promoted.to


def test_a_name_that_two_pages_have_is_ambiguous_only_to_whoever_sees_both(vault_of):
    files = {"a.md": "# Green ware\n\n## Use\n", "private/b.md": page("", aliases="[green ware, Pay]")}
    vault = vault_of(files | {"templates/t.md": "# Green ware\n"})
    assert vault.read("Green ware#Use", agent="scout").text == "## Use\n"
    with pytest.raises(VaultError, match=r"2 pages are called 'Green ware': a\.md, private/b\.md"):
        vault.lifecycle.verify("Green ware")
    with pytest.raises(VaultError, match="nothing is named 'Pay'"):
        vault.read("Pay", agent="scout")


def test_a_transaction_tells_an_agent_that_its_draft_will_be_held(vault_of):
    new = {"op": "create_entity", "type": "concept", "title": "Ash", "description": "Grey"}
    (warning,) = vault_of({}).writer.apply({"ops": [new]}, agent="curator").findings
    assert warning.rule == "held" and "description" in warning.message


@pytest.mark.parametrize(("key", "vouches"), [("reviewed", False), ("last_verified", True)])
def test_the_owner_vouches_for_a_draft_only_by_setting_a_claim(vault_of, key, vouches):
    vault = vault_of({"intake/Shino.md": draft("Shino", last_verified="2026-02-26", confidence=1)})
    with vault.writer.transaction() as tx:
        tx.set_frontmatter_field("Shino", key, "2026-03-01")
    vault.intake.triage()
    assert (vault.read("Shino").confidence is not None) == vouches
    assert len(vault.pages("atlas", where="confidence > 0")) == vouches
