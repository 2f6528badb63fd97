"""The tasks that judge labels: by a vote in a network's features, or by a model's saved predictions."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic import BaseModel
from threadpoolctl import threadpool_limits

from hasy_lake.audit.doubt import LEAST_ODDS, Classes, doubt
from hasy_lake.audit.votes import Voters
from hasy_lake.lake import schemas
from hasy_lake.lake.documents import read_parquet
from hasy_lake.lake.manifest import Shard
from hasy_lake.lake.matrices import as_column, as_matrix
from hasy_lake.lake.rows import DatasetRows
from hasy_lake.models.guesses import Projection
from hasy_lake.models.network import Vectors
from hasy_lake.steps.guess.drafts import ROW_COLUMNS, Drafts, Written, blocks, from_lists
from hasy_lake.steps.guess.running import Guessed
from hasy_lake.storage import Location

_CELLS = 1 << 22
"""About how many probabilities, one for each row and class, a task holds at a time."""
_MOST_BLOCK_ROWS = 16_384


class Panel(BaseModel):
    """The vectors of all the voters, and the projection that made them from their features."""

    voters: Shard
    projection: Shard


class Weighed(Written):
    """A draft of one shard in which each judged row has its odds."""

    judged: Counter[int]
    """The number of judged rows in each group of look-alikes."""
    confused: Counter[int]
    """The number of doubted rows, by the number that `Classes.confusions` gives them."""


def gather_voters(drafts: Drafts, shards: Sequence[Shard]) -> Panel:
    """Bring the voters of all the shards together, and find the principal components of their features."""
    voters = pa.concat_tables(map(drafts.read, shards)).sort_by([("label", "ascending"), ("seat", "ascending")])
    features = as_matrix(voters["features"], np.float16)
    with threadpool_limits(1):
        projection = Projection.fit(features)
        vectors = pa.table({"label": voters["label"], "vector": as_column(projection.apply(features))})
    return Panel(voters=drafts.write(vectors, "panel"), projection=drafts.write(projection.as_rows(), "projection"))


def by_vote(drafts: Drafts, classes: Classes, panel: Panel, guessed: Guessed) -> Weighed:
    """Judge the rows of one shard by the vote, since a network's own guess repeats the wrong labels that it learnt.

    Another dataset's network has learnt nothing about an image that is new to it, so there its guess has half the say.
    """
    stored = drafts.read(panel.voters)
    voters = Voters(as_matrix(stored["vector"], np.float32), stored["label"].to_numpy(), classes.count)
    projection = Projection.from_rows(drafts.read(panel.projection))
    rows, features = drafts.read(guessed.shard), drafts.read(guessed.features)["features"]

    def judge(block: slice) -> pa.Table:
        labels, seats, is_new = (rows[name][block].to_numpy() for name in ("label", "seat", "is_new"))
        shares, unusual = voters.vote(projection.apply(as_matrix(features[block], np.float16)), labels, seats)
        top, probabilities = from_lists(rows["top"][block]), from_lists(rows["top_probabilities"][block])
        places = np.arange(len(labels))
        shares[places[:, None], top] += probabilities * is_new[:, None]
        shares[places, labels] += shares.sum(axis=1) == 0  # A label stands if nothing speaks for or against it.
        shares /= shares.sum(axis=1, keepdims=True)
        return classes.weigh(shares, labels).append_column("unusual", pa.array(unusual))

    with threadpool_limits(1):
        weighed = pa.concat_tables(map(judge, blocks(len(rows), _block_rows(classes))))
    return _written(drafts, classes, guessed.number, rows, weighed, np.isin(rows["label"], classes.known))


def by_predictions(drafts: Drafts, classes: Classes, dataset: DatasetRows, file: Location, number: int) -> Weighed:
    """Judge those rows of one shard that a model was tested on, by the predictions that it saved in `file`."""
    rows, saved = dataset.read(number, ROW_COLUMNS), read_parquet(file)
    places = pc.index_in(rows["id"], saved["id"])
    # A row that was not tested takes the first prediction for now, and loses it again in `_written`.
    tested = saved.take(places.fill_null(0))
    weighed = pa.concat_tables(
        classes.weigh(_probabilities(tested[block], classes.count), rows["label"][block].to_numpy())
        for block in blocks(len(rows), _block_rows(classes))
    )
    guesses = saved.take(places)
    rows = rows.append_column("predicted", guesses["predicted"]).append_column("top", guesses["top3"])
    is_judged = np.array(places.is_valid()) & np.isin(rows["label"], classes.known)
    return _written(drafts, classes, number, rows, weighed, is_judged)


def finish(drafts: Drafts, classes: Classes, shares: Mapping[int, float], weighed: Weighed) -> Written:
    """Give the rows of one shard their doubt. `shares` has the share of its class that each confusion takes."""
    rows = drafts.read(weighed.shard)
    pairs = classes.confusions(rows["label"].to_numpy(), rows["suggested"].fill_null(0).to_numpy())
    doubts = doubt(rows["odds"].to_numpy(), np.array([shares.get(pair, 1.0) for pair in pairs.tolist()]))
    rows = rows.append_column("doubt", pa.array(doubts, mask=np.isnan(doubts)))
    columns = [rows[name] if name in rows.column_names else pa.nulls(len(rows)) for name in schemas.GUESSES.names]
    whole = pa.table(columns, schemas.GUESSES.names).cast(schemas.GUESSES)
    return Written(number=weighed.number, shard=drafts.write(whole, "rows", weighed.number))


def _block_rows(classes: Classes) -> int:
    return min(_MOST_BLOCK_ROWS, _CELLS // classes.count + 1)


def _probabilities(predictions: pa.Table, class_count: int) -> Vectors:
    """Return what saved predictions tell of each class's probability.

    They hold those of the first guess and of the label. The second guess is given the most that it can have had.
    """
    first, own = predictions["probability"].to_numpy(), predictions["label_probability"].to_numpy()
    top, labels = from_lists(predictions["top3"]), predictions["label"].to_numpy()
    probabilities = np.zeros((len(predictions), class_count), np.float32)
    places = np.arange(len(predictions))
    probabilities[places, top[:, :2][:, -1]] = np.minimum(first, 1 - first)
    probabilities[places, labels] = own
    probabilities[places, top[:, 0]] = first
    return probabilities


def _written(
    drafts: Drafts, classes: Classes, number: int, rows: pa.Table, weighed: pa.Table, is_judged: NDArray[np.bool_]
) -> Weighed:
    """Write a shard's rows beside the result of `Classes.weigh` for the judged ones, and count those."""
    labels, suggested = rows["label"].to_numpy(), weighed["suggested"].to_numpy()
    is_doubted = is_judged & (weighed["odds"].to_numpy() >= LEAST_ODDS)
    for name in weighed.column_names:
        # How unusual an image is does not depend on its label.
        mask = None if name == "unusual" else ~is_judged
        rows = rows.append_column(name, pa.array(weighed[name].to_numpy(), mask=mask))
    return Weighed(
        number=number,
        shard=drafts.write(rows, "weighed", number),
        judged=Counter(classes.groups[labels[is_judged]].tolist()),
        confused=Counter(classes.confusions(labels, suggested)[is_doubted].tolist()),
    )
