"""Runs the command line in this process, on files that a test writes."""

from typer.testing import CliRunner

from hamd.cli import app


def hamd(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path
