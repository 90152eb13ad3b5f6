"""Rebuilds the shipped detector: `python -m hamd.training.suicide.train CORPUS PEOPLE FOLDER`."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import save
from torch.utils.data import DataLoader

from hamd.models.encoders.adapters import tune_upper_blocks
from hamd.models.suicide.config import read_detector_config
from hamd.models.suicide.tagger import Tagger, WindowTokenizer
from hamd.models.support.atomic import write_atomically
from hamd.models.support.device import choose_device, mixed_precision
from hamd.models.support.hub import checkpoint_folder
from hamd.training.corpus import read_corpus
from hamd.training.people import read_people
from hamd.training.phrases import read_phrases
from hamd.training.shipped import training_part
from hamd.training.suicide.answers import Answer, phrase_statements, read_statements
from hamd.training.suicide.batches import TrainingWindows
from hamd.training.suicide.loss import tagging_loss
from hamd.training.suicide.mining import hardest_first, in_windows

_STEPS = 3200
# By the encoder's width.
_MINED_STEPS = {384: 750, 768: 550}
_LEARNING_RATES = {384: 1e-3, 768: 6e-4}
_MINED_RATE_SHARE = 0.6
_FROZEN_BLOCKS = 4  # in the second round
_HARD_EXAMPLES, _SUSPECTS = 2500, 7000
_WARM_UP_SHARE = 0.06


def training_windows(corpus: Path, texts: Path, tokenizer: WindowTokenizer) -> TrainingWindows:
    statements = [line for path in sorted(corpus.glob("suicide/??[0-9]*.txt")) for line in read_statements(path)]
    statements += phrase_statements(read_phrases(corpus))
    seen = [passage for passage in read_people(corpus, texts) if not passage.held_out]
    return TrainingWindows(statements, seen, training_part(read_corpus(corpus)), tokenizer)


def second_round(tagger: Tagger, windows: TrainingWindows, suspects: Sequence[Answer]) -> list[Answer]:
    """Dwells on what the first got wrong. Returns the harmless talk that the next tagger is likeliest to be given."""
    suspects = hardest_first(tagger, windows.tokenizer, suspects or list(dict.fromkeys(in_windows(windows.harmless))))
    statements = hardest_first(tagger, windows.tokenizer, windows.statements)
    windows.dwell_on(statements[:_HARD_EXAMPLES], suspects[:_HARD_EXAMPLES])
    tune_upper_blocks(tagger.bert, _FROZEN_BLOCKS)
    fit(tagger, windows, range(_STEPS, _STEPS + _MINED_STEPS[tagger.head.in_features]), _MINED_RATE_SHARE)
    return suspects[:_SUSPECTS]


def fit(tagger: Tagger, windows: TrainingWindows, steps: range, rate_share: float = 1.0) -> None:
    device, rate = tagger.head.weight.device, rate_share * _LEARNING_RATES[tagger.head.in_features]
    workers = min(3, (os.cpu_count() or 1) - 1) if device.type == "cuda" else 0
    optimiser = torch.optim.AdamW([p for p in tagger.parameters() if p.requires_grad], betas=(0.9, 0.98), fused=True)
    tagger.train()
    for done, batches in enumerate(DataLoader(windows, None, sampler=steps, num_workers=workers)):
        optimiser.param_groups[0]["lr"] = rate * min((done + 1) / _WARM_UP_SHARE, len(steps) - done) / len(steps)
        with mixed_precision(device), torch.nn.utils.parametrize.cached():
            logits = [tagger(tokens) for tokens, _ in batches]
        losses = [tagging_loss(found, tags.to(device)) for found, (_, tags) in zip(logits, batches, strict=True)]
        loss = torch.stack(losses).mean()
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(tagger.parameters(), 1.0)
        optimiser.step()
        if (done + 1) % 50 == 0:
            print(f"step {done + 1} of {len(steps)}: loss {loss.item():.3f}", flush=True)
    tagger.eval()


def save_tagger(tagger: Tagger, path: Path) -> None:
    """All but the checkpoint's own matrices."""
    own = {
        name: parameter.detach().half().cpu()
        for name, parameter in tagger.named_parameters()
        if parameter.ndim == 1 or name.endswith((".up", ".down")) or name.startswith("head.")
    }
    write_atomically(path, save(own))


def rebuild(corpus: Path, texts: Path, folder: Path) -> None:
    suspects: list[Answer] = []
    for settings in read_detector_config(folder).passes:
        torch.manual_seed(0)
        checkpoint = checkpoint_folder(settings.encoder)
        tagger = Tagger(checkpoint).to(choose_device(None))
        windows = training_windows(corpus, texts, WindowTokenizer(checkpoint))
        fit(tagger, windows, range(_STEPS))
        suspects = second_round(tagger, windows, suspects)
        save_tagger(tagger, folder / settings.weights)


if __name__ == "__main__":
    rebuild(*map(Path, sys.argv[1:]))
