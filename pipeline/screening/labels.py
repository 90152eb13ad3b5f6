"""Who is depressed: from a sheet's yes-or-no column, or from its totals."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from hamd.evaluation.severity import presence_cut_off
from hamd.models.errors import HamdError
from hamd.models.scales import Scale
from hamd.readers.label_columns import id_column, names_labels
from hamd.readers.labels import Label, LabelSheet, Problem, match_labels, read_labels
from hamd.readers.tables import Table, column_key, find_column, read_table
from hamd.stages.record import Assessment
from hamd.training.splits import Member

_COLUMNS = ("label", "depression", "depressed", "mdd", "diagnosis", "class", "group", "标签", "诊断", "组别")
_CLASSES = {
    **dict.fromkeys(("1", "1.0", "yes", "true", "depressed", "depression", "mdd", "case", "是", "抑郁"), 1),
    **dict.fromkeys(("0", "0.0", "no", "false", "control", "normal", "healthy", "hc", "否", "对照", "正常"), 0),
}


def read_classes(
    path: Path, ids: Sequence[str], scale: Scale, patient_column: str | None, problem: Callable[[str], None]
) -> dict[str, Member]:
    """By participant, with level 1 for depression and 0 for none."""
    sheet, column = _read_sheet(path, scale)
    matched, members = match_labels(sheet, ids), {}
    patients = sheet.column(patient_column) if patient_column else None
    for row in matched.problems:
        problem(f"{path}: {row}")
    for name, label in matched.labels.items():
        level = _CLASSES.get(label.columns[column].lower()) if column else _class_by_scale(label, scale)
        patient = label.columns[patients].casefold() if patients else name
        if level is None:
            cause = f"its {column} is not 1 or 0, yes or no, MDD or HC" if column else "it gives no total"
            problem(f"{path}: {Problem(label.row, label.id, cause)}")
        elif not patient:
            problem(f"{path}: {Problem(label.row, label.id, f'its {patients} is blank')}")
        else:
            members[name] = Member(patient, level)
    return members


def _class_by_scale(label: Label, scale: Scale) -> int | None:
    total = label.assessment.total
    return None if total is None else int(total >= presence_cut_off(scale))


def _read_sheet(path: Path, scale: Scale) -> tuple[LabelSheet, str | None]:
    def is_header(cells: Sequence[str]) -> bool:
        return sum(map(bool, cells)) > 1 and (find_column(cells, _COLUMNS) is not None or names_labels(cells, scale))

    try:
        table = read_table(path, is_header, f"column names with an id and a `label` or a {scale.title} total")
    except (HamdError, OSError) as error:
        raise HamdError(f"{path}: {error.strerror if isinstance(error, OSError) else error}") from error
    place = find_column(table.columns, _COLUMNS)
    # Beside scores, `group` may be a trial's arm and `depressed` an item.
    if place is None or (names_labels(table.columns, scale) and column_key(table.columns[place]) != "label"):
        return read_labels(path, scale), None
    return _yes_or_no_sheet(path, table), table.columns[place]


def _yes_or_no_sheet(path: Path, table: Table) -> LabelSheet:
    place = id_column(table.columns) or 0
    labels: dict[str, list[Label]] = {}
    for row in table.rows:
        labels.setdefault(row.cells[place], []).append(
            Label(row.cells[place], row.number, Assessment(), table.named(row))
        )
    sheet = LabelSheet(path, table.columns, tuple(rows[0] for rows in labels.values() if len(rows) == 1), ())
    repeated = (label for rows in labels.values() if len(rows) > 1 for label in rows)
    return replace(sheet, problems=tuple(Problem(r.row, r.id, "its id is on more than one row") for r in repeated))
