"""`hamd train --screening`, and `hamd run` with the model that it makes."""

from collections.abc import Sequence
from pathlib import Path

import typer

from hamd.cli.display import ProgressLine
from hamd.cli.shared import EXIT_FAILED, complain, printable
from hamd.folder.run import Watcher
from hamd.models.errors import UsageError
from hamd.options import Options
from hamd.screening.answers import question_number
from hamd.screening.apply import TABLE_FILE, screen_folder
from hamd.screening.card import card_page
from hamd.screening.train import train_screening
from hamd.training.reporter import Reporter
from hamd.training.request import TrainingRequest


class _Problems(list[str]):
    def report(self, problem: str) -> None:
        self.append(problem)
        complain(problem)


def train(request: TrainingRequest, questions: str | None, inner_folds: int | None) -> None:
    names = questions.replace("+", ",").split(",") if questions else []
    numbers = [number for name in names if (number := question_number(name)) is not None]
    if len(numbers) < len(names):
        raise UsageError(f"--questions takes a list such as Q1,Q2,Q3, not {questions!r}")
    problems = _Problems()
    with ProgressLine() as line:
        reporter = Reporter(Watcher(progress=line.show), complain, problems.report)
        card = train_screening(request, reporter, numbers, inner_folds)
    print(printable(f"{card_page(card)}\nThe model is in {request.output}."))
    if request.transcripts.exists():
        print(printable(f"{request.transcripts} holds confidential transcripts: delete it when you have done."))
    if problems:
        raise typer.Exit(EXIT_FAILED)


def run(inputs: Sequence[Path], output: Path, options: Options, prefer_transcripts: bool) -> None:
    problems = _Problems()
    with ProgressLine() as line:
        results = screen_folder(inputs, output, options, problems.report, prefer_transcripts, line.show)
    outcomes = [found.positive for _, found in results]
    flags = {record.id: record.assessment and record.assessment.suicide_flag for record, _ in results}
    flagged = [name for name, flag in flags.items() if flag]
    print(
        f"{outcomes.count(True)} screened positive, {outcomes.count(False)} negative, "
        f"{outcomes.count(None)} were not scored and {len(problems)} failed. A screening is not a diagnosis."
    )
    print(printable(f"Flagged for suicidal talk: {', '.join(flagged) or 'nothing detected'}."), end=" ")
    print(printable(f"{list(flags.values()).count(None)} could not be checked.\nAll results: {output / TABLE_FILE}"))
    if problems:
        raise typer.Exit(EXIT_FAILED)
