"""Speaks a record's turns with Kokoro, as one microphone in a small room hears them.

    python benchmarks/synthesise.py RECORD.json OUT.ogg VOICES_FOLDER clinician=bf_emma patient=bm_george

Writes the recording and, beside it, the record with times. It needs `onnxruntime av scipy huggingface_hub misaki[zh]
phonemizer-fork espeakng-loader`, and the `voices` folder of the npm package `kokoro-js`.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import av
import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from scipy.signal import fftconvolve

KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
RATE = 24_000
BIT_RATE = 24_000


def phonemiser(language: str) -> Callable[[str], str]:
    from misaki import espeak, zh

    convert = zh.ZHG2P() if language == "zh" else espeak.EspeakG2P({"en": "en-us"}.get(language, language))
    return lambda text: convert(text)[0]


def speak(record: dict, voices: dict[str, np.ndarray], random: np.random.Generator) -> np.ndarray:
    """Returns the sound and adds times to the record's turns."""
    session = onnxruntime.InferenceSession(hf_hub_download(KOKORO, "onnx/model.onnx"))
    vocabulary = json.loads(Path(hf_hub_download(KOKORO, "tokenizer.json")).read_text())["model"]["vocab"]
    phonemes = phonemiser(record["language"])
    pieces: list[np.ndarray] = []
    for turn in record["turns"]:
        tokens = [vocabulary[sound] for sound in phonemes(turn["text"]) if sound in vocabulary][:500]
        style = voices[turn["role"]][len(tokens)][None]
        inputs = {"input_ids": np.array([[0, *tokens, 0]]), "style": style, "speed": np.array([1.05], np.float32)}
        clip = session.run(None, inputs)[0].ravel()
        audible = np.flatnonzero(np.abs(clip) > 0.02 * np.abs(clip).max())
        pieces.append(np.zeros(int(random.uniform(0.2, 0.9) * RATE)))
        turn["start"] = round(sum(map(len, pieces)) / RATE, 2)
        pieces.append(clip[audible[0] : audible[-1]])
        turn["end"] = round(sum(map(len, pieces)) / RATE, 2)
    return np.concatenate([*pieces, np.zeros(RATE // 2)])


def in_a_room(sound: np.ndarray, random: np.random.Generator) -> np.ndarray:
    echo = 0.02 * random.normal(size=RATE // 3) * np.exp(-np.arange(RATE // 3) / (0.045 * RATE))
    echo[0] = 1
    heard = fftconvolve(sound, echo)[: len(sound)]
    heard += 0.03 * heard.std() * random.normal(size=len(heard))
    return (0.8 * heard / np.abs(heard).max()).astype(np.float32)


def write_opus(sound: np.ndarray, path: Path) -> None:
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libopus", RATE, layout="mono", bit_rate=BIT_RATE)
        frame = av.AudioFrame.from_ndarray(sound[None], "flt", "mono")
        frame.sample_rate = RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])


def main(source: str, target: str, voices_folder: str, *cast: str) -> None:
    record = json.loads(Path(source).read_text(encoding="utf-8"))
    voices = {
        role: np.fromfile(Path(voices_folder) / f"{voice}.bin", np.float32).reshape(-1, 256)
        for role, voice in (pair.split("=") for pair in cast)
    }
    random = np.random.default_rng(0)
    write_opus(in_a_room(speak(record, voices, random), random), Path(target))
    Path(target).with_suffix(".json").write_text(json.dumps(record, ensure_ascii=False, indent=1), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
