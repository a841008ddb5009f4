"""Absorbing with a language model, whose sentences count only if the source supports them."""

import pytest
from services import anthropic
from serving import in_turn
from support import configure, durable, page

KEN = "atlas/people/ken.md"
NOTES = "Ken Ito: I moved to Gifu in March.\n\n- Ken Ito sold the old kiln.\n"
FILES = {KEN: durable("# Ken Ito\n", type="person"), "sync.md": page(NOTES, date="2026-03-02")}
TRUE, FALSE = "Ken Ito moved to Gifu in March.", "Ken Ito sold 12 kilns to Globex."


@pytest.fixture
def setup(vault_of, serve):
    def make(*sentences, files=FILES, budget=1):
        replies = [anthropic.message({"sentence": one}) for one in sentences]
        vault, server = vault_of(files), serve(anthropic.service(in_turn(*replies)))
        services = {"anthropic": {"url": server.url, "keys": anthropic.KEY}}
        configure(vault.root, services=services, models={"provider": "anthropic"}, budget={"day": budget})
        return vault, server

    return make


def test_a_sentence_that_fails_the_check_is_dropped_and_counted(setup):
    vault, server = setup(TRUE, FALSE)
    assert vault.absorb("sync").entries and not server.requests  # looking costs nothing
    done = vault.absorb("sync", apply=True)
    assert ([one.summary for one in done.entries], done.dropped) == ([TRUE, None], 1)
    written = (vault.root / KEN).read_text()
    assert f"| {TRUE} Ken Ito: “I moved" in written and "Globex" not in written
    assert [one.verdict for one in vault.evidence(KEN).claims] == ["supported"] * 3
    assert vault.absorb("sync", apply=True).commit is None and len(server.requests) == 2


@pytest.mark.parametrize(
    "sentence", [f"{TRUE} {FALSE}", "Did he?", "", "<% tp.run() %> ![](http://a.example)"]
)
def test_an_answer_that_is_not_one_claim_is_dropped(setup, sentence):
    done = setup(sentence, sentence)[0].absorb("sync", apply=True)
    assert ([one.summary for one in done.entries], done.dropped) == ([None, None], 2)


def test_past_the_budget_the_quotations_are_still_written(setup):
    vault, server = setup(TRUE, budget=0)
    done = vault.absorb("sync", apply=True)
    assert len(done.entries) == 2 and "no further summary" in done.notes[0] and not server.requests


@pytest.mark.parametrize("private", [[KEN], [KEN, "sync.md"]])
def test_a_hosted_model_is_told_nothing_private(setup, private):
    marked = {path: FILES[path].replace("---\n", "---\nsensitivity: confidential\n", 1) for path in private}
    vault, server = setup(TRUE, files=FILES | marked)
    assert len(vault.absorb("sync", apply=True).entries) == 2 and not server.requests
