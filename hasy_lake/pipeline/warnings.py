"""Saying what is doubtful about a source, unless its `allow` shows that the user has understood."""

import logging
from collections.abc import Iterable

from hasy_lake.catalog.resolve import Source
from hasy_lake.errors import Doubt, LakeError

log = logging.getLogger(__name__)


def stop_for(source: Source, doubts: Iterable[Doubt]) -> None:
    for doubt in doubts:
        if doubt.stops and doubt.name not in source.params.allow:
            raise LakeError(doubt.cause, f"{doubt.fix} If it is right as it is, add `allow: [{doubt.name}]`.")


def warn_of(source: Source, doubts: Iterable[Doubt]) -> None:
    for doubt in doubts:
        if doubt.name not in source.params.allow:
            log.warning("%s: %s. %s `allow: [%s]` turns this off.", source.name, doubt.cause, doubt.fix, doubt.name)
