"""Suspects: the rows whose label a model finds unlikely."""

import logging
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hasy_lake.audit.images import Images
from hasy_lake.lake.documents import read_parquet
from hasy_lake.models.classifier import Classifier
from hasy_lake.models.finished import Finished
from hasy_lake.models.look_alikes import merge_look_alikes
from hasy_lake.models.network import NetworkFile
from hasy_lake.models.runs import SavedModel

log = logging.getLogger(__name__)

LEAST_ODDS = 2
"""A row is a suspect when the model finds another class at least this many times as likely as its label."""
MOST_SHARE = 0.015
"""The list of suspects ends at this share of the rows. Benchmarks that plant wrong labels find hardly any beyond it."""
ALWAYS_LISTED = 200
"""The list may have this many suspects, however few the rows are."""
_BATCH_ROWS = 4096


@dataclass(frozen=True)
class Opinion:
    """A model's guess for each row that it can judge, and the groups of labels that it cannot tell apart."""

    guesses: pa.Table
    """A table of `id`, `label`, `label_probability`, and the class `predicted` with its `probability`."""
    look_alikes: list[list[int]]

    @classmethod
    def of(cls, trained: Finished, images: Images) -> Self:
        """Judge a dataset's rows by a finished training.

        With a saved network, each row of a class that it knows is judged by a vote of its neighbours in the network's
        features. Without one, only the test rows are judged, by their stored predictions.
        """
        run, _ = SavedModel(trained.location).first()
        look_alikes = run.summary.look_alikes or []
        if not run.manifest.files:  # A baseline from scikit-learn saves no network.
            return cls(read_parquet(trained.predictions), look_alikes)
        if not (NetworkFile.of(run).is_onnx or find_spec("keras")):
            log.warning("Keras is not installed, so only the labels that %s was tested on are judged.", trained.name)
            return cls(read_parquet(trained.predictions), look_alikes)
        from hasy_lake.audit.votes import narrowed, vote  # scikit-learn is slow to import, and tasks need none.

        classifier = Classifier.of(run)
        tables = []
        features: list[NDArray[np.float16]] = []
        for number in images.rows.shards:
            rows, light = images.read(number, ["id", "label"])
            is_known = np.isin(rows["label"], run.summary.classes)
            if is_known.any():
                tables.append(rows.filter(is_known))
                # The network takes the images with the dataset's own ink.
                pixels = light[is_known] if images.ink == "light" else ~light[is_known]
                for start in range(0, len(pixels), _BATCH_ROWS):
                    features.append(narrowed(classifier.features(pixels[start : start + _BATCH_ROWS])))
        rows = pa.concat_tables(tables)
        votes = vote(np.concatenate(features), rows["label"].to_numpy())
        return cls(pa.table(rows.columns + votes.columns, rows.column_names + votes.column_names), look_alikes)

    def suspects(self) -> pa.Table:
        """Return the suspects, the least plausible label first. A row that is taken for a look-alike is no suspect."""
        given, guessed = (
            merge_look_alikes(self.guesses[name].to_numpy(), self.look_alikes) for name in ("label", "predicted")
        )
        odds = self.guesses["probability"].to_numpy() / self.guesses["label_probability"].to_numpy().clip(1e-30)
        suspect_rows = np.flatnonzero((given != guessed) & (odds >= LEAST_ODDS))
        # Where much of a class is taken for one other, the two are more likely alike than mislabelled. So a row's odds
        # are divided by the share of its class that gets the same guess.
        _, pair, pair_rows = np.unique([given, guessed], axis=1, return_inverse=True, return_counts=True)
        surprise = odds * np.bincount(given)[given] / pair_rows[pair.ravel()]
        ranked = suspect_rows[np.argsort(-surprise[suspect_rows], kind="stable")]
        rows = self.guesses.take(ranked[: max(ALWAYS_LISTED, int(MOST_SHARE * len(given)))])
        rows = rows.select(["id", "label", "predicted", "probability", "label_probability"])
        return rows.rename_columns({"predicted": "suggested"}).append_column("rank", pa.array(np.arange(len(rows)) + 1))
