"""Answers in the form that the classifiers read."""

import os
import re

from hamd.explain.words import split_pieces
from hamd.models.extras import require_extra
from hamd.models.languages import detect_language, normalise

_THAI_RUN = re.compile("[\u0e00-\u0e7f]+")
_MOST_CHARACTERS = 10_000  # more than the encoder reads


def language_of(text: str) -> str:
    return "th" if sum(map(len, _THAI_RUN.findall(text))) > len(text) / 3 else detect_language(text)


def prepared(text: str) -> str:
    """Without case or punctuation, so that typed and recognised answers look alike; Thai is cut into words."""
    return normalise(_THAI_RUN.sub(lambda run: f" {_thai_words(run[0])} ", text[:_MOST_CHARACTERS]))


def _thai_words(run: str) -> str:
    require_extra("thai", "Thai")
    os.environ.setdefault("PYTHAINLP_READ_ONLY", "1")  # else importing it makes a folder in the user's home
    from pythainlp.util import normalize

    return " ".join(split_pieces(normalize(run)))
