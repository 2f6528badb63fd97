"""The tasks that run a network over a dataset's images, one for each shard."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from hasy_lake.audit import votes
from hasy_lake.audit.doubt import Classes
from hasy_lake.audit.votes import Numbers
from hasy_lake.imaging.gray import Pixels
from hasy_lake.imaging.recipes import Recipe
from hasy_lake.lake import schemas
from hasy_lake.lake.manifest import Shard
from hasy_lake.lake.matrices import as_column
from hasy_lake.lake.rows import DatasetRows, images_in
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.models.classifier import seen_by
from hasy_lake.models.guesses import Features, narrowed
from hasy_lake.models.network import OUTPUTS, NetworkFile, Vectors, softmax
from hasy_lake.models.runs import RunSummary
from hasy_lake.params import Ink
from hasy_lake.steps.guess.drafts import ROW_COLUMNS, Drafts, Written, as_lists, blocks

TOP = 5
"""The number of a network's likeliest classes that are kept for each row."""
_BLOCK_ROWS = 2048


class Guessed(Written):
    """A draft of the network's guesses for one shard, with the features of all its rows and of its voters."""

    features: Shard
    voters: Shard
    new_rows: int
    """For a model of another dataset, the rows of classes that it knows whose images it was not trained on."""
    agreed: int
    """The new rows whose label is the network's first guess."""


def count_classes(rows: DatasetRows, number: int) -> Numbers:
    """Return the number of rows with each label, in the shard with this number."""
    return np.bincount(rows.read(number, ["label"])["label"].to_numpy(), minlength=len(rows.names))


@dataclass(frozen=True)
class Runner:
    """All that a task needs to run a network over a shard."""

    rows: DatasetRows
    ink: Ink
    conversion: Recipe | None
    """The recipe that brings the images to the model's form, if they are not in it."""
    run: Snapshot[RunSummary]
    network: NetworkFile
    outputs: list[int]
    """The network's output for each of the known `classes`. Its other outputs are not considered."""
    classes: Classes
    is_own: bool
    drafts: Drafts

    def run_shard(self, class_rows: Numbers, item: tuple[int, Numbers]) -> Guessed:
        """Guess the rows of one shard. `item` is its number, and the rows of each known class before it."""
        number, earlier_rows = item
        rows = self.rows.read(number, [*ROW_COLUMNS, "duplicate_group", "pixels"])
        images = images_in(rows["pixels"], self.rows.normalized.summary.size)
        # With one thread, the sums are rounded in the same way on any engine and any number of cores.
        with threadpool_limits(1):
            parts = [self._run(images[block]) for block in blocks(len(images), _BLOCK_ROWS)]
        top, probabilities, features = map(np.concatenate, zip(*parts, strict=True))

        labels, hashes = rows["label"].to_numpy(), rows["duplicate_group"]
        seats = votes.seats(labels, earlier_rows, class_rows)
        is_new = self._is_new(hashes) & np.isin(labels, self.classes.known)
        guesses = {"predicted": top[:, 0], "top": as_lists(top), "top_probabilities": as_lists(probabilities)}
        draft = pa.table({name: rows[name] for name in ROW_COLUMNS} | guesses | {"seat": seats, "is_new": is_new})
        stored = pa.table([hashes, as_column(features)], schema=schemas.FEATURES)
        voters = pa.table({"label": labels, "seat": seats, "features": stored["features"]}).filter(seats >= 0)
        return Guessed(
            number=number,
            shard=self.drafts.write(draft, "guessed", number),
            features=self.drafts.write(stored, "features", number),
            voters=self.drafts.write(voters, "voters", number),
            new_rows=int(is_new.sum()),
            agreed=int((is_new & (top[:, 0] == labels)).sum()),
        )

    def _run(self, images: Pixels) -> tuple[Numbers, Vectors, Features]:
        """Return the likeliest labels of each image, their probabilities, and its features."""
        if self.conversion:
            images = np.stack([self.conversion.apply(image, self.ink) for image in images])
        logits, features = self.network.open(self.run, threads=1).run(images, OUTPUTS)
        probabilities = softmax(logits[:, self.outputs])
        count = min(TOP, len(self.outputs))
        # Only the few likeliest classes are sorted, since there may be thousands.
        best = np.sort(np.argpartition(-probabilities, count - 1, axis=1)[:, :count], axis=1)
        order = np.argsort(-np.take_along_axis(probabilities, best, axis=1), axis=1, kind="stable")
        best = np.take_along_axis(best, order, axis=1)
        return np.array(self.classes.known)[best], np.take_along_axis(probabilities, best, axis=1), narrowed(features)

    def _is_new(self, hashes: pa.ChunkedArray) -> NDArray[np.bool_]:
        """Say of each image whether it is new to another dataset's model. A dataset's own model has no new rows."""
        if self.is_own:
            return np.zeros(len(hashes), bool)
        seen = seen_by(self.run)
        return ~np.isin(np.array(hashes.to_pylist(), seen.dtype), seen)
