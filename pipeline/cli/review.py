"""`hamd review`"""

import threading
from pathlib import Path
from typing import Annotated

import typer

from hamd.cli.shared import Device, Model


def review(
    output: Annotated[Path, typer.Argument(metavar="OUT", help="The output folder of `hamd run`.")],
    model: Model = None,
    device: Device = None,
    port: Annotated[int, typer.Option(min=0, max=65535, show_default=False, help="[default: a free one]")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in the browser.")] = True,
) -> None:
    """Check and correct roles, words, scenes and scores on a local page."""
    from hamd.review.desk import Desk
    from hamd.review.server import ReviewServer

    desk = Desk(output, model, device)
    server = ReviewServer(desk, port)
    print(f"Review at {server.address}\nCorrections are saved as you make them. Ctrl-C stops.", flush=True)
    if browser:
        threading.Thread(target=server.open_browser, daemon=True).start()
    # The pages can be read while the model loads, and a model that cannot be loaded ends the command.
    serving = threading.Thread(target=server.serve, daemon=True)
    serving.start()
    try:
        desk.load_model()
        while serving.is_alive():
            serving.join(1)  # on Windows, Ctrl-C does not interrupt an endless wait
    except KeyboardInterrupt:
        desk.refresh_reports()
