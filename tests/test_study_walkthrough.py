import json
import re
import shlex

from tiny_study import ROOT, examples, write_sheet, write_transcripts
from typer.testing import CliRunner

from hamd.cli import app


def test_the_commands_of_the_walk_through_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_transcripts(tmp_path / "study" / "interviews", 3)
    write_transcripts(tmp_path / "next-visits", 1)
    rows = [["id", "patient", "site", *range(1, 18)]]
    for number, (example, patient) in enumerate(zip(examples(), "AAB", strict=False), 1):
        scores = (example.scores.get(item) for item in range(1, 18))
        rows.append([number, patient, "north", *(9 if score is None else score for score in scores)])
    write_sheet(tmp_path / "study" / "labels.csv", rows)

    page = (ROOT / "docs" / "study.md").read_text(encoding="utf-8")
    commands = [
        shlex.split(line) for block in re.findall(r"```sh\n(.*?)```", page, re.S) for line in block.splitlines()
    ]
    assert [command[1] for command in commands] == ["run", "evaluate", "train", "run"]
    for _, *arguments in commands:
        result = CliRunner().invoke(
            app, arguments + ["--epochs", "1"] * (arguments[0] == "train"), catch_exceptions=False
        )
        assert result.exit_code == 0, result.output

    card = json.loads((tmp_path / "our-model" / "card.json").read_text(encoding="utf-8"))
    assert {"new model", "starting model", "constant guess"} <= {row["name"] for row in card["rows"]}
    record = json.loads((tmp_path / "next-results" / "001.json").read_text(encoding="utf-8"))
    assert record["made_by"]["score"].startswith("our-model@")
