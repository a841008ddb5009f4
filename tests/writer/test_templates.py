"""New notes from the owner's templates."""

from datetime import date

import pytest

from vaultkit import RefusedError

FILES = {
    "templates/Book Template.md": "\ufeff---\r\ncreated: {{date}}\r\n---\r\n# <% tp.file.title %>\r\n",
    "templates/Diary.md": "---\nsensitivity: confidential\n---\nDear diary.\n",
}


@pytest.mark.parametrize("name", ["book", "Book Template", "templates/Book Template.md"])
def test_a_note_starts_with_its_template(vault_of, name):
    vault = vault_of(FILES)
    with vault.writer.transaction() as transaction:
        transaction.create_note("Shelf/Dune", "Sand.", template=name)
    text = f"\ufeff---\r\ncreated: {date.today()}\r\n---\r\n# Dune\r\n\r\nSand.\r\n"
    assert (vault.root / "Shelf/Dune.md").read_bytes() == text.encode()


def test_a_daily_template_may_use_templaters_dates(vault_of):
    template = '[[<% tp.date.now("YYYY-MM-DD", -1, tp.file.title, "YYYY-MM-DD") %>]]\n'
    vault = vault_of({".obsidian/daily-notes.json": '{"template": "t", "folder": "d"}', "t.md": template})
    with vault.writer.transaction() as transaction:
        transaction.append_text("daily:2026-03-01", "Rain.")
    assert (vault.root / "d/2026-03-01.md").read_text() == "[[2026-02-28]]\n\nRain.\n"


@pytest.mark.parametrize(
    ("path", "template", "said"), [("a", "Diary", "there are Book$"), ("a');b('", "Book", "letters")]
)
def test_an_agent_gets_no_private_template_and_puts_no_code_in_one(vault_of, path, template, said):
    operation = {"op": "create_note", "path": path, "text": "", "template": template}
    with pytest.raises(RefusedError, match=said):
        vault_of(FILES).requests.submit("bot", "apply", {"ops": [operation]})
