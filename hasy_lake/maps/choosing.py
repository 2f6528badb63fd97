"""Choosing the rows that go on a map."""

import numpy as np
import pyarrow as pa

from hasy_lake.errors import LakeError
from hasy_lake.models.samples import Samples, ranks
from hasy_lake.params import EmbedParams, did_you_mean
from hasy_lake.releases.arrays import load_some
from hasy_lake.releases.version import Version


def choose(version: Version, settings: EmbedParams) -> Samples:
    """Load the rows of the source and classes that `settings` asks for.

    With `everything`, those are all the rows. Otherwise they are a sample of the distinct images, in which the classes
    are as even as their sizes allow.
    """
    shards = version.shards(None, "+".join(version.config(None)))
    columns = ["id", "source", "label", "duplicate_group"]
    rows = pa.concat_tables(version.read(shard, columns) for shard in shards).to_pandas()
    if settings.source:
        _require("source", settings.source, list(version.summary.sources))
        rows = rows[rows["source"] == settings.source]
    if settings.classes:
        for name in settings.classes:
            _require("class", name, version.summary.names)
        rows = rows[rows["label"].isin(map(version.summary.names.index, settings.classes))]
    if len(rows) and not settings.everything:
        rows = rows.drop_duplicates("duplicate_group")
        # Each class gives its first image, then its second, and so on, so a small class leaves its share to the others.
        # The chosen rows are then put back in their stored order, which `load_some` needs.
        rows = rows.iloc[np.sort(np.argsort(ranks(rows, settings.seed), kind="stable")[: settings.sample])]
    return Samples(load_some(version, shards, rows.index.to_numpy()), rows.reset_index(drop=True))


def distinct(samples: Samples) -> Samples:
    """Keep the first row of each group of identical images."""
    return samples[~samples.rows["duplicate_group"].duplicated().to_numpy()]


def _require(kind: str, name: str, known: list[str]) -> None:
    if name not in known:
        raise LakeError(
            f"the dataset has no {kind} `{name}`{did_you_mean(name, known)}", "Spell it as the dataset does."
        )
