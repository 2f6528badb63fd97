"""The version of hasy-lake that a workspace is for, which its requirements.txt pins.

Git keeps the data's recipe, and DVC its bytes. Only the same hasy-lake makes the one from the other again.
"""

import logging
import re
from importlib import metadata
from pathlib import Path

log = logging.getLogger(__name__)

_FILE = "requirements.txt"
_PIN = re.compile(r"^\s*hasy[-_]lake(?:\[[^]]*\])?\s*==\s*([\w.!+-]+)", re.MULTILINE | re.IGNORECASE)
_HEADER = """\
# The hasy-lake that this workspace is for. With this file, pip refuses a clone of another version:
#   pip install --constraint requirements.txt 'PATH_TO_THE_CLONE[tensorflow]'
"""


def write(folder: Path, overwrite: bool = False) -> None:
    """Pin the installed version in a new requirements.txt. One that is there is the user's, and is only checked."""
    line = f"hasy-lake=={metadata.version('hasy-lake')}"
    if overwrite or not (folder / _FILE).exists():
        (folder / _FILE).write_text(f"{_HEADER}{line}\n")
    elif _pinned(folder) is None:
        log.warning("To record which hasy-lake this workspace is for, add the line `%s` to %s.", line, folder / _FILE)
    else:
        check(folder)


def check(folder: Path) -> None:
    """Warn if the workspace pins another version than the one that is installed."""
    if (pinned := _pinned(folder)) is None:
        return
    try:
        installed = metadata.version("hasy-lake")
    except metadata.PackageNotFoundError:  # The package came as a zip, through spark-submit.
        return
    if pinned != installed:
        log.warning(
            "%s pins hasy-lake %s, and this is %s, whose results may differ. Install that version, or change the pin.",
            *(folder / _FILE, pinned, installed),
        )


def _pinned(folder: Path) -> str | None:
    if not (folder / _FILE).is_file():
        return None
    match = _PIN.search((folder / _FILE).read_text(encoding="utf-8-sig", errors="replace"))
    return match[1] if match else None
