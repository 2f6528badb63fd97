"""The Arrow schema of every table. `schemas/` holds them as text, and a test keeps the two alike."""

from collections.abc import Collection, Iterable
from pathlib import Path

import pyarrow as pa

from hasy_lake.lake.columns import COLUMNS, OPTIONAL, STATED, optional_among
from hasy_lake.lake.manifest import FORMAT_VERSION

_STATED = [(column.name, column.type) for column in STATED]


def _required(name: str, kind: pa.DataType) -> pa.Field:
    return pa.field(name, kind, nullable=False)


RAW = pa.schema(
    [
        _required("id", pa.string()),
        _required("origin", pa.string()),
        _required("label", pa.string()),
        ("split", pa.string()),
        ("fold", pa.int32()),
        *_STATED,
        _required("encoding", pa.string()),
        _required("data", pa.binary()),
        ("height", pa.int32()),
        ("width", pa.int32()),
        ("pixels", pa.binary()),
        ("columns", pa.string()),
    ]
)
"""The columns of a raw table whose source states no optional column. `raw_with` gives those of any other."""
REJECTS = pa.schema(
    [
        _required("origin", pa.string()),
        _required("outcome", pa.string()),
        _required("reason", pa.string()),
        ("data", pa.binary()),
    ]
)
FORMER_IDS = pa.schema([_required("id", pa.string()), _required("former_id", pa.string())])
"""A part of a private source's raw table. It has the id that each row's name would give, which corrections may use."""
VERIFICATION_PAIRS = pa.schema(
    [_required("id1", pa.string()), _required("id2", pa.string()), _required("is_same", pa.bool_())]
)
VERIFICATION_TRAIN = pa.schema([_required("id", pa.string())])
NORMALIZED = pa.schema(
    [
        _required("id", pa.string()),
        _required("source", pa.string()),
        _required("origin", pa.string()),
        _required("label", pa.int32()),
        ("official_split", pa.string()),
        ("official_fold", pa.int32()),
        *_STATED,
        _required("content_hash", pa.string()),
        _required("pixels", pa.binary()),
        ("columns", pa.string()),
    ]
)
LINE_WIDTH = _required("line_width", pa.int32())
"""The further column of a normalized table of lines, whose `pixels` are PNGs."""
SPLITS = pa.schema(
    [
        _required("id", pa.string()),
        _required("side", pa.string()),
        _required("duplicate_group", pa.string()),
        _required("copies", pa.int64()),
        _required("leaked", pa.bool_()),
    ]
)
CURATED = pa.schema([*SPLITS, _required("row", pa.int32()), _required("label", pa.int32())])
"""The split table of a curated dataset. Its carried columns follow these."""
PUBLISHED = pa.schema((column.name, column.type) for column in COLUMNS)

_ROW = [("id", pa.string()), ("source", pa.string()), ("side", pa.string()), ("label", pa.int32())]
_FLAGS = [("conflicting", pa.bool_()), ("leaked", pa.bool_()), ("across_sources", pa.bool_())]
_JUDGEMENT = [
    ("suggested", pa.int32()),
    ("probability", pa.float32()),
    ("label_probability", pa.float32()),
    ("doubt", pa.float64()),
]
GUESSES = pa.schema(
    [
        *_ROW,
        ("predicted", pa.int32()),
        ("top", pa.list_(pa.int32())),
        ("top_probabilities", pa.list_(pa.float32())),
        *_JUDGEMENT,
        ("unusual", pa.float32()),
    ]
)
"""A model's guesses for a dataset. Every class in them is one of the dataset's labels."""
FEATURES = pa.schema([("duplicate_group", pa.string()), ("features", pa.binary())])
"""The part beside the guesses that has each row's features, as little-endian numbers in half precision."""
PROJECTION = pa.schema([("mean", pa.float32()), ("components", pa.binary())])
"""The part that has each feature's mean, and its weight in each principal component in single precision."""
FINDINGS = {
    "duplicates": pa.schema([("duplicate_group", pa.string()), *_ROW, ("copies", pa.int64()), *_FLAGS]),
    "near-duplicates": pa.schema(
        [*((name + end, kind) for name, kind in _ROW for end in "12"), ("difference", pa.float64()), *_FLAGS]
    ),
    "writers": pa.schema([("writer", pa.string()), ("rows", pa.int64()), ("sides", pa.list_(pa.string()))]),
    "blank": pa.schema(_ROW),
    "suspects": pa.schema([("rank", pa.int64()), *_ROW, *_JUDGEMENT]),
}
"""The parts of an audit. Each is sorted by its first two columns."""
_LINE = [("id", pa.string()), ("source", pa.string()), ("side", pa.string()), ("text", pa.string())]
TEXT_FINDINGS = {
    "duplicates": pa.schema([("duplicate_group", pa.string()), *_LINE, ("copies", pa.int64()), *_FLAGS]),
    "writers": FINDINGS["writers"],
    "blank": pa.schema(_LINE),
    "misfits": pa.schema(
        [*_LINE, ("page", pa.string()), ("width", pa.int32()), ("expected_width", pa.int32()), ("shift", pa.int32())]
    ),
    "odd-characters": pa.schema([*_LINE, ("unseen", pa.string()), ("rare", pa.string())]),
    "characters": pa.schema(
        [
            *((name, pa.string()) for name in ("character", "code", "name")),
            ("count", pa.int64()),
            ("rows", pa.int64()),
            ("sides", pa.list_(pa.string())),
            ("unseen", pa.bool_()),
            ("rare", pa.bool_()),
        ]
    ),
}
"""The parts of the audit of a dataset of texts."""
FINDINGS_BY_TARGET = {"label": FINDINGS, "text": TEXT_FINDINGS}
"""The parts of an audit, by the column of the dataset's target."""


def _optional(names: Collection[str]) -> list[pa.Field]:
    return [pa.field(column.name, column.type) for column in optional_among(names)]


def raw_with(stated: Collection[str]) -> pa.Schema:
    """Return the schema of a raw table that has these optional columns. One that has `text` has no `label`."""
    return pa.schema([*(field for field in RAW if field.name != "label" or "text" not in stated), *_optional(stated)])


def normalized_with(stated: Collection[str]) -> pa.Schema:
    """Return the schema of a normalized table that has these optional columns."""
    return pa.schema([*NORMALIZED, *_optional(stated), *([LINE_WIDTH] if "text" in stated else [])])


ALL = {
    "optional-columns": pa.schema((column.name, column.type) for column in OPTIONAL),
    "raw": RAW,
    "rejects": REJECTS,
    "former-ids": FORMER_IDS,
    "verification-pairs": VERIFICATION_PAIRS,
    "verification-train": VERIFICATION_TRAIN,
    "raw-texts": raw_with(["text"]),
    "normalized": NORMALIZED,
    "normalized-texts": normalized_with(["text"]),
    "splits": SPLITS,
    "splits-curated": CURATED,
    "published": PUBLISHED,
    "guesses": GUESSES,
    "guesses-features": FEATURES,
    "guesses-projection": PROJECTION,
    **{f"audit-{part}": schema for part, schema in FINDINGS.items()},
    **{f"audit-of-texts-{part}": schema for part, schema in TEXT_FINDINGS.items()},
}


def in_order(assignments: Iterable[str]) -> list[str]:
    """Sort assignments as train, validation, test, or sort folds by their number. Each comes once."""
    fixed = {"train": 0, "validation": 1, "test": 2}
    return sorted(set(assignments), key=lambda name: fixed[name] if name in fixed else int(name.removeprefix("fold-")))


def as_text(schema: pa.Schema) -> str:
    """Write a schema as the files in `schemas/` have it."""
    return "".join(f"{field.name}: {field.type}{'' if field.nullable else ' not null'}\n" for field in schema)


if __name__ == "__main__":
    for table, table_schema in ALL.items():
        Path(f"schemas/v{FORMAT_VERSION}/{table}.txt").write_text(as_text(table_schema))
