"""The table of scores as a REDCap import file, and the data dictionary of the form that takes it."""

from collections.abc import Sequence

from hamd.models.scales import Scale
from hamd.reports.summary import Summary
from hamd.reports.table import Cell, Column, columns, csv_bytes, scale_of, score_rows

_DICTIONARY_HEADER = (
    "Variable / Field Name",
    "Form Name",
    "Section Header",
    "Field Type",
    "Field Label",
    "Choices, Calculations, OR Slider Labels",
    "Field Note",
    "Text Validation Type OR Show Slider Number",
    "Text Validation Min",
    "Text Validation Max",
    "Identifier?",
    "Branching Logic (Show field only if...)",
    "Required Field?",
    "Custom Alignment",
    "Question Number (surveys only)",
    "Matrix Group Name",
    "Matrix Ranking?",
    "Field Annotation",
)
_VALIDATION = {int: "integer", float: "number"}


def import_file(summaries: Sequence[Summary]) -> bytes:
    scale = scale_of(summaries)
    rows = ([int(cell) if isinstance(cell, bool) else cell for cell in row] for row in score_rows(summaries)[1:])
    return csv_bytes([[_field_name(column, scale) for column in columns(scale)], *rows])


def data_dictionary(scale: Scale) -> bytes:
    return csv_bytes([_DICTIONARY_HEADER, *(_definition(column, scale) for column in columns(scale))])


def _field_name(column: Column, scale: Scale) -> str:
    # A project's field names are shared by all its forms.
    return "record_id" if column.name == "id" else f"{scale.key}_{column.name}"


def _definition(column: Column, scale: Scale) -> list[Cell]:
    field_type = "yesno" if column.kind is bool else "radio" if column.choices else "text"
    choices = " | ".join(f"{key}, {name}" for key, name in column.choices.items())
    validation = _VALIDATION.get(column.kind)
    row: list[Cell] = [_field_name(column, scale), scale.key, None, field_type, column.label, choices, None]
    row += [validation, 0 if validation else None, column.maximum]
    return row + [None] * (len(_DICTIONARY_HEADER) - len(row))
