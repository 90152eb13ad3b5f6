"""Cuts text into words, also where the script has no spaces."""

import os
import re

from hamd.models.languages import HAN

_THAI = "\u0e00-\u0e7f"
_LETTERS = rf"[^\W{HAN}{_THAI}]+"
_RUN = re.compile(rf"(?P<han>[{HAN}]+)|(?P<thai>[{_THAI}]+)|{_LETTERS}(?:['’]{_LETTERS})*|.", re.DOTALL)


def split_pieces(text: str) -> list[str]:
    """Words and what lies between them, which joined give the text again."""
    pieces = []
    for run in _RUN.finditer(text):
        pieces += _chinese(run[0]) if run["han"] else _thai(run[0]) if run["thai"] else [run[0]]
    return pieces


def word_of(piece: str) -> str | None:
    """The form under which a piece is weighed; None for spaces and punctuation."""
    return piece.lower().replace("’", "'") if any(map(str.isalnum, piece)) else None


def _chinese(run: str) -> list[str]:
    import rjieba

    return rjieba.cut(run)


def _thai(run: str) -> list[str]:
    os.environ.setdefault("PYTHAINLP_READ_ONLY", "1")  # else importing it makes a folder in the user's home
    from pythainlp.tokenize import word_tokenize

    return word_tokenize(run, engine="newmm-safe")
