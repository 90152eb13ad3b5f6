"""What a scored folder holds for people to read."""

import csv
import io
from collections.abc import Mapping
from contextlib import suppress

from hamd.folder.output import OutputFolder
from hamd.models.atomic import write_atomically
from hamd.models.errors import HamdError


def write_folder_reports(folder: OutputFolder, failures: Mapping[str, str]) -> None:
    """`failures` gives the cause for each id that this run could not process."""
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(["id", "total", "severity", "suicide_flag", "reason"])
    for name in folder.ids():
        with suppress(HamdError):
            if found := folder.read(name).assessment:
                writer.writerow([name, found.total, found.severity, found.suicide_flag, found.reason])
    write_atomically(folder.path / "scores.csv", table.getvalue().encode("utf-8-sig"))
