"""Reads the corpus's phrases: a few words of a patient's each, on one item or on none."""

from pathlib import Path
from typing import NamedTuple

from hamd.models.dialogue import RoleId
from hamd.training.corpus import RELATIVE_PREFIX


class Phrase(NamedTuple):
    language: str
    item: int  # 0 if it bears on none
    score: int | None
    question: str  # empty if the words stand alone
    words: str
    role: RoleId


def read_phrases(corpus: Path) -> list[Phrase]:
    """A file's name starts with its language."""
    phrases = []
    for path in sorted(corpus.glob("phrases/*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            label, question, words = line.split("|")
            item, _, level = label.partition("=")
            role = RoleId.OTHER if words.startswith(RELATIVE_PREFIX) else RoleId.PATIENT
            score = int(level) if level.isdigit() else None
            phrases.append(Phrase(path.name[:2], int(item), score, question, words.removeprefix(RELATIVE_PREFIX), role))
    return phrases
