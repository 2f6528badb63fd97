"""The command that shows a lake in a web browser."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from hasy_lake.cli.options import PARAMS, LakeUri, ParamsFile, open_lake

commands = typer.Typer()


@commands.command()
def browse(
    dataset: Annotated[str | None, typer.Argument(help="The dataset to show first.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to serve on. 0 takes a free one.")] = 0,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    corrections: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A folder for files of corrections, in place of those in the settings."),
    ] = None,
    params: ParamsFile = PARAMS,
    lake: LakeUri = None,
) -> None:
    """Look through the lake's images, maps and models in a web browser, and correct labels and texts there."""
    import multiprocessing
    import signal
    import webbrowser
    from threading import Thread

    from hasy_lake.browser.server import Server
    from hasy_lake.browser.session import Session

    flags = [*(["--params", str(params)] if params != PARAMS else []), *(["--lake", lake] if lake else [])]
    session = Session(open_lake(params, lake), params, corrections, flags)
    if dataset:
        session.require(dataset)
    server = Server(session, port)
    # The server passes a signal on once it has stopped, and by default SIGTERM would then end the process at once.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    Thread(target=session.open_early, args=[dataset], daemon=True).start()
    print(f"Open {server.address(dataset)} (Ctrl+C stops the server)", flush=True)
    if not no_browser:  # A browser in the terminal would not return until it is closed.
        Thread(target=webbrowser.open, args=[server.address(dataset)], daemon=True).start()
    # The page shows what is wrong with a drawing or a photo. The terminal would repeat it at every stroke.
    logging.getLogger("hasy_lake.models.preprocessing").setLevel(logging.ERROR)
    with suppress(KeyboardInterrupt):
        server.run()
    for worker in multiprocessing.active_children():  # They are making an index, which may take minutes.
        worker.terminate()
        worker.join()
