"""Builds ONNX graphs with int8 weights, dynamic quantisation of activations, and SmoothQuant scaling."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from onnx import ModelProto, TensorProto, helper, numpy_helper, save_model
from torch import Tensor, nn

# Without VNNI, x86 adds pairs of products in 16 bits. Seven-bit weights cannot overflow that, so one graph is
# right on every processor.
_WEIGHT_LIMIT = 63
_SMOOTHING = 0.7  # SmoothQuant's alpha: how much of the activations' range migrates into the weights
CONTRIB = "com.microsoft"


class Linear(NamedTuple):
    weight: Tensor
    bias: Tensor | None


class Int8Graph:
    """A subclass for each architecture appends its modules, given their inputs on calibration data."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._output = "input"

    def add_norm(self, norm: Any) -> None:
        self._output = self._op("LayerNormalization", self._output, norm.weight, norm.bias, epsilon=norm.eps)

    def save(self, path: Path) -> None:
        """With the weights in a file beside it, a graph loads three times as fast and is held only once."""
        save_model(self._model(1), path, save_as_external_data=True, location=f"{path.stem}.weights")

    def serialise(self, batch: int | str) -> bytes:
        return self._model(batch).SerializeToString()

    def _model(self, batch: int | str) -> ModelProto:
        ends = [
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, [batch, f"{name} rows", f"{name} columns"])]
            for name in ("input", self._output)
        ]
        graph = helper.make_graph(self._nodes, "encoder", ends[0], ends[1], self._constants)
        versions = [helper.make_opsetid("", 18), helper.make_opsetid(CONTRIB, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=9)

    def _smoothed_norm(self, norm: Any, outputs: Tensor, consumers: tuple[Any, ...]) -> tuple[str, Tensor, Tensor]:
        """A layer norm whose outputs are centred and smoothed, and the shift and scale that its consumers undo."""
        shift = (outputs.amax(0) + outputs.amin(0)) / 2
        scale = smoothing_scale(outputs - shift, torch.cat([layer.weight for layer in consumers]))
        weight, bias = norm.weight / scale, (norm.bias - shift) / scale
        return self._op("LayerNormalization", self._output, weight, bias, epsilon=norm.eps), shift, scale

    def _linear(self, source: str, layer: Any, shift: Tensor | None, scale: Tensor, gain: Tensor | float = 1.0) -> str:
        weight = layer.weight * scale
        step = weight.abs().amax(1).clamp(min=1e-12) / _WEIGHT_LIMIT
        quantised = (weight / step[:, None]).round().to(torch.int8)
        bias = torch.zeros(len(weight)) if layer.bias is None else layer.bias
        if shift is not None:
            bias = bias + layer.weight @ shift
        return self._op("DynamicQuantizeMatMul", source, quantised.T, step * gain, "", bias * gain, domain=CONTRIB)

    def _reshape(self, source: str, *shape: int) -> str:
        return self._op("Reshape", source, torch.tensor(shape))

    def _op(self, kind: str, *inputs: str | Tensor, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, value: Tensor) -> str:
        array = (value.float() if value.is_floating_point() else value).detach().numpy()
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(array), f"constant{len(self._constants)}"))
        return self._constants[-1].name


def smoothing_scale(activations: Tensor, weight: Tensor) -> Tensor:
    ranges = activations.abs().amax(0)
    # A channel that is small on the calibration input must not be amplified as if it always were.
    ranges = ranges.clamp(min=float(ranges.median()))
    weight_range = weight.abs().amax(0)
    return ranges**_SMOOTHING / weight_range.clamp(min=float(weight_range.median())) ** (1 - _SMOOTHING)


@contextmanager
def inputs_of(*layers: nn.Module) -> Iterator[list[Tensor]]:
    """Captures the layers' inputs as [tokens, channels], in the order in which the layers run."""
    seen: list[Tensor] = []
    hooks = [layer.register_forward_pre_hook(lambda _, given: seen.append(given[0].flatten(0, 1))) for layer in layers]
    yield seen
    for hook in hooks:
        hook.remove()
