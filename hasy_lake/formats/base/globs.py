"""Matching the paths of a source's files against the globs in its settings."""

import fnmatch
import re
from functools import cache

from hasy_lake.archives.members import COMPRESSION_SUFFIX


def matches(pattern: str, path: str) -> bool:
    """Return whether the end of `path` fits a glob, in any letter case and below any folder."""
    return _compile(pattern).match(path) is not None


@cache
def _compile(pattern: str) -> re.Pattern[str]:
    pattern = pattern.removeprefix("./")
    # The path of a compressed file has lost its `.gz`, which the user still sees.
    unpacked = COMPRESSION_SUFFIX.sub("", pattern)
    globs = [pattern] if unpacked.endswith("*") else [pattern, unpacked]
    return re.compile(f"(?:.*/)?(?:{'|'.join(map(fnmatch.translate, dict.fromkeys(globs)))})", re.IGNORECASE)
