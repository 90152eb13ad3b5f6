"""Converts a Whisper checkpoint for the CPU engine, once, into the user's cache."""

from pathlib import Path
from typing import Any

import torch

from hamd.models.asr.conversion import ACTIVITY, BLOCKS_PER_PART, calibration_speech, convert_once
from hamd.models.asr.whisper.checkpoint import load_whisper, read_config
from hamd.models.asr.whisper.cpu_engine import DECODER_FOLDER
from hamd.models.audio.spectrogram import whisper_mel
from hamd.models.support.progress import Progress, silent

_LAYOUT = 6  # raise it by two when the converted files change, so that old ones are not used
# Once the first blocks have mixed in context, 25 states a second carry the speech as well as 50 do, at
# under half the cost. Halving sooner, or keeping fewer than 25, makes the large models mishear.
_HALVING_BLOCK = 4
_SHALLOW_BLOCKS = 6  # tiny and base are fast as they are
_LARGE_BLOCKS = 32  # pruning and halved attention make whisper-small mishear


def converted_folder(checkpoint: Path, progress: Progress = silent) -> Path:
    def convert(folder: Path) -> None:
        _convert_encoder(checkpoint, folder, progress)
        _convert_decoder(checkpoint, folder / DECODER_FOLDER)

    # Version 0.2 converted such a checkpoint with heads that crash the decoder.
    return convert_once(checkpoint, _LAYOUT + read_config(checkpoint).heads_replaced, convert)


@torch.no_grad()
def _convert_encoder(checkpoint: Path, folder: Path, progress: Progress) -> None:
    from hamd.models.asr.whisper.graph import WhisperGraph

    progress(ACTIVITY, 0.0)
    encoder = load_whisper(checkpoint).model.encoder
    blocks = len(encoder.layers)
    is_large = blocks >= _LARGE_BLOCKS
    graph = WhisperGraph()
    mel = whisper_mel(calibration_speech(), encoder.num_mel_bins)
    hidden = graph.add_stem(encoder, torch.from_numpy(mel)[None])
    graph.save(folder / "encoder-0.onnx")
    graph = WhisperGraph()
    hidden = graph.add_positions(encoder, hidden)
    for number in range(1, blocks + 1):
        hidden = graph.add_block(encoder.layers.pop(0), hidden, is_large, is_large and number <= _HALVING_BLOCK)
        if number == _HALVING_BLOCK and blocks > _SHALLOW_BLOCKS:
            hidden = graph.add_halving(hidden)
        if number == blocks:
            graph.add_norm(encoder.layer_norm)
        if number == blocks or number % BLOCKS_PER_PART == 0:
            graph.save(folder / f"encoder-{number}.onnx")
            graph = WhisperGraph()
        progress(ACTIVITY, 0.85 * number / blocks)


def _convert_decoder(checkpoint: Path, folder: Path) -> None:
    from ctranslate2.converters import TransformersConverter

    class DecoderConverter(TransformersConverter):
        def load_model(self, model_class: Any, path: str, **options: Any) -> Any:
            options["config"].encoder_layers = 1  # the format needs an encoder, but this one is never run
            return load_whisper(path, **options)

    DecoderConverter(str(checkpoint)).convert(str(folder), quantization="int8")
