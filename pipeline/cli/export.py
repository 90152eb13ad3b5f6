"""`hamd export`"""

from pathlib import Path
from typing import Annotated

import typer

from hamd.cli.shared import EXIT_FAILED, complain, printable
from hamd.export import Format


def export(
    output: Annotated[Path, typer.Argument(metavar="OUT", help="The output folder of `hamd run`.")],
    formats: Annotated[
        list[Format] | None,
        typer.Option("--format", "-f", case_sensitive=False, help="May be repeated.  [default: all]"),
    ] = None,
    destination: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="Where to write.  [default: OUT/exports]")
    ] = None,
) -> None:
    """Write scores for Excel and REDCap, and transcripts for Praat and other tools."""
    from hamd.export.folder import export_folder

    result = export_folder(output, destination, formats or ())
    for failure in result.failures:
        complain(failure)
    if result.untimed:
        print(f"Interviews without times, which TextGrid, RTTM and WebVTT need: {len(result.untimed)}")
    print(printable(f"Files written to {result.folder}: {len(result.written)}"))
    if result.failures:
        raise typer.Exit(EXIT_FAILED)
