"""The local entailment model. The default one is run, since the thresholds are fitted to it."""

import os
import sys
from pathlib import Path

import pytest
from support import configure, vault, write

from vaultkit import VaultError
from vaultkit.evidence.entailment_judge import DEFAULT_MODEL, EntailmentJudge, loaded, verdict_of
from vaultkit.evidence.judging import judge
from vaultkit.evidence.models import load_model
from vaultkit.evidence.premises import premise_for
from vaultkit.evidence.source import Source
from vaultkit.evidence.verdicts import Inference, quotes_of

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))  # read before a test gets its own home
HUB = Path(os.environ.get("HF_HOME", CACHE / "huggingface")) / "hub"
LOG = "Mara lit the kiln at dawn and kept it burning for three days."


@pytest.fixture
def folder():
    from huggingface_hub import hf_hub_download

    files = ("config.json", "model.safetensors", "tokenizer.json")
    (found,) = {Path(hf_hub_download(DEFAULT_MODEL, file, cache_dir=HUB)).parent for file in files}
    return str(found)


@pytest.mark.downloads
def test_the_graph_gives_what_pytorch_gives(folder):
    """The expected values are those of the `transformers` library, at full precision."""
    long = LOG + " Rain fell on the yard, and the clay stayed wet." * 20  # where distances share rows
    for premise, hypothesis, expected in [
        (LOG, "The kiln was tended by a woman.", (0.977, 0.022, 0.001)),
        (LOG, "The fire went out after an hour.", (0, 0.001, 0.999)),
        (LOG, "Mara sold the bowls in Kyoto.", (0, 0.999, 0.001)),
        (long, "Mara was up early.", (0.379, 0.621, 0.001)),
    ]:
        assert loaded(folder).infer(premise, hypothesis) == pytest.approx(expected, abs=0.04)


@pytest.mark.downloads
def test_the_default_model_judges_what_code_cannot(folder):
    model, source = EntailmentJudge(folder), Source(f"{LOG} The firing was a success.")
    for claim, verdict, quote in [
        ("The kiln burned for days after Mara started it.", "supported", LOG),
        ("The firing was a failure.", "contradicted", "The firing was a success."),
        ("Mara bought the kiln from her uncle.", "unsupported", LOG),
    ]:
        assert judge(claim, source).verdict == "unchecked"
        assert judge(claim, source, model=model)[:2] == (verdict, (quote,))


@pytest.mark.downloads
def test_a_short_claim_is_english_if_the_model_knows_its_words(folder):
    model, source = EntailmentJudge(folder), Source("Mara runs a small coffee shop, and it has an oven.")
    assert judge("Mara has a café.", source, model=model).verdict == "supported"
    for claim in ("Mara jest zmeczona.", "Mara bakar kanelbullar."):
        assert judge(claim, source, model=model).reason == "the model knows only English"


@pytest.mark.downloads
def test_a_second_run_asks_the_model_only_about_what_changed(folder, vault_of, monkeypatch):
    monkeypatch.setenv("VAULTKIT_EVIDENCE_MODEL", folder)
    model, asked, page = loaded(folder), [], "The kiln burned for days. {} [Source: [[log]]]"
    infer = model.infer
    monkeypatch.setattr(model, "infer", lambda premise, claim: asked.append(claim) or infer(premise, claim))
    opened = vault_of({"log.md": LOG, "a.md": page.format("Mara started a fire.")})
    opened.evidence()
    write(opened.root, {"a.md": page.format("Mara sold the kiln.")})
    assert [claim.verdict for claim in opened.evidence(["a.md"]).claims] == ["supported", "unsupported"]
    assert asked == ["The kiln burned for days.", "Mara started a fire.", "Mara sold the kiln."]


@pytest.mark.parametrize(
    ("inference", "coverage", "verdict"),
    [
        ((1, 0, 0), 0, "supported"),
        ((0.3, 0.6, 0.1), 0.9, "supported"),
        ((0.3, 0.6, 0.1), 0.2, "unchecked"),
        ((0.03, 0.87, 0.1), 0.2, "unsupported"),
        ((0, 1, 0), 1, "unsupported"),
        ((0.05, 0, 0.95), 1, "unsupported"),
        ((0, 0, 1), 1, "contradicted"),
    ],
)
def test_coverage_tips_a_doubt_but_not_a_certainty(inference, coverage, verdict):
    assert verdict_of(Inference(*inference), coverage) == verdict


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("Der Ofen brannte sehr lange und ist noch warm.", LOG),
        ("窯は朝からずっと燃えていた。", "朝、窯に火を入れた。"),
        ("The kiln was lit in the morning.", "朝、窯に火を入れた。"),
    ],
)
def test_the_model_is_not_asked_in_another_language(tmp_path, claim, source):
    found = judge(claim, Source(source), model=EntailmentJudge(str(tmp_path)))
    assert (found.verdict, found.is_provisional) == ("unchecked", False)


def test_a_broken_model_leaves_the_verdicts_of_code(tmp_path):
    model, source = EntailmentJudge(str(tmp_path)), Source(LOG)
    found = judge("The kiln burned a long while.", source, model=model)
    assert (found.verdict, found.is_provisional) == ("unchecked", True) and str(tmp_path) in found.reason
    assert judge(LOG.replace("three", "five"), source, model=model).verdict == "contradicted"


def test_offline_claims_are_unchecked(tmp_path, monkeypatch):
    monkeypatch.delenv("VAULTKIT_EVIDENCE_MODEL")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "models"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    files = {"log.md": LOG, "a.md": "The kiln burned a long while. [Source: [[log]]]"}
    done = vault(write(tmp_path / "vault", files), "evidence", "a.md")
    assert done.returncode == 0 and "unchecked" in done.stdout and DEFAULT_MODEL in done.stdout


def test_without_the_extra_claims_are_unchecked(tmp_path, monkeypatch):
    monkeypatch.delenv("VAULTKIT_EVIDENCE_MODEL")
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert load_model(tmp_path, None) is None
    found = judge("The kiln burned a long while.", Source(LOG), model=EntailmentJudge("owner/model"))
    assert found.verdict == "unchecked" and "vaultkit-md[evidence]" in found.reason


def test_the_config_names_the_model_and_the_environment_overrides_it(tmp_path, monkeypatch):
    configure(tmp_path, evidence={"model": "owner/model"})
    assert load_model(tmp_path, None) is None
    monkeypatch.delenv("VAULTKIT_EVIDENCE_MODEL")
    assert load_model(tmp_path, None).identity == "owner/model"
    configure(tmp_path, evidence={"model": "best"})
    with pytest.raises(VaultError, match="none, language-model, a name such as"):
        load_model(tmp_path, None)


def test_a_short_source_is_read_though_it_shares_no_word_with_the_claim():
    assert premise_for("Some pottery broke.", Source("Two bowls cracked.")).text == "Two bowls cracked."


def test_only_sentences_that_add_a_word_of_the_claim_are_quoted():
    premise = premise_for("Mara lit the big kiln.", Source(f"{LOG} The kiln is big. The kiln is old."))
    assert "old" in premise.text and quotes_of(premise.quoted) == (LOG, "The kiln is big.")


def test_a_premise_has_the_title_and_heading_that_the_claim_names():
    source = Source("# Firing\n\nIt takes a week.\n\n# Glazing\n\nIt takes a day.\n", "Raku")
    assert premise_for("A week goes by.", source).text == "It takes a week."
    assert premise_for("Raku firing lasts a week.", source).text == "Raku. Firing. It takes a week."
