"""The digest of the code that a step runs, which is a part of its fingerprint."""

import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from importlib.resources.abc import Traversable

from hasy_lake.lake.table import BYTE_DECIDING_LIBRARIES, digest

_SHARED = ("lake/schemas.py", "lake/facts.py", "lake/table.py")


@cache
def code_digest(*paths: str) -> str:
    """Of the modules and folders at `paths` within the package. It is the same wherever that is installed."""
    sources = [found for path in (*paths, *_SHARED) for found in _sources(files("hasy_lake").joinpath(path))]
    return digest([[version(library) for library in BYTE_DECIDING_LIBRARIES], sources])


def _sources(entry: Traversable) -> Iterator[str]:
    if entry.is_dir():
        for child in sorted(entry.iterdir(), key=lambda child: child.name):
            yield from _sources(child)
    elif entry.name.endswith((".py", ".jinja")):
        yield hashlib.sha256(entry.read_bytes()).hexdigest()
