"""Brings a scale's suicide item and the suicide check into agreement."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from hamd.models.raters import ItemRating, Rating
from hamd.models.scales import Item, Scale
from hamd.models.suicide.kinds import Kind
from hamd.models.units import Span
from hamd.stages.dialogue import span_of, words_at
from hamd.stages.record import Record, SuicideFinding

Findings = tuple[SuicideFinding, ...]

# Without a finding, the odds of a score above 0 are cut: a little in a whole interview, which raters are made for,
# and far more in other talk, where they take mere distress for suicidality.
_ODDS_IN_INTERVIEW, _ODDS_IN_OTHER_TALK = 0.2, 0.002
_ODDS_PER_POINT = 0.13  # of a score that is a point away from the finding's
_LEAST_CHANCE = 0.02  # a rater that overlooked the words has no opinion on them


def with_agreement(rating: Rating, findings: Findings, scale: Scale, record: Record) -> tuple[Rating, Findings]:
    if not scale.suicide_item:
        return rating, findings
    item = scale.item(scale.suicide_item)
    odds = _ODDS_IN_OTHER_TALK if scale.coverage_gap(rating.items) else _ODDS_IN_INTERVIEW
    agreed = agreeing(rating.items.get(item.number), findings, item, odds)
    if not agreed:
        return rating, findings
    if agreed.score and not findings:
        findings = _findings_behind(agreed, item, record)
    elif findings:
        found = [span for finding in findings if (span := span_of(record, finding))]
        others = set(agreed.evidence).difference(span.line for span in found)
        quoted = [span for span in agreed.spans if span.line in others] or _whole_turns(others, record)
        agreed = replace(agreed, spans=tuple(sorted([*found, *quoted])))
    return replace(rating, items=rating.items | {item.number: agreed}), findings


def agreeing(rating: ItemRating | None, findings: Findings, item: Item, odds: float) -> ItemRating | None:
    """With a finding, the item is never 0 or unrated. Without one, a score above 0 needs stronger evidence."""
    scores = np.arange(item.maximum + 1)
    if not findings:
        if not rating or not rating.probabilities:
            return rating
        return _weighed(rating, np.where(scores, odds, 1) * rating.probabilities)
    levels = [level for finding in findings if (level := item.finding_scores.get(finding.kind))]
    said = np.array(rating.probabilities or scores == rating.score) if rating else np.zeros(len(scores))
    fit = _ODDS_PER_POINT ** abs(scores - max(levels)) if levels else 1
    scored = rating if rating and rating.score else ItemRating(0)
    evidence = tuple(sorted({finding.turn for finding in findings}.union(scored.evidence)))
    agreed = _weighed(replace(scored, evidence=evidence), (said + _LEAST_CHANCE) * fit * (scores > 0))
    return replace(agreed, probabilities=None) if rating and not rating.probabilities else agreed


def _findings_behind(rating: ItemRating, item: Item, record: Record) -> Findings:
    """What only the rater found, such as a bare yes that follows from several earlier turns."""
    kinds = (Kind(kind) for kind, level in item.finding_scores.items() if level >= rating.score)
    kind = next(kinds, Kind.THOUGHTS)
    spans = rating.spans or _whole_turns(rating.evidence, record)
    return tuple(SuicideFinding(turn=span.line, words=words_at(record, span), kind=kind) for span in spans)


def _whole_turns(turns: Iterable[int], record: Record) -> list[Span]:
    return [Span(turn, 0, len(record.turns[turn].text or "")) for turn in turns]


def _weighed(rating: ItemRating, weights: np.ndarray) -> ItemRating:
    return replace(
        rating, score=int(weights.argmax()), probabilities=tuple((weights / weights.sum()).round(4).tolist())
    )
