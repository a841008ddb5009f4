"""A local entailment model as the judge of the claims that code leaves open."""

from functools import lru_cache
from importlib.util import find_spec
from math import exp
from typing import TYPE_CHECKING

from vaultkit.errors import VaultError
from vaultkit.evidence.judging import Case, Outage
from vaultkit.evidence.premises import premise_for
from vaultkit.evidence.verdicts import Inference, Judgement, Verdict, quotes_of
from vaultkit.search.embedder import LIBRARIES

if TYPE_CHECKING:
    from vaultkit.evidence.entailment import EntailmentModel

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"

# These were fitted to the default model, as docs/reference/verdicts.md describes.
SURE_CONTRADICTION = 0.998
LIKELY_CONTRADICTION = 0.9
LEAST_ENTAILMENT = 0.01  # for `supported`, however much of the claim's wording the source has
DOUBTFUL_ENTAILMENT = 0.05  # from which a claim that is not supported is left unchecked
EVEN_COVERAGE = 0.6  # at which entailment must be just as likely as contradiction
COVERAGE_WEIGHT = 12  # in log odds of the one against the other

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
        if not premise.text:
            return Judgement("unsupported", reason="the source has no text")
        with self._outage.guard():
            model = loaded(self.identity)
            if not model.knows_words_of(case.claim):
                return _OTHER_LANGUAGE
            verdict = verdict_of(model.infer(premise.text, case.claim), found.coverage)
        return Judgement(verdict, quotes_of(premise.quoted), _REASONS.get(verdict, ""))


def verdict_of(inference: Inference, coverage: float) -> Verdict:
    """Weigh the model, which sees what a claim changes, with coverage, which sees what it adds."""
    entailment, _, contradiction = inference
    if contradiction > SURE_CONTRADICTION:
        return "contradicted"
    if entailment < LEAST_ENTAILMENT or contradiction > LIKELY_CONTRADICTION:
        return "unsupported"
    if entailment * exp(COVERAGE_WEIGHT * (coverage - EVEN_COVERAGE)) > contradiction:
        return "supported"
    return "unsupported" if entailment < DOUBTFUL_ENTAILMENT else "unchecked"


@lru_cache(maxsize=1)
def loaded(name: str) -> "EntailmentModel":
    """Return a model, which is downloaded if need be and then kept in memory."""
    if not all(map(find_spec, LIBRARIES)):
        raise VaultError("the entailment model needs an extra: run `pip install 'vaultkit-md[evidence]'`")
    from vaultkit.evidence.entailment import EntailmentModel

    return EntailmentModel(name)
