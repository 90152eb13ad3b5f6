"""The detector's training text as tagged answers: from written statements, people's own text and the corpus."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from hamd.models.dialogue import RoleId
from hamd.models.languages import join_text, normalise
from hamd.models.suicide.kinds import Kind
from hamd.training.corpus import RELATIVE_PREFIX
from hamd.training.examples import Example
from hamd.training.people import KINDS, UNDECIDED, Passage
from hamd.training.phrases import Phrase

# A part's tag is its kind's gravity, or one of these.
HARMLESS = 0
UNKNOWN = -1
SOMEWHERE = len(Kind) + 1  # the part holds suicidal talk, of unknown place and kind

_TAGS = {letter: kind.gravity for letter, kind in KINDS.items()} | dict.fromkeys(UNDECIDED, UNKNOWN)
_SUICIDE_SCENE = 3
_PSYGUARD_SUICIDAL = {"自杀未遂", "自杀准备行为", "自杀计划", "主动自杀意图", "被动自杀意图", "自伤行为", "自伤意图"}
_PSYGUARD_UNDECIDED = "关于自杀的探索"  # talk about suicide, the writer's or not


class Part(NamedTuple):
    text: str
    tag: int


class Answer(NamedTuple):
    language: str
    question: str
    parts: tuple[Part, ...]
    relative: bool = False

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)

    @property
    def words(self) -> str:
        """The text of a normalised answer, whose parts have lost the spaces at their ends."""
        return join_text([part.text for part in self.parts])

    @property
    def suicidal(self) -> bool | None:
        tags = {part.tag for part in self.parts}
        return True if max(tags) > HARMLESS else None if UNKNOWN in tags else False

    def normalised(self) -> "Answer":
        parts = tuple(Part(normalise(text), tag) for text, tag in self.parts)
        return self._replace(question=normalise(self.question), parts=parts)


def read_statements(path: Path) -> Iterator[Answer]:
    """A file of `corpus/suicide`. Its name starts with its language."""
    for line in filter(None, path.read_text(encoding="utf-8").splitlines()):
        letter, question, text = line.split("|")
        pieces = re.split("[{}]", text.removeprefix(RELATIVE_PREFIX))
        parts = tuple(Part(piece, _TAGS[letter] if index % 2 else HARMLESS) for index, piece in enumerate(pieces))
        yield Answer(path.name[:2], question, parts, text.startswith(RELATIVE_PREFIX))


def phrase_statements(phrases: Iterable[Phrase]) -> Iterator[Answer]:
    """Those on suicide, and those on no item, which tell of other people's symptoms and use their words innocently."""
    for phrase in phrases:
        if phrase.item in (0, _SUICIDE_SCENE):
            part = Part(phrase.words, SOMEWHERE if phrase.score else HARMLESS)
            yield Answer(phrase.language, phrase.question, (part,), phrase.role is RoleId.OTHER)


def psyguard_label(passage: Passage) -> bool | None:
    """Whether PsyGUARD's annotators found the row suicidal."""
    if _PSYGUARD_SUICIDAL.intersection(passage.source_labels):
        return True
    return None if _PSYGUARD_UNDECIDED in passage.source_labels else False


def passage_answers(passage: Passage) -> Iterator[Answer]:
    question = ""
    for index, line in enumerate(passage.lines):
        if line.role is RoleId.CLINICIAN:
            question = line.text
            continue
        tags = [HARMLESS] * len(line.text)
        for mark in passage.marks:
            if mark.line == index and mark.label in _TAGS:
                tags[mark.start : mark.end] = [_TAGS[mark.label]] * (mark.end - mark.start)
        runs = groupby(zip(line.text, tags, strict=True), lambda tagged: tagged[1])
        parts = tuple(Part("".join(character for character, _ in run), tag) for tag, run in runs)
        if parts:
            yield Answer(passage.language, question, parts)


def with_psyguard_label(answer: Answer, label: bool | None) -> Answer:
    """Where its annotators saw suicidality, they are believed. Where only we did, the row teaches nothing."""
    if label is None or label == answer.suicidal:
        return answer
    return answer._replace(parts=(Part(answer.text, SOMEWHERE if label else UNKNOWN),))


def example_answers(example: Example) -> Iterator[Answer]:
    """After the first mark, a turn on suicide may mean something only in the light of earlier ones, and is left out."""
    question, disclosed = "", False
    for labelled in example.turns:
        role, text, _ = labelled.line
        if role is RoleId.CLINICIAN:
            question = text
        elif not (disclosed and (labelled.suicidal or {0, _SUICIDE_SCENE} & set(labelled.items))):
            part = Part(text, SOMEWHERE if labelled.suicidal else HARMLESS)
            yield Answer(example.language, question, (part,), role is RoleId.OTHER)
        disclosed = disclosed or labelled.suicidal


def is_on_suicide(example: Example) -> bool:
    return not example.whole and _SUICIDE_SCENE in example.scores
