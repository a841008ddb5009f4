"""A local entailment model as the judge of the claims that code leaves open."""

from functools import lru_cache
from importlib.util import find_spec
from math import log
from typing import TYPE_CHECKING

from vaultkit.errors import VaultError
from vaultkit.evidence.judging import Case, Outage
from vaultkit.evidence.premises import premise_for
from vaultkit.evidence.verdicts import Inference, Judgement, Verdict, quotes_of
from vaultkit.search.embedder import LIBRARIES

if TYPE_CHECKING:
    from vaultkit.evidence.entailment import EntailmentModel

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"

# These were fitted to the default model, as docs/verdicts.md describes.
LEAST_ENTAILMENT = 0.05
SURE_CONTRADICTION = 0.995
EVEN_COVERAGE = 0.35  # at which a claim needs even odds of entailment
COVERAGE_WEIGHT = 9  # in log odds of entailment

_REASONS: dict[Verdict, str] = {
    "contradicted": "the model reads the source as saying otherwise",
    "unsupported": "the model finds that the source does not say this",
    "unchecked": "the model is in doubt",
}
_OTHER_LANGUAGE = Judgement("unchecked", reason="the model knows only English")


class EntailmentJudge:
    """Judges by an entailment model, given its name on Hugging Face or the full path of its folder."""

    def __init__(self, name: str) -> None:
        self.identity, self._outage = name, Outage(VaultError)

    def judge(self, case: Case) -> Judgement:
        found = case.comparison
        if found.conflicts or found.missing:  # code is better at numbers and names, so its verdict stands
            return Judgement("unchecked")
        if {found.language, case.source.language} != {"en"}:
            return _OTHER_LANGUAGE
        premise = premise_for(case.claim, case.source)
        with self._outage.guard():
            model = loaded(self.identity)
            if not model.knows_words_of(case.claim):
                return _OTHER_LANGUAGE
            if not premise.text:
                return Judgement("unsupported", reason="the source has none of its words")
            verdict = verdict_of(model.infer(premise.text, case.claim), found.coverage)
        return Judgement(verdict, quotes_of(premise.sentences), _REASONS.get(verdict, ""))


def verdict_of(inference: Inference, coverage: float) -> Verdict:
    """Weigh the model, which sees what a claim changes, with coverage, which sees what it adds."""
    if inference.contradiction > SURE_CONTRADICTION:
        return "contradicted"
    if inference.entailment < LEAST_ENTAILMENT:
        return "unsupported"
    odds = log(inference.entailment / (inference.neutral + inference.contradiction))
    return "supported" if odds + COVERAGE_WEIGHT * (coverage - EVEN_COVERAGE) > 0 else "unchecked"


@lru_cache(maxsize=1)
def loaded(name: str) -> "EntailmentModel":
    """Return a model, which is downloaded if need be and then kept in memory."""
    if not all(map(find_spec, LIBRARIES)):
        raise VaultError("the entailment model needs an extra: run `pip install 'vaultkit-md[evidence]'`")
    from vaultkit.evidence.entailment import EntailmentModel

    return EntailmentModel(name)
