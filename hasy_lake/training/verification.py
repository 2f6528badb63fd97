"""HASY's verification task: whether two images show one symbol, also when the model has never seen that symbol.

A classifier is trained on known symbols, and two images are alike when the cosine of their discriminants passes a
threshold. It is fixed on a few more symbols that are kept out of training, to stand in for the unseen ones.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.metrics import roc_curve
from sklearn.preprocessing import normalize

from hasy_lake.errors import LakeError
from hasy_lake.imaging.gray import Pixels
from hasy_lake.models.samples import Indices, Samples, hold_out
from hasy_lake.releases.version import Version

PAIRS = 100_000
STAND_IN_SHARE = 0.1
FEWEST_ROWS, MOST_ROWS = 100, 400
"""Of a class in an epoch. An unseen symbol gains more from many classes than from many rows of one."""
EXAMPLES = 50
DISCRIMINANTS = 128

Features = NDArray[np.float32]


@dataclass(frozen=True)
class Task:
    everything: Samples
    train: Samples
    stand_ins: Samples
    pairs: pd.DataFrame
    """`test`, `official`, `is_same`, and `first` and `second` as rows of `everything`."""

    @classmethod
    def of(cls, version: Version, seed: int) -> Self:
        everything = Samples.load(version, None, "+".join(version.config(None)))
        row_of = pd.Index(everything.rows["id"]).get_indexer
        tests = {test: _official(version, test, everything) for test in ("v1", "v2", "v3")}
        if (v3 := tests["v3"]) is None:
            fix = "Use a dataset built from HASY's archive, with verification-task/test-v3.csv."
            raise LakeError("it has no verification pairs of unseen symbols", fix, version.name)
        is_unseen = np.isin(everything.labels, everything.labels[[*v3["first"], *v3["second"]]])

        if shards := version.manifest.part("verification-train"):
            listed = row_of(pa.concat_tables(version.read(shard, ["id"]) for shard in shards)["id"].to_pylist())
        else:
            listed = row_of(hold_out(everything[~is_unseen], version.summary.names, seed, share=0.05)[0].rows["id"])
        may_train = np.isin(np.arange(len(everything)), listed) & ~is_unseen
        for official in tests.values():
            if official is not None:
                may_train[[*official["first"], *official["second"]]] = False

        random = np.random.default_rng(seed)
        known, unseen = np.flatnonzero(~may_train & ~is_unseen), np.flatnonzero(is_unseen)
        for test, others in (("v1", known), ("v2", unseen)):
            if tests[test] is None:
                tests[test] = draw_pairs(everything.labels, known, others, random).assign(official=False)
        symbols = np.unique(everything.labels[may_train])
        stands_in = np.isin(
            everything.labels, random.permutation(symbols)[: max(2, int(len(symbols) * STAND_IN_SHARE))]
        )
        pairs = pd.concat(tests, names=["test"]).reset_index("test")
        return cls(
            everything, _evened(everything[may_train & ~stands_in], seed), everything[may_train & stands_in], pairs
        )

    def judge(self, features: Callable[[Pixels], Features], seed: int) -> tuple[float, pa.Table]:
        """The threshold, and the verdict on every pair."""
        examples = self.train[~self.train.rows["id"].duplicated().to_numpy()]
        examples = examples[examples.ranks(seed) < EXAMPLES]
        project = discriminants(features(examples.images), examples.labels)
        rows = pd.Index(self.everything.rows["id"]).get_indexer(self.stand_ins.rows["id"])
        trial = draw_pairs(self.everything.labels, rows, rows, np.random.default_rng(seed))

        def similarity(pairs: pd.DataFrame) -> Features:
            shown, places = np.unique(pairs[["first", "second"]].to_numpy(), return_inverse=True)
            units, parts = project(features(self.everything.images[shown])), np.array_split(places.reshape(-1, 2), 30)
            return np.concatenate([np.einsum("ij,ij->i", units[part[:, 0]], units[part[:, 1]]) for part in parts])

        false_alarms, hits, thresholds = roc_curve(trial["is_same"], similarity(trial))
        threshold = float(thresholds[1:][np.argmax((hits - false_alarms)[1:])])

        first, second = (self.everything.rows.iloc[self.pairs[side]] for side in ("first", "second"))
        alike = similarity(self.pairs)
        verdicts = {
            "id1": first["id"].to_numpy(),
            "id2": second["id"].to_numpy(),
            "predicted": alike >= threshold,
            "similarity": alike,
            "leaked": first["leaked"].to_numpy() | second["leaked"].to_numpy(),
        }
        return threshold, pa.table(verdicts | {name: self.pairs[name] for name in ("is_same", "test", "official")})


def _evened(train: Samples, seed: int) -> Samples:
    times = np.clip(FEWEST_ROWS // np.bincount(train.labels)[train.labels], 1, 4) * (train.ranks(seed) < MOST_ROWS)
    return train[np.repeat(np.arange(len(train)), times)]


def discriminants(features: Features, labels: Indices) -> Callable[[Features], Features]:
    """A map to unit vectors that plays down how one class varies, and keeps the directions in which classes differ."""
    narrow = PCA(min(512, *features.shape), random_state=0).fit(features)
    units = pd.DataFrame(normalize(narrow.transform(features)))
    classes = units.groupby(labels)
    spread, axes = np.linalg.eigh(np.cov((units - classes.transform("mean")).T))
    # Full whitening would blow up directions that hold only noise.
    whitening = axes / np.sqrt(spread + 2 * spread.mean())
    between = np.linalg.svd(classes.mean().to_numpy() @ whitening, full_matrices=False)[2][:DISCRIMINANTS]
    return lambda new: normalize(narrow.transform(new) @ (whitening @ between.T).astype(np.float32))


def draw_pairs(labels: Indices, rows: Indices, others: Indices, random: np.random.Generator) -> pd.DataFrame:
    """Half are true, and every symbol is as likely. A false pair ends in one of `others`."""
    symbols, other_symbols = np.unique(labels[rows]), np.unique(labels[others])
    if len(symbols) < 2 or not len(other_symbols):
        raise LakeError("there are too few symbols to draw pairs from", "Use a dataset with more classes.")

    def members(pool: Indices, chosen: Indices) -> Indices:
        pool = pool[np.argsort(labels[pool], kind="stable")]
        return pool[random.integers(labels[pool].searchsorted(chosen), labels[pool].searchsorted(chosen + 1))]

    own, foreign = random.choice(symbols, PAIRS), random.choice(other_symbols, PAIRS)
    while (clash := own == foreign).any():
        own[clash], foreign[clash] = random.choice(symbols, clash.sum()), random.choice(other_symbols, clash.sum())
    is_same = random.random(PAIRS) < 0.5
    first, partner = members(rows, own), members(rows, own)
    # An image beside itself would be a free hit. That is left only to a symbol with one image.
    while (again := (first == partner) & (np.bincount(labels[rows])[own] > 1)).any():
        partner[again] = members(rows, own[again])
    second = np.where(is_same, partner, members(others, foreign))
    return pd.DataFrame({"first": first, "second": second, "is_same": is_same})


def _official(version: Version, test: str, everything: Samples) -> pd.DataFrame | None:
    if not (shards := version.manifest.part(f"verification-{test}")):
        return None
    listed = pa.concat_tables(version.read(shard, ["id1", "id2", "is_same"]) for shard in shards).to_pandas()
    row_of = pd.Index(everything.rows["id"]).get_indexer
    pairs = pd.DataFrame(
        {"first": row_of(listed["id1"]), "second": row_of(listed["id2"]), "is_same": listed["is_same"]}
    )
    if (pairs[["first", "second"]] < 0).any(axis=None):
        raise LakeError(f"a pair of {test} names an image that was rejected", "Mend that image.", version.name)
    return pairs.assign(official=True)
