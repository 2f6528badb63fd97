"""The user's cache on this machine. It holds only what can be computed again, so deleting it loses nothing."""

import os
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from hasy_lake.storage import Location


def cache_folder(kind: str) -> Location:
    """Return the cache's folder for one kind of file."""
    return Location(str(Path(os.environ.get("HASY_LAKE_CACHE") or user_cache_path("hasy-lake")).absolute() / kind))


def cached_arrays(kind: str, key: str, compute: Callable[[], Sequence[NDArray[Any]]]) -> Sequence[NDArray[Any]]:
    """Return the arrays that are kept under `key`, or compute and keep them. `key` must cover all their inputs."""
    file = cache_folder(kind) / f"{key}.npz"
    # An .npz file has a checksum for each array, so one that was cut or changed is computed again.
    with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(file.path, allow_pickle=False) as kept:
        return list(kept.values())
    arrays = compute()
    # A home folder that is full or read-only costs only the next call's speed.
    with suppress(OSError), file.create() as stream:
        np.savez(stream, *arrays)
    return arrays
