"""An embedding model in the layout of sentence-transformers, run on this machine's processor."""

import hashlib
from pathlib import Path

import numpy as np

from vaultkit.search.pooling import Pooling
from vaultkit.search.runtime import ModelKind, Transformer, read_json

MAX_TOKENS = 256
EMBEDDING = ModelKind(
    architectures=("bert", "roberta", "xlm-roberta"),
    settings=("1_Pooling/config.json", "config_sentence_transformers.json"),
    max_tokens=MAX_TOKENS,
    needs="model.onnx or a BERT-like model.safetensors",
    otherwise="or name another model or a folder under `search: model:` in the machine's config. "
    "Keyword search needs no model",
)


class Model:
    """A local embedding model. It embeds one text at a time, so no vector depends on padding or a batch."""

    def __init__(self, name: str) -> None:
        self._network = network = Transformer(name, EMBEDDING)
        with network.explained():
            pooling, extra = (read_json(network.folder / file) for file in EMBEDDING.settings)
            self._pooling = Pooling.of(pooling)
            self._prompts: dict[str, str] = extra.get("prompts") or {}
            self.identity = _identity(network.file, [self._pooling.fingerprint, self._prompts])

    def embed(self, text: str, *, query: bool = False) -> bytes:
        prompt = self._prompts.get("query" if query else "document", "")
        valid = (prompt + text).encode(errors="replace").decode()
        with self._network.explained():
            states = self._network.run(self._network.tokenizer.ids(valid) or [0])
        skipped = 0
        if prompt and not self._pooling.include_prompt:  # alone, it ends in a separator token
            skipped = min(len(self._network.tokenizer.ids(prompt)), len(states)) - 1
        vector = self._pooling.vector(states, skipped)
        return bytes((vector / (np.linalg.norm(vector) or 1)).astype(np.float32).tobytes())


def _identity(weights: Path, settings: object) -> str:
    """Return a fingerprint of a model from samples of its weights, independent of its location."""
    size = weights.stat().st_size
    digest = hashlib.sha256(repr((size, settings, MAX_TOKENS)).encode())
    with weights.open("rb") as file:
        for offset in range(0, size, size // 64 + 1):
            file.seek(offset)
            digest.update(file.read(4096))
    return digest.hexdigest()
