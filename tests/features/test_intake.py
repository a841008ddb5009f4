import datetime

import pytest
from support import SECRET, draft, durable, files_in, page, write

from vaultkit import RefusedError, Vault, VaultError


def test_a_draft_from_its_parts_passes_triage(vault_of):
    vault = vault_of({})
    about = {"type": "concept", "description": "Beauty found in plain, worn and irregular things"}
    assert vault.intake.add("Wabi", "It is plain.", properties=about).changed == ("intake/wabi.md",)
    assert vault.read("wabi").text == page(
        "# Wabi\n\nIt is plain.\n", **about, source="manual", status="draft", agent="manual"
    )
    assert len(vault.intake.triage().promoted) == 1


def test_a_whole_page_keeps_its_properties_but_an_agent_cannot_claim_a_name(vault_of):
    vault = vault_of({})
    vault.intake.add(text=draft("Wabi", tags="[a,  b]  # mine"))
    assert vault.read("wabi").text == draft("Wabi", tags="[a,  b]  # mine")
    vault.intake.add(text=draft("Sabi", "<iframe src=x>"), agent="scout")
    assert "agent: scout\n" in vault.read("sabi").text and "\n<iframe" not in vault.read("sabi").text


@pytest.mark.parametrize(
    ("title", "existing"),
    [
        ("tea bowls", "atlas/a.md"),
        ("Chawan", "atlas/a.md"),
        ("wabi", "intake/w.md"),
        ("kiln", "Notes/Kiln.md"),
    ],
)
def test_add_names_the_page_to_enrich_instead(vault_of, title, existing):
    files = {
        "atlas/a.md": durable("# Tea bowl", aliases="Chawan"),
        "intake/w.md": draft("Wabi"),
        "Notes/Kiln.md": "",
    }
    vault = vault_of(files)
    with pytest.raises(RefusedError, match=existing):
        vault.intake.add(title)
    assert vault.intake.add(title, force=True).commit


def test_an_observation_is_a_valid_hidden_page(vault_of):
    vault = vault_of({"atlas/wabi.md": durable()})
    (path,) = vault.intake.observe(
        "Sabi has no page.", category="Gap", involves=["wabi"], agent="scout"
    ).changed
    assert path == f"intake/.observations/{datetime.date.today()}-sabi-has-no-page.md"
    assert [link.path for link in vault.backlinks("wabi")] == [path]
    assert vault.check() == [] and vault.intake.triage() == ([], [], [], [])


def test_a_synced_copy_without_git_takes_drafts_and_explains_the_rest(tmp_path):
    with Vault.open(write(tmp_path, {"a.md": "a"})) as vault:
        assert vault.intake.add("Wabi", "x")[:2] == (None, ("intake/wabi.md",))
        assert len(vault.intake.observe("x", category="gap").changed) == 1
        with pytest.raises(RefusedError, match="secret"):
            vault.intake.add("Key", SECRET)
        with pytest.raises(VaultError, match="has no git repository"):
            vault.intake.triage()
    assert len(files_in(tmp_path)) == 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "nothing to add"), ("\udcff", "not UTF-8"), ("x" * 5_300_000, "larger than 5 MB")],
)
def test_bad_text_gets_its_cause(vault_of, text, cause):
    with pytest.raises(VaultError, match=cause):
        vault_of({}).intake.add(text=text)
