"""Build the ONNX graph of a BERT or RoBERTa encoder from its safetensors, with 8-bit weights.

The graph takes one text at a time, so it has no padding and needs no attention mask.
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from .model_files import NeedsPyTorch, first_position

_RUNTIME = "com.microsoft"  # The operators that ONNX Runtime adds to the standard ones.
_ROWS_AT_ONCE = 8192  # A vocabulary can take a gigabyte as floats.
_BLOCK = 128


def build(config: dict[str, Any], weights: Path, *, scores: bool) -> bytes:
    """The graph gives a vector for each token or, with `scores`, its classifier's logits."""
    with safe_open(weights, "numpy") as tensors:
        graph = _Bert(config, tensors)
        states = graph.embeddings()
        for layer in range(config["num_hidden_layers"]):
            states = graph.layer(states, f"encoder.layer.{layer}")
        graph.finish(graph.classifier(states) if scores else states)
    serialized: bytes = graph.model.SerializeToString()
    return serialized


class _Bert:
    """Each method adds nodes to `model`, and gives the name of their output."""

    def __init__(self, config: dict[str, Any], tensors: Any) -> None:
        self._config = config
        self._tensors = tensors
        names = tensors.keys()
        self._names = {_plain(name): name for name in names}
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
            for name in ("input_ids", "token_type_ids")
        ]
        self.model = helper.make_model(
            helper.make_graph([], "encoder", inputs, []),
            opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME, 1)],
            ir_version=9,  # Left out, it would be the newest, which ONNX Runtime may not know yet.
        )

    def embeddings(self) -> str:
        levels, scales = self._vocabulary()
        words = self._op("Cast", self._op("Gather", levels, "input_ids"), to=TensorProto.FLOAT)
        words = self._op("Mul", words, self._op("Gather", scales, "input_ids"))
        table = self._floats("embeddings.position_embeddings.weight")
        count = self._op("Shape", "input_ids", start=1)
        places = self._op("Slice", table[first_position(self._config) :], np.array([0]), count)
        table = self._floats("embeddings.token_type_embeddings.weight")
        kinds = self._op("Gather", table, "token_type_ids")
        return self._norm(self._op("Add", words, places), kinds, "embeddings")

    def layer(self, states: str, name: str) -> str:
        attended = self._attention(states, f"{name}.attention.self")
        attended = self._dense(attended, f"{name}.attention.output.dense")
        states = self._norm(attended, states, f"{name}.attention.output")
        wide = self._op("Gelu", self._dense(states, f"{name}.intermediate.dense"))
        return self._norm(self._dense(wide, f"{name}.output.dense"), states, f"{name}.output")

    def classifier(self, states: str) -> str:
        hidden, last = ("pooler.dense", "classifier")
        if self._config["model_type"] != "bert":
            hidden, last = ("classifier.dense", "classifier.out_proj")
        first = self._op("Gather", states, np.array(0), axis=1)
        return self._exact_dense(self._op("Tanh", self._exact_dense(first, hidden)), last)

    def finish(self, output: str) -> None:
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        self.model.graph.output.append(result)

    def _attention(self, states: str, name: str) -> str:
        parts = [self._dense(states, f"{name}.{part}") for part in ("query", "key", "value")]
        heads = self._config["num_attention_heads"]
        return self._op("MultiHeadAttention", *parts, num_heads=heads, domain=_RUNTIME)

    def _dense(self, states: str, name: str) -> str:
        """Weights and activations have a scale for each block of a row. With one scale for a
        whole matrix, a few large values would cost all the others their precision.
        """
        weight, bias = self._floats(f"{name}.weight"), self._floats(f"{name}.bias")
        outputs, inputs = weight.shape
        blocks = np.pad(weight, ((0, 0), (0, -inputs % _BLOCK))).reshape(outputs, -1, _BLOCK)
        levels, scales = _eight_bits(blocks)
        stored = ((levels + 128).astype(np.uint8), scales[..., 0], "", "", bias)
        shape = {"K": inputs, "N": outputs, "bits": 8, "block_size": _BLOCK}
        # Level 4 multiplies in 8 bits too.
        return self._op("MatMulNBits", states, *stored, **shape, accuracy_level=4, domain=_RUNTIME)

    def _exact_dense(self, row: str, name: str) -> str:
        weight, bias = self._floats(f"{name}.weight"), self._floats(f"{name}.bias")
        return self._op("Gemm", row, weight, bias, transB=1)

    def _norm(self, states: str, added: str, name: str) -> str:
        scale, bias = (self._floats(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        epsilon = self._config.get("layer_norm_eps", 1e-12)
        total = self._op("Add", states, added)
        return self._op("LayerNormalization", total, scale, bias, epsilon=epsilon)

    def _op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        output = f"{kind}_{len(self.model.graph.node)}"
        self.model.graph.node.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, values: NDArray[Any]) -> str:
        name = f"constant_{len(self.model.graph.initializer)}"
        self.model.graph.initializer.append(numpy_helper.from_array(values, name))
        return name

    def _stored(self, name: str) -> Any:
        if name not in self._names:
            raise NeedsPyTorch(f"its weights have no {name}")
        return self._tensors.get_slice(self._names[name])

    def _floats(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._stored(name)[:], np.float32)

    def _vocabulary(self) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
        stored = self._stored("embeddings.word_embeddings.weight")
        levels = np.empty(stored.get_shape(), np.int8)
        scales = np.empty((len(levels), 1), np.float32)
        for start in range(0, len(levels), _ROWS_AT_ONCE):
            rows = slice(start, min(start + _ROWS_AT_ONCE, len(levels)))
            levels[rows], scales[rows] = _eight_bits(np.asarray(stored[rows], np.float32))
        return levels, scales


def _plain(name: str) -> str:
    """A model with a head has a prefix on its names, and an old one other names for its norms."""
    name = name.removeprefix("bert.").removeprefix("roberta.")
    return name.replace(".gamma", ".weight").replace(".beta", ".bias")


def _eight_bits(values: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Whole numbers from -127 to 127, and the scale of each run along the last axis."""
    scales = np.maximum(np.abs(values).max(axis=-1, keepdims=True), 1e-12) / 127
    return np.rint(values / scales), scales
