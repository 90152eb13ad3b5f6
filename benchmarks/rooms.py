"""Simulates interviews at one desk recorder beside a fan, and writes each with its RTTM. The seed fixes everything.

    python benchmarks/rooms.py OUT VOICE VOICE VOICE... [--seed N] [--each N] [--louder-fan DB]
    python benchmarks/rooms.py OUT DIALOGUE... --replay SCENE

A DIALOGUE is a clean recording of two people. A VOICE is a clean recording of one person, a minute or more long.
It needs the extra `benchmark`.
"""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path

import numpy as np
import pyroomacoustics
import soundfile
from scipy.signal import lfilter, oaconvolve

from hamd.models.audio.reading import Audio, read_audio
from hamd.models.audio.speech import Speech
from hamd.models.audio.timeline import FRAME_RATE, FRAME_SAMPLES, SAMPLE_RATE, runs
from hamd.models.diarization.builtin import BuiltInDiarizer

SECONDS = 180
NAMES = "ABC"  # the clinician, the patient and a relative


@dataclass(frozen=True)
class Scene:
    people: int = 2
    rt60: float = 0.5
    snr_db: float = 15  # of all the speech
    patient_db: float = -8
    fade_db: float = 0  # of the last speaker, from halfway
    moves: bool = False  # the last speaker, halfway
    answer_seconds: tuple[float, float] = (0.5, 7)


VISIT = Scene()
SCENES = {
    "visit": VISIT,
    "noisy": replace(VISIT, rt60=0.7, snr_db=10, patient_db=-10),
    "fading": replace(VISIT, fade_db=-8),
    "terse": replace(VISIT, answer_seconds=(0.3, 1.2)),
    "trio": replace(VISIT, people=3),
    "one": replace(VISIT, people=1),
    "one-fading": replace(VISIT, people=1, fade_db=-10),
    "one-moving": replace(VISIT, people=1, moves=True),
}


def audible(speech: Speech) -> np.ndarray:
    """In a clean recording, the frames within 80 ms of a twentieth of its loud level."""
    return np.convolve(speech.levels > 0.05 * np.quantile(speech.levels, 0.9), np.ones(9), "same") > 0


def phrases(path: Path) -> list[np.ndarray]:
    """The stretches between pauses, at one level."""
    speech = Speech(read_audio(path))
    spans = [span for span in runs(audible(speech)) if span.length > 20]
    found = [speech.audio.samples[(start + 3) * FRAME_SAMPLES : (end - 3) * FRAME_SAMPLES] for start, end in spans]
    level = np.concatenate(found).astype(np.float32).std()
    return [phrase.astype(np.float32) / level for phrase in found]


def converse(scene: Scene, voices: list[list[np.ndarray]], random: np.random.Generator) -> tuple[np.ndarray, list]:
    """Each person's dry track, and the start, end and person of each phrase. One turn in ten overlaps the last."""
    sources = [cycle(voice[first:] + voice[:first]) for voice in voices for first in [random.integers(len(voice))]]
    tracks, said, at = np.zeros((scene.people, (SECONDS + 30) * SAMPLE_RATE), np.float32), [], 1.0
    for asks in cycle((True, False)):
        if at > SECONDS:
            break
        person = 0 if asks or scene.people == 1 else 2 if scene.people == 3 and random.random() < 0.25 else 1
        until = at + random.uniform(*((1.5, 5) if asks else scene.answer_seconds))
        while until - at > 0.25:
            phrase = next(sources[person])[: int((until - at) * SAMPLE_RATE)]
            tracks[person, int(at * SAMPLE_RATE) :][: len(phrase)] += phrase
            said.append((at, at + len(phrase) / SAMPLE_RATE, person))
            at = said[-1][1] + random.uniform(0.1, 0.5)
        at = said[-1][1] + (-0.2 if random.random() < 0.1 and scene.people > 1 else random.uniform(0.2, 1.3))
    return tracks[:, : int((at + 1) * SAMPLE_RATE)], said


def replay(path: Path) -> tuple[np.ndarray, list]:
    """As `converse`, for the start of a real dialogue. Whoever speaks first is taken for the clinician."""
    speech = Speech(Audio(read_audio(path).samples[: SECONDS * SAMPLE_RATE]))
    segments = BuiltInDiarizer().diarize(speech, speakers=2).segments()
    tracks, said = np.zeros((2, len(speech.audio.samples)), np.float32), []
    sounds = audible(speech)
    for (start, end), speaker in segments:
        person, own = int(speaker != segments[0].speaker), slice(start * FRAME_SAMPLES, end * FRAME_SAMPLES)
        tracks[person, own] = speech.audio.samples[own]
        said += [((start + a) / FRAME_RATE, (start + b) / FRAME_RATE, person) for a, b in runs(sounds[start:end])]
    return np.array([track / track[track != 0].std() for track in tracks]), said


def record(scene: Scene, tracks: np.ndarray, said: list, random: np.random.Generator) -> np.ndarray:
    size = random.uniform((3.5, 3, 2.5), (6, 4.5, 3))
    absorption, order = pyroomacoustics.inverse_sabine(scene.rt60, size)
    room = pyroomacoustics.ShoeBox(size, SAMPLE_RATE, materials=pyroomacoustics.Material(absorption), max_order=order)
    desk = np.array([size[0] / 2 + 0.1, size[1] / 2 - 0.1, 0.8])
    room.add_microphone(desk)
    for angle in random.uniform(0, 6) + 1.5 * np.arange(scene.people + 1):  # the spare seat is for moving to
        room.add_source(desk + np.append(random.uniform(0.8, 1.35) * np.array([np.cos(angle), np.sin(angle)]), 0.4))
    room.compute_rir()
    length = tracks.shape[1]
    late = np.arange(length) > length // 2
    sound = np.zeros(length)
    for person, track in enumerate(tracks):
        seats = [oaconvolve(track, room.rir[0][seat])[:length] for seat in (person, -1)[: 1 + scene.moves]]
        seats = [heard * track.std() / heard.std() for heard in seats]
        gain_db = scene.patient_db * (person > 0) + scene.fade_db * late * (person == scene.people - 1)
        sound += np.where(late, seats[-1], seats[0]) * 10 ** (gain_db / 20)
    level = np.concatenate([sound[int(start * SAMPLE_RATE) : int(end * SAMPLE_RATE)] for start, end, _ in said]).std()
    fan = lfilter([1], [1, -random.uniform(0.6, 0.95)], random.normal(size=length))
    fan = fan / fan.std() + 0.3 * np.sin(2 * np.pi * random.uniform(90, 130) * np.arange(length) / SAMPLE_RATE)
    sound += fan / fan.std() * level * 10 ** (-scene.snr_db / 20)
    return 0.7 * sound / np.abs(sound).max()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("voices", type=Path, nargs="+")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--each", type=int, default=4, help="recordings of each scene")
    parser.add_argument("--louder-fan", type=float, default=0, help="dB; studio voices are easier than real ones")
    parser.add_argument("--replay", choices=["visit", "noisy", "fading"])
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(arguments.seed)

    def write(kind: str, cast: Sequence[str], tracks: np.ndarray, said: list) -> None:
        name, scene = "-".join([kind, *cast]), replace(SCENES[kind], snr_db=SCENES[kind].snr_db - arguments.louder_fan)
        soundfile.write(arguments.out / f"{name}.flac", record(scene, tracks, said, random), SAMPLE_RATE)
        lines = (f"SPEAKER {name} 1 {a:.2f} {b - a:.2f} <NA> <NA> {NAMES[who]} <NA> <NA>\n" for a, b, who in said)
        (arguments.out / f"{name}.rttm").write_text("".join(lines))

    if arguments.replay:
        for path in arguments.voices:
            write(arguments.replay, [path.stem], *replay(path))
        return
    voices = {path.stem: phrases(path) for path in arguments.voices}
    for kind, scene in list(SCENES.items()) * arguments.each:
        cast = random.choice(list(voices), scene.people, replace=False).tolist()
        write(kind, cast, *converse(scene, [voices[name] for name in cast], random))


if __name__ == "__main__":
    main()
