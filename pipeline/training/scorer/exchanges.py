"""Composes exchanges from the corpus's phrases, so that each wording is met in many positions and in any company."""

from collections.abc import Iterator, Sequence
from random import Random

from hamd.models.dialogue import Line, RoleId
from hamd.models.support.grouping import group_by
from hamd.training.examples import Example, LabelledLine, undiscussed
from hamd.training.phrases import Phrase
from hamd.training.scorer.posts import OPEN_QUESTIONS

_JOINERS = {
    "en": ("", "", "and", "and", "but", "um", "also", "and then", "I mean", "oh and", "it's just", "though"),
    "zh": ("", "", "", "然后", "就是", "还有", "但是", "嗯", "另外", "不过", "而且", "那个"),
}
_RELATED_ITEMS = ({4, 5, 6}, {12, 16}, {7, 13}, {10, 11, 15}, {1, 2, 3})  # often told together, and easily confused
_RELATED_SHARE = 0.3
_OPEN_SHARE, _EVADED_SHARE = 0.45, 0.05  # of the questions before a phrase that has none
_ASIDE_COUNTS = (0, 0, 1, 1, 1, 2)


def exchanges(phrases: Sequence[Phrase], random: Random) -> Iterator[Example]:
    """One for each phrase on an item. Most also hold other phrases, on other items or on none."""
    for own in group_by(phrases, lambda phrase: phrase.language).values():
        composer = _Composer(own, random)
        yield from (composer.exchange(phrase) for phrase in own if phrase.item)


class _Composer:
    def __init__(self, phrases: Sequence[Phrase], random: Random) -> None:
        self._random = random
        self._asked = group_by([phrase for phrase in phrases if phrase.question], lambda phrase: phrase.item)
        alone = [phrase for phrase in phrases if not phrase.question and phrase.role is RoleId.PATIENT]
        self._alone = group_by(alone, lambda phrase: phrase.item)

    def exchange(self, lead: Phrase) -> Example:
        random, (scene, question) = self._random, self._question(lead)
        others = self._asides(lead, scene) if lead.role is RoleId.PATIENT else []
        others += random.choices(self._alone[0], k=random.choice((0, 0, 0, 1) if scene else (0, 1, 1, 2)))
        random.shuffle(others)
        leads = lead.question or (scene == lead.item and random.random() < 0.7)
        others.insert(0 if leads else random.randint(0, len(others)), lead)

        lines = [LabelledLine(Line(RoleId.CLINICIAN, question), (scene,), aside=False)]
        for place, phrase in enumerate(others):
            joiner = random.choice(_JOINERS[lead.language]) if place else ""
            items = (scene,) if phrase.item in (0, scene) else (scene, phrase.item)
            line = Line(lead.role, f"{joiner} {phrase.words}".strip())
            lines.append(LabelledLine(line, items, aside=not scene or phrase.item != scene))
        scores = undiscussed() | {phrase.item: phrase.score for phrase in others if phrase.item}
        return Example("composed", "phrases", lead.language, tuple(lines), scores, whole=False)

    def _question(self, lead: Phrase) -> tuple[int, str]:
        """Its scene and its words."""
        if lead.question:
            return lead.item, lead.question
        if (chance := self._random.random()) < _OPEN_SHARE:
            return 0, self._random.choice(OPEN_QUESTIONS[lead.language])
        scene = self._random.choice(list(self._asked)) if chance < _OPEN_SHARE + _EVADED_SHARE else lead.item
        return scene, self._random.choice(self._asked[scene]).question

    def _asides(self, lead: Phrase, scene: int) -> list[Phrase]:
        related = [item for group in _RELATED_ITEMS if lead.item in group for item in sorted(group)]
        items = {
            self._random.choice(related if related and self._random.random() < _RELATED_SHARE else list(self._asked))
            for _ in range(self._random.choice(_ASIDE_COUNTS))
        }
        return [self._random.choice(self._alone[item]) for item in sorted(items - {lead.item, scene})]
