"""A natural language inference model, run on this machine's processor."""

import re
from math import erf, sqrt

import numpy as np

from vaultkit.evidence.verdicts import Inference
from vaultkit.search.runtime import ModelKind, Transformer
from vaultkit.search.weights import DEBERTA

ENTAILMENT = ModelKind(
    architectures=(DEBERTA,),
    settings=(),
    max_tokens=384,
    needs="model.onnx or a DeBERTa-v3 model.safetensors",
    otherwise="or name another model or a folder under `evidence: model:` in the machine's config",
)

UNKNOWN_SHARE = 1 / 3  # of a text's words; in English far fewer are outside the model's vocabulary

_WORD = re.compile(r"[^\W\d_]+")


class EntailmentModel:
    """Tells whether a hypothesis follows from a premise, contradicts it, or does neither."""

    def __init__(self, name: str) -> None:
        self._network = Transformer(name, ENTAILMENT)
        with self._network.explained():
            self._tokenizer = self._network.tokenizer.whole()
            labels = {label.lower(): int(at) for at, label in self._network.config["id2label"].items()}
            if labels.keys() != set(Inference._fields):
                raise ValueError(f"its labels should be {', '.join(Inference._fields)}")
        self._order = [labels[label] for label in Inference._fields]

    def knows_words_of(self, text: str) -> bool:
        """Whether a text, names aside, is in the model's vocabulary. This tells a short one's language."""
        encode = self._tokenizer.encode
        words = [word for word in _WORD.findall(text) if not any(map(str.isupper, word))]
        with self._network.explained():
            whole = len(encode("a").ids)
            unknown = sum(len(encode(word).ids) > whole for word in words)
        return not unknown or unknown / len(words) < UNKNOWN_SHARE

    def infer(self, premise: str, hypothesis: str) -> Inference:
        """Return the probability of each label. This is thread-safe."""
        network = self._network
        pair = tuple(text.encode(errors="replace").decode() for text in (premise, hypothesis))
        with network.explained():
            logits = network.run(self._tokenizer.encode(pair).ids)[0]
            if network.weights:  # a graph that was built here ends before the classifier
                pooled = network.weights.dense(logits, "pooler.dense")
                gelu = np.array([x * (1 + erf(x / sqrt(2))) / 2 for x in pooled.tolist()], np.float32)
                logits = network.weights.dense(gelu, "classifier")
            odds = np.exp(logits[self._order].astype(float) - logits.max())
        return Inference(*(odds / odds.sum()).tolist())
