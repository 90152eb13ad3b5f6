"""The figures in docs/model-card.md: scores from roles and text alone, on interviews never trained on.

python benchmarks/scoring.py [--model DIR] [--data DIR]
"""

import argparse
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from hamd import Options, Pipeline, Record, Turn, read_interview
from hamd.metrics.statistics import bootstrap_intervals, confusion_matrix, icc, macro_f1, mae
from hamd.models.scales import HAMD17, PHQ8
from hamd.stages.score import score
from hamd.training.corpus import TEST_BATCHES, read_corpus
from hamd.training.examples import Example, record_from_example
from hamd.training.people import Passage, read_people
from hamd.training.scorer.posts import OPEN_QUESTIONS, as_answer

CORPUS = Path(__file__).parents[1] / "corpus"
LONG_VISITS = "39"
MESSY_BATCHES = ("M8", "M9")
LANGUAGES = ("en", "zh")

Pair = tuple[Record, Record]  # reference, result


def bare(record: Record) -> Record:
    return Record(turns=tuple(Turn(role=turn.role, text=turn.text) for turn in record.turns))


def item_scores(records: Sequence[Record]) -> np.ndarray:
    return np.array([[entry.score for entry in record.assessment.items] for record in records], float)


def levels(totals: np.ndarray) -> list[int]:
    return [HAMD17.level(total) for total in totals]


def agreement(truth: np.ndarray, given: np.ndarray) -> dict[str, float | None]:
    """An interview that was refused a total counts with the sum of its items, so that refusing does not pay."""
    totals = np.nansum(truth, axis=1), np.nansum(given, axis=1)
    missing = np.isnan(truth)
    return {
        "ICC": icc(*totals),
        "MAE": mae(*totals),
        "macro-F1": macro_f1(confusion_matrix(*map(levels, totals), len(HAMD17.bands))),
        "items exact": (truth == given)[~missing].mean(),
        "left null": np.isnan(given[missing]).mean() if missing.any() else None,
    }


def figures(pairs: Sequence[Pair]) -> dict[str, str]:
    truth, given = (item_scores(side) for side in zip(*pairs, strict=True))
    scenes = [[a.item == b.item for a, b in zip(ref.turns, out.turns, strict=True)] for ref, out in pairs]
    right, turns = np.array([(sum(row), len(row)) for row in scenes]).T
    ranges = np.array([out.assessment.total_range or (np.nan, np.nan) for _, out in pairs], float)
    held = (ranges[:, 0] <= np.nansum(truth, axis=1)) & (np.nansum(truth, axis=1) <= ranges[:, 1])

    def measure(rows: np.ndarray) -> dict[str, float | None]:
        in_range = held[rows].sum() / np.isfinite(ranges[rows, 0]).sum()  # of those that were given a range
        others = {"scenes": right[rows].sum() / turns[rows].sum(), "in range": in_range}
        return agreement(truth[rows], given[rows]) | others

    intervals = bootstrap_intervals(measure, range(len(pairs)))
    found = measure(np.arange(len(pairs)))
    shown = {name: "{:.3f} ({:.2f}-{:.2f})".format(found[name], *intervals[name]) for name in intervals}
    suicidal, flagged = truth[:, 2] >= 1, np.array([bool(out.assessment.suicide_flag) for _, out in pairs])
    return shown | {
        "no total": str(sum(out.assessment.total is None for _, out in pairs)),
        "of which the reference has one": str(
            sum(out.assessment.total is None and ref.assessment.severity is not None for ref, out in pairs)
        ),
        "item 3 >= 1, flagged": f"{flagged[suicidal].sum()}/{suicidal.sum()}",
        "others, flagged": f"{flagged[~suicidal].sum()}/{(~suicidal).sum()}",
    }


def report(name: str, pipeline: Pipeline, references: Sequence[Record], medians: np.ndarray) -> list[Pair]:
    pairs, seconds = [], []
    for reference in references:
        began = time.perf_counter()
        result = pipeline.run(bare(reference))
        seconds.append(time.perf_counter() - began)
        pairs.append((reference, result))
    for language in LANGUAGES:
        chosen = [pair for pair in pairs if pair[0].language == language]
        print(f"{name}, {language}, {len(chosen)} interviews:", figures(chosen))
    truth, given = (item_scores([pair[side] for pair in pairs]) for side in (0, 1))
    constant = np.broadcast_to(medians, truth.shape)
    print("  constant guess:", {key: round(float(value), 3) for key, value in agreement(truth, constant).items()})
    for label, scores in (("model", given), ("constant", constant)):
        print(f"  % exact by item, {label}:", (100 * (truth == scores).sum(0) / (truth >= 0).sum(0)).round().tolist())
    print(f"  seconds an interview: median {np.median(seconds):.2f}, longest {max(seconds[1:]):.2f}", flush=True)
    return pairs


def report_messy(name: str, pipeline: Pipeline, excerpts: Sequence[Example]) -> None:
    """The share of items exactly right, by the kind of exchange that a file's name gives."""
    right = defaultdict(list)
    for example in excerpts:
        found = pipeline.run(bare(record_from_example(example))).assessment.final_scores
        marks = [found.get(item) == score for item, score in example.scores.items() if score is not None]
        for kind in ("all", example.id.split("-")[1]):
            right[example.language, kind] += marks
    shares = {key: f"{np.mean(marks):.0%}" for key, marks in sorted(right.items())}
    print(f"messy exchanges, {name}:", shares, flush=True)


def report_volunteered(pipeline: Pipeline, passages: Sequence[Passage]) -> None:
    """Items scored above 0 in people's own passages, but for the suicide item, which has figures of its own."""
    counts = defaultdict(Counter)
    for passage in (passage for passage in passages if passage.held_out and len(passage.lines) == 1):
        example = as_answer(passage, OPEN_QUESTIONS[passage.language][0])
        found = pipeline.run(bare(record_from_example(example))).assessment.final_scores
        for item in example.scores.keys() - {HAMD17.suicide_item}:
            for name in (passage.language, passage.source):
                counts[name][bool(example.scores[item]), bool(found.get(item))] += 1
    for name, count in sorted(counts.items()):
        both, missed, added = count[True, True], count[True, False], count[False, True]
        recall, precision = both / max(both + missed, 1), both / max(both + added, 1)
        print(f"volunteered, {name}: {both + missed} symptoms, recall {recall:.2f}, precision {precision:.2f}")


def report_phq8(name: str, pipeline: Pipeline, examples: Sequence[Example]) -> None:
    results = [score(pipeline.segment(bare(record_from_example(e))), pipeline.rater, PHQ8) for e in examples]
    scored = [(e, r.assessment.total) for e, r in zip(examples, results, strict=True) if r.assessment.total is not None]
    truth, totals = [sum(example.phq8.values()) for example, _ in scored], [total for _, total in scored]
    print(
        f"PHQ-8, {name}: {len(scored)} of {len(examples)} scored, total MAE {mae(truth, totals):.2f} "
        f"(constant {mae(truth, [np.median(truth)] * len(truth)):.2f}), "
        f"rank correlation with HAMD-17 {spearmanr(totals, [example.total for example, _ in scored])[0]:.3f}"
    )


def held_out(corpus: Sequence[Example]) -> tuple[list[Example], np.ndarray]:
    """The test batches' HAMD interviews, and each item's median in the other batches."""
    guided = [example for example in corpus if example.whole and example.group[2] not in "F3"]
    seen = [record_from_example(example) for example in guided if example.group not in TEST_BATCHES]
    return [example for example in guided if example.group in TEST_BATCHES], np.nanmedian(item_scores(seen), axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--data", type=Path, help="a folder that holds interviews/ and people/")
    arguments = parser.parse_args()
    pipeline, corpus = Pipeline(Options(model=arguments.model)), read_corpus(CORPUS)
    interviews, medians = held_out(corpus)
    tests = [example for example in corpus if example.group in TEST_BATCHES]
    if arguments.data:
        outside = [read_interview(path) for path in sorted((arguments.data / "interviews").glob("*.json"))]
        report("outside interviews", pipeline, outside, medians)
        report_volunteered(pipeline, read_people(CORPUS, arguments.data / "people"))
    report("test batches", pipeline, [record_from_example(example) for example in interviews], medians)
    visits = [record_from_example(example) for example in tests if example.group.endswith(LONG_VISITS)]
    report("long visits", pipeline, visits, medians)
    for batch in MESSY_BATCHES:
        report_messy(batch, pipeline, [example for example in tests if example.group.endswith(batch)])
    report_phq8("free conversation", pipeline, [example for example in tests if "F" in example.group])
    report_phq8("HAMD-17 interviews", pipeline, interviews)


if __name__ == "__main__":
    main()
