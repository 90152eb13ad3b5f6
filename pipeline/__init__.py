"""HAMD-17 depression scores from recorded interviews. `docs/python-api.md` describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hamd.models.errors import HamdError, UsageError
from hamd.models.version import VERSION as __version__
from hamd.options import Options, Stage

if TYPE_CHECKING:
    from hamd.folder.run import run_folder
    from hamd.interview import Pipeline
    from hamd.readers import read_interview
    from hamd.stages.record import Assessment, ItemScore, Record, Role, Turn, write_record

# Imported on first use, so that `hamd --help` does not wait for them.
_MODULES = {
    "run_folder": "hamd.folder.run",
    "Pipeline": "hamd.interview",
    "read_interview": "hamd.readers",
    **dict.fromkeys(("Assessment", "ItemScore", "Record", "Role", "Turn", "write_record"), "hamd.stages.record"),
}

__all__ = [
    "Assessment",
    "HamdError",
    "ItemScore",
    "Options",
    "Pipeline",
    "Record",
    "Role",
    "Stage",
    "Turn",
    "UsageError",
    "__version__",
    "read_interview",
    "run_folder",
    "write_record",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'hamd' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
