"""The `hamd` command. Each module here holds thin commands, which import the work only when they run."""

import gc
import sys
from io import TextIOWrapper
from typing import Annotated

import typer

from hamd.cli import check, download, evaluate, explain, export, network, review, search, stages, train, trial
from hamd.cli.shared import EXIT_FAILED, EXIT_USAGE, complain
from hamd.models.support.errors import HamdError, UsageError, is_out_of_gpu_memory
from hamd.models.support.version import VERSION

_OBJECTS_A_COLLECTION = 50_000

# Typer's own tracebacks can print local variables, which here hold transcripts.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
stages.register(app)
app.command()(evaluate.evaluate)
app.command()(train.train)
app.command()(review.review)
app.command()(trial.trial)
app.command()(export.export)
app.command()(search.search)
app.command()(explain.explain)
app.command()(check.check)
app.command()(network.network)
app.command()(download.download)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"hamd {VERSION}")
        raise typer.Exit


@app.callback()
def _hamd(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """HAMD-17 depression scores from recorded interviews, on your own machine. A research aid, not a diagnosis."""


def main() -> None:
    # Torch and transformers make a million objects that last, and searching them for cycles slows the start.
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):  # redirected on Windows, it has a code page that may lack Chinese
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="hamd")
    except (HamdError, OSError) as error:
        complain(str(error))
        sys.exit(EXIT_USAGE if isinstance(error, UsageError) else EXIT_FAILED)
    except RuntimeError as error:
        if not is_out_of_gpu_memory(error):
            raise
        from hamd.models.reasons import ReasonCode

        complain(ReasonCode.OUT_OF_GPU_MEMORY.reason().text)
        sys.exit(EXIT_FAILED)
