"""The rows that a model is trained, validated or tested on."""

import hashlib
import logging
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hasy_lake.errors import LakeError
from hasy_lake.lake.columns import schema_of
from hasy_lake.releases import arrays
from hasy_lake.releases.version import Version

log = logging.getLogger(__name__)

Indices = NDArray[np.int64]
SMALLEST_VALIDATED_CLASS = 5


@dataclass(frozen=True)
class Samples:
    images: NDArray[np.uint8]
    rows: pd.DataFrame

    @classmethod
    def load(cls, version: Version, config: str | None, split: str) -> Self:
        languages = ["language"] if "language" in schema_of(version.summary).names else []
        found = arrays.load(version, config, split, ["id", "source", "duplicate_group", "leaked", *languages])
        return cls(found.images, found.columns.to_pandas())

    @property
    def labels(self) -> Indices:
        return self.rows["label"].to_numpy()

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, chosen: NDArray[np.bool_] | Indices) -> Self:
        return type(self)(self.images[chosen], self.rows.iloc[chosen].reset_index(drop=True))

    def ranks(self, seed: int) -> Indices:
        return ranks(self.rows, seed)


def ranks(rows: pd.DataFrame, seed: int) -> Indices:
    """Each row's place in its class, in a seeded order that keeps identical images together."""
    draws = rows["duplicate_group"].map(lambda group: hashlib.sha256(f"{seed}:{group}".encode()).hexdigest())
    ordered = rows["label"].iloc[np.argsort(draws.to_numpy(str), kind="stable")]
    return ordered.groupby(ordered).cumcount().sort_index().to_numpy()


def hold_out(train: Samples, names: list[str], seed: int, share: float | None = None) -> tuple[Samples, Samples]:
    """Part of each class for validation: by default a twentieth, or a tenth of a small set."""
    share = share or (0.05 if len(train) > 20_000 else 0.1)
    counts = np.bincount(train.labels)
    quotas = np.where(counts >= SMALLEST_VALIDATED_CLASS, np.maximum(1, np.rint(counts * share)), 0)
    if not quotas.any():
        cause = f"no class has the {SMALLEST_VALIDATED_CLASS} training rows that validation needs"
        raise LakeError(cause, "Add samples, or use a model that needs no validation, such as knn-3.")
    if small := [names[label] for label in np.flatnonzero((counts > 0) & (quotas == 0))]:
        log.warning(
            "Too small to validate, and only trained on: %s", ", ".join(small[:20]) + " ..." * (len(small) > 20)
        )
    groups = train.rows["duplicate_group"]
    drawn = groups.isin(groups[train.ranks(seed) < quotas[train.labels]]).to_numpy()
    # Identical images stay together. Where that would leave a class nothing to train on, its groups are trained on.
    emptied = np.bincount(train.labels[~drawn], minlength=len(counts)) == 0
    if not (held := drawn & ~groups.isin(groups[emptied[train.labels]]).to_numpy()).any():
        raise LakeError("the training rows are too few distinct images to validate on", "Add samples.")
    return train[~held], train[held]
