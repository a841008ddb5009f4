"""People type at the end of a page, which is where generated text stands."""

import pytest
from support import durable, files_in, write

from vaultkit.markdown.editing.regions import region_text, typed_in, with_region

OPENS, CLOSES = "<!-- vault:backlinks -->\n## Referenced by\n\n", "<!-- /vault:backlinks -->"


@pytest.mark.parametrize("eol", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("region", "typed"),
    [
        (f"- [[a]]\n\nOne.\n\n  Two.\n{CLOSES}", "One.\n\n  Two."),
        (f"- [[a]] is her best\n{CLOSES}\n", "- [[a]] is her best\n"),
        (f"- [[a]]\n- [Shop](https://example.com/a)\n{CLOSES}\n", "- [Shop](https://example.com/a)\n"),
        (f"- [[a]]\n- [[c#Firing|how]]\n{CLOSES}\n", "- [[c#Firing|how]]\n"),
        (f"- [[a]]\n- ask Bo\n{CLOSES}\nBelow.\n", "- ask Bo\nBelow.\n"),
        (f"- [[a]]\n{CLOSES}Appended --> so.\n", "Appended --> so.\n"),
    ],
)
def test_what_was_typed_into_a_region_moves_below_it(region, typed, eol):
    def saved(text):
        return text.replace("\n", eol).encode()

    page, listing = saved(f"Top.\n\n{OPENS}{region}"), "## Referenced by\n\n- [[b]]"
    rewritten = with_region(page, "backlinks", listing)
    assert rewritten == saved(f"Top.\n\n{OPENS}- [[b]]\n{CLOSES}\n\n{typed}")
    assert with_region(rewritten, "backlinks", listing) == rewritten
    assert with_region(page, "backlinks", "") == saved(f"Top.\n\n{typed}")


def test_a_list_that_an_editor_restyled_is_still_generated():
    page = f"Top.\n\n{OPENS.replace('by', 'By')}* [[a|A]] \n- [b \\[1\\]](b%201.md)\n- \n{CLOSES}\n"
    assert with_region(page.encode(), "backlinks", "") == b"Top.\n"


def test_words_that_come_out_of_a_region_do_not_stop_the_write(vault_of):
    words = "It was first described in a letter that the master wrote to his pupil."
    wabi = durable(f"# Wabi\n\n{OPENS}- [[sabi]]\n\n{words}\n{CLOSES}\n")
    vault = vault_of(
        {"atlas/wabi.md": wabi, "atlas/sabi.md": durable("- [[wabi]]\n"), "atlas/iki.md": durable()}
    )
    result = vault.writer.apply({"ops": [{"op": "add_link", "from": "iki", "to": "wabi"}]})
    assert [(one.path, one.rule, one.severity) for one in result.findings] == [
        ("atlas/wabi.md", "uncited", "warning")
    ]
    assert (
        files_in(vault.root)["atlas/wabi.md"]
        .decode()
        .endswith(f"- [[iki]]\n- [[sabi]]\n{CLOSES}\n\n{words}\n")
    )


def test_a_sentence_in_a_hub_outlives_pruning_and_rewriting(vault_of):
    vault = vault_of({"atlas/wabi.md": durable(), "note.md": ""})
    vault.doctor.mend()
    hub, closes = vault.root / "atlas/_index.md", "<!-- /vault:hub -->\n"
    listed = hub.read_text()
    write(vault.root, {"atlas/_index.md": listed.replace(closes, f"Start at [[note]].\n{closes}")})
    vault.fix()
    vault.doctor.mend()
    assert hub.read_text() == f"{listed}\nStart at [[note]].\n"


LISTS = (
    "## Held in intake\n\n- [[clay]]: its description is too short\n"
    "\t- [ ] Merge into [[slip]] <!-- tick 050f409b.2edf2170 -->\n"
    "- [[wabi]] → [[raku]] <!-- pair d0dd9c14 324e001d -->\n- [[bare]]\n\n> +a line of a diff"
)
TYPED = [
    ("too short\n", "too short\nAsk Bo first.\n", "Ask Bo first."),
    ("too short\n", "too short\n\t- ask Bo\n", "- ask Bo"),
    ("too short\n", "too short\n- [[Bo]]\n", "- [[Bo]]"),
    ("too short\n", "too short\n- [[Bo]]: he knows\n", "- [[Bo]]: he knows"),
    ("too short\n", "too short\n## Held in intake by Bo\n", "## Held in intake by Bo"),
    ("too short\n", "too short\n> Bo said so\n- [x] Call Bo\n", "> Bo said so\n- [x] Call Bo"),
    ("too short\n", "too short but ask [[Bo]]\n", "but ask [[Bo]]"),
    ("too short\n", "too short <!-- ask Bo -->\n", "<!-- ask Bo -->"),
    ("is too", "is far too", "- [[clay]]: its description is far too short"),
    ("2edf2170 -->", "2edf2170 -->or not?", "or not?"),
    ("[[slip]] ", "[[slip]] or not? ", "or not?"),
    ("324e001d -->", "324e001d --> doubtful", "doubtful"),
    ("- [[bare]]", "- [[bare]] is thin", "- [[bare]] is thin"),
]


@pytest.mark.parametrize("eol", [b"\n", b"\r\n"])
@pytest.mark.parametrize("name", ["pending", "reweave", "hub", "status"])
@pytest.mark.parametrize(("old", "new", "typed"), TYPED)
def test_what_was_typed_into_a_list_is_told_from_its_entries(name, old, new, typed, eol):
    page = with_region(b"Top.\n", name, LISTS).replace(old.encode(), new.encode()).replace(b"\n", eol)
    assert with_region(page, name, "") == f"Top.\n\n{typed}\n".encode().replace(b"\n", eol)
    rewritten = with_region(page, name, "Nothing.")
    assert region_text(rewritten, name) == "Nothing." and typed_in(rewritten) == b""


def test_ticks_renamed_links_and_an_editors_style_are_not_typed_text():
    page = with_region(b"Top.\n", "pending", LISTS)
    for old, new in [
        (b"[ ]", b"[x]"),
        (b"[[clay]]", b"[Clay](c%20d.md)"),
        (b"[[bare", b"[[moved"),
        (b"\t-", b"    *"),
    ]:
        page = page.replace(old, new)
    assert with_region(page, "pending", "") == b"Top.\n"


def test_a_region_without_checksums_is_judged_by_the_form_of_its_lines():
    page = f"<!-- vault:pending -->\n{LISTS}\nAsk Bo.\n- and Al\n<!-- /vault:pending -->\n"
    assert with_region(page.encode(), "pending", "") == b"Ask Bo.\n- and Al\n"


def test_a_line_added_to_a_notice_outlives_it():
    page = with_region(b"Top.\n", "lifecycle", "> [!warning] Superseded\n> Read [[a]], [[b]] instead.")
    page = page.replace(b"instead.\n", b"instead.\n> But keep the photos.\n")
    assert with_region(page, "lifecycle", "") == b"Top.\n\n> But keep the photos.\n"


@pytest.mark.parametrize(
    "path", ["_review/pending.md", "_review/pending (conflicted copy 2026-03-01 101500).md"]
)
def test_notes_on_the_review_page_or_its_copy_outlive_a_tick_beside_them(vault_of, path):
    vault = vault_of({"intake/Kiln.md": "The kiln cools overnight.\n", "intake/Slip.md": "Too runny.\n"})
    vault.intake.triage()
    listed = (vault.root / "_review/pending.md").read_text()
    write(
        vault.root,
        {
            path: listed.replace("[ ] Discard", "[x] Discard said Bo", 1).replace(
                "- [[Slip", "Ask Al.\n- [[Slip"
            )
        },
    )
    assert [one.verb for one in vault.intake.triage().decided] == ["discard"]
    vault.sync.merge()
    vault.intake.triage()
    files = files_in(vault.root)
    assert sorted(files) == ["_review/pending.md", "intake/Slip.md"]
    assert files["_review/pending.md"].endswith(b"<!-- /vault:pending -->\n\nsaid Bo\nAsk Al.\n")


def test_notes_in_a_hub_outlive_the_hub(vault_of):
    vault = vault_of({"atlas/wabi.md": durable()})
    vault.doctor.mend()
    hub = vault.root / "atlas/_index.md"
    hub.write_text(
        hub.read_text().replace("\n<!-- written", " my favourite\n- [[Al]]: ask him\n<!-- written")
    )
    vault.writer.apply({"ops": [{"op": "delete", "page": "wabi"}]})
    vault.doctor.mend()
    assert hub.read_text() == "my favourite\n- [[Al]]: ask him\n"


def test_a_new_review_page_takes_no_link_from_a_note_of_its_name(vault_of):
    vault = vault_of(
        {"Work/Projects/Pending.md": "", "d.md": "[[Pending]]\n", "intake/Slip.md": "Too runny.\n"}
    )
    vault.intake.triage()
    assert (vault.root / "d.md").read_text() == "[[Work/Projects/Pending|Pending]]\n"
