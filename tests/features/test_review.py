import json
import re

import pytest
from support import draft, durable, every_bit, files_in, git, vault, write

REVIEW = "_review/pending.md"
COPY = "_review/pending.sync-conflict-20260101-101500-ABCDEFG.md"
NOTE = {"intake/Kiln.md": "The kiln cools overnight.\n"}


def ticked(text, page, label):
    """The review page with one box ticked, as Obsidian saves it."""
    at = text.index(f"- [ ] {label}", text.index(f"- [[{page}]]"))
    return f"{text[:at]}- [x]{text[at + 5 :]}"


def tick(opened, page, label):
    write(opened.root, {REVIEW: ticked(opened.read(REVIEW).text, page, label)})


@pytest.fixture
def listed(vault_of):
    def triaged(files):
        opened = vault_of(files)
        opened.intake.triage()
        return opened

    return triaged


def test_each_held_page_has_the_boxes_that_fit_it(listed):
    opened = listed(NOTE | {"intake/twin.md": draft("Wabi"), "atlas/wabi.md": durable()})
    assert re.findall(r"- \[ \] (.*) <!--", opened.read(REVIEW).text) == [
        *(f"Promote as {kind}" for kind in ("concept", "person", "organization", "reference")),
        "Discard",
        "Promote as concept",
        "Merge into [[wabi]]",
        "Discard",
    ]
    assert [finding for finding in opened.check() if finding.path == REVIEW] == []


def test_ticks_are_carried_out_a_commit_each_although_their_pages_link(listed):
    files = {
        "intake/a.md": "# Anagama\n\nA kiln that burns wood.\n",
        "intake/b.md": "# Bizen\n\nIt is fired in an [[a]].\n",
        "intake/c.md": draft("Wabi"),
        "intake/d.md": "Buy clay",
        "atlas/wabi.md": durable(),
    }
    opened = listed(files)
    for page, label in [
        ("a", "Promote as concept"),
        ("b", "Promote as ref"),
        ("c", "Merge"),
        ("d", "Discard"),
    ]:
        tick(opened, page, label)
    promoted, held, decided, notes = opened.intake.triage()
    assert [one.to for one in promoted] == ["atlas/concepts/a.md", "atlas/references/b.md"]
    assert [(one.verb, one.to) for one in decided] == [("merge", "atlas/wabi.md"), ("discard", None)]
    assert len({one.commit for one in (*promoted, *decided)}) == 4
    assert (held, opened.check()) == ([], []) and "`merged_description`" in notes[0]
    assert "<!-- tick" not in opened.read(REVIEW).text


@pytest.mark.parametrize(
    "saved", [lambda text: text.replace("\n", "\r\n"), lambda text: "\ufeff" + text.replace("[x]", "[X]")]
)
def test_a_tick_counts_however_the_page_is_saved(listed, saved):
    opened = listed(NOTE)
    write(opened.root, {REVIEW: saved(ticked(opened.read(REVIEW).text, "Kiln", "Promote as person"))})
    assert [one.to for one in opened.intake.triage().promoted] == ["atlas/people/Kiln.md"]


def test_a_tick_in_a_conflict_copy_of_an_older_page_counts(listed):
    opened = listed(NOTE)
    old = ticked(opened.read(REVIEW).text, "Kiln", "Promote as concept")
    write(opened.root, {"intake/new.md": "Another note"})
    opened.intake.triage()
    write(opened.root, {COPY: old})
    assert len(opened.intake.triage().promoted) == 1
    assert COPY not in files_in(opened.root)


def test_a_tick_is_not_applied_to_a_page_that_has_changed(listed):
    opened = listed(NOTE)
    tick(opened, "Kiln", "Discard")
    write(opened.root, {"intake/Kiln.md": "Something that matters."})
    for _ in range(2):
        assert opened.intake.triage().decided == []
        assert "changed since you ticked it" in opened.read(REVIEW).text
    tick(opened, "Kiln", "Discard")
    assert len(opened.intake.triage().decided) == 1


def test_a_tick_that_the_checks_refuse_waits_with_its_reason(listed):
    opened = listed({"intake/Kiln.md": "It is lined with [[Brick]] inside."})
    tick(opened, "Kiln", "Promote as concept")
    assert opened.intake.triage().promoted == []
    assert "**Not carried out:** broken-link" in opened.read(REVIEW).text
    write(opened.root, {"Brick.md": ""})
    assert len(opened.intake.triage().promoted) == 1


def test_two_ticks_for_one_page_decide_nothing(listed):
    opened = listed(NOTE)
    tick(opened, "Kiln", "Discard")
    tick(opened, "Kiln", "Promote as concept")
    assert "more than one box" in opened.intake.triage().notes[0]
    assert opened.read(REVIEW).text.count("[x]") == 2


def test_a_tick_acts_once_and_an_undone_page_can_be_ticked_anew(listed):
    opened = listed(NOTE)
    for _ in range(2):
        tick(opened, "Kiln", "Discard")
        stale = opened.read(REVIEW).text
        assert len(opened.intake.triage().decided) == 1
        opened.undo()
        write(opened.root, {REVIEW: stale})
        assert opened.intake.triage().decided == []
    assert files_in(opened.root)["intake/Kiln.md"] == NOTE["intake/Kiln.md"].encode()


def test_the_page_lists_new_errors_conflicts_and_what_agents_changed(listed):
    opened = listed({"atlas/a.md": durable("[[old]]\n"), "atlas/b.md": durable(sensitivity="restricted")})
    opened.intake.add("Sabi", agent="scout")
    opened.intake.add("Merger", properties={"sensitivity": "restricted"}, agent="scout")
    edits = {
        "atlas/a.md": durable("[[old]] [[new]]\n"),
        "atlas/b.md": durable("[[x]]", sensitivity="restricted"),
    }
    write(opened.root, edits | {"n.md": "a", "n.sync-conflict-20260101-101500-ABCDEFG.md": "b"})
    opened.intake.triage()
    text = opened.read(REVIEW).text
    assert "- [[a]]: line 6: nothing is named 'new'\n- 1 not shown here" in text and "'old'" not in text
    assert "## Sync conflicts\n\n- [[n.sync-conflict" in text
    assert "- [[sabi]]: add by scout" in text and "merger" not in text.lower()


def test_the_terminal_steps_through_the_queue(vault_of):
    root = vault_of({f"intake/{name}.md": f"A note about {name}." for name in "abcd"}).root
    before = every_bit(root)
    assert len(json.loads(vault(root, "review", "--json").stdout)["held"]) == 4
    assert every_bit(root) == before
    done = vault(root, "review", stdin="9\n2\n\n5\nq\n")
    assert done.returncode == 0 and done.stdout.endswith("2 pages left in the queue.\n")
    assert git(root, "ls-files").split() == ["atlas/people/a.md", "intake/b.md", "intake/d.md"]


def test_a_tick_may_wait_for_another_of_the_same_run(listed):
    opened = listed({"intake/a.md": "It is fired like [[zeta]] ware.", "intake/note.md": "# Zeta\n"})
    tick(opened, "a", "Promote as concept")
    tick(opened, "note", "Promote as concept")
    assert len(opened.intake.triage().promoted) == 2


def test_the_gates_do_not_overrule_a_tick(listed):
    opened = listed({"intake/k.md": draft("Kiln", "![[k.png]]")})
    tick(opened, "k", "Discard")
    tick(opened, "k", "Promote")
    write(opened.root, {"k.png": ""})
    assert [one.gates for one in opened.intake.triage().held] == [("tick",)]


def test_a_draft_that_is_being_edited_keeps_its_entry_and_its_tick(listed):
    opened = listed(NOTE)
    tick(opened, "Kiln", "Promote as concept")
    before = opened.read(REVIEW).text
    opened._manager.busy = set(NOTE)
    assert opened.intake.triage().promoted == [] and opened.read(REVIEW).text == before
    opened._manager.busy = set()
    assert len(opened.intake.triage().promoted) == 1


def test_a_reason_does_not_quote_a_private_pages_alias(listed):
    diary = "---\naliases: [Moonflower]\n---\n"
    opened = listed({"private/diary.md": diary, "intake/Kiln.md": draft("Kiln", "See [[Moonflower]].")})
    assert "Moonflower" in opened.intake.held()[0].reason
    assert "- [[Kiln]]: the reason names a private page" in opened.read(REVIEW).text


def test_a_bare_note_is_told_each_lack_once(vault_of):
    (held,) = vault_of(NOTE).intake.triage().held
    assert held.gates == ("promotable-type", "required-fields", "substantive", "trusted-agent")
    assert (
        held.reason
        == "it lacks type, description, source, status; "
        + "it names no agent (if it is yours, set agent to manual)"
    )


def test_an_agents_words_are_not_cited_as_the_owners(listed):
    opened = listed({"intake/Kiln.md": draft("Kiln", agent="scout", source=None, source_date=None)})
    tick(opened, "Kiln", "Promote as concept")
    opened.intake.triage()
    text = opened.read("Kiln").text
    assert "source: scout\n" in text and "[Source: via scout]" in text


def test_a_void_approval_is_explained_until_it_is_ticked_again(vault_of):
    opened = vault_of({"atlas/wabi.md": durable()})
    change = {"op": "set_frontmatter_field", "page": "wabi", "key": "rank", "value": 1}
    opened.requests.submit("claude", "apply", {"ops": [change]})

    def approve():
        write(opened.root, {REVIEW: opened.read(REVIEW).text.replace("[ ] Approve", "[x] Approve")})

    approve()
    write(opened.root, {"atlas/wabi.md": durable("# Wabi\n")})
    for _ in range(2):
        opened.intake.triage()
        assert "changed since you ticked it" in opened.read(REVIEW).text
    approve()
    opened.intake.triage()
    assert "rank: 1" in opened.read("wabi").text
    assert "changed since" not in opened.read(REVIEW).text


def test_undoing_a_listed_draft_does_not_warn_about_the_review_page(vault_of):
    opened = vault_of({"note.md": ""})
    vault(opened.root, "add", "Kiln", "Hot.", "--agent", "claude")
    opened.intake.triage()
    undone = opened.undo(agent="claude")
    assert (undone.changed, undone.findings) == (("intake/kiln.md",), ())
