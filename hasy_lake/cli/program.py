"""A command line as a whole process, which it ends at once after Ctrl-C."""

import os
import sys
from typing import Any

import typer

from hasy_lake.cli.display import INTERRUPTED


class Program(typer.Typer):
    """A Typer application that leaves without Python's teardown if Ctrl-C has cut the embedded engine short.

    That engine's threads cannot be stopped in the middle of a query, and they can abort a process that is being torn
    down around them. By then the lock is given back and the workers end with the process, so nothing is left behind.
    """

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super().__call__(*arguments, **options)
        except SystemExit as ending:
            if ending.code == INTERRUPTED:
                _leave_embedded_engine()
            raise


def _leave_embedded_engine() -> None:
    from hasy_lake.engine import embedded

    if embedded.was_asked_for():
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(INTERRUPTED)
