"""A hosted language model as the judge of claims."""

import json

import pytest
from services import anthropic
from serving import in_turn
from support import configure

from vaultkit.evidence.judging import judge
from vaultkit.evidence.models import load_model
from vaultkit.evidence.source import Source

LOG = Source("The **kiln** cooled overnight. Mara's two bowls cracked.\n\nNobody was hurt.\n")
CLAIM = "Some pottery broke."


def answer(verdict, *quotes):
    return anthropic.message({"quotes": quotes, "reason": "It says\nso.", "verdict": verdict})


@pytest.fixture
def setup(vault_of, serve, monkeypatch):
    def make(*replies, day=1, files=None):
        monkeypatch.delenv("VAULTKIT_EVIDENCE_MODEL")
        vault, server = vault_of(files or {}), serve(anthropic.service(in_turn(*replies)))
        configure(
            vault.root,
            services={"anthropic": {"url": server.url, "keys": anthropic.KEY}},
            models={"provider": "anthropic"},
            budget={"day": day},
            evidence={"model": "language-model"},
        )
        return load_model(vault.root, lambda: vault.resolvers), server, vault

    return make


def test_quotes_are_given_as_the_source_has_them(setup):
    model, _, _ = setup(answer("supported", "kiln cooled overnight.  Mara’s two bowls"))
    found = judge(CLAIM, LOG, model=model, is_private=False)
    quotes = "The **kiln** cooled overnight.", "Mara's two bowls cracked."
    assert found[:3] == ("supported", quotes, "It says so.")


@pytest.mark.parametrize("verdict", ["supported", "contradicted"])
@pytest.mark.parametrize("quotes", [[], ["…"], ["owls cracked"], ["Nobody was hurt.", "Six bowls cracked."]])
def test_a_verdict_without_true_quotes_does_not_count(setup, verdict, quotes):
    model, _, _ = setup(answer(verdict, *quotes))
    assert judge(CLAIM, LOG, model=model, is_private=False)[:2] == ("unchecked", ())


def test_a_model_cannot_confirm_a_number_that_the_source_has_otherwise(setup):
    model, _, _ = setup(answer("supported", "Mara's two bowls cracked."))
    assert judge("Mara's six bowls cracked.", LOG, model=model, is_private=False).verdict == "contradicted"


@pytest.mark.parametrize(("day", "is_private"), [(1, True), (0.0001, False)])
def test_nothing_private_or_over_budget_is_sent(setup, day, is_private):
    model, server, _ = setup(day=day)
    found = judge(CLAIM, LOG, model=model, is_private=is_private)
    assert (found.verdict, found.is_provisional, server.requests) == ("unchecked", True, [])


def test_a_service_that_is_out_of_reach_is_asked_once(setup):
    model, server, _ = setup(anthropic.error(401, "authentication_error"))
    found = [judge(claim, LOG, model=model, is_private=False) for claim in (CLAIM, "The oven grew cold.")]
    assert [(one.verdict, one.is_provisional) for one in found] == [("unchecked", True)] * 2
    assert len(server.requests) == 1


def test_an_unusable_answer_that_was_paid_for_is_final(setup):
    model, _, _ = setup(anthropic.message("Yes."))
    found = judge(CLAIM, LOG, model=model, is_private=False)
    assert (found.verdict, found.is_provisional) == ("unchecked", False)


def test_of_a_long_source_the_part_on_the_claim_is_sent(setup):
    model, server, _ = setup(answer("unsupported"))
    filler = "Rain fell on the yard. " * 500
    source = Source(f"{filler}The pottery was unloaded. It was in pieces. {filler}")
    assert judge(CLAIM, source, model=model, is_private=False).verdict == "unsupported"
    sent = json.loads(server.requests[0].json["messages"][0]["content"])["source"]
    assert "It was in pieces." in sent and len(sent) < 250


def test_a_vault_sends_only_shared_claims_on_shared_sources_and_each_once(setup):
    private = "---\nsensitivity: confidential\n---\n"
    files = {
        "log.md": LOG.text,
        "diary.md": private + LOG.text,
        "a.md": f"{CLAIM} [Source: [[log]]]\n",
        "b.md": "Some crockery broke. [Source: [[diary]]]\n",
        "c.md": f"{private}Some dishes broke. [Source: [[log]]]\n",
    }
    _, server, vault = setup(answer("supported", "two bowls cracked"), files=files)
    for _ in range(2):
        claims = vault.evidence().claims
        verdicts = {claim.path: claim.verdict for claim in claims if claim.source}
        assert verdicts == {"a.md": "supported", "b.md": "unchecked", "c.md": "unchecked"}
    assert len(server.requests) == 1
