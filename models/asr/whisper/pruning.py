"""Structured pruning of Whisper's feed-forward layers. In a large model's lower blocks, most units never fire."""

from typing import Any

from torch import Tensor
from torch.nn.functional import gelu

from hamd.models.encoders.int8_graph import Linear

_TOLERANCE = 0.02  # the error, as a share of a frame's norm: about that of int8
_GROUP = 64  # units that go at a time


def prune_feed_forward(up: Any, down: Any, inputs: Tensor, outputs: Tensor) -> tuple[Linear, Linear]:
    """The weakest units are replaced by their mean. `inputs` and the block's `outputs` are [frames, width]."""
    drive = up(inputs)
    units = gelu(drive)
    # Ranked as if driven a deviation harder, since other speech may wake a unit that this leaves just silent.
    energy = gelu(drive + drive.std(0)).square().mean(0) * down.weight.square().sum(0)
    order, means = energy.argsort(), units.mean(0)
    allowed = _TOLERANCE * (outputs - outputs.mean(0)).norm(dim=1).median()

    error, count = outputs.new_zeros(outputs.shape), 0
    for group in order.split(_GROUP)[:-2]:
        error += (units[:, group] - means[group]) @ down.weight[:, group].T
        if error.square().sum(1).mean().sqrt() > allowed:
            break
        count += len(group)
    dropped, kept = order.tensor_split([count])
    bias = down.bias + down.weight[:, dropped] @ means[dropped]
    return Linear(up.weight[kept], up.bias[kept]), Linear(down.weight[:, kept], bias)
