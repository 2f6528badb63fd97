"""Matching the paths of a source's files against the globs in its settings."""

import fnmatch
import re
from functools import cache


def matches(pattern: str, path: str) -> bool:
    """Return whether the end of `path` fits a glob, in any letter case and below any folder."""
    return _compile(pattern).match(path) is not None


@cache
def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile("(?:.*/)?" + fnmatch.translate(pattern.removeprefix("./")), re.IGNORECASE)
