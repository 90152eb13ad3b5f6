"""A loaded Whisper checkpoint: its engine, its tokens, and the reference that voice features are measured from."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from tokenizers import Tokenizer

from hamd.models.device import choose_device
from hamd.models.errors import UsageError
from hamd.models.hub import checkpoint_folder
from hamd.models.languages import languages
from hamd.models.progress import Progress, silent
from hamd.models.speech.checkpoint import Spectrogram, check_whisper
from hamd.models.speech.conversion import POSITIONS_FILE, converted_folder
from hamd.models.speech.cpu_engine import CpuEngine
from hamd.models.speech.engine import Engine
from hamd.models.speech.positions import position_means
from hamd.models.speech.torch_engine import TorchEngine

_PROMPT_TOKENS = 100  # the rest of the decoder's 448 is for the speech


class Whisper:
    def __init__(
        self, model: str, device: str | None = None, vocabulary: Sequence[str] = (), progress: Progress = silent
    ) -> None:
        self.name = model
        self._vocabulary = vocabulary
        checkpoint = checkpoint_folder(model)
        check_whisper(checkpoint)
        self.tokenizer = Tokenizer.from_file(str(checkpoint / "tokenizer.json"))
        self.spectrogram = Spectrogram(checkpoint)
        self.end_token: int = self.tokenizer.token_to_id("<|endoftext|>")
        self.engine: Engine
        self._converted = None
        if (chosen := choose_device(device)).type == "cuda":
            self.engine = TorchEngine(checkpoint, chosen)
        else:
            self._converted = converted_folder(checkpoint, progress)
            self.engine = CpuEngine(self._converted)

    @cached_property
    def position_means(self) -> np.ndarray:
        if self._converted:
            return np.load(self._converted / POSITIONS_FILE)
        return position_means(self.engine, self.spectrogram)

    def task(self, language: str) -> list[int]:
        """The tokens that ask for a transcription, never a translation."""
        tokens = [self.tokenizer.token_to_id(f"<|{name}|>") for name in ("startoftranscript", language, "transcribe")]
        if None in tokens:
            raise UsageError(f"{self.name} does not know the language {language!r}: use a code such as en or zh")
        return tokens

    def prompt(self, language: str) -> list[int]:
        known = languages().get(language)
        terms = "".join(f"{term}, " for term in self._vocabulary)
        text = (terms + (known.recogniser_prompt if known else "")).strip()
        context = self.tokenizer.encode(" " + text, add_special_tokens=False).ids if text else []
        if len(context) > _PROMPT_TOKENS:
            raise UsageError(f"the vocabulary is too long for Whisper: keep it to about {_PROMPT_TOKENS // 5} terms")
        before = [self.tokenizer.token_to_id("<|startofprev|>"), *context] if context else []
        return [*before, *self.task(language), self.tokenizer.token_to_id("<|notimestamps|>")]
