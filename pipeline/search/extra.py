"""The libraries that only labels need."""

from importlib.util import find_spec

from hamd.models.errors import UsageError


def require_extra(library: str, use: str) -> None:
    if not find_spec(library):
        raise UsageError(f"{use} needs an extra: pip install 'hamd[search]'")
