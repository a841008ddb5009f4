import pytest
from support import draft, durable, every_bit, git, grant

from vaultkit import RefusedError, VaultError

CITED = [{"text": "It is so.", "sources": [{"label": "a", "url": "https://example.org/a"}]}]
FILES = {
    "atlas/concepts/open.md": durable("# Open\n"),
    "atlas/concepts/linking.md": durable("[[Merger]]\n"),
    "atlas/concepts/Merger.md": durable("[[linking]] [[open]]\n", sensitivity="restricted"),
    "intake/mine.md": draft("Mine", agent="scout"),
    "intake/theirs.md": draft("Theirs"),
    "vault.yaml": "format: 1",
}


@pytest.mark.parametrize(
    "operation",
    [
        lambda tx: tx.append_timeline("open", "2026-01-01", "x", [{"label": "x"}]),
        lambda tx: tx.set_frontmatter_field("theirs", "k", 1),
        lambda tx: tx.put_raw_data("open", "x", 1),
        lambda tx: tx.move("mine", "atlas/concepts/mine.md"),
        lambda tx: tx.move("intake", "elsewhere"),
        lambda tx: tx.delete("vault.yaml", revision=tx.revision("vault.yaml")),
        lambda tx: tx.delete("mine"),
        lambda tx: tx.set_compiled_truth("mine", []),
        lambda tx: tx.set_frontmatter_field("mine", "Agent", "curator"),
        lambda tx: tx.set_frontmatter_field("mine", "sensitivity", "public"),
    ],
)
def test_an_agent_stays_within_its_bounds(vault_of, operation):
    vault = vault_of(FILES)
    before = every_bit(vault.root)
    with pytest.raises(RefusedError), vault.writer.transaction(agent="scout") as tx:
        operation(tx)
    assert every_bit(vault.root) == before


def test_an_agent_creates_a_draft_under_its_own_name(vault_of):
    vault = vault_of(FILES)
    with vault.writer.transaction(agent="scout") as tx:
        path = tx.create_entity(type="concept", title="Wabi", description="Plain beauty", paragraphs=CITED)
        tx.add_link(path, "open")
        tx.delete("mine", revision=tx.revision("mine"))
    text = vault.read("intake/wabi.md").text
    assert "status: draft\n" in text and "agent: scout\n" in text
    assert "[Source: [a](https://example.org/a), unverified]" in text
    assert "Vault-Agent: scout" in git(vault.root, "log", "-1")


def test_a_grant_opens_a_folder_and_back_links_are_written_for_it(vault_of, machine):
    vault = vault_of(FILES)
    grant(machine, vault.root, {"Scout": {"write": ["atlas/people"]}})
    with vault.writer.transaction(agent="scout") as tx:
        tx.add_link(tx.create_entity(type="person", title="Sen", description="A teacher"), "open")
    assert tx.result.changed == ("atlas/concepts/open.md", "atlas/people/sen.md")


@pytest.mark.parametrize(
    "operation",
    [
        lambda tx: tx.set_frontmatter_field("merge", "k", 1),
        lambda tx: tx.set_frontmatter_field("merger", "k", 1),
        lambda tx: tx.add_link("open", "merger"),
        lambda tx: tx.append_timeline("open", "2026-01-01", "See [[merger]]", [{"label": "x"}]),
        lambda tx: tx.set_compiled_truth("linking", [], revision=tx.revision("linking")),
        lambda tx: tx.delete("open", revision=tx.revision("open")),
        lambda tx: tx.set_frontmatter_field("open", "source_url", "https://example.org"),
    ],
)
def test_no_refusal_names_a_private_page(vault_of, machine, operation):
    vault = vault_of(FILES)
    grant(machine, vault.root, {"scout": {"write": ["atlas"]}})
    with pytest.raises(VaultError) as raised, vault.writer.transaction(agent="scout") as tx:
        operation(tx)
    assert "Merger" not in repr((raised.value, vars(raised.value)))


def test_a_private_page_follows_a_move_unnamed_unless_granted(vault_of, machine):
    vault = vault_of(FILES)
    for private, source, destination in [(False, "open", "atlas/a.md"), (True, "a", "atlas/b.md")]:
        grant(machine, vault.root, {"scout": {"write": ["atlas"], "private": private}})
        with vault.writer.transaction(agent="scout") as tx:
            tx.move(source, destination)
        assert ("atlas/concepts/Merger.md" in tx.result.changed) is private
    assert "[[b]]" in vault.read("Merger").text


def test_an_agent_neither_reads_nor_changes_its_draft_or_state_once_that_is_private(vault_of):
    own = draft("Mine", "The owner adds quillwort.", agent="scout", sensitivity="confidential")
    vault = vault_of({"intake/mine.md": own, "agents/scout.md": own})
    before = every_bit(vault.root)
    with pytest.raises(VaultError, match="nothing is named"), vault.writer.transaction(agent="scout") as tx:
        tx.unset_frontmatter_field("mine", "sensitivity")
    with pytest.raises(VaultError):
        vault.requests.submit("scout", "save_state", {"text": "Idle."})
    with pytest.raises(VaultError, match="is private"):
        vault.agents.state("scout")
    assert every_bit(vault.root) == before


def test_a_name_cannot_forge_a_trailer(vault_of):
    with pytest.raises(VaultError, match="cannot be an agent's name"):
        vault_of({}).intake.add("A", agent="x\nVault-Op: undo")


def test_an_agents_dry_run_shows_nothing_private(vault_of):
    files = {
        "private/Divorce.md": "lawyer\n[[mine]]\n",
        "open.md": "[[mine]] [[Divorce]]\n",
        "plain.md": "[[mine]]\n",
    }
    vault = vault_of(FILES | files, dry_run=True)
    with vault.writer.transaction(agent="scout") as tx:
        tx.move("mine", "intake/ours.md")
    assert "+++ b/plain.md" in vault.diff() and "Divorce" not in vault.diff() and "lawyer" not in vault.diff()


@pytest.mark.parametrize(
    ("operation", "cause"),
    [
        (lambda tx: tx.move("mine", "intake/<%* run() %>.md"), "cannot have that name"),
        (lambda tx: tx.unset_frontmatter_field("kin", "of"), "cannot see"),
        (lambda tx: tx.set_frontmatter_field("open", "cover", "![x](//example.org/a.png)"), "URLs enter"),
        (
            lambda tx: tx.create_entity(type="concept", title="A", description="https://example.org"),
            "URLs enter",
        ),
    ],
)
def test_a_grant_lets_no_markup_or_url_in_and_no_private_link_out(vault_of, machine, operation, cause):
    vault = vault_of(FILES | {"atlas/kin.md": durable(of='"[[Merger]]"')})
    grant(machine, vault.root, {"scout": {"write": ["atlas"]}})
    with pytest.raises(RefusedError, match=cause), vault.writer.transaction(agent="scout") as tx:
        operation(tx)


def test_an_agents_delete_spares_private_sidecars(vault_of):
    vault = vault_of(FILES | {"private/.raw/intake/mine/mail.json": "1"})
    with vault.writer.transaction(agent="scout") as tx:
        tx.delete("mine", revision=tx.revision("mine"))
    assert (vault.root / "private/.raw/intake/mine/mail.json").exists()


def test_names_do_not_open_each_others_pages(vault_of):
    vault = vault_of({"intake/own.md": draft("Own", agent="manual", sensitivity="restricted")})
    vault.agents.save_state("a.b", "one")
    assert vault.agents.state("a-b").text == ""
    with pytest.raises(VaultError, match="owner is called"), vault.writer.transaction(agent="manual") as tx:
        tx.set_frontmatter_field("own", "k", 1)


def test_replacing_a_property_takes_a_revision(vault_of):
    vault = vault_of({"intake/own.md": draft("Own", agent="scout", empty="")})
    with vault.writer.transaction(agent="scout") as tx:
        for key in ("empty", "new", "new"):
            tx.set_frontmatter_field("own", key, tx.revision("own"))
        tx.set_frontmatter_field("own", "source", "meeting")
    for change in (
        {"op": "set_frontmatter_field", "page": "own", "key": "Source", "value": "mail"},
        {"op": "unset_frontmatter_field", "page": "own", "key": "new"},
        {"op": "move", "from": "own#Own", "to": "#Ours"},
    ):
        with pytest.raises(VaultError, match="pass the `revision`"):
            vault.writer.apply({"ops": [change]}, agent="scout")
        assert vault.writer.apply(
            {"ops": [change | {"revision": vault.read("own").revision}]}, agent="scout"
        ).commit


@pytest.mark.parametrize("name", ["", " ", "manual", "Manual "])
def test_no_agent_passes_for_the_owner(vault_of, name):
    vault = vault_of({"private/a.md": ""})
    for call in (vault.read, vault.search, vault.intake.add, vault.intake.duplicates, vault.links):
        with pytest.raises(VaultError, match=r"an agent's name|what the owner is called"):
            call("a", agent=name)


def test_a_shared_namesake_answers_to_the_name(vault_of):
    vault = vault_of({"private/Oribe.md": "", "notes/people/Oribe.md": ""})
    assert vault.read("Oribe").path == "private/Oribe.md"
    assert vault.read("Oribe", agent="scout").path == "notes/people/Oribe.md"
    assert vault.intake.duplicates("oribe", agent="scout") == ["notes/people/Oribe.md"]


def test_a_hidden_namesake_neither_shows_nor_hides_a_near_one(vault_of):
    hidden = durable(sensitivity="restricted")
    vault = vault_of({"atlas/concepts/Tea bowl.md": hidden, "atlas/concepts/Tea bowls.md": durable()})
    assert vault.intake.duplicates("tea bowl") == ["atlas/concepts/Tea bowl.md"]
    assert vault.intake.duplicates("tea bowl", agent="scout") == ["atlas/concepts/Tea bowls.md"]
