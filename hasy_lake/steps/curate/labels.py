"""The keys that change a dataset's labels: `corrections`, `label`, `merge` and `classes`."""

from collections import Counter
from collections.abc import Mapping, Sequence

import pyarrow as pa
from natsort import natsorted
from pydantic import BaseModel
from pyspark.sql import functions as F

from hasy_lake.audit.corrections import DROP, Corrections
from hasy_lake.catalog.resolve import CorrectionsFile
from hasy_lake.engine import tasks
from hasy_lake.errors import LakeError
from hasy_lake.labels.spelling import spelt_as, whole
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import RawSummary
from hasy_lake.params import TopClasses, did_you_mean
from hasy_lake.steps.curate.draft import Draft, lookup

MAX_CLASSES = 10_000


class _Found(BaseModel):
    labels: dict[str, int]
    lines: list[str]


def correct(draft: Draft, file: CorrectionsFile, raw: Sequence[Snapshot[RawSummary]]) -> Draft:
    corrections, stored = Corrections.read(file, draft.curated.names).with_former_ids(raw), draft.stored

    def find(number: int) -> _Found:
        ids, labels = (column.to_pylist() for column in stored.read(number, ["id", "label"]).columns)
        suggested, lines = corrections.apply(ids, labels)
        return _Found(labels={id: new for id, new in zip(ids, suggested, strict=True) if new is not None}, lines=lines)

    found = tasks.for_each(draft.spark, stored.shards, find, _Found)
    corrections.require_one_row_each(Counter(line for each in found for line in each.lines))
    # No row has the empty id, which keeps the table from being empty.
    new = {"": DROP} | {id: label for each in found for id, label in each.labels.items()}
    listed = draft.spark.createDataFrame(pa.table({"id": list(new), "_new": pa.array(new.values(), pa.int32())}))

    rows = draft.rows.join(F.broadcast(listed), "id", "left").where(~F.col("_new").eqNullSafe(DROP))
    if "given_label" not in draft.curated.columns:
        rows = rows.withColumn("given_label", F.col("label"))
    rows = rows.withColumn("label", F.coalesce("_new", "label"))
    if not draft.curated.renumbered:
        for name, values in stored.by_label.items():
            rows = rows.withColumn(name, lookup(values.to_pylist()))
    columns = draft.curated.columns | {"given_label": "int32"}
    return draft.then("corrections", rows, columns=columns, corrected=sum(label != DROP for label in new.values()))


def by_column(draft: Draft, column: str) -> Draft:
    """A row with no value there has no class, and goes."""
    draft.require("label", column)
    rows = draft.as_table.withColumn("_value", F.col(column).cast("string")).where(F.col("_value").isNotNull())
    values = [row[0] for row in rows.select("_value").distinct().limit(MAX_CLASSES + 1).collect()]
    if not 0 < len(values) <= MAX_CLASSES:
        raise LakeError(f"`{column}` has no values, or over {MAX_CLASSES:,}", "Name another column under `label`.")
    values = natsorted(sorted(values))
    rows = rows.withColumn("_label", F.array_position(F.array(*map(F.lit, values)), F.col("_value")) - 1)
    if "given_label" in draft.curated.columns:  # What a corrected row's old label would be among these is not known.
        rows = rows.withColumn("given_label", F.when(F.col("given_label") == F.col("label"), F.col("_label")))
    names = list(map(whole, values)) if all("." not in whole(value) for value in values) else values
    return draft.then("label", rows.withColumn("label", F.col("_label")), names=names, renumbered=True)


def merge(draft: Draft, merges: Mapping[str, Sequence[str]]) -> Draft:
    """The merged class keeps its own place, or if it is new takes that of the first of its members."""
    old, targets = draft.curated.names, dict[str, str]()
    for target, members in merges.items():
        for member in (_known("merge", name, old) for name in members):
            if targets.setdefault(member, spelt_as(target, old)) != spelt_as(target, old):
                raise LakeError(f"`merge` folds `{member}` into two classes", "Keep one of them.")
    if chained := [name for name in targets.values() if targets.get(name, name) != name]:
        raise LakeError(f"`merge` folds classes into `{chained[0]}`, and that into another", "List them in one go.")
    placed = (targets.get(name, name) for name in old if targets.get(name, name) == name or targets[name] not in old)
    return _renumber(draft, "merge", list(dict.fromkeys(placed)), targets)


def choose(draft: Draft, classes: Sequence[str] | TopClasses) -> Draft:
    """Listed classes are numbered in the list's order, and the largest in the order that they had."""
    old, sizes = draft.curated.names, Counter[int]()
    for (label, _), count in sorted(draft.sizes.items()):
        sizes[label] += count
    if isinstance(classes, TopClasses):
        if classes.top > len(sizes):
            raise LakeError(f"`classes` asks for the {classes.top} largest of {len(sizes)}", "Lower `top`.")
        return _renumber(draft, "classes", [old[label] for label in sorted(dict(sizes.most_common(classes.top)))], {})
    names = list(dict.fromkeys(_known("classes", name, old) for name in classes))
    if empty := [name for name in names if not sizes[old.index(name)]]:
        raise LakeError(f"`classes` names `{empty[0]}`, which has no rows here", "Take it out.")
    return _renumber(draft, "classes", names, {})


def _known(key: str, typed: str, names: Sequence[str]) -> str:
    if (name := spelt_as(typed, names)) not in names:
        cause = f"`{key}` names `{typed}`, which is no class{did_you_mean(typed, names)}"
        raise LakeError(cause, f"The classes are {', '.join(names[:20])}{' and more' * (len(names) > 20)}.")
    return name


def _renumber(draft: Draft, key: str, names: list[str], targets: Mapping[str, str]) -> Draft:
    places = {name: place for place, name in enumerate(names)}
    numbers = [places.get(targets.get(name, name), -1) for name in draft.curated.names]
    columns = [column for column in ("label", "given_label") if column in ("label", *draft.curated.columns)]
    rows = draft.rows.withColumns({column: F.nullif(lookup(numbers, column), F.lit(-1)) for column in columns})
    return draft.then(key, rows.where(F.col("label").isNotNull()), names=names, renumbered=True)
