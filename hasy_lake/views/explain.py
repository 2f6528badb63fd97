"""One row's way through the lake: where it came from, what it looked like at each step, and what was found."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from hasy_lake.audit.corrections import bare_name, short_forms
from hasy_lake.errors import LakeError
from hasy_lake.imaging.gray import Pixels
from hasy_lake.lake.columns import columns_of
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import RawSummary
from hasy_lake.pipeline import results
from hasy_lake.records.encoded import Encoded

_DUPLICATES_SHOWN = 5
_TOLD = ("id", "source", "leaked", "suggested_by")


@dataclass(frozen=True)
class Stage:
    title: str
    image: Pixels
    lines: list[tuple[str, str]]


def explain(lake: Lake, text: str) -> list[Stage]:
    """The row as it was released, and then in each dataset that has it."""
    id = _whole_id(lake, text)
    source = id.partition("/")[0]
    table = lake.raw(source).open()
    raw, read = next(table.rows_with("id", [id])), table.summary
    stated = {
        "id": id,
        "origin": raw["origin"],
        "label": read.classes.get(raw["label"], raw["label"]),
        "official split": raw["split"],
        "official fold": raw["fold"],
        "writer": raw["writer"],
    }
    image = Encoded(*(raw[name] for name in Encoded._fields if name in raw)).gray(read.ink)
    stages = [Stage(f"{source}, as released", image, [(k, str(v)) for k, v in stated.items() if v is not None])]
    for name in lake.names_in("splits"):
        with suppress(LakeError):  # It is half-way through a rebuild.
            rows = results.rows_of(lake, name)
            wanted = ["id", "source", "label", "duplicate_group", "pixels"]
            for row in rows.with_ids({id}, wanted) if source in rows.splits.summary.sources else ():
                image = np.frombuffer(row["pixels"], np.uint8).reshape(rows.normalized.summary.size, -1)
                stages.append(Stage(f"in {name}", image, list(_in_dataset(lake, name, row, rows.names))))
    return stages


def _whole_id(lake: Lake, text: str) -> str:
    named, sources = text.partition("/")[0], lake.names_in("raw")
    tables = [lake.raw(name).find() for name in ([named] if named in sources else sources)]
    names, bare = (pair for table in tables if table for pair in _ids_and_names(table)), bare_name(text)
    found = [id for id, name in names if (text in name and text in short_forms(name)) or name.partition("/")[2] == bare]
    if text in found or len(found) == 1:
        return text if text in found else found[0]
    if found:
        raise LakeError(f"`{text}` fits {len(found):,} rows, such as {found[0]} and {found[1]}", "Give the whole id.")
    raise LakeError(f"no row has the id `{text}`", "Take one from a dataset's `id` column, after `hasy-lake build`.")


def _ids_and_names(raw: Snapshot[RawSummary]) -> Iterator[tuple[str, str]]:
    """Each row's id with a name that finds it: the id itself, and for a private row its former id too."""
    for shard in raw.manifest.part():
        yield from ((id, id) for id in raw.read(shard, ["id"])["id"].to_pylist())
    for shard in raw.manifest.part("former-ids"):
        yield from zip(*raw.read(shard, ["id", "former_id"]).to_pydict().values(), strict=True)


def _in_dataset(lake: Lake, name: str, row: dict[str, Any], names: list[str]) -> Iterator[tuple[str, str]]:
    id, source = row["id"], row["source"]
    yield "label", f"{names[row['label']]} (number {row['label']})"
    if splits := lake.splits(name).find():
        for flags in splits.rows_with("id", [id], source=source):
            yield from (("split", flags["side"]), ("leaked", "yes" if flags["leaked"] else "no"))
            yield "exact copies", f"{flags['copies'] - 1:,}"
        others = [other for other in splits.rows_with("duplicate_group", [row["duplicate_group"]]) if other["id"] != id]
        yield from (("same image", f"{other['id']} ({other['side']})") for other in others[:_DUPLICATES_SHOWN])
    if published := results.published_of(lake, name):
        for shown in published.rows_with("id", [id], source=source):
            plain = (c.name for c in columns_of(published.summary) if c.feature == "Value" and c.name not in _TOLD)
            yield from ((column, str(shown[column])) for column in plain if shown[column] is not None)
            if (label := shown.get("suggested_label")) is not None:
                yield "correction", f"{published.summary.names[label]}, by {shown['suggested_by']}"
    if (audit := results.audit_of(lake, name)) is None:
        if lake.audit(name).find():
            yield "audit", "it is of an earlier build"
    else:
        if any(found["conflicting"] for found in audit.rows_with("id", [id], "duplicates")):
            yield "conflict", "a copy has another label"
        for own, other in ("12", "21"):
            for pair in audit.rows_with(f"id{own}", [id], "near-duplicates"):
                yield "near-duplicate", f"{pair[f'id{other}']} ({pair['difference']:.1%} apart)"
        yield from (("blank", "yes") for _ in audit.rows_with("id", [id], "blank"))
        for found in audit.rows_with("id", [id], "suspects"):
            guess = f"{names[found['suggested']]} ({found['probability']:.0%}; suspect number {found['rank']:,})"
            yield "a model suggests", guess
