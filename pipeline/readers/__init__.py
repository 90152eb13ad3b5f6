"""Turns the files that users bring into records."""

from pathlib import Path

from hamd.models.errors import HamdError
from hamd.readers.sources import Source, find_sources, read_source, source_of
from hamd.stages.record import Record

__all__ = ["Source", "find_sources", "read_interview", "read_source"]


def read_interview(path: Path | str) -> Record:
    """A recording or transcript as a record that holds what is known so far."""
    try:
        rttm = Path(path).suffix.lower() == ".rttm" and Path(path).is_file()  # it brings the recording beside it
        return read_source(find_sources([Path(path)])[0] if rttm else source_of(Path(path)))
    except HamdError as error:
        raise HamdError(f"{path}: {error}") from error
