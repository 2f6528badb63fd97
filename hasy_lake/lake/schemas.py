"""The Arrow schema of every table. `schemas/` holds them as text, and a test keeps the two alike."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa

FORMAT_VERSION = 1


def _required(name: str, kind: pa.DataType) -> pa.Field:
    return pa.field(name, kind, nullable=False)


RAW = pa.schema(
    [
        _required("id", pa.string()),
        _required("origin", pa.string()),
        _required("label", pa.string()),
        ("split", pa.string()),
        ("fold", pa.int32()),
        ("writer", pa.string()),
        _required("encoding", pa.string()),
        _required("data", pa.binary()),
        ("height", pa.int32()),
        ("width", pa.int32()),
    ]
)
REJECTS = pa.schema(
    [
        _required("origin", pa.string()),
        _required("outcome", pa.string()),
        _required("reason", pa.string()),
        ("data", pa.binary()),
    ]
)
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
        ("writer", pa.string()),
        _required("content_hash", pa.string()),
        _required("pixels", pa.binary()),
    ]
)
SPLITS = pa.schema(
    [
        _required("id", pa.string()),
        _required("side", pa.string()),
        _required("duplicate_group", pa.string()),
        _required("copies", pa.int64()),
        _required("leaked", pa.bool_()),
    ]
)
PUBLISHED = pa.schema(
    [
        ("id", pa.string()),
        ("image", pa.struct([("bytes", pa.binary()), ("path", pa.string())])),
        ("label", pa.int64()),
        ("symbol_id", pa.int32()),
        ("fold", pa.int32()),
        ("digit", pa.int32()),
        ("language", pa.string()),
        ("source", pa.string()),
        ("origin", pa.string()),
        ("writer", pa.string()),
        ("duplicate_group", pa.string()),
        ("leaked", pa.bool_()),
        ("suggested_label", pa.int64()),
        ("suggested_by", pa.string()),
    ]
)
"""A dataset has `symbol_id`, `fold`, `digit`, `language` and the suggestions only where they mean something."""

_ROW = [("id", pa.string()), ("source", pa.string()), ("side", pa.string()), ("label", pa.int32())]
_ACROSS = [("conflicting", pa.bool_()), ("leaked", pa.bool_()), ("across_sources", pa.bool_())]
FINDINGS = {
    "duplicates": pa.schema([("duplicate_group", pa.string()), *_ROW, ("copies", pa.int64()), *_ACROSS]),
    "near-duplicates": pa.schema(
        [*((name + end, kind) for name, kind in _ROW for end in "12"), ("difference", pa.float64()), *_ACROSS]
    ),
    "writers": pa.schema([("writer", pa.string()), ("rows", pa.int64()), ("sides", pa.list_(pa.string()))]),
    "blank": pa.schema(_ROW),
    "suspects": pa.schema(
        [
            ("rank", pa.int64()),
            *_ROW,
            ("suggested", pa.int32()),
            ("probability", pa.float32()),
            ("label_probability", pa.float32()),
        ]
    ),
}
"""The parts of an audit. Each is sorted by its first two columns."""

ALL = {
    "raw": RAW,
    "rejects": REJECTS,
    "verification-pairs": VERIFICATION_PAIRS,
    "verification-train": VERIFICATION_TRAIN,
    "normalized": NORMALIZED,
    "splits": SPLITS,
    "published": PUBLISHED,
    **{f"audit-{part}": schema for part, schema in FINDINGS.items()},
}


def in_order(sides: Iterable[str]) -> list[str]:
    """train, validation, test; or the folds by number."""
    fixed = {"train": 0, "validation": 1, "test": 2}
    return sorted(set(sides), key=lambda side: fixed[side] if side in fixed else int(side.removeprefix("fold-")))


def as_text(schema: pa.Schema) -> str:
    return "".join(f"{field.name}: {field.type}{'' if field.nullable else ' not null'}\n" for field in schema)


if __name__ == "__main__":
    for table, table_schema in ALL.items():
        Path(f"schemas/v{FORMAT_VERSION}/{table}.txt").write_text(as_text(table_schema))
