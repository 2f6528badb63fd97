"""Showing a source's warnings to the user, except those that the source's `allow` turns off."""

import logging
from collections.abc import Iterable

from hasy_lake.catalog.resolve import Source
from hasy_lake.errors import DataWarning, LakeError

log = logging.getLogger(__name__)


def stop_for(source: Source, warnings: Iterable[DataWarning]) -> None:
    """Raise an error for the first warning that is grave enough to stop a build."""
    for warning in warnings:
        if warning.stops and warning.name not in source.params.allow:
            raise LakeError(warning.cause, f"{warning.fix} If it is right as it is, add `allow: [{warning.name}]`.")


def warn_of(source: Source, warnings: Iterable[DataWarning]) -> None:
    """Log each warning, with the way to turn it off."""
    for warning in warnings:
        if warning.name not in source.params.allow:
            log.warning(
                "%s: %s. %s `allow: [%s]` turns this off.", source.name, warning.cause, warning.fix, warning.name
            )
