"""An ONNX graph for a BERT-like encoder, built from its safetensors weights in a fraction of a second.

Its matrices are quantized to eight bits. The table of words, which is most of a multilingual model,
stays on disk: only the rows of the words at hand are read.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Floats: TypeAlias = NDArray[np.float32]

_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_LARGEST_WEIGHT = 63  # with 127, sums overflow on processors that lack VNNI


class Weights:
    """Memory-mapped reader of a safetensors file. That format's library cannot give numpy a bfloat16."""

    def __init__(self, file: Path) -> None:
        data = np.memmap(file, mode="r")
        start = 8 + int.from_bytes(data[:8].tobytes(), "little")
        self._tensors = {
            name.removeprefix("bert.").removeprefix("roberta."): data[start:][slice(*entry["data_offsets"])]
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


def embedded(weights: Weights, config: Mapping[str, Any], ids: Sequence[int]) -> Floats:
    """Return the graph's input for one text: its word, position and type embeddings, summed."""
    first = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
    words = weights.get("embeddings.word_embeddings.weight", list(ids))
    places = weights.get("embeddings.position_embeddings.weight", slice(first, first + len(ids)))
    return (words + places + weights.get("embeddings.token_type_embeddings.weight", 0))[np.newaxis]


def encoder(weights: Weights, config: Mapping[str, Any]) -> bytes:
    """Return the serialized ONNX model of the encoder's layers."""
    graph = _Graph(weights, config["layer_norm_eps"])
    state = graph.normalized("embedded", "embeddings")
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        parts = [graph.dense(state, f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
        seen = graph.node("com.microsoft.MultiHeadAttention", *parts, num_heads=config["num_attention_heads"])
        state = graph.added(state, seen, f"{layer}.attention.output")
        inner = graph.node("com.microsoft.Gelu", graph.dense(state, f"{layer}.intermediate.dense"))
        state = graph.added(state, inner, f"{layer}.output")
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "tokens", config["hidden_size"]])]
        for name in ("embedded", state)
    ]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", ends[0], ends[1], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
        ir_version=8,
    )
    return bytes(model.SerializeToString())


class _Graph:
    """Builder of an ONNX graph. Each method adds nodes, and returns the name of their output."""

    def __init__(self, weights: Weights, epsilon: float) -> None:
        self._weights, self._epsilon = weights, epsilon
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        domain, _, kind = operator.rpartition(".")
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        result = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [result], domain=domain, **attributes))
        return result

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def dense(self, state: str, name: str) -> str:
        matrix, bias = self._weights.get(f"{name}.weight"), self._weights.get(f"{name}.bias")
        scales = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / _LARGEST_WEIGHT
        quantized = np.rint(matrix / scales[:, np.newaxis]).astype(np.int8).T
        return self.node("com.microsoft.DynamicQuantizeMatMul", state, quantized, scales, "", bias)

    def normalized(self, state: str, name: str) -> str:
        scale, bias = (self._weights.get(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self.node("LayerNormalization", state, scale, bias, epsilon=self._epsilon)

    def added(self, state: str, change: str, name: str) -> str:
        return self.normalized(self.node("Add", state, self.dense(change, f"{name}.dense")), name)
