"""The settings of a dataset in params.yaml that change its labels: `corrections`, `label`, `merge` and `classes`."""

from collections import Counter
from collections.abc import Mapping, Sequence

import pyarrow as pa
from natsort import natsorted
from pydantic import BaseModel
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from hasy_lake.audit.corrections import DROP, read_for
from hasy_lake.catalog.resolve import CorrectionsFile
from hasy_lake.engine import tasks
from hasy_lake.errors import LakeError
from hasy_lake.labels.spelling import spelt_as, without_zero_fraction
from hasy_lake.lake.columns import LABEL_REVIEWED
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import RawSummary
from hasy_lake.params import TopClasses, did_you_mean
from hasy_lake.steps.curate.selection import Selection, by_label

MAX_CLASSES = 10_000
"""The most classes that the setting `label` may make from a column's values."""


class _ShardCorrections(BaseModel):
    """What a task finds when it looks up one shard's rows in the corrections file."""

    labels: dict[str, int]
    """The suggestion, or `DROP`, of each row that the file changes, by the row's id."""
    lines: list[str]
    """The id of each line that names one of the rows, as the file spells it. It occurs once for each such row."""
    decided: list[str]
    """The ids of the rows that the file names, which include those that it keeps as they are."""


def correct(selection: Selection, file: CorrectionsFile, raw: Mapping[str, Snapshot[RawSummary]]) -> Selection:
    """Correct and drop the rows that a corrections file names. `given_label` or `given_text` keeps what they had."""
    stored, target = selection.stored, selection.stored.target
    corrections = read_for(file, target).for_sources(raw)
    given = f"given_{target.column}"

    def match(number: int) -> _ShardCorrections:
        ids, labels = (column.to_pylist() for column in stored.read(number, ["id", target.column]).columns)
        suggested, lines = corrections.apply(ids, labels)
        return _ShardCorrections(
            labels={id: new for id, new in zip(ids, suggested, strict=True) if new is not None},
            lines=lines,
            decided=corrections.decided_among(ids) if corrections.model_labelled else [],
        )

    by_shard = tasks.for_each(selection.spark, stored.shards, match, _ShardCorrections)
    corrections.require_one_row_each(Counter(line for shard in by_shard for line in shard.lines))
    # The empty id is a placeholder that matches no row. It keeps the table from being empty if no row changes.
    new = {"": DROP} | {id: label for shard in by_shard for id, label in shard.labels.items()}
    is_dropped = [number == DROP for number in new.values()]
    values = pa.array([None if n == DROP else corrections.value_of(n) for n in new.values()], target.stored_type)
    listed = selection.spark.createDataFrame(pa.table({"id": list(new), "_new": values, "_dropped": is_dropped}))

    rows = selection.rows.join(F.broadcast(listed), "id", "left").where(~F.coalesce("_dropped", F.lit(False)))
    if given not in selection.curated.columns:
        rows = rows.withColumn(given, F.col(target.column))
    rows = rows.withColumn(target.column, F.coalesce("_new", target.column))
    if not selection.curated.renumbered:  # Columns such as `digit` follow from the label, and change with it.
        for name, values in stored.by_label.items():
            rows = rows.withColumn(name, by_label(values.to_pylist()))
    columns = selection.curated.columns | {given: target.stored_type}
    if corrections.model_labelled:
        rows = _with_reviewed(rows, [id for shard in by_shard for id in shard.decided])
        columns[LABEL_REVIEWED] = "bool"
    return selection.after("corrections", rows, columns=columns, corrected=sum(label != DROP for label in new.values()))


def _with_reviewed(rows: DataFrame, ids: Sequence[str]) -> DataFrame:
    """Mark the rows with these ids as reviewed, beside those that an earlier file of corrections has marked."""
    # As above, the empty id keeps the table from being empty.
    listed = rows.sparkSession.createDataFrame(pa.table({"id": ["", *ids]})).withColumn("_decided", F.lit(True))
    earlier = [LABEL_REVIEWED] if LABEL_REVIEWED in rows.columns else []
    is_reviewed = F.coalesce("_decided", *earlier, F.lit(False))
    return rows.join(F.broadcast(listed), "id", "left").withColumn(LABEL_REVIEWED, is_reviewed)


def by_column(selection: Selection, column: str) -> Selection:
    """Make the values of a column the classes. A row with no value there has no class, and is removed."""
    selection.require("label", column)
    rows = selection.as_table.withColumn("_value", F.col(column).cast("string")).where(F.col("_value").isNotNull())
    values = [row[0] for row in rows.select("_value").distinct().limit(MAX_CLASSES + 1).collect()]
    if not 0 < len(values) <= MAX_CLASSES:
        raise LakeError(f"`{column}` has no values, or over {MAX_CLASSES:,}", "Name another column under `label`.")
    # Natural order ties `1` with `01`. Sorting as text first settles such ties, whatever order Spark gave the values.
    values = natsorted(sorted(values))
    rows = rows.withColumn("_label", F.array_position(F.array(*map(F.lit, values)), F.col("_value")) - 1)
    if "given_label" in selection.curated.columns:
        # A row that no correction changed gets its new class in `given_label` too. A relabelled row gets null there,
        # because it is not known which of the new classes its old label would be.
        rows = rows.withColumn("given_label", F.when(F.col("given_label") == F.col("label"), F.col("_label")))
    # A column of whole floats gives the classes `1` and `2`, not `1.0` and `2.0`. Beside `1.5`, the name `1.0` stays.
    shortened = list(map(without_zero_fraction, values))
    names = values if any("." in name for name in shortened) else shortened
    return selection.after("label", rows.withColumn("label", F.col("_label")), names=names, renumbered=True)


def merge(selection: Selection, merges: Mapping[str, Sequence[str]]) -> Selection:
    """Fold classes together. `merges` maps the name of each target class to the members that are folded into it.

    A target that is a class already keeps its place in the order of the labels. A target with a new name takes the
    place of its earliest member. So with the classes a, b and c, `{c: [a]}` gives b, c, and `{x: [c, a]}` gives x, b.
    """
    old = selection.curated.names
    targets: dict[str, str] = {}  # This maps each member to its target.
    for typed, members in merges.items():
        target = spelt_as(typed, old)
        for member in (_known("merge", name, old) for name in members):
            if targets.setdefault(member, target) != target:
                raise LakeError(f"`merge` folds `{member}` into two classes", "Keep one of them.")
    if chained := [name for name in targets.values() if targets.get(name, name) != name]:
        raise LakeError(f"`merge` folds classes into `{chained[0]}`, and that into another", "List them in one go.")
    placed = []
    for name in old:
        target = targets.get(name, name)
        if target == name or target not in old:
            placed.append(target)
    return _renumber(selection, "merge", list(dict.fromkeys(placed)), targets)


def choose(selection: Selection, classes: Sequence[str] | TopClasses) -> Selection:
    """Keep the listed classes, numbered in the list's order, or the largest ones, in the order that they had."""
    old = selection.curated.names
    sizes = selection.class_sizes()
    if isinstance(classes, TopClasses):
        if classes.top > len(sizes):
            raise LakeError(f"`classes` asks for the {classes.top} largest of {len(sizes)}", "Lower `top`.")
        largest = [label for label, _ in sizes.most_common(classes.top)]
        return _renumber(selection, "classes", [old[label] for label in sorted(largest)], {})
    names = list(dict.fromkeys(_known("classes", name, old) for name in classes))
    if empty := [name for name in names if not sizes[old.index(name)]]:
        raise LakeError(f"`classes` names `{empty[0]}`, which has no rows here", "Take it out.")
    return _renumber(selection, "classes", names, {})


def _known(key: str, typed: str, names: Sequence[str]) -> str:
    """Return the class that a user typed under `key`, as the dataset spells it."""
    if (name := spelt_as(typed, names)) not in names:
        cause = f"`{key}` names `{typed}`, which is no class{did_you_mean(typed, names)}"
        more = " and more" if len(names) > 20 else ""
        raise LakeError(cause, f"The classes are {', '.join(names[:20])}{more}.")
    return name


def _renumber(selection: Selection, key: str, names: list[str], targets: Mapping[str, str]) -> Selection:
    """Make `names` the classes, numbered in that order, on behalf of the setting `key`.

    An old class becomes the one that `targets` maps it to, or else keeps its name. If that name is not in `names`, the
    class's rows are removed.
    """
    places = {name: place for place, name in enumerate(names)}
    # For each old label this holds the new one, or -1 if the class is removed.
    numbers = [places.get(targets.get(name, name), -1) for name in selection.curated.names]
    columns = ["label", "given_label"] if "given_label" in selection.curated.columns else ["label"]
    rows = selection.rows.withColumns({column: F.nullif(by_label(numbers, column), F.lit(-1)) for column in columns})
    return selection.after(key, rows.where(F.col("label").isNotNull()), names=names, renumbered=True)
