"""A file's text, and the limits on what is read."""

from pathlib import Path

from charset_normalizer import from_bytes

from hamd.models.errors import HamdError

LARGEST_FILE_MB = 50
MOST_TURNS = 20_000
# Among all the world's code pages, a short file fits too many.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "gb18030", "cp950", "cp1252", "cp874"]


def check_size(path: Path) -> None:
    if path.stat().st_size > LARGEST_FILE_MB * 2**20:
        raise HamdError(f"it is larger than the limit of {LARGEST_FILE_MB} MB for a transcript or sheet")


def check_turn_count(count: int) -> None:
    if count > MOST_TURNS:
        raise HamdError(f"it has more than the limit of {MOST_TURNS:,} turns: split it")


def read_text(path: Path) -> str:
    """With plain line ends."""
    check_size(path)
    text = str(from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS).best() or "").lstrip("\ufeff")
    if not text.strip() or "\0" in text:
        raise HamdError("it is empty or is not text")
    return text.replace("\r\n", "\n").replace("\r", "\n")
