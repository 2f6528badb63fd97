"""The settings that a page suggests. Each is one line for `datasets`, which can be pasted as it is."""

import io
from collections.abc import Collection, Sequence
from itertools import count
from statistics import median_low
from typing import Any

import pandas as pd
from ruamel.yaml import YAML

from hasy_lake.lake.summaries import SplitSummary

Settings = dict[str, Any]

_WANTED_IMBALANCE = 5
"""The imbalance that `evening` aims at. It leaves room for the rows that are dropped."""
_TEST_SHARE = 0.2
_MOST_GAPS = 0.05
"""A split by writers is suggested if fewer classes and sources than this are expected to be missing from a part."""


def entry(parent: str, suffix: str, settings: Settings, taken: Collection[str]) -> str:
    """Return the line of a dataset that is cut from `parent`, under a name that is not `taken`."""
    names = (f"{parent}-{suffix}" if number == 1 else f"{parent}-{suffix}-{number}" for number in count(1))
    yaml, text = YAML(), io.StringIO()
    yaml.default_flow_style, yaml.width = True, 1 << 30
    yaml.dump({next(name for name in names if name not in taken): {"from": parent} | settings}, text)
    return f"  {text.getvalue().strip()[1:-1]}"


def corrected(dataset: str, taken: Collection[str]) -> str:
    """Return the line of a dataset that applies the file which the review page saves."""
    corrections = {"path": f"{dataset}-corrections.csv", "credit": "YOUR NAME", "apply": True}
    return entry(dataset, "fixed", {"corrections": corrections}, taken)


def evening(sizes: Sequence[int]) -> Settings:
    """Return the settings that even out classes of these sizes. Tiny classes go, so that the others need not shrink."""
    median = median_low(sizes)
    kept = [size for size in sizes if size * _WANTED_IMBALANCE >= median]
    settings: Settings = {"classes": {"top": len(kept)}} if len(kept) < len(sizes) else {}
    if max(kept) > (most := _WANTED_IMBALANCE * min(kept)):
        settings["per_class"] = most
    return settings


def split_by_writer(rows: pd.DataFrame) -> Settings | str:
    """Return the settings of a split by writers, or else the reason why such a split would be a bad one.

    `rows` has each row's `writer`, `source`, `label` and `side`.
    """
    sides = set(rows["side"])
    folds = sum(side.startswith("fold-") for side in sides)
    split: Settings = {"by": "writer"}
    if folds:
        shares = [1 / folds] * folds
    else:
        # A new split would otherwise take the file's default share, and have no validation set.
        today = (rows["side"].value_counts() / len(rows)).round(2).clip(0.01, 0.99)
        split["test_share"] = float(today.get("test", _TEST_SHARE))
        if "validation" in sides:
            split["validation_share"] = float(today["validation"])
        drawn = [share for key, share in split.items() if key != "by"]
        shares = [*drawn, 1 - sum(drawn)]

    # A part misses its share by at most the rows of one writer. Rows with no writer all go to one part.
    if (unknown := rows["writer"].isna().mean()) > min(shares) / 2:
        return f"{unknown:.0%} of the rows have no writer"
    if (largest := rows["writer"].value_counts().max() / len(rows)) > min(shares) / 2:
        return f"one writer has {largest:.0%} of the rows"
    writers = pd.concat(rows.groupby(column)["writer"].nunique() for column in ("label", "source"))
    if sum(((1 - share) ** writers).sum() for share in shares) > _MOST_GAPS:
        return "some classes or sources have too few writers to be in every split or fold"
    return {"split": split}


def sources_to_split_by_writer(rows: pd.DataFrame, splits: SplitSummary, sources: Collection[str]) -> list[str]:
    """Return those of `sources` whose own setting `split_by` would give them a good split by writers.

    A source with an official split keeps it. A curated dataset may draw its own split, whatever its sources say.
    """
    if splits.curated:
        return []
    drawn = [source for source in sources if splits.sources[source].method in ("stratified", "by id")]
    own_rows = {source: rows[rows["source"] == source] for source in drawn}
    return [
        source
        for source, own in own_rows.items()
        if own["writer"].notna().all() and not isinstance(split_by_writer(own), str)
    ]
