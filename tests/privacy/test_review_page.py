"""The review page drops what turns private at once, and keeps what only may be."""

import pytest
from support import durable, git, page, write

REVIEW = "_review/pending.md"
COPY = ".sync-conflict-20260301-101500-PHONE77.md"


def request(path, value):
    return {"ops": [{"op": "set_frontmatter_field", "page": path, "key": "near", "value": value}]}


@pytest.mark.parametrize(
    "change",
    [
        {"op": "set_frontmatter_field", "page": "oribe", "key": "sensitivity", "value": "confidential"},
        {"op": "move", "from": "oribe", "to": "private/"},
        {"op": "move", "from": "oribe", "to": "private/renamed.md"},
    ],
)
def test_a_waiting_diff_goes_with_the_change_that_makes_its_page_private(vault_of, change):
    vault = vault_of({f"atlas/{name}.md": durable() for name in ("oribe", "sabi", "wabi")})
    for asked in (request("oribe", "Mino"), request("sabi", "[[oribe]]"), request("wabi", "Kyoto")):
        vault.requests.submit("scout", "apply", asked)
    assert "Mino" in (vault.root / REVIEW).read_text()
    vault.writer.apply({"ops": [change]})
    text = (vault.root / REVIEW).read_text()
    assert not any(word in text for word in ("oribe", "Mino", "renamed"))
    assert "Kyoto" in text


def test_a_copy_whose_page_is_gone_is_named_unless_that_page_may_be_private(vault_of):
    secret = page("Text.", sensitivity="confidential")
    vault = vault_of({".gitignore": "private/\n", "Fees.md": secret, "Dues.md": "Due.", "Kiln.md": "Hot."})
    vault.writer.apply({"ops": [{"op": "move", "from": "Dues", "to": "private/Costs.md"}]})
    git(vault.root, "rm", "Fees.md", "Kiln.md")
    git(vault.root, "commit", "-m", "Delete")
    copies = {f"{name}{COPY}": "More." for name in ("Fees", "Dues", "Kiln", "private/Debts")}
    write(vault.root, copies | {f"Wages{COPY}": secret})
    vault.intake.triage()
    text = (vault.root / REVIEW).read_text()
    assert [name for name in ("Fees", "Dues", "Kiln", "Debts", "Wages") if name in text] == ["Kiln"]
