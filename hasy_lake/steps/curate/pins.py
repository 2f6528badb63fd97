"""`split.pin`: a file of ids and splits, which holds each row that it names in that split or fold."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from hasy_lake.engine import tasks
from hasy_lake.errors import LakeError, blame
from hasy_lake.labels import naming, text
from hasy_lake.lake.manifest import Contents, Shard
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import SplitSummary
from hasy_lake.steps.curate.selection import Selection
from hasy_lake.storage import Location

_PINS = pa.schema([("id", pa.string()), ("_pinned", pa.string())])
_EXPORT = 'Write it with `hasy-lake sql "select id, split from DATASET" --out FILE`.'


def apply(selection: Selection, grouped: DataFrame, file: Location, folds: int | None) -> Selection:
    """Put each row that `file` names into the split or fold that the file gives it.

    `grouped` is the selection's rows with the column `_group`. A row that the file does not name follows the pinned
    rows of its group, so that a writer's new samples join their earlier ones. Any other row stays where it was drawn.
    """
    with blame(file=str(file)):
        pins = read(file, folds)
    # Executors may not see the user's file, so they read a copy in the lake, which no manifest will list.
    copy = selection.table.write(pins, "pins.draft", "")
    holder = selection.table.uncommitted(Contents(SplitSummary(sources={}), [copy]))
    pinned = tasks.spread(selection.spark, [copy], partial(_read_copy, holder), _PINS)
    rows = grouped.join(pinned, "id", "left")

    matched = rows.where(F.col("_pinned").isNotNull()).count()
    if not matched:
        cause = f"`split.pin` names none of the dataset's rows; its first id is `{pins['id'][0]}`"
        raise LakeError(cause, _EXPORT, str(file))
    warnings = list(selection.curated.warnings)
    if matched < len(pins):
        warnings.append(f"{len(pins) - matched:,} of the {len(pins):,} ids in `split.pin` are not in the dataset.")

    # A row with no group is alone in its window.
    group = Window.partitionBy("_group", F.when(F.col("_group").isNull(), F.col("id")))
    side = F.coalesce("_pinned", F.max("_pinned").over(group), "side")
    return selection.after("split", rows.withColumn("side", side), warnings=warnings, pinned=matched)


def read(file: Location, folds: int | None) -> pa.Table:
    """Return each id of a CSV or Parquet file once, with its assignment as the lake spells it."""
    listed = _from_parquet(file) if file.name.lower().endswith(".parquet") else _from_text(file)
    if not len(listed):
        raise LakeError("it pins no row", _EXPORT)
    if listed["id"].null_count or pc.any(pc.equal(listed["id"], "")).as_py():
        raise LakeError("a line has a split and no id", "Correct or remove that line.")
    # Each distinct spelling of a split is looked up once, and not once for every row.
    typed = listed["split"].fill_null("").combine_chunks().dictionary_encode()
    assignments = pa.array([_assignment(cell, folds) for cell in typed.dictionary.to_pylist()]).take(typed.indices)

    # An id may be listed twice. Its lines disagree if its lowest and its highest assignment differ.
    by_id = pa.table([listed["id"], assignments], _PINS).group_by("id").aggregate([("_pinned", "min_max")])
    lowest, highest = by_id["_pinned_min_max"].flatten()
    if len(disputed := by_id["id"].filter(pc.not_equal(lowest, highest))):
        raise LakeError(f"it puts `{pc.min(disputed)}` in two splits", "Remove one of those lines.")
    return pa.table([by_id["id"], lowest], _PINS).sort_by("id")


def _from_text(file: Location) -> pa.Table:
    try:
        with file.open() as stream:
            lines = [cells for _, cells in text.rows(stream, {"id": ["id"], "split": ["split", "fold"]})]
    except LakeError as error:
        if isinstance(error.__context__, UnicodeDecodeError):
            raise
        raise LakeError(error.cause, f"It needs the columns `id` and `split`. {_EXPORT}") from None
    return pa.table({name: pa.array([cells[n] for cells in lines], "string") for n, name in enumerate(["id", "split"])})


def _from_parquet(file: Location) -> pa.Table:
    with suppress(pa.ArrowException, KeyError):  # Another kind of file, or a missing column, gets the error below.
        rows = pq.read_table(pa.BufferReader(file.read()))
        rows = rows.rename_columns([name.lower() for name in rows.column_names])
        return pa.table({name: rows[name].cast(pa.string()) for name in ("id", "split")})
    raise LakeError("it is not a Parquet file with the columns `id` and `split`", _EXPORT)


def _assignment(cell: str, folds: int | None) -> str:
    """Return the split or the fold that a cell names, as the lake spells it. Refuse one that the dataset lacks."""
    if folds is None:
        if (split := naming.split_named(cell)) is None:
            raise LakeError(
                f"it names the split `{cell}`", "Use train, validation or test, or give the dataset `folds`."
            )
        return split
    found = re.fullmatch(r"(?:fold[-_ ]?)?(\d+)", cell.strip(), re.IGNORECASE)
    if found is None or not 1 <= int(found[1]) <= folds:
        raise LakeError(
            f"it names the split `{cell}`, and the dataset has {folds} folds", f"Use fold-1 to fold-{folds}."
        )
    return f"fold-{int(found[1])}"


def _read_copy(table: Snapshot[SplitSummary], copy: Shard) -> Iterator[pa.Table]:
    yield table.read(copy)
