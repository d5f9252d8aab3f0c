"""Rebuilds a BERT model's safetensors as an int8 ONNX graph on the runtime's fused operators."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

Array = NDArray[Any]
_FUSED = "com.microsoft"
_WEIGHT_LEVELS = 63  # seven bits: with eight, processors without VNNI overflow


def write_bert(weights: Path, config: dict[str, Any], target: Path, classify: bool) -> None:
    """The graph reads one unpadded sequence, and gives its token states or its logit."""
    tensors = {name.removeprefix("bert."): value for name, value in load_file(weights).items()}
    graph = _Graph(tensors, config)
    states = graph.embeddings()
    layers = config["num_hidden_layers"]
    for layer in range(layers):
        states = graph.layer(f"encoder.layer.{layer}", states, classify and layer == layers - 1)
    if classify:
        states = graph.exact_linear("classifier", graph.node("Tanh", graph.pooler(states)))
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
        for name in ("input_ids", "token_type_ids")
    ]
    output = helper.make_tensor_value_info(states, TensorProto.FLOAT, None)
    model = helper.make_model(
        helper.make_graph(graph.nodes, "bert", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
        ir_version=8,
    )
    onnx.save(model, target)


class _Graph:
    def __init__(self, tensors: dict[str, Array], config: dict[str, Any]) -> None:
        self.tensors = tensors
        self.heads = config["num_attention_heads"]
        self.epsilon = config.get("layer_norm_eps", 1e-12)
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def node(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def embeddings(self) -> str:
        def looked_up(table: str, ids: str) -> str:
            rows = self.tensors[f"embeddings.{table}_embeddings.weight"].astype(np.float16)
            return self.node("Cast", self.node("Gather", rows, ids), to=TensorProto.FLOAT)

        length = self.node("Gather", self.node("Shape", "input_ids"), np.array(1))
        positions = self.node("Range", np.array(0), length, np.array(1))
        placed = self.node("Add", looked_up("word", "input_ids"), looked_up("position", positions))
        return self._normalised("embeddings", placed, looked_up("token_type", "token_type_ids"))

    def layer(self, name: str, states: str, first_token_only: bool) -> str:
        kept = states
        if first_token_only:
            kept = self.node("Slice", states, np.array([0]), np.array([1]), np.array([1]))
        attended = self.node(
            "MultiHeadAttention",
            self._linear(f"{name}.attention.self.query", kept),
            self._linear(f"{name}.attention.self.key", states),
            self._linear(f"{name}.attention.self.value", states),
            num_heads=self.heads,
            domain=_FUSED,
        )
        attended = self._linear(f"{name}.attention.output.dense", attended)
        states = self._normalised(f"{name}.attention.output", attended, kept)
        widened = self._linear(f"{name}.intermediate.dense", states)
        narrowed = self._linear(f"{name}.output.dense", self.node("Gelu", widened, domain=_FUSED))
        return self._normalised(f"{name}.output", narrowed, states)

    def pooler(self, states: str) -> str:
        return self.exact_linear("pooler.dense", states)

    def exact_linear(self, name: str, states: str) -> str:
        weight, bias = self._parameters(name)
        return self.node("Add", self.node("MatMul", states, weight.T), bias)

    def _linear(self, name: str, states: str) -> str:
        weight, bias = self._parameters(name)
        scale = np.maximum(np.abs(weight).max(axis=1), 1e-8) / _WEIGHT_LEVELS
        levels = np.round(weight.T / scale).astype(np.int8)
        return self.node("DynamicQuantizeMatMul", states, levels, scale, "", bias, domain=_FUSED)

    def _normalised(self, name: str, states: str, skip: str) -> str:
        parameters = self._parameters(f"{name}.LayerNorm")
        summed = self.node("Add", states, skip)
        return self.node("LayerNormalization", summed, *parameters, epsilon=self.epsilon)

    def _parameters(self, name: str) -> list[Array]:
        return [self.tensors[f"{name}.{part}"].astype(np.float32) for part in ("weight", "bias")]

    def _constant(self, value: Array) -> str:
        self.constants.append(numpy_helper.from_array(value, f"c{len(self.constants)}"))
        return self.constants[-1].name
