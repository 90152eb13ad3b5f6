"""Whisper's encoder as int8 ONNX graphs, written one block at a time to keep memory low."""

from typing import Any

import torch
from torch import Tensor, nn

from hamd.models.asr.whisper.pruning import prune_feed_forward
from hamd.models.encoders.int8_graph import CONTRIB, Int8Graph, Linear, inputs_of, smoothing_scale

_OUTLIER_ONE_IN = 8
_UNSEEN_DEVIATIONS = 5  # how far other speech may drive a channel beyond its mean on the calibration speech


class WhisperGraph(Int8Graph):
    """Each `add_` method appends a module and returns its exact output on the calibration input, for the next."""

    def add_stem(self, encoder: Any, mel: Tensor) -> Tensor:
        for conv in (encoder.conv1.float(), encoder.conv2.float()):
            convolved = self._op("Conv", self._output, conv.weight, conv.bias, pads=[1, 1], strides=list(conv.stride))
            self._output = self._op("Gelu", convolved, domain=CONTRIB)
            mel = nn.functional.gelu(conv(mel))
        self._output = self._op("Transpose", self._output, perm=[0, 2, 1])
        return mel.transpose(1, 2)

    def add_positions(self, encoder: Any, hidden: Tensor) -> Tensor:
        positions = encoder.embed_positions.weight.float()
        self._output = self._op("Add", self._output, positions)
        return hidden + positions

    def add_block(self, block: Any, hidden: Tensor, prune: bool, halve_attention: bool) -> Tensor:
        """With `halve_attention`, each pair of neighbouring frames attends as one."""
        attention = block.float().self_attn
        with inputs_of(attention.q_proj, attention.out_proj, block.fc1) as seen:
            hidden = block(hidden, None)

        projections = (attention.q_proj, attention.k_proj, attention.v_proj)
        normed, shift, scale = self._smoothed_norm(block.self_attn_layer_norm, seen[0], projections)
        width = attention.embed_dim
        normed = self._halved(normed, width) if halve_attention else normed
        # The smoothing of the attention's output is folded into the values that it averages.
        mixed_scale = smoothing_scale(seen[1], attention.out_proj.weight)
        q, k, v = (
            self._linear(normed, layer, shift, scale, 1 / mixed_scale if layer is attention.v_proj else 1.0)
            for layer in projections
        )
        mixed = self._op("MultiHeadAttention", q, k, v, num_heads=attention.num_heads, domain=CONTRIB)
        attended = self._linear(mixed, attention.out_proj, None, mixed_scale)
        if halve_attention:
            attended = self._reshape(self._op("Concat", attended, attended, axis=2), 1, -1, width)
        self._output = self._op("Add", self._output, attended)

        up, down = prune_feed_forward(block.fc1, block.fc2, seen[2], hidden[0]) if prune else (block.fc1, block.fc2)
        self._add_feed_forward(block, up, down, seen[2])
        return hidden

    def _add_feed_forward(self, block: Any, up: Any, down: Any, inputs: Tensor) -> None:
        """Outlier channels, up to a hundred times the rest, stay in float32 so that the others keep their precision."""
        normed, shift, scale = self._smoothed_norm(block.final_layer_norm, inputs, (up,))
        drive = nn.functional.linear(inputs, up.weight, up.bias)
        reach = torch.maximum(drive.amax(0), drive.mean(0) + _UNSEEN_DEVIATIONS * drive.std(0))
        order = reach.argsort(descending=True)
        outliers, others = order.tensor_split([min(block.fc1.out_features // _OUTLIER_ONE_IN, len(order) // 2)])
        outlier_units, other_units = (
            self._op("Gelu", self._linear(normed, Linear(up.weight[rows], up.bias[rows]), shift, scale), domain=CONTRIB)
            for rows in (outliers, others)
        )
        rounded = self._linear(other_units, Linear(down.weight[:, others], down.bias), None, torch.ones(1))
        exact = self._op("MatMul", outlier_units, down.weight[:, outliers].T)
        self._output = self._op("Add", self._output, self._op("Add", rounded, exact))

    def add_halving(self, hidden: Tensor) -> Tensor:
        self._output = self._halved(self._output, hidden.shape[-1])
        return hidden.unflatten(1, (-1, 2)).mean(2)

    def _halved(self, source: str, width: int) -> str:
        """The mean of each pair of neighbouring frames."""
        return self._op("ReduceMean", self._reshape(source, 1, -1, 2, width), torch.tensor([2]), keepdims=0)
