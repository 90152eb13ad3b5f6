"""`hamd train`"""


def train() -> None:
    """Train a model on labelled interviews."""
