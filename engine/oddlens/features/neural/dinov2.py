"""DINOv2 (Oquab et al. 2024, arXiv:2304.07193) as an ONNX graph, built from its published weights."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from oddlens.arrays import Array

SIDE = 112
HEAD_WIDTH = 64
EPSILON = 1e-6
LARGEST_WEIGHT = 64
"""Without VNNI, x86 adds two products of a byte and a weight in 16 bits: 2 × 255 × 64 just fits."""
_RUNTIME = "com.microsoft"


def build(weights: Mapping[str, Array], quantised: bool = True) -> bytes:
    """A model from one image, (1, 3, SIDE, SIDE), to its class token, (1, 1, width)."""
    if "embeddings.register_tokens" in weights:
        raise ValueError("the variant with registers must first be exported to ONNX")
    graph = _Graph(weights, quantised)
    tokens = graph.embed("pixels")
    depth = sum(name.endswith(".norm1.weight") for name in weights)
    for layer in range(depth):
        tokens = graph.block(tokens, f"encoder.layer.{layer}.", class_token_only=layer == depth - 1)
    last = graph.add("LayerNormalization", tokens, *graph.pair("layernorm"), epsilon=EPSILON)
    pixels = helper.make_tensor_value_info("pixels", TensorProto.FLOAT, (1, 3, SIDE, SIDE))
    output = helper.make_tensor_value_info(last, TensorProto.FLOAT, (1, 1, graph.width))
    model = helper.make_model(
        helper.make_graph(graph.nodes, "dinov2", [pixels], [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME, 1)],
        ir_version=9,
    )
    return bytes(model.SerializeToString())


class _Graph:
    def __init__(self, weights: Mapping[str, Array], quantised: bool) -> None:
        self._weights, self._quantised = weights, quantised
        self.width = self._tensor("embeddings.cls_token").size
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def pair(self, name: str) -> tuple[Array, Array]:
        return self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias")

    def embed(self, pixels: str) -> str:
        kernel, bias = self.pair("embeddings.patch_embeddings.projection")
        patch = kernel.shape[-1]
        positions = self._tensor("embeddings.position_embeddings")[0]
        trained, cells = math.isqrt(len(positions) - 1), SIDE // patch
        grid = positions[1:].T.reshape(1, self.width, trained, trained)
        # ONNX's cubic resizing has the defaults of PyTorch's bicubic interpolation.
        places = self.add("Resize", grid, "", "", _whole(1, self.width, cells, cells), mode="cubic")
        patches = self.add("Add", self.add("Conv", pixels, kernel, bias, strides=(patch, patch)), places)
        rows = self.add("Transpose", self.add("Reshape", patches, _whole(1, self.width, -1)), perm=(0, 2, 1))
        return self.add("Concat", self._tensor("embeddings.cls_token") + positions[0], rows, axis=1)

    def block(self, tokens: str, layer: str, *, class_token_only: bool) -> str:
        parts = [self.pair(f"{layer}attention.attention.{name}") for name in ("query", "key", "value")]
        matrix, bias = (np.concatenate(each) for each in zip(*parts, strict=True))
        joined = self._normalised_linear(tokens, f"{layer}norm1", matrix, bias)
        query, key, value = (self._slice(joined, 2, at * self.width, self.width) for at in range(3))
        if class_token_only:
            tokens, query = self._slice(tokens, 1, 0, 1), self._slice(query, 1, 0, 1)
        attended = self.add(
            "MultiHeadAttention", query, key, value, num_heads=self.width // HEAD_WIDTH, domain=_RUNTIME
        )
        tokens = self._residual(tokens, attended, f"{layer}attention.output.dense", f"{layer}layer_scale1")
        hidden = self._normalised_linear(tokens, f"{layer}norm2", *self.pair(f"{layer}mlp.fc1"))
        return self._residual(tokens, self.add("Gelu", hidden), f"{layer}mlp.fc2", f"{layer}layer_scale2")

    def _slice(self, values: str, axis: int, start: int, count: int) -> str:
        return self.add("Slice", values, _whole(start), _whole(start + count), _whole(axis))

    def _normalised_linear(self, tokens: str, norm: str, matrix: Array, bias: Array) -> str:
        normalised = self.add("LayerNormalization", tokens, *self.pair(norm), epsilon=EPSILON)
        return self._linear(normalised, matrix, bias)

    def _residual(self, tokens: str, branch: str, linear: str, scaling: str) -> str:
        (matrix, bias), scale = self.pair(linear), self._tensor(f"{scaling}.lambda1")
        return self.add("Add", tokens, self._linear(branch, matrix * scale[:, None], bias * scale))

    def _linear(self, rows: str, matrix: Array, bias: Array) -> str:
        if not self._quantised:
            return self.add("Add", self.add("MatMul", rows, matrix.T), bias)
        steps = np.maximum(np.abs(matrix).max(axis=1) / LARGEST_WEIGHT, np.finfo(np.float32).tiny)
        whole = np.rint(matrix.T / steps).astype(np.int8)
        # The rows are scaled to bytes by their joint range, which is why a run takes only one image.
        return self.add("DynamicQuantizeMatMul", rows, whole, steps, "", bias, domain=_RUNTIME)

    def _tensor(self, name: str) -> Array:
        if name not in self._weights:
            raise ValueError(f"it lacks {name}")
        return np.asarray(self._weights[name], np.float32)

    def _constant(self, values: Array) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(values), name))
        return name


def _whole(*numbers: int) -> Array:
    return np.array(numbers, np.int64)
