"""A local entailment model as the judge of claims."""

from functools import lru_cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

from vaultkit.errors import VaultError
from vaultkit.evidence.judging import Case, Outage
from vaultkit.evidence.verdicts import Judgement, quotes_of
from vaultkit.search.embedder import LIBRARIES

if TYPE_CHECKING:
    from vaultkit.evidence.entailment import EntailmentModel

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"


class EntailmentJudge:
    """Judges by an entailment model, given its name on Hugging Face or the full path of its folder."""

    def __init__(self, name: str) -> None:
        self.identity, self._outage = name, Outage(VaultError)

    def judge(self, case: Case) -> Judgement:
        if not case.claim.isascii():
            return Judgement("unchecked", reason="the model knows only English")
        sentences = sorted(case.comparison.premise, key=lambda sentence: sentence.line)
        with self._outage.guard():
            found = _loaded(self.identity).infer(" ".join(one.text for one in sentences), case.claim)
        quotes = quotes_of(sentences)
        if found.entailment > 0.5 and quotes:
            return Judgement("supported", quotes)
        if found.contradiction > 0.995 and quotes:
            return Judgement("contradicted", quotes, "the model reads the source as saying otherwise")
        if found.entailment < 0.05:
            return Judgement("unsupported", quotes, "the model finds that the source does not say this")
        return Judgement("unchecked", quotes, "the model is in doubt")


@lru_cache(maxsize=1)
def _loaded(name: str) -> "EntailmentModel":
    if not all(map(find_spec, LIBRARIES)):
        raise VaultError("the entailment model needs an extra: run `pip install 'vaultkit-md[evidence]'`")
    from vaultkit.evidence.entailment import EntailmentModel

    return EntailmentModel(name)
