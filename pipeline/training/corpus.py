"""Reads the compact text format of the shipped model's corpus, which `corpus/LABELLING.md` describes."""

import re
from pathlib import Path

from hamd.models.dialogue import Line, RoleId
from hamd.models.scales import SCENE_SCALE
from hamd.models.support.errors import HamdError
from hamd.training.examples import Example, LabelledLine, undiscussed

VALIDATION_BATCHES = {"en10", "zh10", "en20", "zh20", "enS9", "zhS9"}  # for calibration
TEST_BATCHES = {
    language + batch for language in ("en", "zh") for batch in ("13", "15", "39", "F9", "M8", "M9", "S8")
}  # never trained on
RELATIVE_PREFIX = "O: "  # in a statement or a phrase

_ROLE_IDS = {"C": RoleId.CLINICIAN, "P": RoleId.PATIENT, "O": RoleId.OTHER}
_TURN = re.compile(r"([CPO])(!?): (.+)")
_SCENE = re.compile(r"@\d+(=[0-4-])?(\+\d+(=[0-4-])?)*")
_ASIDE = re.compile(r"\{([\d+]+) ([^{}]+)\}")
_SCORE = re.compile(r"(\d+)=([0-4-])")


def is_corpus(folder: Path) -> bool:
    return (folder / "LABELLING.md").is_file()


def read_corpus(folder: Path) -> list[Example]:
    paths = [*sorted(folder.glob("interviews/*.txt")), *sorted(folder.glob("scenes/*.txt"))]
    return [example for path in paths for example in read_corpus_file(path)]


def read_corpus_file(path: Path) -> list[Example]:
    """A file's name starts with its batch, and a batch's name with its language."""
    batch = path.stem.split("-")[0]
    text = path.read_text(encoding="utf-8")
    blocks, marks_asides = re.split(r"\n\s*\n", text.strip()), bool(_ASIDE.search(text))
    examples = []
    for number, block in enumerate(blocks, 1):
        try:
            examples.append(parse_entry(block, f"{path.stem}-{number}", batch, marks_asides))
        except ValueError as error:
            raise HamdError(f"{path}: entry {number}: {error}") from error
    return examples


def parse_entry(block: str, name: str, batch: str, marks_asides: bool = False) -> Example:
    lines: list[LabelledLine] = []
    scores: dict[int, int | None] = {}
    phq8: dict[int, float] = {}
    items: tuple[int, ...] = ()
    whole = block.startswith("# ")
    # An excerpt's scene line also gives the scores of its asides.
    volunteered = set() if whole else {item for found in _ASIDE.finditer(block) for item in _numbers(found[1])}
    for text in block.splitlines():
        if turn := _TURN.fullmatch(text):
            if not items:
                raise ValueError("a turn comes before the first scene")
            labelled = LabelledLine(Line(_ROLE_IDS[turn[1]], turn[3]), items, bool(turn[2]))
            lines += _cut_at_asides(labelled) if marks_asides else [labelled]
        elif text.startswith("# "):
            name = text.split()[1]
        elif text.startswith("phq:"):
            phq8 = {item: float(score) for item, score in enumerate(text.split()[1:], 1)}
        elif text.startswith("hamd:") or _SCENE.fullmatch(text):
            scores |= {int(item): None if score == "-" else int(score) for item, score in _SCORE.findall(text)}
            named = tuple(map(int, re.findall(r"[@+](\d+)", text)))
            items = (*named[:1], *(item for item in named[1:] if item not in volunteered))
        else:
            raise ValueError(f"cannot read the line {text!r}")
    if marks_asides:  # all that bears on an item was marked, so the other items were not discussed
        scores = undiscussed() | scores
    for item, score in scores.items():
        if not 1 <= item <= len(SCENE_SCALE.items) or (score or 0) > SCENE_SCALE.item(item).maximum:
            raise ValueError(f"item {item} cannot be scored {score}")
    rated = {item: score for item, score in scores.items() if score is not None}
    level = SCENE_SCALE.level(sum(rated.values())) if whole and not SCENE_SCALE.coverage_gap(set(rated)) else None
    return Example(name, batch, batch[:2], tuple(lines), scores, level, phq8, whole)


def _cut_at_asides(labelled: LabelledLine) -> list[LabelledLine]:
    first, *rest = _ASIDE.split(labelled.line.text)
    parts = [labelled.saying(first)._replace(aside=False)]
    for items, aside, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        parts.append(labelled.saying(aside)._replace(items=(labelled.items[0], *_numbers(items)), aside=True))
        parts.append(parts[0].saying(after))
    *earlier, last = (part for part in parts if part.line.text)
    return [*(part._replace(line=part.line._replace(runs_on=True)) for part in earlier), last]


def _numbers(text: str) -> list[int]:
    return list(map(int, text.split("+")))
