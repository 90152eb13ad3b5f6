"""Packs speech into windows of up to 30 s. Silence is left out, because it would cost the encoder as much."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from hamd.models.audio.speech import Speech
from hamd.models.audio.timeline import CELL_FRAMES, WINDOW_FRAMES, Span, frames

_FULL = WINDOW_FRAMES - frames(0.32)  # Whisper drops a last word that touches the window's end
_CUT_RANGE = frames(4.0)  # how far short of full a window may end, to end in a pause
_WORD_AFTER_PAUSE = frames(0.18)  # a word that reaches this far past a pause was spoken there


@dataclass(frozen=True)
class Window:
    frames: np.ndarray  # the recording's frame at each position

    def read(self, speech: Speech) -> np.ndarray:
        return np.concatenate([speech.read(span) for span in _unbroken(self.frames)])

    def in_recording(self, start: int, end: int) -> Span:
        """The recording's frames for a word's positions, on one side of any pause that was left out."""
        start = min(start, len(self.frames) - 1)
        spans = _unbroken(self.frames[start : max(end, start + 1)])
        return spans[-1] if spans[-1].length >= _WORD_AFTER_PAUSE else max(spans, key=lambda span: span.length)


def _unbroken(numbers: np.ndarray) -> list[Span]:
    pieces = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
    return [Span(int(piece[0]), int(piece[-1]) + 1) for piece in pieces]


def pack_windows(spans: list[Span], levels: np.ndarray) -> list[Window]:
    if not spans:
        return []
    speech = np.concatenate([np.arange(*span) for span in spans])
    # A window costs Whisper the same however full it is, so it ends at its last pause, or else at a quiet moment.
    after_pause = np.diff(speech, prepend=speech[0]) > 1
    loudness = uniform_filter1d(levels[speech], frames(0.16))
    windows, first = [], 0
    while first < len(speech):
        last = first + _FULL
        if last < len(speech):
            choices = slice(last - _CUT_RANGE, last)
            fitness = np.linspace(0, 0.1, _CUT_RANGE) - loudness[choices] / loudness[choices].max(initial=1e-9)
            pauses = np.flatnonzero(after_pause[choices])
            last = choices.start + int(pauses[-1] if len(pauses) else fitness.argmax())
            last -= last % CELL_FRAMES
        windows.append(Window(speech[first:last]))
        first = last
    return windows
