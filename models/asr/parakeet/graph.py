"""Parakeet's FastConformer encoder as int8 ONNX graphs, written one block at a time to keep memory low."""

from typing import Any

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

from hamd.models.encoders.int8_graph import CONTRIB, Int8Graph, Linear, inputs_of, smoothing_scale

_GROUP = 32


class ConformerGraph(Int8Graph):
    """Each `add_` method appends a module and returns its exact output on the calibration input, for the next."""

    def add_subsampling(self, subsampling: Any, mel: Tensor) -> Tensor:
        hidden = self._op("Unsqueeze", self._output, torch.tensor([1]))
        for layer in subsampling.layers:
            if hasattr(layer, "weight"):
                shape = {"pads": [*layer.padding] * 2, "strides": [*layer.stride], "group": layer.groups}
                hidden = self._op("Conv", hidden, layer.weight, layer.bias, **shape)
            else:
                hidden = self._op("Relu", hidden)
        rows = self._reshape(self._op("Transpose", hidden, perm=[0, 2, 1, 3]), 0, 0, -1)
        self._output = self._op("Add", self._op("MatMul", rows, subsampling.linear.weight.T), subsampling.linear.bias)
        return subsampling(mel)

    def add_block(self, block: Any, hidden: Tensor, positions: Tensor) -> Tensor:
        """The calibration input must be as long as any window, because its relative positions are stored."""
        first, second, attention, conv = block.feed_forward1, block.feed_forward2, block.self_attn, block.conv
        with inputs_of(first.linear1, attention.q_proj, attention.o_proj, conv, second.linear1) as seen:
            hidden = block(hidden, position_embeddings=positions)
        self._add_feed_forward(block.norm_feed_forward1, first, seen[0])
        self._add_attention(block.norm_self_att, attention, positions[0], seen[1], seen[2])
        self._add_convolution(block.norm_conv, conv, seen[3])
        self._add_feed_forward(block.norm_feed_forward2, second, seen[4])
        self.add_norm(block.norm_out)
        return hidden

    def _add_feed_forward(self, norm: Any, module: Any, inputs: Tensor) -> None:
        normed, shift, scale = self._smoothed_norm(norm, inputs, (module.linear1,))
        self._add_output(self._linear(normed, module.linear1, shift, scale), module.linear2, gain=0.5)

    def _add_convolution(self, norm: Any, module: Any, inputs: Tensor) -> None:
        halves = tuple(Linear(weight, None) for weight in module.pointwise_conv1.weight[..., 0].chunk(2))
        normed, shift, scale = self._smoothed_norm(norm, inputs, halves)
        values, gates = (self._linear(normed, half, shift, scale) for half in halves)
        gated = self._op("Transpose", self._op("Mul", values, self._op("Sigmoid", gates)), perm=[0, 2, 1])
        depthwise = nn.utils.fuse_conv_bn_eval(module.depthwise_conv, module.norm)
        shape = {"pads": [*depthwise.padding] * 2, "group": depthwise.groups}
        mixed = self._op(
            "Transpose", self._op("Conv", gated, depthwise.weight, depthwise.bias, **shape), perm=[0, 2, 1]
        )
        self._add_output(mixed, Linear(module.pointwise_conv2.weight[..., 0], None))

    def _add_output(self, source: str, layer: Any, gain: float = 1.0) -> None:
        """SiLU, a linear layer and the residual connection.

        The activations' outliers move from frame to frame, so no scale removes them. A Hadamard rotation, undone in
        the weights, spreads each over a group of channels (as in QuaRot).
        """
        rotation = torch.from_numpy(hadamard(_GROUP)).float() / _GROUP**0.5
        groups = self._reshape(self._op("QuickGelu", source, alpha=1.0, domain=CONTRIB), -1, _GROUP)
        rotated = self._reshape(self._op("MatMul", groups, rotation), 1, -1, layer.weight.shape[1])
        undone = Linear((layer.weight.unflatten(1, (-1, _GROUP)) @ rotation).flatten(1), None)
        self._output = self._op("Add", self._output, self._linear(rotated, undone, None, torch.ones(1), gain))

    def _add_attention(self, norm: Any, module: Any, positions: Tensor, inputs: Tensor, mixed: Tensor) -> None:
        query = Linear(module.q_proj.weight, module.bias_u.flatten())
        normed, shift, scale = self._smoothed_norm(norm, inputs, (query, module.k_proj, module.v_proj))
        # The smoothing of the attention's output is folded into the values that it averages.
        mixed_scale = smoothing_scale(mixed, module.o_proj.weight)
        q, k = (self._linear(normed, layer, shift, scale) for layer in (query, module.k_proj))
        v = self._linear(normed, module.v_proj, shift, scale, 1 / mixed_scale)
        bias = self._position_bias(q, module, positions)
        output = self._op("MultiHeadAttention", q, k, v, "", "", bias, num_heads=len(module.bias_u), domain=CONTRIB)
        self._output = self._op("Add", self._output, self._linear(output, module.o_proj, None, mixed_scale))

    def _position_bias(self, query: str, module: Any, positions: Tensor) -> str:
        """Transformer-XL's relative position scores, [1, heads, T, T]."""
        heads, longest = len(module.bias_u), (len(positions) + 1) // 2
        keys = module.relative_k_proj(positions).unflatten(1, (heads, -1)).permute(1, 2, 0) * module.scaling
        length = self._op("Shape", query, start=1, end=2)
        first, last = (
            self._op("Sub", torch.tensor([longest]), length),
            self._op("Add", torch.tensor([longest - 1]), length),
        )
        by_head = self._op("Add", self._reshape(query, 0, 0, heads, -1), module.bias_v - module.bias_u)
        by_head = self._op("Transpose", by_head, perm=[0, 2, 1, 3])
        scores = self._op("MatMul", by_head, self._slice(keys, first, last))  # [1, heads, T, 2T - 1]
        # The relative shift: read with rows one shorter, from T - 1 on, each row starts at its own position.
        start = self._op("Sub", length, torch.tensor([1]))
        flat = self._slice(self._reshape(scores, 0, 0, -1), start, torch.tensor([-1]))
        rows = self._op("Reshape", flat, self._op("Concat", torch.tensor([0, 0]), length, torch.tensor([-1]), axis=0))
        return self._slice(rows, torch.tensor([0]), length)

    def _slice(self, source: str | Tensor, start: str | Tensor, end: str | Tensor) -> str:
        return self._op("Slice", source, start, end, torch.tensor([-1]))
