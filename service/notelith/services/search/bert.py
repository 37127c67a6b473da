"""An int8 ONNX graph from a BERT model's safetensors, for models that are published without one."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

_OPSET = 17
_IR_VERSION = 8
_INPUTS = ("input_ids", "attention_mask", "token_type_ids")
_MASKED = -10_000.0
# Seven bits, because processors without VNNI overflow on the sum of two full products.
_LARGEST_WEIGHT = 63


def convert(weights: Path, config: Mapping[str, Any]) -> bytes:
    """Build a serialised ONNX model that gives a classifier's logits, or else the hidden states."""
    form = [config.get(key) for key in ("model_type", "hidden_act", "position_embedding_type")]
    if form not in (["bert", "gelu", "absolute"], ["bert", "gelu", None]):
        raise ValueError("it has no ONNX file, and only plain BERT can be read from safetensors")
    # The first BERTs call a normalisation's weight and bias its gamma and beta.
    named = {
        key.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): value
        for key, value in load_file(weights).items()
    }
    graph = _Bert(named, config)
    output = graph.encode()
    if "classifier.weight" in graph.weights:
        output = graph.classify(output)
    inputs = [helper.make_tensor_value_info(n, TensorProto.INT64, ["b", "t"]) for n in _INPUTS]
    outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "bert", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
    )
    serialised: bytes = model.SerializeToString()
    return serialised


class _Bert:
    """Builds the ONNX graph. Each method adds nodes, and returns the name of their result."""

    def __init__(self, weights: dict[str, NDArray[Any]], config: Mapping[str, Any]) -> None:
        self.weights = weights
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._config = config

    def encode(self) -> str:
        ids, mask, types = _INPUTS
        length = self._op("Gather", self._op("Shape", ids), self._whole(1))
        positions = self._op("Range", self._whole(0), length, self._whole(1))
        words, kinds, places = (
            self._op("Gather", self._weight(f"embeddings.{name}_embeddings.weight"), index)
            for name, index in (("word", ids), ("token_type", types), ("position", positions))
        )
        states = self._normalise(self._op("Add", words, places), kinds, "embeddings")
        mask = self._op("Unsqueeze", mask, self._whole([1, 2]))
        padding = self._op("Sub", self._real(1), self._op("Cast", mask, to=TensorProto.FLOAT))
        penalty = self._op("Mul", padding, self._real(_MASKED))
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._attend(states, penalty, f"{layer}.attention.self")
            states = self._output(attended, states, f"{layer}.attention.output")
            wide = self._gelu(self._dense(states, f"{layer}.intermediate.dense"))
            states = self._output(wide, states, f"{layer}.output")
        return states

    def classify(self, states: str) -> str:
        first = self._op("Gather", states, self._whole(0), axis=1)
        pooled = self._op("Tanh", self._exact_dense(first, "pooler.dense"))
        return self._exact_dense(pooled, "classifier")

    def _attend(self, states: str, penalty: str, name: str) -> str:
        heads, width = self._config["num_attention_heads"], self._config["hidden_size"]

        def by_head(part: str, order: list[int]) -> str:
            projected = self._dense(states, f"{name}.{part}")
            split = self._op("Reshape", projected, self._whole([0, 0, heads, width // heads]))
            return self._op("Transpose", split, perm=order)

        scores = self._op("MatMul", by_head("query", [0, 2, 1, 3]), by_head("key", [0, 2, 3, 1]))
        scores = self._op("Div", scores, self._real(math.sqrt(width // heads)))
        shares = self._op("Softmax", self._op("Add", scores, penalty), axis=-1)
        mixed = self._op("MatMul", shares, by_head("value", [0, 2, 1, 3]))
        joined = self._op("Transpose", mixed, perm=[0, 2, 1, 3])
        return self._op("Reshape", joined, self._whole([0, 0, width]))

    def _output(self, value: str, residual: str, name: str) -> str:
        return self._normalise(self._dense(value, f"{name}.dense"), residual, name)

    def _normalise(self, value: str, residual: str, name: str) -> str:
        scale, bias = (self._weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        epsilon = self._config.get("layer_norm_eps", 1e-12)
        total = self._op("Add", value, residual)
        return self._op("LayerNormalization", total, scale, bias, axis=-1, epsilon=epsilon)

    def _gelu(self, value: str) -> str:
        erf = self._op("Erf", self._op("Div", value, self._real(math.sqrt(2))))
        doubled = self._op("Mul", value, self._op("Add", erf, self._real(1)))
        return self._op("Mul", doubled, self._real(0.5))

    def _dense(self, value: str, name: str) -> str:
        """An int8 dense layer: weights are quantised now, by column, and inputs at run time."""
        matrix = self.weights[f"{name}.weight"].astype(np.float32).T
        steps = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / _LARGEST_WEIGHT
        rounded = self._constant(np.rint(matrix / steps).astype(np.int8))
        small, step, zero = (f"{name}.{part}" for part in ("input", "step", "zero"))
        self.nodes.append(helper.make_node("DynamicQuantizeLinear", [value], [small, step, zero]))
        product = self._op("MatMulInteger", small, rounded, zero)
        product = self._op("Cast", product, to=TensorProto.FLOAT)
        scaled = self._op("Mul", product, self._op("Mul", step, self._real(steps)))
        return self._op("Add", scaled, self._weight(f"{name}.bias"))

    def _exact_dense(self, value: str, name: str) -> str:
        matrix, bias = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        return self._op("Gemm", value, matrix, bias, transB=1)

    def _op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def _constant(self, array: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def _weight(self, name: str) -> str:
        return self._real(self.weights[name])

    def _real(self, value: Any) -> str:
        return self._constant(np.asarray(value, np.float32))

    def _whole(self, value: int | list[int]) -> str:
        return self._constant(np.asarray(value, np.int64))
