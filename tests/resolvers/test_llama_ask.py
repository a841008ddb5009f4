"""Answering with a real language model. It is tiny, so what it writes is often wrong, and must be dropped."""

import pytest
from resolvers.test_llama import llama, model  # noqa: F401
from support import configure

from vaultkit.features.answers.phrasing import Phraser
from vaultkit.search.words import tokens

FACTS = {
    "When did Oribe ware first appear?": "Oribe ware first appeared in Mino in 1605.",
    "Where does Mina live, and why?": "Mina Sato lives in Kyoto.",
}


@pytest.mark.downloads
def test_only_supported_sentences_of_a_real_model_are_kept(vault_of, llama, monkeypatch):  # noqa: F811
    vault = vault_of(dict(zip(("oribe.md", "private/mina.md"), FACTS.values(), strict=True)))
    configure(vault.root, services={"local": {"url": llama}}, models={"provider": "local"})
    monkeypatch.setattr(type(vault.resolvers.get("local_model")), "deadline_seconds", 900)  # others run too
    ask, written = Phraser._ask, []
    monkeypatch.setattr(Phraser, "_ask", lambda *given: written.append(ask(*given)) or written[-1])
    for question, fact in FACTS.items():
        answer = vault.ask(question)
        assert answer.found and not answer.notes and (answer.by_model or answer.dropped)
        assert set(tokens(answer.answer)) <= set(tokens(fact))
        assert answer.dropped or set(tokens(written[-1])) <= set(tokens(fact))
    assert len(written) == len(FACTS)
