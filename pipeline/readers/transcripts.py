"""Picks the reader for a transcript file."""

from pathlib import Path

from charset_normalizer import from_bytes

from hamd.models.errors import HamdError
from hamd.stages.record import Record, parse_record

TRANSCRIPT_SUFFIXES = {".json"}
LARGEST_TRANSCRIPT_MB = 50


def read_transcript(path: Path) -> Record:
    if path.stat().st_size > LARGEST_TRANSCRIPT_MB * 2**20:
        raise HamdError(f"it is larger than the limit of {LARGEST_TRANSCRIPT_MB} MB for a transcript")
    text = str(from_bytes(path.read_bytes()).best() or "")
    if not text.strip():
        raise HamdError("it is empty or is not text")
    return parse_record(text)
