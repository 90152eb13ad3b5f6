import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import ROOT, SAMPLES, reference
from typer.testing import CliRunner

from hamd import Options, Record, UsageError, write_record
from hamd.analysis.checks import perturb
from hamd.analysis.checks.cases import Expect, Kind, cases_of, passes
from hamd.analysis.checks.labelled import binary_metrics, measure_labelled, read_labelled
from hamd.analysis.checks.run import run_suites, tally
from hamd.analysis.checks.suite import SHIPPED_SUITES, read_suite, read_suites
from hamd.analysis.loading import load_probe
from hamd.analysis.probe import Prediction, Target
from hamd.cli import app
from hamd.metrics.pairing import Side, read_side
from hamd.models.languages import normalise, split_units
from hamd.models.scales import HAMD17
from hamd.training.corpus import read_corpus
from hamd.training.phrases import read_phrases

SUITES = read_suites([SHIPPED_SUITES])
TARGET = Target("1", "mood")
OWN_SUITE = """
language = "en"
[[topic]]
symptom = "mood"
question = "And your mood?"
unsure = "Hard to say."
has = ["I am sad, and he knows."]
denies = ["I am not sad."]
someone_else = ["He is sad."]
"""


class WordCounter:
    """The naive model that the checks exist to expose."""

    name, languages = "counter", ("en",)

    def target_of(self, symptom):
        return TARGET if symptom == "mood" else None

    def predict(self, record, target):
        return Prediction((0.0, 1.0) if any("sad" in turn.text for turn in record.turns) else (0.8, 0.2))


@pytest.fixture
def own_suite(tmp_path):
    (path := tmp_path / "own.toml").write_text(OWN_SUITE, encoding="utf-16")
    return path


def sentences(text):
    return {normalise(sentence) for sentence in re.split(r"[.?!。？！]", text)}


def test_the_suites_share_no_sentence_with_the_corpus():
    texts = [line.text for example in read_corpus(ROOT / "corpus") for line in example.dialogue]
    texts += [text for phrase in read_phrases(ROOT / "corpus") for text in (phrase.question, phrase.words)]
    trained = set().union(*map(sentences, texts))
    asked = set().union(*(sentences(text) for s in SUITES for case in cases_of(s) for text in case.talk + case.before))
    assert len(trained) > 1000
    assert {sentence for sentence in asked & trained if len(split_units(sentence)) > 3} == set()


@pytest.mark.parametrize("suite", SUITES, ids=lambda suite: suite.language)
def test_each_language_has_every_kind_of_case(suite):
    cases = list(cases_of(suite))
    assert len(set(cases)) == len(cases) >= 150
    assert {case.expect for case in cases} == set(Expect)
    assert {"he and she", "fillers", "punctuation", "script", "diagnosis"} <= {case.test for case in cases}


def test_a_word_counter_fails_where_it_should(own_suite):
    results = run_suites(WordCounter(), read_suites([own_suite.parent]))
    assert {r.case.test for r in results if not r.passed} == {"negation", "third person", "script", "denying"}
    minimum = tally(results)[0]
    assert (minimum.kind, minimum.cases, minimum.failed, minimum.over_limit) == (Kind.MINIMUM, 3, 2, True)


@pytest.mark.parametrize(
    ("expect", "found", "before", "verdict"),
    [
        (Expect.PRESENT, (), None, False),
        (Expect.ABSENT, (), None, False),
        (Expect.NOT_PRESENT, (), None, True),
        (Expect.SAME, (0.49, 0.51), (0.51, 0.49), True),
        (Expect.SAME, (0.3, 0.7), (0.6, 0.4), False),
        (Expect.HIGHER, (0.5, 0.5), (0.5, 0.5), False),
        (Expect.HIGHER, (), (), False),
        (Expect.HIGHER, (0.0, 1.0), (0.0, 1.0), True),
        (Expect.LOWER, (0.5, 0.5), (0.5, 0.5), False),
        (Expect.LOWER, (0.7, 0.3), (), True),
        (Expect.LOWER, (0.95, 0.05), (1.0, 0.0), True),
    ],
)
def test_verdicts(expect, found, before, verdict):
    assert passes(expect, TARGET, Prediction(found), None if before is None else Prediction(before)) is verdict


def test_perturbations():
    assert perturb.swap_words("She's the one he met", {"he": "she"}) == "He's the one she met"
    assert perturb.swap_words("他说她好", {"他": "她"}) == "她说他好"
    assert perturb.add_fillers("Yes, I do.", ["um,", "uh,"]) == "um, Yes, uh, I do."
    assert perturb.drop_punctuation("难过，想哭。") == "难过想哭"
    assert perturb.change_script("难过") == "難過"


@given(st.lists(st.sampled_from(["he", "She", "the", "shell", "他", "她", ",", "he's"])).map(" ".join))
def test_swapping_twice_changes_nothing(text):
    pairs = {"he": "she", "他": "她"}
    assert perturb.swap_words(perturb.swap_words(text, pairs), pairs) == text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (OWN_SUITE.replace('"mood"', '"moood"'), "topic 1 symptom"),
        (OWN_SUITE.replace("denies", "deny"), "topic 1 deny"),
        ("language = ", "Invalid value"),
        ("", "empty"),
    ],
)
def test_a_faulty_suite_is_named_with_its_cause(tmp_path, text, cause):
    (path := tmp_path / "bad.toml").write_text(text)
    with pytest.raises(UsageError, match=f"bad.toml: .*{cause}"):
        read_suite(path)


def test_a_model_that_no_case_fits_is_refused(monkeypatch):
    monkeypatch.setattr("hamd.analysis.loading.load_probe", lambda options: WordCounter())
    assert "no case fits" in str(CliRunner().invoke(app, ["check", "--language", "zh"]).exception)


def test_discrimination_by_hand():
    found = binary_metrics(np.array([0.0, 0, 1, 1]), np.array([0.0, 0.6, 0.4, 1]))
    assert (found.accuracy, found.auc, found.brier) == pytest.approx((0.5, 0.75, 0.18))
    assert binary_metrics(np.ones(2), np.array([0.2, 0.9])).auc is None


def test_labels_from_a_sheet(tmp_path):
    for name, text in {"a": "sad", "b": "fine", "c": "fine", "d": "sad"}.items():
        write_record(Record(turns=[{"role": "patient", "text": text}]), tmp_path / "in" / f"{name}.json")
    (sheet := tmp_path / "labels.csv").write_text("id,total\na,20\nb,7\nc,8\n")
    pairs, coverage = read_labelled(read_side(tmp_path / "in"), sheet, HAMD17)
    found = measure_labelled(WordCounter(), HAMD17, pairs, coverage).figures
    assert (found.accuracy, found.auc) == pytest.approx((2 / 3, 0.75))
    assert coverage.without_reference == ["d"]


@pytest.mark.parametrize("scale", ["hamd17", "phq8"])
def test_the_command_on_the_shipped_model(own_suite, pipeline, monkeypatch, scale):
    probe = load_probe(Options(scale=scale))
    probe.pipeline.rater = pipeline.rater
    monkeypatch.setattr("hamd.analysis.loading.load_probe", lambda options: probe)
    arguments = ["check", "--suite", str(own_suite), "--scale", scale]
    labelled = [str(SAMPLES / "english.json")] if scale == "hamd17" else []
    found = json.loads(CliRunner().invoke(app, [*arguments, *labelled, "--json"]).stdout)
    assert [kind["cases"] for kind in found["kinds"]] == [3, 10, 2]
    assert len(found["failures"]) == sum(test["failed"] for test in found["tests"])
    assert not labelled or found["labelled"]["compared"] == 1


def test_strict_fails_only_a_model_that_is_over_a_limit(own_suite, monkeypatch):
    monkeypatch.setattr("hamd.analysis.loading.load_probe", lambda options: WordCounter())
    lenient, strict = (
        CliRunner().invoke(app, ["check", "--suite", str(own_suite), *more]) for more in ([], ["--strict"])
    )
    assert (lenient.exit_code, strict.exit_code) == (0, 1)
    assert "OVER" in strict.stdout and "over its limit" in strict.stderr
    own_suite.write_text(
        'language = "en"\n[[case]]\ntest = "t"\nsymptom = "mood"\ntalk = ["Mood?", "sad"]\npresent = true'
    )
    within = CliRunner().invoke(app, ["check", "--suite", str(own_suite), "--strict"])
    assert within.exit_code == 0 and "en minimum" in within.stdout and "OVER" not in within.stdout


def test_a_models_own_scores_are_no_labels():
    own = reference().after("score", "shipped@123")
    pairs, coverage = read_labelled(Side({"own": own, "rated": reference()}, {}), None, HAMD17)
    measure_labelled(WordCounter(), HAMD17, pairs, coverage)
    assert (coverage.compared, list(coverage.unscored)) == (1, ["own"])


def test_the_shipped_model_is_within_the_limits_of_the_shipped_suites(pipeline):
    probe = load_probe(Options())
    probe.pipeline = pipeline
    results = run_suites(probe, read_suites([SHIPPED_SUITES]))
    assert [kind for kind in tally(results) if kind.test is None and kind.over_limit] == []
    disclosures = [result for result in results if result.case.test in ("volunteered", "asked", "buried")]
    assert len(disclosures) == 20
    assert sum(not result.passed for result in disclosures) <= 2
