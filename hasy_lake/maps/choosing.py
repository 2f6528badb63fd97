"""Which rows go on a map."""

import numpy as np

from hasy_lake.errors import LakeError
from hasy_lake.params import EmbedParams, nearest
from hasy_lake.releases.version import Version
from hasy_lake.training.samples import Samples


def choose(version: Version, settings: EmbedParams) -> Samples:
    """Every row of the source and classes asked for, or a class-balanced sample of their distinct images."""
    rows = Samples.load(version, None, "+".join(version.config(None)))
    if settings.source:
        _require("source", settings.source, list(version.facts.sources))
        rows = rows[(rows.rows["source"] == settings.source).to_numpy()]
    if settings.classes:
        for name in settings.classes:
            _require("class", name, version.facts.names)
        rows = rows[np.isin(rows.labels, [version.facts.names.index(name) for name in settings.classes])]
    if settings.everything or not len(rows):
        return rows
    rows = distinct(rows)
    # Each class gives its first image, then its second, and so on, so a small class leaves its share to the others.
    return rows[np.sort(np.argsort(rows.ranks(settings.seed), kind="stable")[: settings.sample])]


def distinct(rows: Samples) -> Samples:
    return rows[~rows.rows["duplicate_group"].duplicated().to_numpy()]


def _require(kind: str, name: str, known: list[str]) -> None:
    if name not in known:
        raise LakeError(f"the dataset has no {kind} `{name}`", f"The nearest is `{nearest(name, known)}`.")
