"""Rebuilds the shipped model: `python -m hamd.training.shipped CORPUS PEOPLE START FOLDER`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from random import Random

import torch

from hamd.models.encoders.adapters import tune_upper_blocks
from hamd.models.raters.config import ModelConfig
from hamd.models.raters.mgmt.model import TextModel
from hamd.models.scales import HAMD17, PHQ8
from hamd.training.corpus import TEST_BATCHES, VALIDATION_BATCHES, read_corpus
from hamd.training.examples import Example
from hamd.training.people import Passage, read_people
from hamd.training.phrases import Phrase, read_phrases
from hamd.training.scorer.calibrate import calibrated_config
from hamd.training.scorer.exchanges import exchanges
from hamd.training.scorer.loop import Step, fit
from hamd.training.scorer.options import TrainingOptions
from hamd.training.scorer.posts import examples_of

CONFIG = ModelConfig(
    languages=("en", "zh"),
    scales=(HAMD17.key, PHQ8.key),
    trained_on="fictional interviews and public text, model-labelled; it is not clinically validated",
    topic_threshold=0.55,  # balances recall and precision on the validation talk
)
_OPTIONS = TrainingOptions(
    epochs=1, batch_size=0.7, learning_rate=4e-4, encoder_learning_rate=4e-4, recombined_share=0.3, masking=0.15
)
# The starting model knows all but the phrases, and needs only enough of the rest not to forget it.
_REPLAYED_ONE_IN, _SHORT_MESSY_ONE_IN = 4, 2
_FROZEN_BLOCKS = 4
_BATCH_TOKENS = 1536
_VALIDATION_ONE_IN = 10  # of the real and the messy talk


def training_part(corpus: Sequence[Example]) -> list[Example]:
    return [example for example in corpus if example.group not in VALIDATION_BATCHES | TEST_BATCHES]


def validation_part(corpus: Sequence[Example]) -> list[Example]:
    return [example for example in corpus if example.group in VALIDATION_BATCHES]


def split(
    corpus: Sequence[Example], people: Sequence[Passage], phrases: Sequence[Phrase]
) -> tuple[list[Example], list[Example]]:
    """The examples to train on, and those that calibrate the model."""
    trainable = training_part(corpus)
    tidy = [example for example in trainable if not example.marks_asides]
    messy = [example for example in trainable if example.marks_asides]
    messy += examples_of([passage for passage in people if not passage.held_out])
    validation = [*validation_part(corpus), *messy[::_VALIDATION_ONE_IN]]
    del messy[::_VALIDATION_ONE_IN]
    training = [*tidy, *(example for example in messy if example.whole)][1::_REPLAYED_ONE_IN]
    training += [example for example in messy if not example.whole][::_SHORT_MESSY_ONE_IN]
    return [*training, *exchanges(phrases, Random(_OPTIONS.seed))], validation


def train_shipped(start: TextModel, training: Sequence[Example], validation: Sequence[Example]) -> TextModel:
    torch.manual_seed(_OPTIONS.seed)
    model = TextModel(CONFIG)
    model.set_own_weights(start.own_weights())
    model.packer.batch_tokens = _BATCH_TOKENS
    tune_upper_blocks(model.encoder.bert, _FROZEN_BLOCKS)
    model.encoder.voices.requires_grad_(False)
    model.encoder.items.requires_grad_(False)
    fit(model, training, [], _OPTIONS, on_step=_report)
    model.config = calibrated_config(model, validation)
    return model


def _report(step: Step) -> None:
    if step.done % 50 == 0:
        print(f"step {step.done} of {step.total}: loss {step.loss:.3f}", flush=True)


if __name__ == "__main__":
    corpus, texts, start, folder = map(Path, sys.argv[1:])
    parts = split(read_corpus(corpus), read_people(corpus, texts), read_phrases(corpus))
    train_shipped(TextModel.load(start), *parts).save(folder)
