"""Rebuilds the shipped model: `python -m hamd.training.shipped CORPUS PEOPLE START FOLDER`."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from hamd.models.encoders.adapters import tune_upper_blocks
from hamd.models.raters.config import ModelConfig
from hamd.models.raters.mgmt.model import TextModel
from hamd.models.scales import HAMD17, PHQ8
from hamd.training.corpus import TEST_BATCHES, VALIDATION_BATCHES, read_corpus
from hamd.training.examples import Example
from hamd.training.people import Passage, read_people
from hamd.training.scorer.calibrate import calibrated_config
from hamd.training.scorer.loop import Step, fit
from hamd.training.scorer.options import TrainingOptions
from hamd.training.scorer.posts import examples_of

CONFIG = ModelConfig(
    languages=("en", "zh"),
    scales=(HAMD17.key, PHQ8.key),
    trained_on="fictional interviews and public text, model-labelled; it is not clinically validated",
    topic_threshold=0.55,  # balances recall and precision on the validation talk
)
_FIRST = TrainingOptions(
    epochs=1, batch_size=0.55, learning_rate=8e-4, encoder_learning_rate=7e-4, recombined_share=0.3
)
_SECOND = replace(_FIRST, seed=1, batch_size=1, learning_rate=5e-4, encoder_learning_rate=4.5e-4)
_THIRD = replace(_FIRST, seed=2, learning_rate=3.5e-4, encoder_learning_rate=3.5e-4, recombined_share=1, masking=0.2)
_EPOCHS = (_FIRST, _SECOND, _THIRD)
_LAST_EPOCHS_SHARE = 2 / 3  # of the final weights. The first epoch has the rest: it reads messy talk best
_CONTRASTS = "W"  # in a batch's name
_FROZEN_BLOCKS = 4
_BATCH_TOKENS = 1536
_SHORT_BYTES = 500
_VALIDATION_ONE_IN = 10  # of the real and the messy talk


def training_part(corpus: Sequence[Example]) -> list[Example]:
    return [example for example in corpus if example.group not in VALIDATION_BATCHES | TEST_BATCHES]


def validation_part(corpus: Sequence[Example]) -> list[Example]:
    return [example for example in corpus if example.group in VALIDATION_BATCHES]


def split(corpus: Sequence[Example], people: Sequence[Passage]) -> tuple[list[list[Example]], list[Example]]:
    """Each epoch's examples, and those that calibrate the model.

    The first epoch dwells on the messy talk, which is new to the starting model. The second restores the balance.
    The third is short, and drills contrasts and questions that lost their answers.
    """
    training = training_part(corpus)
    tidy = [example for example in training if not example.marks_asides]
    messy = [example for example in training if example.marks_asides]
    messy += examples_of([passage for passage in people if not passage.held_out])
    first, second = tidy[::3], [*tidy[1::3], *tidy[2::3]]
    third = [example for example in tidy if _CONTRASTS in example.group] * 2
    third += [example for example in tidy if example.whole][::6]
    for number, example in enumerate(messy):
        if number % _VALIDATION_ONE_IN:
            repeats = _repeats(example)
            first += [example] * repeats
            second += [example] * min(repeats, 2)
            third += [example] * (repeats > 1 or number % 3 == 0)
    return [first, second, third], [*validation_part(corpus), *messy[::_VALIDATION_ONE_IN]]


def _repeats(example: Example) -> int:
    """Short talk about symptoms teaches most for its cost."""
    size = sum(len(line.text.encode()) for line in example.dialogue)
    if example.whole or all(score is None for score in example.scores.values()):
        return 1
    return 6 if size < _SHORT_BYTES else 4


def train_shipped(start: TextModel, epochs: Sequence[Sequence[Example]], validation: Sequence[Example]) -> TextModel:
    torch.manual_seed(_FIRST.seed)
    model = TextModel(CONFIG)
    model.set_own_weights(model.own_weights() | start.own_weights())
    model.packer.batch_tokens = _BATCH_TOKENS
    tune_upper_blocks(model.encoder.bert, _FROZEN_BLOCKS)
    model.encoder.voices.requires_grad_(False)
    model.encoder.items.requires_grad_(False)
    after = []
    for examples, options in zip(epochs, _EPOCHS, strict=True):
        fit(model, examples, [], options, on_step=_report)
        after.append(model.own_weights())
    model.set_own_weights({name: after[0][name].lerp(last, _LAST_EPOCHS_SHARE) for name, last in after[-1].items()})
    model.config = calibrated_config(model, validation)
    return model


def _report(step: Step) -> None:
    if step.done % 50 == 0:
        print(f"step {step.done} of {step.total}: loss {step.loss:.3f}", flush=True)


if __name__ == "__main__":
    corpus, texts, start, folder = map(Path, sys.argv[1:])
    train_shipped(TextModel.load(start), *split(read_corpus(corpus), read_people(corpus, texts))).save(folder)
