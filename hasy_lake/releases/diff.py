"""What changed between two versions, row by row. Pixels are compared by their published hash, and never read."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from hasy_lake.lake.columns import COLUMNS, schema_of
from hasy_lake.releases.version import Version

KINDS = ("added", "removed", "relabelled", "pixels", "moved", "renamed")
RARE_KINDS = ("corrections", "columns")
_COLUMNS = ["id", "source", "origin", "label", "duplicate_group"]
_DECLARED = {column.name for column in COLUMNS}
_SAME_IMAGE = ["source", "duplicate_group"]


@dataclass(frozen=True)
class Difference:
    sources: list[str]
    changes: pd.DataFrame
    """One row a change: `source`, `kind`, `id`, and the `old` and `new` value. A sample can have several."""
    notes: list[str]

    def counts(self, source: str, wanted: Sequence[str]) -> list[int]:
        kinds = self.changes["kind"][self.changes["source"] == source]
        return [int((kinds == kind).sum()) for kind in wanted]


def diff(old: Version, new: Version) -> Difference:
    pairs, removed, added = _pair(_rows(old, new), _rows(new, old))
    found = [
        added.assign(kind="added", old="", new=added["label"]),
        removed.assign(kind="removed", old=removed["label"], new=""),
    ]
    for kind, column in {
        "relabelled": "label",
        "pixels": "duplicate_group",
        "moved": "assignment",
        "renamed": "id",
        "corrections": "corrections",
        "columns": "columns",
    }.items():
        changed = pairs[pairs[f"{column}_old"] != pairs[column]]
        found.append(changed.assign(kind=kind, old=changed[f"{column}_old"], new=changed[column]))
    changes = pd.concat(frame[["source", "kind", "id", "old", "new"]] for frame in found)
    # An id may hold a class folder, a split or a row's number. Then it changes with them, and that is no news.
    explained = changes["id"].isin(changes["id"][changes["kind"].isin(["relabelled", "moved"])])
    explained |= changes["id"].isin(pairs["id"][pairs["numbered"].astype(bool)])
    changes = changes[(changes["kind"] != "renamed") | ~explained].sort_values(["source", "id"], kind="stable")
    return Difference(list(dict.fromkeys([*old.summary.sources, *new.summary.sources])), changes, _notes(old, new))


def _rows(version: Version, other: Version) -> pd.DataFrame:
    """Without the shards that both have: those hold no change, and need not be downloaded."""
    shared = {(shard.path, shard.sha256) for shard in other.manifest.shards}
    # The columns that both have from their sources' tables are compared. One that only one has is a note.
    own = [name for name in version.summary.carried if name in other.summary.carried and name not in _DECLARED]
    marks = [name for name in ("suggested_label", "given_label") if name in schema_of(version.summary).names]
    frames = [
        version.read(shard, _COLUMNS + own + marks)
        .to_pandas(integer_object_nulls=True)
        .assign(assignment=shard.assignment)
        for shard in version.manifest.part()
        if (shard.path, shard.sha256) not in shared
    ]
    empty = pd.DataFrame(columns=[*_COLUMNS, *own, *marks, "assignment"], dtype=object)
    rows, names = pd.concat(frames, ignore_index=True) if frames else empty, dict(enumerate(version.summary.names))
    corrections = columns = pd.Series("", rows.index, object)
    for name in marks:
        is_marked = rows[name].notna() & (rows[name] != rows["label"])
        corrections = corrections.mask(is_marked, f"{name} " + rows[name].map(names).astype(str))
    for name in sorted(own):
        columns = columns + f"{name}=" + rows[name].astype(str) + " "
    return rows[[*_COLUMNS, "assignment"]].assign(
        label=rows["label"].map(names).astype(object),
        numbered=rows["origin"].str.contains(r"#\d+$").astype(bool),
        corrections=corrections,
        columns=columns,
    )


def _pair(old: pd.DataFrame, new: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The rows that are the same sample, side by side, and those of `old` and of `new` that have no partner.

    A file's name is better evidence than its pixels. A row's number is worse: deleting one line changes all after it.
    """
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
        left, right = (_numbered(rows[~rows["numbered"]] if named_only else rows, keys) for rows in (old, new))
        met = left.merge(right, on=[*keys, "nth"])
        before, after = old.loc[met["row_x"]], new.loc[met["row_y"]]
        pairs.append(before.add_suffix("_old").reset_index(drop=True).join(after.reset_index(drop=True)))
        old, new = old.drop(before.index), new.drop(after.index)
    return pd.concat(pairs, ignore_index=True), old, new


def _numbered(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """So that the second of several equal rows pairs with the second, and not with each."""
    return rows[keys].assign(nth=rows.groupby(keys).cumcount(), row=rows.index)


def _notes(old: Version, new: Version) -> list[str]:
    notes = []
    if old.summary.spec.size != new.summary.spec.size:
        notes.append(f"The images' size changed from {old.summary.spec.size} to {new.summary.spec.size}.")
    numbers = {name: number for number, name in enumerate(new.summary.names)}
    if renumbered := sum(numbers.get(name, number) != number for number, name in enumerate(old.summary.names)):
        notes.append(f"{renumbered} labels have a new number. Rows are compared by the label's name.")
    before, after = ({f"{field.name} ({field.type})" for field in schema_of(v.summary)} for v in (old, new))
    notes += (
        f"Columns {how}: {', '.join(sorted(n))}."
        for how, n in (("added", after - before), ("removed", before - after))
        if n
    )
    tables = [{shard.sha256 for shard in v.manifest.shards if shard.part != "rows"} for v in (old, new)]
    if tables[0] != tables[1]:
        notes.append("The verification tables differ.")
    if old.manifest.shards == new.manifest.shards and old.manifest.files != new.manifest.files:
        notes.append("Only the card or its metadata differs.")
    return notes
