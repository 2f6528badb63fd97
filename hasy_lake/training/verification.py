"""HASY's verification task: whether two images show one symbol, also when the model has never seen that symbol.

A classifier is trained on known symbols, and two images are alike when the similarity of their features passes a
threshold. The threshold is chosen on a few more symbols that are kept out of training, to stand in for the unseen ones.

There are three tests: v1 pairs known symbols, v2 known symbols with unseen ones, and v3 unseen symbols.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.metrics import roc_curve

from hasy_lake.errors import LakeError
from hasy_lake.imaging.gray import Pixels
from hasy_lake.models.samples import Indices, Samples
from hasy_lake.releases.version import Version
from hasy_lake.training.similarity import Features, Similarity
from hasy_lake.training.validation import hold_out

PAIRS = 100_000
"""The number of pairs that are drawn for a test that has no official ones, and for choosing the threshold."""
STAND_IN_SHARE = 0.1
"""The share of the known symbols that are kept out of training, to stand in for unseen ones."""
FEWEST_ROWS, MOST_ROWS = 100, 400
"""The rows that a class should have in an epoch. An unseen symbol gains more from many classes than from many rows."""
EXAMPLES_PER_CLASS = 50
"""The most training rows of a class that the similarity is fitted to."""


@dataclass(frozen=True)
class Task:
    """A dataset's rows, divided for the verification task."""

    everything: Samples
    train: Samples
    stand_ins: Samples
    """The rows of the symbols that are kept out of training, on which the threshold is chosen."""
    pairs: pd.DataFrame
    """The pairs to judge: `test`, `official`, `is_same`, and `first` and `second` as row numbers in `everything`."""

    @classmethod
    def of(cls, version: Version, seed: int) -> Self:
        """Divide a dataset's rows, using its official pairs and training list, and drawing those that it lacks."""
        everything = Samples.load(version, None, "+".join(version.config(None)))
        row_of = pd.Index(everything.rows["id"]).get_indexer
        tests = {test: _official_pairs(version, test, everything) for test in ("v1", "v2", "v3")}
        if (v3 := tests["v3"]) is None:
            fix = "Use a dataset built from HASY's archive, with verification-task/test-v3.csv."
            raise LakeError("it has no verification pairs of unseen symbols", fix, version.name)
        # The unseen symbols are those that occur in the pairs of v3.
        is_unseen = np.isin(everything.labels, everything.labels[[*v3["first"], *v3["second"]]])

        # Without an official list of training rows, 5% of each known symbol is kept back to draw the pairs from.
        if shards := version.manifest.part("verification-train"):
            listed = row_of(pa.concat_tables(version.read(shard, ["id"]) for shard in shards)["id"].to_pylist())
        else:
            listed = row_of(hold_out(everything[~is_unseen], version.summary.names, seed, share=0.05)[0].rows["id"])
        may_train = np.isin(np.arange(len(everything)), listed) & ~is_unseen
        # No image of an official pair is trained on.
        for official in tests.values():
            if official is not None:
                may_train[[*official["first"], *official["second"]]] = False

        random = np.random.default_rng(seed)
        known, unseen = np.flatnonzero(~may_train & ~is_unseen), np.flatnonzero(is_unseen)
        for test, others in (("v1", known), ("v2", unseen)):
            if tests[test] is None:
                tests[test] = draw_pairs(everything.labels, known, others, random).assign(official=False)
        symbols = np.unique(everything.labels[may_train])
        stand_in_symbols = random.permutation(symbols)[: max(2, int(len(symbols) * STAND_IN_SHARE))]
        stands_in = np.isin(everything.labels, stand_in_symbols)
        pairs = pd.concat(tests, names=["test"]).reset_index("test")
        train = _with_even_classes(everything[may_train & ~stands_in], seed)
        return cls(everything, train, everything[may_train & stands_in], pairs)

    def judge(self, features: Callable[[Pixels], Features], seed: int) -> tuple[float, pa.Table]:
        """Choose the threshold on the stand-ins, and return it with a table of the verdict on every pair."""
        # `train` repeats the rows of small classes, and here each counts once.
        examples = self.train[~self.train.rows["id"].duplicated().to_numpy()]
        examples = examples[examples.ranks(seed) < EXAMPLES_PER_CLASS]
        measure = Similarity.fit(features(examples.images), examples.labels)
        rows = pd.Index(self.everything.rows["id"]).get_indexer(self.stand_ins.rows["id"])
        stand_in_pairs = draw_pairs(self.everything.labels, rows, rows, np.random.default_rng(seed))

        def similarity(pairs: pd.DataFrame) -> Features:
            """Measure each pair. An image goes through the network once, however many pairs it is in."""
            paired_rows, places = np.unique(pairs[["first", "second"]].to_numpy(), return_inverse=True)
            return measure.of_pairs(features(self.everything.images[paired_rows]), places.reshape(-1, 2))

        false_alarms, hits, thresholds = roc_curve(stand_in_pairs["is_same"], similarity(stand_in_pairs))
        # The best threshold puts the hit rate furthest above the false alarm rate. The first one is infinite.
        threshold = float(thresholds[1:][np.argmax((hits - false_alarms)[1:])])

        first, second = (self.everything.rows.iloc[self.pairs[side]] for side in ("first", "second"))
        similarities = similarity(self.pairs)
        verdicts = {
            "id1": first["id"].to_numpy(),
            "id2": second["id"].to_numpy(),
            "predicted": similarities >= threshold,
            "similarity": similarities,
            "leaked": first["leaked"].to_numpy() | second["leaked"].to_numpy(),
        }
        return threshold, pa.table(verdicts | {name: self.pairs[name] for name in ("is_same", "test", "official")})


def _with_even_classes(train: Samples, seed: int) -> Samples:
    """Repeat a small class up to four times to approach `FEWEST_ROWS`, and cut a large one to `MOST_ROWS`."""
    times = np.clip(FEWEST_ROWS // np.bincount(train.labels)[train.labels], 1, 4)
    times[train.ranks(seed) >= MOST_ROWS] = 0
    return train[np.repeat(np.arange(len(train)), times)]


def draw_pairs(labels: Indices, rows: Indices, others: Indices, random: np.random.Generator) -> pd.DataFrame:
    """Draw `PAIRS` pairs of row numbers, of which about half show one symbol. Every symbol is equally likely.

    A pair's first image is one of `rows`. Its second is one of `rows` too if the symbol is the same, and otherwise one
    of `others`.
    """
    symbols, other_symbols = np.unique(labels[rows]), np.unique(labels[others])
    if len(symbols) < 2 or not len(other_symbols):
        raise LakeError("there are too few symbols to draw pairs from", "Use a dataset with more classes.")

    def draw_rows(pool: Indices, chosen: Indices) -> Indices:
        """Draw one row of `pool` for each of the chosen labels."""
        pool = pool[np.argsort(labels[pool], kind="stable")]
        return pool[random.integers(labels[pool].searchsorted(chosen), labels[pool].searchsorted(chosen + 1))]

    first_symbols, differing_symbols = random.choice(symbols, PAIRS), random.choice(other_symbols, PAIRS)
    # A pair that is to show two symbols is drawn again if it got the same one twice.
    while (clash := first_symbols == differing_symbols).any():
        first_symbols[clash], differing_symbols[clash] = (
            random.choice(symbols, clash.sum()),
            random.choice(other_symbols, clash.sum()),
        )
    is_same = random.random(PAIRS) < 0.5
    first, partner = draw_rows(rows, first_symbols), draw_rows(rows, first_symbols)
    # An image paired with itself would be a free hit, so it is drawn again unless its symbol has no other image.
    while (is_itself := (first == partner) & (np.bincount(labels[rows])[first_symbols] > 1)).any():
        partner[is_itself] = draw_rows(rows, first_symbols[is_itself])
    second = np.where(is_same, partner, draw_rows(others, differing_symbols))
    return pd.DataFrame({"first": first, "second": second, "is_same": is_same})


def _official_pairs(version: Version, test: str, everything: Samples) -> pd.DataFrame | None:
    """Return the published pairs of a test as row numbers in `everything`, or None if the dataset has none."""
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
