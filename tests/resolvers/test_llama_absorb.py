"""Absorbing with a real language model. It is tiny, so what it writes is often wrong, and must be dropped."""

import pytest
from resolvers.test_llama import llama, model  # noqa: F401
from support import configure, durable, page

SAID = """\
Ken Ito: I joined Acme in March.
Mina Sato: I moved to Gifu last year.
Ken Ito: I sold it to them for twice what Mina paid.
Mina Sato: My brother is the one who built that kiln, not me.
"""


@pytest.mark.downloads
def test_only_supported_sentences_of_a_real_model_are_kept(vault_of, llama, monkeypatch):  # noqa: F811
    people = {f"atlas/people/{name}.md": durable(type="person") for name in ("Ken Ito", "Mina Sato")}
    vault = vault_of(people | {"talk.md": page(SAID, date="2026-03-02")})
    configure(vault.root, services={"local": {"url": llama}}, models={"provider": "local"})
    monkeypatch.setattr(
        type(vault.resolvers.get("local_model")), "deadline_seconds", 900
    )  # other tests run too
    done = vault.absorb("talk", apply=True)
    assert "Ken Ito joined Acme in March." in {one.summary for one in done.entries} and done.dropped
    assert not done.notes and sum(one.direct for one in vault.resolvers.usage()) == len(done.entries)
    assert done.dropped + sum(bool(one.summary) for one in done.entries) <= len(done.entries)
    assert {one.verdict for one in vault.evidence("atlas").claims} == {"supported"}
    assert vault.absorb("talk", apply=True).commit is None
