"""Labels that a model doubts."""

import logging
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hasy_lake.audit.images import Images
from hasy_lake.errors import LakeError
from hasy_lake.lake.documents import read_parquet
from hasy_lake.models.finished import Finished
from hasy_lake.models.look_alikes import merge_look_alikes
from hasy_lake.models.runs import SavedModel

log = logging.getLogger(__name__)

LEAST_ODDS = 2
"""How many times likelier than its label another class must be."""
MOST_SHARE, ALWAYS_LISTED = 0.015, 200
"""The list ends at this share of the rows, or at that many. Further down, next to no planted error was found."""


@dataclass(frozen=True)
class Opinion:
    guesses: pa.Table
    """`id`, `label`, `label_probability`, and the class `predicted` with its `probability`."""
    look_alikes: list[list[int]]

    @classmethod
    def of(cls, trained: Finished, images: Images) -> Self:
        """A network's features let every row be judged. Without them, there are only the test rows' predictions."""
        run, _ = SavedModel(trained.location).first()
        look_alikes = run.summary.look_alikes or []
        if not run.manifest.files:
            return cls(read_parquet(trained.predictions), look_alikes)
        try:
            from hasy_lake.models.classifier import Classifier
        except LakeError:
            log.warning("Keras is not installed, so only the labels that %s was tested on are judged.", trained.name)
            return cls(read_parquet(trained.predictions), look_alikes)
        from hasy_lake.audit.votes import narrowed, vote  # scikit-learn is slow to import, and tasks need none.

        classifier, tables = Classifier.of(run), []
        features: list[NDArray[np.float16]] = []
        for number in images.rows.shards:
            rows, light = images.read(number, ["id", "label"])
            if (is_known := np.isin(rows["label"], run.summary.classes)).any():
                tables.append(rows.filter(is_known))
                pixels = light[is_known] if images.ink == "light" else ~light[is_known]
                features += (narrowed(classifier.features(pixels[n : n + 4096])) for n in range(0, len(pixels), 4096))
        rows = pa.concat_tables(tables)
        votes = vote(np.concatenate(features), rows["label"].to_numpy())
        return cls(pa.table(rows.columns + votes.columns, rows.column_names + votes.column_names), look_alikes)

    def suspects(self) -> pa.Table:
        """The least plausible label first. A guess among the label's look-alikes is no doubt."""
        given, guessed = (
            merge_look_alikes(self.guesses[name].to_numpy(), self.look_alikes) for name in ("label", "predicted")
        )
        odds = self.guesses["probability"].to_numpy() / self.guesses["label_probability"].to_numpy().clip(1e-30)
        doubted = np.flatnonzero((given != guessed) & (odds >= LEAST_ODDS))
        # Where much of a class is taken for one other, the two are more likely alike than mislabelled.
        _, pair, pair_rows = np.unique([given, guessed], axis=1, return_inverse=True, return_counts=True)
        surprise = odds * np.bincount(given)[given] / pair_rows[pair.ravel()]
        ranked = doubted[np.argsort(-surprise[doubted], kind="stable")]
        rows = self.guesses.take(ranked[: max(ALWAYS_LISTED, int(MOST_SHARE * len(given)))])
        rows = rows.select(["id", "label", "predicted", "probability", "label_probability"])
        return rows.rename_columns({"predicted": "suggested"}).append_column("rank", pa.array(np.arange(len(rows)) + 1))
