"""What the encoder's activations owe to their position in the window. Left in, it drowns the voice."""

import numpy as np

from hamd.models.speech.checkpoint import Spectrogram, calibration_speech
from hamd.models.speech.engine import Engine

_SHIFTS = 24


def position_means(engine: Engine, spectrogram: Spectrogram) -> np.ndarray:
    """The mean activation at each position, as the same speech is rotated through the window."""
    speech = calibration_speech()
    shifts = np.linspace(0, len(speech), _SHIFTS, endpoint=False).astype(int)
    return np.mean([engine.front(spectrogram(np.roll(speech, shift))) for shift in shifts], axis=0)
