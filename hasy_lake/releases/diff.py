"""What changed between two versions, row by row. Pixels are compared by their published hash, and never read."""

from dataclasses import dataclass

import pandas as pd

from hasy_lake.releases.version import Version

KINDS = ("added", "removed", "relabelled", "pixels", "moved", "renamed")
_COLUMNS = ["id", "source", "origin", "label", "duplicate_group"]
_SAME_IMAGE = ["source", "duplicate_group"]


@dataclass(frozen=True)
class Difference:
    sources: list[str]
    changes: pd.DataFrame
    """One row a change: `source`, `kind`, `id`, and the `old` and `new` value. A sample can have several."""
    notes: list[str]

    def counts(self, source: str) -> list[int]:
        kinds = self.changes["kind"][self.changes["source"] == source]
        return [int((kinds == kind).sum()) for kind in KINDS]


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
    frames = [
        version.read(shard, _COLUMNS).to_pandas().assign(assignment=shard.assignment)
        for shard in version.manifest.part()
        if (shard.path, shard.sha256) not in shared
    ]
    rows = (
        pd.concat(frames, ignore_index=True)
        if frames
        else pd.DataFrame(columns=[*_COLUMNS, "assignment"], dtype=object)
    )
    return rows.assign(
        label=rows["label"].map(dict(enumerate(version.summary.names))).astype(object),
        numbered=rows["origin"].str.contains(r"#\d+$").astype(bool),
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
    tables = [{shard.path for shard in v.manifest.shards if shard.part != "rows"} for v in (old, new)]
    if tables[0] != tables[1]:
        notes.append("The verification tables differ.")
    if old.manifest.shards == new.manifest.shards and old.manifest.files != new.manifest.files:
        notes.append("Only the card or its metadata differs.")
    return notes
