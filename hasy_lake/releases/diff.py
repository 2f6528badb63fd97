"""What changed between two versions, row by row. Pixels are compared by their published hash, and never read."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from hasy_lake.lake import shapes
from hasy_lake.lake.columns import COLUMNS, schema_of
from hasy_lake.lake.manifest import Shard
from hasy_lake.releases.version import Version

KINDS = ("added", "removed", "relabelled", "pixels", "moved", "renamed")
"""The kinds of change that `diff` always gives a count of."""
RARE_KINDS = ("corrections", "columns")
"""The kinds of change that are counted only where they occur."""
_COLUMNS = ["id", "source", "origin", "duplicate_group"]
_DECLARED = {column.name for column in COLUMNS if not column.optional}
"""The columns that hasy-lake makes, as opposed to those that a source or its own table brings."""
_SAME_IMAGE = ["source", "duplicate_group"]
_COMPARED_COLUMNS = {
    "relabelled": "label",
    "pixels": "duplicate_group",
    "moved": "assignment",
    "renamed": "id",
    "corrections": "corrections",
    "columns": "columns",
}
"""For each kind of change to a row that both versions have, the column in which it shows."""


@dataclass(frozen=True)
class Difference:
    """What differs between two versions of a dataset."""

    sources: list[str]
    changes: pd.DataFrame
    """A row for each change: `source`, `kind`, `id`, and the `old` and `new` value. A sample can have several."""
    notes: list[str]
    """Sentences about the differences that belong to no one row."""

    def counts(self, source: str, wanted: Sequence[str]) -> list[int]:
        """Return how many changes of each `wanted` kind a source has."""
        kinds = self.changes["kind"][self.changes["source"] == source]
        return [int((kinds == kind).sum()) for kind in wanted]


def diff(old: Version, new: Version) -> Difference:
    """Pair the rows of two versions, and return every change from `old` to `new`."""
    pairs, removed, added = _pair(_comparable_rows(old, new), _comparable_rows(new, old))
    by_kind = [
        added.assign(kind="added", old="", new=added["label"]),
        removed.assign(kind="removed", old=removed["label"], new=""),
    ]
    for kind, column in _COMPARED_COLUMNS.items():
        changed = pairs[pairs[f"{column}_old"] != pairs[column]]
        by_kind.append(changed.assign(kind=kind, old=changed[f"{column}_old"], new=changed[column]))
    changes = pd.concat(frame[["source", "kind", "id", "old", "new"]] for frame in by_kind)
    # An id may hold a class folder, a split or a row's number. A new id that follows from those is not reported.
    explained = changes["id"].isin(changes["id"][changes["kind"].isin(["relabelled", "moved"])])
    explained |= changes["id"].isin(pairs["id"][pairs["is_numbered"].astype(bool)])
    changes = changes[(changes["kind"] != "renamed") | ~explained].sort_values(["source", "id"], kind="stable")
    return Difference(list(dict.fromkeys([*old.summary.sources, *new.summary.sources])), changes, _notes(old, new))


def _comparable_rows(version: Version, other: Version) -> pd.DataFrame:
    """Return a version's rows in the form in which they are compared with those of `other`.

    `label` is the label's name, or the text. `corrections` and `columns` each join several columns into one text.
    `is_numbered` marks a row that is known by its number in a file. Shards that both versions have are left out, since
    they hold no change and need not be downloaded.
    """
    shared = {(shard.path, shard.sha256) for shard in other.manifest.shards}
    target = version.target
    # A column from the sources is compared if both versions have it. Otherwise `_notes` reports it.
    apart = {*_DECLARED, target.column, other.target.column}
    carried = [name for name in version.summary.carried if name in other.summary.carried and name not in apart]
    published = schema_of(version.summary).names
    correction_columns = [name for kind in ("suggested", "given") if (name := f"{kind}_{target.column}") in published]

    def read(shard: Shard) -> pd.DataFrame:
        stored = version.read(shard, [*_COLUMNS, target.column, *carried, *correction_columns])
        named = {name: target.names_of(stored, name) for name in correction_columns} | {
            "label": target.names_of(stored)
        }
        table = pa.table({name: stored[name] for name in (*_COLUMNS, *carried)} | named)
        frame: pd.DataFrame = table.to_pandas(integer_object_nulls=True)
        return frame.assign(assignment=shard.assignment)

    frames = [read(shard) for shard in version.manifest.part() if (shard.path, shard.sha256) not in shared]
    empty = pd.DataFrame(columns=[*_COLUMNS, "label", *carried, *correction_columns, "assignment"], dtype=object)
    rows = pd.concat(frames, ignore_index=True) if frames else empty
    corrections = columns = pd.Series("", rows.index, object)
    for name in correction_columns:
        is_corrected = rows[name].notna() & (rows[name] != rows["label"])
        corrections = corrections.mask(is_corrected, f"{name} " + rows[name].astype(str))
    for name in sorted(carried):
        columns = columns + f"{name}=" + rows[name].astype(object).map(str) + " "
    return rows[[*_COLUMNS, "assignment"]].assign(
        label=rows["label"].astype(object),
        is_numbered=rows["origin"].str.contains(r"#\d+$").astype(bool),
        corrections=corrections,
        columns=columns,
    )


def _pair(old: pd.DataFrame, new: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Return the rows that are the same sample side by side, then those of `old` and of `new` with no partner.

    Rows are matched in rounds, from the best evidence to the worst. A file's name is better evidence than its pixels. A
    row's number is worse, since deleting one line changes all the numbers after it.
    """
    # Each round has the columns that must agree, and whether it leaves out the rows that are known by a number.
    rounds = [
        (["id", *_SAME_IMAGE, "label"], False),
        (["id"], True),
        ([*_SAME_IMAGE, "label", "assignment"], False),
        ([*_SAME_IMAGE, "label"], False),
        (_SAME_IMAGE, False),
        (["id"], False),
    ]
    pairs = []
    for keys, named_only in rounds:
        left, right = (
            _with_occurrence(rows[~rows["is_numbered"]] if named_only else rows, keys) for rows in (old, new)
        )
        matches = left.merge(right, on=[*keys, "nth"])
        before, after = old.loc[matches["row_x"]], new.loc[matches["row_y"]]
        pairs.append(before.add_suffix("_old").reset_index(drop=True).join(after.reset_index(drop=True)))
        old, new = old.drop(before.index), new.drop(after.index)
    return pd.concat(pairs, ignore_index=True), old, new


def _with_occurrence(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Return the `keys` of the rows with `nth`, which counts the earlier rows with equal keys, and `row`, the index.

    That lets the second of several equal rows pair with the second on the other side, and not with each.
    """
    return rows[keys].assign(nth=rows.groupby(keys).cumcount(), row=rows.index)


def _notes(old: Version, new: Version) -> list[str]:
    """Return a sentence for each difference that belongs to no one row, such as a new image size."""
    notes = []
    was, now = (shapes.of(version.summary.spec) for version in (old, new))
    if was.key != now.key:
        notes.append(f"The images had a {was.key} of {was.side}, and now have a {now.key} of {now.side}.")
    elif was != now:
        notes.append(f"The images' {now.key} changed from {was.side} to {now.side}.")
    numbers = {name: number for number, name in enumerate(new.summary.names)}
    if renumbered := sum(numbers.get(name, number) != number for number, name in enumerate(old.summary.names)):
        notes.append(f"{renumbered} labels have a new number. Rows are compared by the label's name.")
    before, after = ({f"{field.name} ({field.type})" for field in schema_of(v.summary)} for v in (old, new))
    if added := after - before:
        notes.append(f"Columns added: {', '.join(sorted(added))}.")
    if removed := before - after:
        notes.append(f"Columns removed: {', '.join(sorted(removed))}.")
    tables = [{shard.sha256 for shard in v.manifest.shards if shard.part != "rows"} for v in (old, new)]
    if tables[0] != tables[1]:
        notes.append("The verification tables differ.")
    if old.manifest.shards == new.manifest.shards and old.manifest.files != new.manifest.files:
        notes.append("Only the card or its metadata differs.")
    return notes
