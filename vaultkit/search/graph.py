"""An ONNX graph for a BERT-like or DeBERTa-v3 encoder, built from its safetensors weights in a moment.

Its matrices are quantized to eight bits.
"""

from collections.abc import Mapping
from math import gcd
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from vaultkit.search.weights import DEBERTA, Weights

_LARGEST_WEIGHT = 63  # with 127, sums overflow on processors that lack VNNI
_BLOCK = 128  # values that share a scale, in DeBERTa
_EIGHT_BIT_INPUTS = 4  # as an `accuracy_level`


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
