"""One row's way through the lake: where it came from, what it looked like at each step, and what was found."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from hasy_lake.audit.corrections import bare_name, short_forms
from hasy_lake.errors import LakeError
from hasy_lake.imaging.gray import Pixels
from hasy_lake.lake import targets
from hasy_lake.lake.columns import columns_of
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import RawSummary
from hasy_lake.pipeline import results
from hasy_lake.records.encoded import Encoded

_DUPLICATES_SHOWN = 5
_SHOWN_ELSEWHERE = ("id", "source", "leaked", "suggested_by")
"""The published columns that other lines already show."""


@dataclass(frozen=True)
class Stage:
    """A row at one point on its way: its image there, and facts about it as pairs of a heading and a text."""

    title: str
    image: Pixels
    lines: list[tuple[str, str]]


def explain(lake: Lake, text: str) -> list[Stage]:
    """Return the row that `text` names as it was released, and then as it is in each dataset that has it."""
    id = _whole_id(lake, text)
    source = id.partition("/")[0]
    stages = [as_released(lake, id)]
    for name in lake.names_in("splits"):
        with suppress(LakeError):  # A dataset that is half-way through a rebuild is left out.
            rows = results.rows_of(lake, name)
            if source not in rows.splits.summary.sources:
                continue
            for row in rows.with_ids({id}, ["id", "source", rows.target.column, "duplicate_group", "pixels"]):
                [image] = rows.shape.images(pa.chunked_array([[row["pixels"]]], pa.binary()))
                stages.append(Stage(f"in {name}", image, list(_in_dataset(lake, name, row, rows.names))))
    return stages


def as_released(lake: Lake, id: str) -> Stage:
    """Return the row with this whole id as its source released it."""
    source = id.partition("/")[0]
    table = lake.raw(source).open()
    if (raw := next(table.rows_with("id", [id]), None)) is None:
        raise LakeError(f"`{source}` has been read anew, and no longer has this row", "Run `hasy-lake build`.")
    summary = table.summary
    stated = {
        "id": id,
        "origin": raw["origin"],
        "label": summary.classes.get(raw["label"], raw["label"]) if "label" in raw else None,
        **{name.replace("_", " "): raw[name] for name in summary.stated},
        "official split": raw["split"],
        "official fold": raw["fold"],
        "writer": raw["writer"],
    }
    image = Encoded(*(raw[name] for name in Encoded._fields if name in raw)).gray(summary.ink, "text" in raw)
    lines = [(heading, str(value)) for heading, value in stated.items() if value is not None]
    return Stage(f"{source}, as released", image, lines)


def _whole_id(lake: Lake, text: str) -> str:
    """Return the id of the one row that `text` names, whole or in a short form."""
    prefix = text.partition("/")[0]
    sources = lake.names_in("raw")
    tables = [lake.raw(source).find() for source in ([prefix] if prefix in sources else sources)]
    bare = bare_name(text)
    matches = []
    for table in filter(None, tables):
        for id, name in _ids_and_names(table):
            # `text in name` is quick, and spares most rows the making of their short forms.
            if (text in name and text in short_forms(name)) or name.partition("/")[2] == bare:
                matches.append(id)
    if text in matches:
        return text
    if len(matches) == 1:
        return matches[0]
    if matches:
        cause = f"`{text}` fits {len(matches):,} rows, such as {matches[0]} and {matches[1]}"
        raise LakeError(cause, "Give the whole id.")
    raise LakeError(f"no row has the id `{text}`", "Take one from a dataset's `id` column, after `hasy-lake build`.")


def _ids_and_names(raw: Snapshot[RawSummary]) -> Iterator[tuple[str, str]]:
    """Yield each row's id with each name that finds it: the id itself, and for a private row its former id too."""
    for shard in raw.manifest.part():
        yield from ((id, id) for id in raw.read(shard, ["id"])["id"].to_pylist())
    for shard in raw.manifest.part("former-ids"):
        yield from zip(*raw.read(shard, ["id", "former_id"]).to_pydict().values(), strict=True)


def _in_dataset(lake: Lake, dataset: str, row: dict[str, Any], names: list[str]) -> Iterator[tuple[str, str]]:
    """Yield the lines about a row in one dataset, whose labels have these `names`."""
    yield ("label", f"{names[row['label']]} (number {row['label']})") if "label" in row else ("text", row["text"])
    yield from _split_lines(lake, dataset, row)
    yield from _published_lines(lake, dataset, row)
    yield from _audit_lines(lake, dataset, row["id"], names)
    yield from _guess_lines(lake, dataset, row["id"], names)


def _split_lines(lake: Lake, dataset: str, row: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield a row's split, whether it is leaked, and its exact copies."""
    if (splits := lake.splits(dataset).find()) is None:
        return
    for flags in splits.rows_with("id", [row["id"]], source=row["source"]):
        yield "split", flags["side"]
        yield "leaked", "yes" if flags["leaked"] else "no"
        yield "exact copies", f"{flags['copies'] - 1:,}"
    group = splits.rows_with("duplicate_group", [row["duplicate_group"]])
    copies = [copy for copy in group if copy["id"] != row["id"]]
    for copy in copies[:_DUPLICATES_SHOWN]:
        yield "same image", f"{copy['id']} ({copy['side']})"


def _published_lines(lake: Lake, dataset: str, row: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield a row's further published columns and its correction, if this build of the dataset is published."""
    if (published := results.published_of(lake, dataset)) is None:
        return
    target = targets.of(published.summary.spec, published.summary.names)
    for values in published.rows_with("id", [row["id"]], source=row["source"]):
        for column in columns_of(published.summary):
            is_shown = column.optional or column.name in _SHOWN_ELSEWHERE or column.name == f"suggested_{target.column}"
            if column.feature == "Value" and not is_shown and values[column.name] is not None:
                yield column.name, str(values[column.name])
        if values.get("suggested_by") is not None:
            suggested = pa.table({target.column: [values[f"suggested_{target.column}"]]})
            yield "correction", f"{target.names_of(suggested)[0]}, by {values['suggested_by']}"


def _audit_lines(lake: Lake, dataset: str, id: str, names: list[str]) -> Iterator[tuple[str, str]]:
    """Yield what the dataset's audit found about a row."""
    if (audit := results.audit_of(lake, dataset)) is None:
        if lake.audit(dataset).find():
            yield "audit", "it is of an earlier build"
        return
    if any(duplicate["conflicting"] for duplicate in audit.rows_with("id", [id], "duplicates")):
        yield "conflict", f"a copy has another {audit.summary.target_column}"
    for this_end, other_end in (("id1", "id2"), ("id2", "id1")):
        for pair in audit.rows_with(this_end, [id], "near-duplicates"):
            yield "near-duplicate", f"{pair[other_end]} ({pair['difference']:.1%} apart)"
    for _ in audit.rows_with("id", [id], "blank"):
        yield "blank", "yes"
    for misfit in audit.rows_with("id", [id], "misfits"):
        yield "misfit", f"it is {misfit['width']:,} pixels wide, and its text should take {misfit['expected_width']:,}"
        if misfit["shift"]:
            yield "shift", f"{misfit['shift']:+}: it is in a run of lines that fit the texts so many lines away"
    for odd in audit.rows_with("id", [id], "odd-characters"):
        for kind in ("unseen", "rare"):
            if odd[kind]:
                yield f"{kind} characters", ", ".join(f"{each!r} (U+{ord(each):04X})" for each in odd[kind])
    for suspect in audit.rows_with("id", [id], "suspects"):
        if suspect["rank"] <= audit.summary.doubted:
            guess = f"{names[suspect['suggested']]} ({suspect['probability']:.0%}; suspect number {suspect['rank']:,})"
            yield "a model suggests", guess


def _guess_lines(lake: Lake, dataset: str, id: str, names: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each model's first guess for a row, and its doubt of the label."""
    for guesses in results.guesses_of(lake, dataset):
        for row in guesses.table.rows_with("id", [id]):
            if row["predicted"] is not None:
                probability = f" ({row['top_probabilities'][0]:.0%})" if row["top_probabilities"] else ""
                doubt = "the label is not judged" if row["doubt"] is None else f"doubt {row['doubt']:.3f}"
                yield f"guess of {guesses.summary.model}", f"{names[row['predicted']]}{probability}; {doubt}"
