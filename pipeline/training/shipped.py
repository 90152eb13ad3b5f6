"""Rebuilds the shipped model: `python -m hamd.training.shipped CORPUS MODEL_FOLDER`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import torch

from hamd.models.scales import HAMD17, PHQ8
from hamd.models.text.config import ModelConfig
from hamd.models.text.model import TextModel
from hamd.training.calibrate import calibrated_config
from hamd.training.corpus import read_corpus
from hamd.training.examples import Example
from hamd.training.fit import Step, fit
from hamd.training.options import TrainingOptions

VALIDATION_BATCHES = {"en10", "zh10", "en20", "zh20"}  # they choose the epoch and calibrate
TEST_BATCHES = {"en14", "zh14", "en15", "zh15", "enF9", "zhF9", "enS9", "zhS9"}  # only ever measured

CONFIG = ModelConfig(
    languages=("en", "zh"),
    scales=(HAMD17.key, PHQ8.key),
    trained_on="fictional, model-labelled interviews; it is not clinically validated",
)
OPTIONS = TrainingOptions(epochs=13, patience=13, batch_size=6, encoder_learning_rate=1.2e-3)


def train_on_corpus(
    corpus: Sequence[Example], config: ModelConfig = CONFIG, options: TrainingOptions = OPTIONS
) -> TextModel:
    training = [example for example in corpus if example.group not in VALIDATION_BATCHES | TEST_BATCHES]
    validation = [example for example in corpus if example.group in VALIDATION_BATCHES]
    torch.manual_seed(options.seed)
    model = TextModel(config)
    fit(model, training, validation, options, on_step=_report)
    model.config = calibrated_config(model, validation)
    return model


def _report(step: Step) -> None:
    if step.validation_loss is not None:
        print(f"step {step.done} of {step.total}: validation loss {step.validation_loss:.3f}", flush=True)


if __name__ == "__main__":
    train_on_corpus(read_corpus(Path(sys.argv[1]))).save(Path(sys.argv[2]))
