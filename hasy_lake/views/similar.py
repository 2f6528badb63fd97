"""The rows of a dataset that are most like one of its rows, or like a user's sample. Nothing here needs Spark."""

import threading
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hasy_lake.errors import LakeError
from hasy_lake.lake.manifest import MANIFEST
from hasy_lake.lake.paths import Lake
from hasy_lake.maps.comparing import ByFeatures, ByFusedDistance, Comparer
from hasy_lake.maps.vectors import Vectors
from hasy_lake.models.preprocessing import Preprocessor
from hasy_lake.models.runs import SavedModel
from hasy_lake.params import Frame, Ink, did_you_mean
from hasy_lake.pipeline import results
from hasy_lake.releases.version import Version
from hasy_lake.storage import Location, Marker

Matches = list[tuple[str, float]]
"""The ids of rows with their distances, the nearest first."""


class Similar:
    """An index of one version of a dataset. It is built at the first question, and any thread may ask."""

    def __init__(self, lake: Lake, dataset: str) -> None:
        self._lake = lake
        self._dataset = dataset
        # The markers are taken first, so that a build which comes between the reads is noticed.
        self._markers = _markers(lake, dataset)
        version = _published(lake, dataset)
        shards = version.manifest.part()
        self._ids = pa.concat_tables(version.read(shard, ["id"]) for shard in shards)["id"]
        self.model, self._make_comparer = _choose(lake, dataset, version)
        """`model` is the folder of the model whose features are compared, or None for the fused distance."""
        self._comparer: Comparer | None = None
        self._lock = threading.Lock()

    def is_current(self) -> bool:
        """Say whether the dataset, the lake's models and their guesses are still those that were opened."""
        return _markers(self._lake, self._dataset) == self._markers

    def has(self, id: str) -> bool:
        return pc.index(self._ids, id).as_py() >= 0

    def prepare(self) -> Comparer:
        """Build the index, unless that has been done."""
        with self._lock:
            self._comparer = self._comparer or self._make_comparer()
            return self._comparer

    def to_id(self, id: str, top: int = 10) -> Matches:
        """Return the `top` other rows that are most like the row with this id."""
        _require_top(top)
        if not self.has(id):
            fix = f"Give an id of `{self._dataset}`, such as `{self._ids[0]}`, or a file that exists."
            raise LakeError(f"there is no row with the id `{id}`", fix)
        comparer = self.prepare()
        row = pc.index(comparer.ids, id).as_py()
        distances = comparer.from_row(row)
        distances[row] = np.inf
        return _nearest(comparer.ids, distances, min(top, len(distances) - 1))

    def to_sample(self, sample: Any, top: int = 10, ink: Ink | None = None, frame: Frame = "auto") -> Matches:
        """Return the `top` rows that are most like one sample, in any form that `predict` takes."""
        _require_top(top)
        comparer = self.prepare()
        preprocessor = Preprocessor.for_inputs(comparer.inputs, ink, frame)
        images = [image for _, image in islice(preprocessor.read([sample]), 2)]
        if len(images) > 1:
            raise LakeError("it holds several samples", "Ask for one image or drawing at a time.", str(sample))
        distances = comparer.from_image(images[0])
        return _nearest(comparer.ids, distances, min(top, len(distances)))


def _published(lake: Lake, dataset: str) -> Version:
    if dataset not in (known := lake.names_in("published")):
        fix = f"Name one of {', '.join(known)}, or build it." if known else "Run `hasy-lake build` first."
        raise LakeError(f"there is no dataset `{dataset}`{did_you_mean(dataset, known)}", fix, str(lake.root))
    return Version.at(lake.published(dataset).folder).require_classes("a search for similar images")


def _choose(lake: Lake, dataset: str, version: Version) -> tuple[Location | None, Callable[[], Comparer]]:
    """Return the dataset's best network, if it has one, and a function that builds the comparer of its rows."""
    # After a build that stopped before it published, the guesses are of other rows than the published ones.
    tables = results.guesses_of(lake, dataset) if results.published_of(lake, dataset) else []
    tables = [guesses for guesses in tables if guesses.summary.network]
    best = results.best_classifier(lake, dataset)
    if best and (run := SavedModel(best.location).first()[0]).manifest.files:  # A baseline saves no network.
        tables = [guesses for guesses in tables if guesses.model == best.location]
        if not tables:
            return best.location, partial(ByFeatures.computed, run, version)
    if tables:
        return tables[0].model, partial(ByFeatures.stored, SavedModel(tables[0].model).first()[0], tables[0])
    return None, partial(ByFusedDistance.of, version)


def _markers(lake: Lake, dataset: str) -> dict[str, Marker]:
    """Return the change markers of the files that a build, a training and a table of guesses write last."""
    return {
        f"{folder}/{path}": marker
        for folder in (lake.published(dataset).folder, lake.models(), lake.guesses_for(dataset))
        for path, marker in folder.listing().markers.items()
        if path.endswith((MANIFEST, "metrics.json"))
    }


def _require_top(top: int) -> None:
    if top < 1:
        raise LakeError(f"`top` is {top}", "Ask for one row or more.")


def _nearest(ids: pa.ChunkedArray, distances: Vectors, count: int) -> Matches:
    """Return the `count` nearest rows. Those at one distance come in the order of their ids."""
    near = np.flatnonzero(distances <= np.partition(distances, count - 1)[count - 1])
    ranked = sorted(zip(distances[near].tolist(), ids.take(near).to_pylist(), strict=True))
    return [(id, distance) for distance, id in ranked[:count]]
