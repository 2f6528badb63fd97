"""Progress lines and errors on the terminal. Names and labels are users' text, and are never read as markup."""

import logging
import os
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from hasy_lake.errors import LakeError

if TYPE_CHECKING:
    from rich.status import Status

INTERRUPTED = 130
"""The exit status after Ctrl-C, as shells report it."""
QUIET_SECONDS = 30.0
"""Where the output is no terminal, a step's progress is printed only after this long without any other line."""


def columns(rows: Sequence[Sequence[str]]) -> None:
    """Print a heading and rows, aligned. Nothing is cut or wrapped, so a name can be copied or searched for."""
    rows = [list(map(one_line, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for number, row in enumerate(rows):
        typer.secho("  ".join(map(str.ljust, row, widths)).rstrip(), bold=True if number == 0 else None)


def one_line(text: str) -> str:
    """Spell out line breaks, tabs and the terminal's control codes, so that a text cannot break the line it is on."""
    return re.sub("[\0-\x1f\x7f-\x9f\u2028\u2029]", lambda match: repr(match[0])[1:-1], text)


class _Progress(logging.Handler):
    """The handler that prints log records. A debug record names the work under way, which a spinner shows meanwhile."""

    def __init__(self) -> None:
        super().__init__()
        self._spinner: Status | None = None
        self._last_line = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        message = one_line(record.getMessage())
        if record.levelno >= logging.WARNING:
            self._print(typer.style(f"warning: {message}", fg="yellow"))
        elif record.levelno > logging.DEBUG:
            self._print(message)
        elif sys.stderr.isatty():
            self._spin(message)
        elif hasattr(record, "is_progress") and time.monotonic() - self._last_line >= QUIET_SECONDS:
            self._print(f"... {message}")

    def _print(self, line: str) -> None:
        self.stop()
        typer.echo(line, err=True)
        self._last_line = time.monotonic()

    def _spin(self, message: str) -> None:
        from rich.console import Console
        from rich.text import Text

        if self._spinner:
            self._spinner.update(Text(message))
        else:
            self._spinner = Console(stderr=True).status(Text(message))
            self._spinner.start()

    def stop(self) -> None:
        if self._spinner:
            self._spinner.stop()
            self._spinner = None


@contextmanager
def terminal() -> Iterator[None]:
    """Show progress, and end a failure that the user can fix with a few lines and status 1."""
    logger, progress = logging.getLogger("hasy_lake"), _Progress()
    logger.setLevel(logging.DEBUG)
    logger.propagate = False
    logger.addHandler(progress)
    try:
        try:
            yield
        finally:
            logger.removeHandler(progress)
            progress.stop()
    except (LakeError, OSError) as error:
        if os.environ.get("HASY_LAKE_TRACEBACK") or isinstance(error, BrokenPipeError):
            raise
        typer.secho("hasy-lake failed", fg="red", bold=True, err=True)
        typer.echo(str(error if isinstance(error, LakeError) else LakeError.from_system(error)), err=True)
        raise SystemExit(1) from None
    except KeyboardInterrupt:
        typer.echo("Interrupted. What had finished is kept.", err=True)
        raise SystemExit(INTERRUPTED) from None
