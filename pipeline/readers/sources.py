"""Finds the interviews among the given files and folders, and names them."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hamd.models.errors import HamdError, UsageError
from hamd.readers.transcripts import TRANSCRIPT_SUFFIXES, read_transcript
from hamd.stages.record import Record, Recording

AUDIO_SUFFIXES = {
    f".{suffix}"
    for suffix in ["wav", "wave", "mp3", "m4a", "m4b", "aac", "flac", "ogg", "oga", "opus", "wma", "amr", "awb", "aif", "aiff", "au", "caf", "3gp", "3gpp", "mp4", "m4v", "mov", "webm", "mkv", "mka", "avi", "wmv", "mpg", "mpeg", "mts"]
}
BOOKKEEPING = ".hamd"  # the folder that marks an output folder
_STRAY_STARTS = (".", "~$", "__MACOSX", "$RECYCLE.BIN")


@dataclass(frozen=True)
class Source:
    """The files of one interview. Several of a kind are parts, in order."""

    id: str
    recordings: tuple[Path, ...] = ()
    transcripts: tuple[Path, ...] = ()

    @property
    def files(self) -> tuple[Path, ...]:
        return self.recordings + self.transcripts


def source_of(path: Path, name: str | None = None) -> Source:
    name = name or path.stem
    # A file named outright with an unknown ending may still be a container that FFmpeg reads.
    return Source(name, (), (path,)) if path.suffix.lower() in TRANSCRIPT_SUFFIXES else Source(name, (path,))


def find_sources(inputs: Sequence[Path], skip: Path | None = None) -> list[Source]:
    """A recording and the transcript of the same name beside it are one interview. `skip` is the output folder."""
    by_place: dict[Path, list[Source]] = defaultdict(list)
    seen: set[Path] = set()
    for given in inputs:
        if not given.exists():
            raise UsageError(f"{given} does not exist")
        for path in _walk(given, skip) if given.is_dir() else [given]:
            if (absolute := path.parent.resolve() / path.name) not in seen:
                seen.add(absolute)
                name = path.relative_to(given).with_suffix("").as_posix() if given.is_dir() else path.stem
                by_place[absolute.with_suffix("")].append(source_of(path, os.fsencode(name).decode(errors="replace")))
    return _with_unique_ids([source for files in by_place.values() for source in _paired(files)])


def _walk(root: Path, skip: Path | None) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        raise UsageError(f"{error.filename} cannot be listed: {error.strerror}")

    visited = {skip.resolve()} - {root.resolve()} if skip else set()
    for place, folders, files in os.walk(root, onerror=fail, followlinks=True):
        folder = Path(place)
        is_output = BOOKKEEPING in folders
        if folder.resolve() in visited or (is_output and folder != root):
            folders.clear()
            continue
        visited.add(folder.resolve())
        folders[:] = sorted(name for name in folders if not name.startswith(_STRAY_STARTS))
        for path in sorted(folder / name for name in files if not name.startswith(_STRAY_STARTS)):
            if path.suffix.lower() in AUDIO_SUFFIXES | TRANSCRIPT_SUFFIXES:
                yield path


def _paired(files: list[Source]) -> list[Source]:
    recordings = [source for source in files if source.recordings]
    transcripts = [source for source in files if source.transcripts]
    if len(recordings) != 1 or not transcripts:
        return files
    best = min(transcripts, key=lambda source: source.transcripts[0].suffix.lower() != ".json")
    return [replace(recordings[0], transcripts=best.transcripts)]


def _with_unique_ids(sources: list[Source]) -> list[Source]:
    """Ids that clash, even only in letter case, gain the file's ending, else its folder, else a number."""

    def rename(source: Source, attempt: int, number: int) -> str:
        path = source.files[0].absolute()
        return (f"{source.id}{path.suffix}", f"{path.parent.name}/{source.id}", f"{source.id}~{number}")[attempt]

    named = list(sources)
    for attempt in range(3):
        counts = Counter(source.id.casefold() for source in named)
        named = [
            replace(now, id=rename(first, attempt, number)) if counts[now.id.casefold()] > 1 else now
            for number, (first, now) in enumerate(zip(sources, named, strict=True), 1)
        ]
    return named


def read_source(source: Source, prefer_transcripts: bool = True) -> Record:
    """Without `prefer_transcripts`, a transcript that has a recording is not opened."""
    record = Record(turns=())
    try:
        if source.transcripts and (prefer_transcripts or not source.recordings):
            record = read_transcript(source.transcripts[0])
    except OSError as error:
        raise HamdError(f"it cannot be read: {error.strerror}") from error
    paths = tuple(str(path.resolve()) for path in source.recordings)
    if paths:
        record = record.replace(recording=(record.recording or Recording(paths=())).replace(paths=paths))
    return record.replace(id=source.id)
