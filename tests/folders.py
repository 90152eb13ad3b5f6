"""Small input folders, and ways to look at what a run left."""

from hamd import read_interview

ANSWERS = {"a": "Low for most of the day.", "b": "Fine, thank you.", "c": "Sad in the mornings."}


def transcripts(folder, **answers):
    """A two-turn transcript for each name."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, answer in (answers or ANSWERS).items():
        (folder / f"{name}.txt").write_text(f"Clinician: How has your mood been?\nPatient: {answer}\n")
    return folder


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def results(folder):
    return {name: content for name, content in files(folder).items() if not name.startswith(".hamd/")}


def answer_in(path):
    return read_interview(path).turns[-1].text


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
