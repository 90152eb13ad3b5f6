"""Decides what each interview still needs, so that a rerun redoes only what a change affects."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

from hamd.folder.output import OutputFolder, Provenance
from hamd.models.errors import HamdError
from hamd.models.text.config import SHIPPED_MODEL, model_name
from hamd.models.version import VERSION
from hamd.options import Options, Stage
from hamd.readers import Source, read_source
from hamd.readers.sources import AUDIO_SUFFIXES
from hamd.stages.record import Record


@dataclass(frozen=True)
class Task:
    source: Source
    stage: Stage
    read_transcript: bool  # even where there is a recording
    earlier: Path | None  # the output record to go on from, instead of the source
    based_on: str  # the output record's version when this was planned
    provenance: Provenance | None  # None when the input is the output record itself

    def start(self) -> Record:
        source = replace(self.source, transcripts=(self.earlier,)) if self.earlier else self.source
        return read_source(source, self.read_transcript or bool(self.earlier))


class Planner:
    def __init__(self, output: OutputFolder, stage: Stage, options: Options, prefer_transcripts: bool) -> None:
        self._output, self._stage = output, stage
        # Only `run` sets a transcript aside: a single stage adds to what it is given.
        self._read_transcript = prefer_transcripts or stage is not Stage.RUN
        scoring = replace(options, device=None, model=None)
        listening = replace(scoring, scale="", fusion=None)
        self._listening = _digest(stage, listening, prefer_transcripts, _stamps(_model_files(options)))
        self._scoring = _digest(VERSION, scoring, model_name(options.model or SHIPPED_MODEL))

    def plan(self, source: Source) -> Task | None:
        """None if the output is up to date."""
        target = self._output.record_path(source.id)
        version = self._output.version(source.id)
        in_place = any(path.resolve() == target.resolve() for path in source.transcripts)
        files = [path for path in source.files if path.resolve() != target.resolve()]
        if source.recordings and not self._read_transcript:
            files = [*source.recordings, *source.speaker_turns]
        before = self._output.provenance(source.id) if version else None
        now = self._provenance(files, before) if files else None
        task = Task(source, self._stage, self._read_transcript, None, version, now)
        if not version:
            return task

        same_input = before is None or now is None or before.content == now.content
        same_turns = bool(before and now and same_input and before.listening == now.listening)
        edited = before is None or before.written != version  # by hand or in review, for all that we know
        reads_target = in_place and (self._read_transcript or not source.recordings)
        if before and now and same_turns and before.scoring == now.scoring and not (edited and reads_target):
            if edited:
                self._existing(source.id, in_place)  # a damaged record is not up to date
            if before.files == now.files or not source.recordings:  # a record names its recording's place
                if (before.files, before.stamps) != (now.files, now.stamps):
                    self._output.set_provenance(source.id, now.model_copy(update={"written": before.written}))
                return None
        existing = self._existing(source.id, in_place)
        if before and now and not same_input and not _same_interview(before, now, task, existing):
            raise HamdError(
                f"its id is taken in {self._output.path} by another input, {before.files[0]}: rename one of them"
            )
        if existing.has_corrections:
            if not same_input:
                raise HamdError(f"it has changed, but {target} holds a person's corrections: move that file to go on")
            return replace(task, earlier=target)
        if edited and not reads_target:
            self._output.keep_copy(source.id)
        adds_to_recording = self._stage is not Stage.RUN and not source.transcripts and same_input
        return replace(task, earlier=target) if same_turns or adds_to_recording else task

    def _existing(self, name: str, in_place: bool) -> Record:
        target = self._output.record_path(name)
        try:
            existing = self._output.read(name)
        except HamdError as error:
            raise HamdError(str(error) if in_place else f"{target} is in the way: {error}") from error
        if "hamd" not in existing.made_by:
            raise HamdError(f"its result would overwrite {target}, which hamd did not write: use another output folder")
        return existing

    def _provenance(self, files: list[Path], before: Provenance | None) -> Provenance:
        names, stamps = tuple(str(path.resolve()) for path in files), _stamps(files)
        if before and (before.files, before.stamps) == (names, stamps):
            content = before.content
        else:
            content = _digest([_file_digest(path) for path in files])
        return Provenance(files=names, stamps=stamps, content=content, listening=self._listening, scoring=self._scoring)


def _same_interview(before: Provenance, now: Provenance, task: Task, existing: Record) -> bool:
    """Whether changed files are a new version of what `existing` was made from, not another interview of its name."""
    places = [{Path(name).with_suffix("") for name in made.files} for made in (before, now)]
    other_kind = len({Path(made.files[0]).suffix.lower() in AUDIO_SUFFIXES for made in (before, now)}) > 1
    if set(before.files) & set(now.files) or (places[0] & places[1] and other_kind):
        return True
    given = task.start()  # perhaps the result of a stage that wrote to another folder
    if given.recording and existing.recording:
        return given.recording.paths == existing.recording.paths
    return given.has_text and [turn.text for turn in given.turns] == [turn.text for turn in existing.turns]


def _model_files(options: Options) -> list[Path]:
    return sorted(Path(options.asr_model).glob("*.safetensors"))


def _stamps(files: list[Path]) -> tuple[tuple[int, int], ...]:
    return tuple((facts.st_size, facts.st_mtime_ns) for facts in map(Path.stat, files))


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:24]
