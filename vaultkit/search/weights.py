"""A model's safetensors weights, and the inputs that its graph takes from them.

The table of words, which is most of a multilingual model, stays on disk: only the rows at hand are read.
"""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]

DEBERTA = "deberta-v2"  # the `model_type` of version 3 as well

_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


class Weights:
    """Memory-mapped reader of a safetensors file. That format's library cannot give numpy a bfloat16."""

    def __init__(self, file: Path) -> None:
        data = np.memmap(file, mode="r")
        start = 8 + int.from_bytes(data[:8].tobytes(), "little")
        self._tensors = {
            re.sub(r"^(bert|roberta|deberta)\.", "", name): data[start:][slice(*entry["data_offsets"])]
            .view(_STORED_AS[entry["dtype"]])
            .reshape(entry["shape"])
            for name, entry in json.loads(data[8:start].tobytes()).items()
            if entry.get("dtype") in _STORED_AS
        }

    def get(self, name: str, rows: Any = slice(None)) -> Floats:
        stored = np.asarray(self._tensors[name][rows])
        if stored.dtype == np.uint16:  # a bfloat16 is the upper half of a float32
            return (stored.astype(np.uint32) << 16).view(np.float32)
        return stored.astype(np.float32)

    def dense(self, state: Floats, name: str) -> Floats:
        """Apply a linear layer outside the graph, at full precision."""
        return state @ self.get(f"{name}.weight").T + self.get(f"{name}.bias")


def inputs(weights: Weights, config: Mapping[str, Any], ids: Sequence[int]) -> dict[str, NDArray[Any]]:
    """Return the graph's inputs for one text: its tokens' embeddings, and what tells their positions."""
    words = weights.get("embeddings.word_embeddings.weight", list(ids))[np.newaxis]
    if config["model_type"] == DEBERTA:
        return {"embedded": words, "distances": _distances(config, len(ids))}
    first = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
    places = weights.get("embeddings.position_embeddings.weight", slice(first, first + len(ids)))
    return {"embedded": words + places + weights.get("embeddings.token_type_embeddings.weight", 0)}


def _distances(config: Mapping[str, Any], length: int) -> NDArray[np.int32]:
    """Return the row of DeBERTa's table of distances for each two tokens. Long distances share rows."""
    buckets = config["position_buckets"]
    exact, longest = buckets // 2, config["max_position_embeddings"] - 1
    signed = np.subtract.outer(np.arange(length), np.arange(length))
    beyond = np.log(np.maximum(np.abs(signed), exact) / exact) / np.log(longest / exact)
    rows = np.clip(signed, -exact, exact) + np.sign(signed) * np.ceil(beyond * (exact - 1)) + buckets
    shape = 1, config["num_attention_heads"], length, length
    return np.broadcast_to(np.clip(rows, 0, 2 * buckets - 1).astype(np.int32), shape)
