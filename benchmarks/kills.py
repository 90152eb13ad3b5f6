"""Kills `hamd run` at random moments, and checks that the same command ends with an undisturbed run's results."""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import typer

from hamd import Record, Turn, read_interview, write_record

INTERVIEWS_A_KILL = 4
REPORT_KILLS = 0.2  # the share that fall while the pages and scores.csv are written


def results(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def count(folder: Path, pattern: str) -> int:
    return sum(1 for _ in folder.glob(pattern))


def write_interviews(folder: Path, number: int) -> None:
    sample = read_interview(Path(__file__).parents[1] / "sample_audio" / "english.json")
    turns = [Turn(role=turn.role, text=turn.text) for turn in sample.turns]
    for index in range(number):
        first = 2 * index % (len(turns) - 4)
        write_record(Record(turns=tuple(turns[first : first + 4])), folder / f"{index:03}.json")


def main(kills: int = 20, seed: int = 0) -> None:
    chance = random.Random(seed)
    with tempfile.TemporaryDirectory() as temporary:
        given, calm, out = (Path(temporary) / name for name in ("in", "calm/out", "killed/out"))
        total = kills * INTERVIEWS_A_KILL
        write_interviews(given, total)
        command = [sys.executable, "-m", "hamd", "run", str(given), "--jobs", "1", "-o"]
        subprocess.run([*command, calm], check=True, capture_output=True)
        expected, landed = results(calm), 0
        for number in range(kills):
            # Loading takes most of a short run, so the random wait starts only once the run writes.
            pattern = "*.json" if number < kills * (1 - REPORT_KILLS) else "*.html"
            before = count(out, pattern)
            with subprocess.Popen([*command, out], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as running:
                while running.poll() is None and count(out, pattern) == before:
                    time.sleep(0.002)
                time.sleep(chance.uniform(0, 0.1 if pattern == "*.json" else 0.02))
                running.kill()
            landed += running.returncode < 0
            print(f"kill {number + 1}: {count(out, '*.json')} records and {count(out, '*.html')} pages", flush=True)
            if torn := [name for name, held in results(out).items() if expected.get(name, held) != held]:
                sys.exit(f"these differ from the undisturbed run's: {torn}")
        subprocess.run([*command, out], check=True, capture_output=True)
        if results(out) != expected:
            sys.exit("the results differ from the undisturbed run's")
        print(f"{landed} of {kills} kills hit a running command; all {len(expected)} files are identical")


if __name__ == "__main__":
    typer.run(main)
