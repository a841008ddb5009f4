"""What a path alone says about conflict copies and private folders."""

import pytest

from vaultkit.markdown.paths import conflict_original, in_private_folder, numbered_original

MARKS = [
    ".sync-conflict-20260301-101500-ABCDEF7",
    " (Mara's conflicted copy 2026-03-01)",
    " (Mara's conflicted copy 2026-03-01 (1))",
    " (Mara's conflicted copy 2026-03-01) (2)",
    " (Mara's conflicted copy)",
    " (Maras in Konflikt stehende Kopie 2026-03-01)",
    " (Copie en conflit de Mara 2026-03-01)",
    " (conflicted copy 2026-03-01 101500)",
    " (conflicted copy mara 2026-03-01 101500)",
    "_conflict-20260301-101500",
    " (Conflicted copy iPhone (2) 202603011015)",
    " (conflicted copy 2026-03-01 101500) (conflicted copy 2026-03-02 080000)",
]


@pytest.mark.parametrize("mark", MARKS)
@pytest.mark.parametrize("name", ["Notes/Kiln", "Notes (old)/Kiln (gas)", "Cone 6"])
def test_a_sync_service_marks_its_copies(name, mark):
    assert conflict_original(f"{name}{mark}.md") == f"{name}.md"


@pytest.mark.parametrize(
    "name", ["Dropbox (conflicted copy problem)", "Talk (conflict 2026-03-01)", "Conflicted copy", "Kiln 2"]
)
def test_an_ordinary_name_is_no_copy(name):
    assert conflict_original(f"Notes/{name}.md") is None


def test_a_number_may_be_iclouds():
    assert numbered_original("Notes/Kiln 2.md") == "Notes/Kiln.md"
    assert not any(map(numbered_original, ["Kiln 1.md", "Kiln 2026.md", "Kiln2.md", "a/ 2.md", "Kiln 2.png"]))


def test_a_private_folder_may_be_at_any_depth_and_in_any_case():
    assert all(map(in_private_folder, ["private/a.md", "Work/PRIVATE/b/a.md", "Work/Private/"]))
    assert not any(
        map(in_private_folder, ["private.md", "Work/private", "privateer/a.md", "my private/a.md"])
    )
