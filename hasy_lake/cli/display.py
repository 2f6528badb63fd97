"""Progress lines and errors on the terminal."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.status import Status
from rich.text import Text

from hasy_lake.errors import LakeError

# Names and labels are users' text: they are never read as markup.
out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def columns(rows: Sequence[Sequence[str]]) -> None:
    """A heading and rows, aligned. Nothing is cut or wrapped, so a name can be copied or searched for."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for number, row in enumerate(rows):
        out.print("  ".join(map(str.ljust, row, widths)).rstrip(), style=None if number else "bold")


class _Progress(logging.Handler):
    """A debug record names the work under way, and a spinner shows it until the next record."""

    def __init__(self) -> None:
        super().__init__()
        self.spinner = Status("", console=err)

    def emit(self, record: logging.LogRecord) -> None:
        self.spinner.stop()
        if record.levelno > logging.DEBUG:
            err.print(record.getMessage(), style="yellow" if record.levelno >= logging.WARNING else None)
        elif err.is_terminal:
            self.spinner.update(Text(record.getMessage()))
            self.spinner.start()


@contextmanager
def terminal() -> Iterator[None]:
    """Show progress, and end a failure that the user can fix with a few lines and status 1."""
    logger, progress = logging.getLogger("hasy_lake"), _Progress()
    logger.setLevel(logging.DEBUG)
    logger.propagate = False
    logger.addHandler(progress)
    try:
        yield
    except (LakeError, OSError) as error:
        if os.environ.get("HASY_LAKE_TRACEBACK"):
            raise
        progress.spinner.stop()
        err.print("hasy-lake failed", style="bold red")
        err.print(str(error if isinstance(error, LakeError) else LakeError.from_system(error)))
        raise SystemExit(1) from None
    finally:
        progress.spinner.stop()
        logger.removeHandler(progress)
