"""The tick loop, driven by a kind of review item that exists only here."""

from functools import partial

import pytest
from support import git

from vaultkit.errors import ConflictError, RefusedError
from vaultkit.review.protocol import Item, Review
from vaultkit.review.ticks import TRAILER, TickTokens, box
from vaultkit.watch import triage

PAGE = "_review/notes.md"
COPY = "_review/notes.sync-conflict-20260101-101500-ABCDEFG.md"


class NoteReview(Review):
    """Offers to create notes. `roof` needs `walls` first, and `busy` is always being edited."""

    page = PAGE

    def items(self, ticked):
        tokens = TickTokens(self.manager.storage.require_repository())
        for name in ("roof", "walls", "busy"):
            choices = {f"{name}.{text}": text for text in ("red", "blue")}
            unspent = {token: text for token, text in choices.items() if not tokens.is_spent(token)}
            yield Item(name, name, unspent, partial(self.create, name))

    def create(self, name, text, token):
        with self.manager.begin("note", f"Create {name}") as changeset:
            if name == "busy":
                raise ConflictError("it is being edited")
            if name == "roof" and "walls.md" not in changeset.view.files:
                raise RefusedError("it needs walls")
            changeset.create(f"{name}.md", text.encode())
            changeset.trailers[TRAILER] = token
        return f"made {text} {name}"


@pytest.fixture
def ticked(vault_of, monkeypatch):
    monkeypatch.setattr(triage, "AFTER_PROMOTIONS", (NoteReview,))

    def opened(pages):
        boxes = {
            path: "".join(f"{box('Make it', token, ticked=True)}\n" for token in tokens.split())
            for path, tokens in pages.items()
        }
        return vault_of(boxes)

    return opened


@pytest.mark.parametrize(
    ("pages", "notes"),
    [
        ({PAGE: "walls.red"}, ["made red walls"]),
        ({PAGE: "", COPY: "walls.blue"}, ["made blue walls"]),
        ({PAGE: "roof.red"}, ["the tick on roof was not carried out: it needs walls"]),
        ({PAGE: "roof.red walls.blue"}, ["made red roof", "made blue walls"]),
        ({PAGE: "busy.red"}, []),
        (
            {PAGE: "walls.red", COPY: "walls.blue"},
            ["the tick on walls was not carried out: both boxes are ticked"],
        ),
    ],
)
def test_a_listed_kind_is_told_of_its_ticks(ticked, pages, notes):
    assert ticked(pages).intake.triage().notes == notes


def test_a_tick_acts_once(ticked):
    opened = ticked({PAGE: "walls.red"})
    opened.intake.triage()
    assert f"{TRAILER}: walls.red" in git(opened.root, "log", "--", "walls.md")
    assert opened.intake.triage().notes == []
