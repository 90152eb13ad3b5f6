"""Where each turn and scene lies along the interview."""

from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise

from hamd.reports.quality import is_timed, turn_lengths
from hamd.stages.record import Record, Role


@dataclass(frozen=True)
class Span:
    left: float  # percent of the interview
    width: float
    turn: int  # the first in it
    item: int


@dataclass(frozen=True)
class Timeline:
    lanes: dict[Role, list[Span]]
    scenes: list[Span]
    seconds: float | None  # None when it is drawn by words


def timeline_of(record: Record) -> Timeline | None:
    timed = is_timed(record)
    if timed:
        bounds = [(turn.start or 0, turn.end or 0) for turn in record.turns]
    else:
        bounds = list(pairwise(accumulate(turn_lengths(record), initial=0.0)))
    length = max((end for _, end in bounds), default=0)
    if not length:
        return None

    def span(first: int, last: int) -> Span:
        start, end = (100 * place / length for place in (bounds[first][0], bounds[last][1]))
        return Span(round(start, 2), round(max(end - start, 0), 2), first, record.turns[first].item or 0)

    lanes: dict[Role, list[Span]] = {role: [] for role in Role}
    for index, turn in enumerate(record.turns):
        lanes[turn.role or Role.OTHER].append(span(index, index))
    runs = (list(run) for item, run in groupby(range(len(bounds)), lambda index: record.turns[index].item) if item)
    scenes = [span(run[0], run[-1]) for run in runs]
    return Timeline({role: spans for role, spans in lanes.items() if spans}, scenes, length if timed else None)
