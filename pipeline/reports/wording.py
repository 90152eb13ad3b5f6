"""The pages' words in each language, read from `data`."""

import re
from functools import cache
from pathlib import Path

from pydantic import BaseModel

from hamd.models.scales import Band, Item

_FOLDER = Path(__file__).parent / "data"
_FALLBACK = "en"


class Wording(BaseModel, frozen=True):
    language: str
    phrases: dict[str, str]
    causes: dict[str, str] = {}  # patterns of the stages' English messages, and what replaces them

    def __call__(self, key: str, **values: object) -> str:
        return self.phrases[key].format(**values)

    def name(self, named: Item | Band) -> str:
        return named.names.get(self.language, named.names[_FALLBACK])

    def cause(self, message: str) -> str:
        for pattern, translation in self.causes.items():
            message = re.sub(pattern, translation, message)
        return message


@cache
def wordings() -> dict[str, Wording]:
    return {path.stem: Wording.model_validate_json(path.read_bytes()) for path in sorted(_FOLDER.glob("*.json"))}


def wording_for(language: str | None) -> Wording:
    return wordings().get(language or _FALLBACK, wordings()[_FALLBACK])
