"""An ONNX graph for a BERT-like or DeBERTa-v3 encoder, built from its safetensors weights in a moment.

Its matrices are quantized to eight bits. The table of words, which is most of a multilingual model,
stays on disk: only the rows of the words at hand are read.
"""

import json
import re
from collections.abc import Mapping, Sequence
from math import gcd
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Floats: TypeAlias = NDArray[np.float32]

DEBERTA = "deberta-v2"  # the `model_type` of version 3 as well

_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_LARGEST_WEIGHT = 63  # with 127, sums overflow on processors that lack VNNI
_BLOCK = 128  # values that share a scale, in DeBERTa
_EIGHT_BIT_INPUTS = 4  # as an `accuracy_level`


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


def encoder(weights: Weights, config: Mapping[str, Any]) -> bytes:
    """Return the serialized ONNX model of the encoder's layers."""
    graph = (_DebertaGraph if config["model_type"] == DEBERTA else _Graph)(weights, config)
    state = graph.normalized("embedded", "embeddings")
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        seen = graph.attention(state, f"{layer}.attention.self")
        state = graph.added(state, seen, f"{layer}.attention.output")
        inner = graph.node("com.microsoft.Gelu", graph.dense(state, f"{layer}.intermediate.dense"))
        state = graph.added(state, inner, f"{layer}.output")
    return graph.serialized(state)


class _Graph:
    """Builder of an ONNX graph. Each method adds nodes, and returns the name of their output."""

    def __init__(self, weights: Weights, config: Mapping[str, Any]) -> None:
        self._weights, self._config, self._epsilon = weights, config, config["layer_norm_eps"]
        self._shape: list[int | str] = [1, "tokens", config["hidden_size"]]
        given = helper.make_tensor_value_info("embedded", TensorProto.FLOAT, self._shape)
        self._model = helper.make_model(
            helper.make_graph([], "encoder", [given], []),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
            ir_version=8,
        )
        self._graph = self._model.graph

    def serialized(self, result: str) -> bytes:
        self._graph.output.append(helper.make_tensor_value_info(result, TensorProto.FLOAT, self._shape))
        return bytes(self._model.SerializeToString())

    def node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        domain, _, kind = operator.rpartition(".")
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        result = f"node{len(self._graph.node)}"
        self._graph.node.append(helper.make_node(kind, names, [result], domain=domain, **attributes))
        return result

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def dense(self, state: str, name: str) -> str:
        matrix, bias = (self._weights.get(f"{name}.{part}") for part in ("weight", "bias"))
        scales = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / _LARGEST_WEIGHT
        quantized = np.rint(matrix / scales[:, np.newaxis]).astype(np.int8).T
        return self.node("com.microsoft.DynamicQuantizeMatMul", state, quantized, scales, "", bias)

    def normalized(self, state: str, name: str) -> str:
        scale, bias = (self._weights.get(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self.node("LayerNormalization", state, scale, bias, epsilon=self._epsilon)

    def added(self, state: str, change: str, name: str) -> str:
        return self.normalized(self.node("Add", state, self.dense(change, f"{name}.dense")), name)

    def attention(self, state: str, name: str) -> str:
        parts = [self.dense(state, f"{name}.{part}") for part in ("query", "key", "value")]
        heads = self._config["num_attention_heads"]
        return self.node("com.microsoft.MultiHeadAttention", *parts, num_heads=heads)


class _DebertaGraph(_Graph):
    """Builder for DeBERTa-v3, whose attention also scores each query and key against their distance."""

    def __init__(self, weights: Weights, config: Mapping[str, Any]) -> None:
        super().__init__(weights, config)
        table = weights.get("encoder.rel_embeddings.weight")
        table = (table - table.mean(1, keepdims=True)) / np.sqrt(table.var(1, keepdims=True) + self._epsilon)
        self._table = table * weights.get("encoder.LayerNorm.weight") + weights.get("encoder.LayerNorm.bias")
        self._heads: int = config["num_attention_heads"]
        self._scale: float = (3 * config["hidden_size"] / self._heads) ** -0.5  # three scores are summed
        self._graph.input.append(helper.make_tensor_value_info("distances", TensorProto.INT32, None))
        self._reversed = self.node("Transpose", "distances", perm=[0, 1, 3, 2])

    def dense(self, state: str, name: str) -> str:
        """Quantize block by block. A few values are so large that the rest would round to nothing."""
        matrix, bias = (self._weights.get(f"{name}.{part}") for part in ("weight", "bias"))
        rows, columns = matrix.shape
        blocks = matrix.reshape(rows, -1, size := gcd(columns, _BLOCK))
        scales = np.maximum(np.abs(blocks).max(axis=2), 1e-12) / 127
        quantized = (np.rint(blocks / scales[..., np.newaxis]) + 128).astype(np.uint8)
        layout = {"K": columns, "N": rows, "bits": 8, "block_size": size}
        given = state, quantized, scales, "", "", bias
        return self.node("com.microsoft.MatMulNBits", *given, **layout, accuracy_level=_EIGHT_BIT_INPUTS)

    def attention(self, state: str, name: str) -> str:
        query, key, value = (self.dense(state, f"{name}.{part}_proj") for part in ("query", "key", "value"))
        by_query = self._scored(query, f"{name}.key_proj", "distances")
        by_key = self._scored(key, f"{name}.query_proj", self._reversed)
        bias = self.node("Add", by_query, self.node("Transpose", by_key, perm=[0, 1, 3, 2]))
        given = query, key, value, "", "", bias
        return self.node("com.microsoft.MultiHeadAttention", *given, num_heads=self._heads, scale=self._scale)

    def _scored(self, tokens: str, projection: str, distances: str) -> str:
        """Score each token against its distance from each other one, for each head."""
        table = self._weights.dense(self._table, projection) * np.float32(self._scale)
        by_head = table.reshape(len(table), self._heads, -1).transpose(1, 2, 0)
        split = self.node("Reshape", tokens, np.array([0, 0, self._heads, -1], np.int64))
        scores = self.node("MatMul", self.node("Transpose", split, perm=[0, 2, 1, 3]), by_head)
        return self.node("GatherElements", scores, distances, axis=3)
