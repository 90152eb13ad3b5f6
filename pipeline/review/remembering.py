"""Spares the encoder the passages that a correction left as they were, which in a long interview is nearly all."""

import hashlib
from collections import OrderedDict
from typing import NamedTuple

import torch
from torch import Tensor, nn

_MOST_TOKENS = 100_000  # hours of talk; 150 MB with the shipped encoder, in memory only


class _Output(NamedTuple):
    last_hidden_state: Tensor


class RememberingBert(nn.Module):
    """Stands in for a BERT whose weights no longer change. Padding must follow the tokens."""

    def __init__(self, bert: nn.Module, most_tokens: int = _MOST_TOKENS) -> None:
        super().__init__()
        self.bert = bert
        self._most_tokens = most_tokens
        self._states: OrderedDict[bytes, Tensor] = OrderedDict()

    def get_input_embeddings(self) -> nn.Module:
        return self.bert.get_input_embeddings()  # type: ignore[operator]

    def forward(self, inputs_embeds: Tensor, attention_mask: Tensor) -> _Output:
        lengths = attention_mask.sum(-1).tolist()
        passages = zip(inputs_embeds.cpu().numpy(), lengths, strict=True)
        keys = [hashlib.sha256(passage[:length].tobytes()).digest() for passage, length in passages]
        if new := [row for row, key in enumerate(keys) if key not in self._states]:
            found = self.bert(inputs_embeds=inputs_embeds[new], attention_mask=attention_mask[new]).last_hidden_state
            self._states.update({keys[row]: found[n, : lengths[row]].clone() for n, row in enumerate(new)})

        hidden = torch.zeros_like(inputs_embeds)
        for row, key in enumerate(keys):
            hidden[row, : lengths[row]] = self._states[key]
            self._states.move_to_end(key)
        held = sum(map(len, self._states.values()))
        while held > self._most_tokens:
            held -= len(self._states.popitem(last=False)[1])
        return _Output(hidden)
