import json

import jiwer
import pytest
from typer.testing import CliRunner

from hamd.cli import app


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ref").mkdir()
    (tmp_path / "hyp").mkdir()


@pytest.fixture
def write(tmp_path):
    def write(name, *turns, **fields):
        (tmp_path / f"{name}.json").write_text(json.dumps({"turns": turns, **fields}))

    return write


def evaluate(*arguments, status=0):
    shown, printed = (CliRunner().invoke(app, ["evaluate", *arguments, *more]) for more in ([], ["--json"]))
    assert (shown.exit_code, printed.exit_code) == (status, status), shown.exception
    found = json.loads(printed.stdout)
    assert f"{found['compared']} compared" in shown.stdout
    return found


def test_asr_pools_counts_and_agrees_with_jiwer(write, tmp_path):
    said, heard = ["the cat sat on the mat", "no"], ["the cat sit on mat today", "no no"]
    for name, reference, hypothesis in zip("ab", said, heard, strict=True):
        write(f"ref/{name}", {"text": reference})
        write(f"hyp/{name}", *({"text": word} for word in hypothesis.split()))
    (tmp_path / "ref/sound.wav").touch()
    found, expected = evaluate("asr", "ref", "hyp", "--alignment"), jiwer.process_words(said, heard)
    assert found["wer"] == pytest.approx(expected.wer)
    assert (found["corr"], found["acc"]) == (expected.hits / 7, (expected.hits - expected.insertions) / 7)
    assert "sit" in found["alignments"]["a"] and not found["missing"]


@pytest.mark.parametrize(
    ("said", "heard", "words"),
    [
        ("Um, I’m twenty-one.", "i am 21", 3),
        ("我睡了两个小时，醒了三次。", "我睡了2個小時 醒了3次", 11),
        ("นอน", "น อน", 3),
    ],
)
def test_asr_normalises_and_pairs_two_single_files(write, said, heard, words):
    write("truth", {"text": said})
    write("result", {"text": heard})
    found = evaluate("asr", "truth.json", "result.json")
    assert (found["wer"], found["words"]) == (0, words)


def test_der_against_rttm(write, tmp_path):
    (tmp_path / "ref/a.rttm").write_text("SPEAKER a 1 0 6 - - A\nSPEAKER a 1 6 4 - - B\n")
    words = [{"start": at, "end": at + 1, "text": "w"} for at in (0, 1, 2, 7)]
    write("hyp/a", {"start": 0, "end": 8, "speaker": "y", "words": words}, {"start": 8, "end": 9, "speaker": "x"})
    found = evaluate("diarization", "ref", "hyp")
    assert [found[name] for name in ("der", "missed", "word_accuracy")] == pytest.approx([0.3, 0.1, 0.75])


def test_turns_that_differ_are_aligned_by_words(write):
    asked = {"role": "clinician", "item": 4}
    write("ref/a", {**asked, "text": "How did you sleep?"}, {"role": "patient", "item": 4, "text": "Not well at all."})
    write(
        "hyp/a",
        {**asked, "speaker": "S1", "text": "how did"},
        {**asked, "speaker": "S1", "text": "you sheep not"},
        {"role": "patient", "item": 5, "speaker": "S0", "text": "well at all"},
    )
    speakers, roles, scenes = (evaluate(what, "ref", "hyp") for what in ("diarization", "roles", "scenes"))
    assert (speakers["der"], speakers["word_accuracy"]) == (None, 7 / 8)
    assert (roles["accuracy"], roles["word_accuracy"]) == (1, 7 / 8)
    assert (scenes["accuracy"], scenes["confusion"][4][5]) == (0.5, 1)


def test_the_papers_counts_give_its_f1(write):
    counts = {"euthymia": (16, 23), "mild": (38, 50), "moderate": (22, 30), "severe": (6, 11)}
    for level, (right, count) in counts.items():
        for number in range(count):
            wrong = "moderate" if level == "mild" else "mild"
            write(f"ref/{level}{number}", assessment={"severity": level})
            write(f"hyp/{level}{number}", assessment={"severity": level if number < right else wrong})
    found = evaluate("severity", "ref", "hyp")
    assert round(found["micro_f1"], 3) == 0.719
    assert found["tasks"]["presence"]["micro_f1"] == 107 / 114
    assert found["tasks"]["mild_vs_severe"]["micro_f1"] == 89 / 114
    assert found["constant"]["figures"]["micro_f1"] == 50 / 114
    low, high = found["intervals"]["micro_f1"]
    assert 0.6 < low < 0.719 < high < 0.82


def test_a_sheet_as_reference_loses_nothing_silently(write, tmp_path):
    (tmp_path / "labels.csv").write_text("id,1,total,sex\n1,2,12,F\n2,1,20,m\n3,1,9,M\n4,1,9,F\n5,7,9,F\n")
    reviewed = {"item": 1, "score": 0, "review": {"score": 2, "time": "2025-01-01T00:00:00"}}
    write("hyp/001", assessment={"total": 14, "items": [reviewed]})
    write("hyp/002", assessment={"total": 16})
    write("hyp/003", assessment={"reason": "no speech was found"})
    write("hyp/009", assessment={"total": 1})
    found = evaluate("severity", "labels.csv", "hyp", "--by", "Sex", "--patient-column", "sex", status=1)
    assert (found["compared"], found["missing"], found["without_reference"]) == (2, ["4"], ["009"])
    assert "no speech" in found["unscored"]["3"] and "row 6" in found["problems"][0]
    assert (found["total"]["mae"], found["total"]["bias"]) == (3, -1)
    assert (found["items"][0]["exact"], found["items"][0]["unscored"]) == (1, 1)
    assert {sex: part["micro_f1"] for sex, part in found["by"].items()} == {"F": 1, "m": 0}


def test_phq8_with_plots(write, tmp_path):
    for name, score in {"ref/a": 0, "hyp/a": 0.5, "ref/b": 2, "hyp/b": 1.25}.items():
        write(name, assessment={"scale": "phq8", "items": [{"item": item, "score": score} for item in range(1, 9)]})
    found = evaluate("severity", "ref", "hyp")
    assert (found["total"]["mae"], found["tasks"]["cutoff_10"]["micro_f1"]) == (5, 1)
    assert found["total"]["rrmse"] == pytest.approx((52 / 128) ** 0.5)
    assert (found["items"][0]["mae"], found["items"][0]["micro_f1"]) == (0.625, 0.5)
    CliRunner().invoke(app, ["evaluate", "severity", "ref", "hyp", "--plots", "plots"])
    drawn = {path.name for path in (tmp_path / "plots").iterdir()}
    assert drawn == {f"severity-{name}.png" for name in ("confusion", "bland-altman", "radar")}


@pytest.mark.parametrize("what", ["asr", "diarization", "roles", "scenes", "severity"])
def test_nothing_in_common_is_a_failure(write, what):
    write("ref/a", {"text": "yes"})
    write("hyp/b", {"text": "yes"})
    assert evaluate(what, "ref", "hyp", status=1)["missing"] == ["a"]
