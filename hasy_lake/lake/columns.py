"""Each published column, declared once. Schemas, features, the card, Croissant, `diff` and `explain` follow from it."""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Literal

import pyarrow as pa

from hasy_lake.lake import targets
from hasy_lake.lake.summaries import PublishedSummary


@dataclass(frozen=True)
class Column:
    """A column of a published dataset.

    `meaning` is what the card says of it, and `feature` is its type in `datasets`.
    """

    name: str
    type: pa.DataType
    meaning: str
    feature: Literal["Value", "Image", "ClassLabel", "List"] = "Value"
    when: Callable[[PublishedSummary], object] = lambda _: True
    """A test of whether a dataset has this column. A dataset that lists the column as `carried` has it in any case."""
    stated: bool = False
    """Whether sources state the value, in the `Record` field of this name. Raw and normalized rows then store it."""
    optional: bool = False
    """Whether only some formats state it. A table then has the column if its summary lists it as `stated`."""
    target: Literal["label", "text"] | None = None
    """The target that a dataset must have to have this column, if it cannot have either."""


def _is_mix(dataset: PublishedSummary) -> bool:
    return dataset.spec.labels == "language-digit"


def _has_strokes(dataset: PublishedSummary) -> bool:
    return "strokes" in dataset.spec.keep


def _only_if_carried(_: PublishedSummary) -> bool:
    return False


def _optional(name: str, kind: pa.DataType, meaning: str) -> Column:
    feature: Literal["List", "Value"] = "List" if pa.types.is_list(kind) else "Value"
    return Column(name, kind, meaning, feature, lambda dataset: name in dataset.stated, optional=True)


_BOX = pa.list_(pa.int32())
_IMAGE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])
STROKES = pa.list_(pa.list_(pa.struct([(name, pa.float64()) for name in "xyt"])))
COLUMNS = (
    Column("id", pa.string(), "The source, then the sample's name in it. It stays the same when sources are added."),
    Column("image", _IMAGE, "8-bit gray, stored as PNG.", "Image"),
    Column("label", pa.int64(), "The class.", "ClassLabel", target="label"),
    _optional("text", pa.string(), "The transcription, in Unicode's NFC and in the order in which it is read."),
    Column("symbol_id", pa.int32(), "Its number in `symbols.csv`, if any.", when=lambda d: d.spec.labels == "symbols"),
    Column("unicode", pa.string(), "The symbol as a character, where one is known.", when=_only_if_carried),
    Column("package", pa.string(), "The LaTeX package that defines it, where one is needed.", when=_only_if_carried),
    Column("fold", pa.int32(), "The fold in whose test set the row is.", when=lambda d: d.spec.folds),
    Column("digit", pa.int32(), "0 to 9.", when=_is_mix),
    Column("language", pa.string(), "The language of the row's source.", when=_is_mix),
    Column("source", pa.string(), "The collection that the row came from."),
    Column("origin", pa.string(), "Its file, member and `#row` there; a hash where names may describe a person."),
    Column("writer", pa.string(), "An opaque name for the writer, where one is known.", stated=True),
    _optional("page", pa.string(), "The source, then the page that the sample was cut from."),
    _optional("box", _BOX, "The sample's left, top, right and bottom on that page, in the scan's pixels."),
    _optional("region_type", pa.string(), "The kind of region that it lies in, as the source names it."),
    _optional("reading_order", pa.int32(), "Its place in the reading order of its page, counted from 0."),
    Column("duplicate_group", pa.string(), "A hash of the pixels, shared by rows with identical images."),
    Column("leaked", pa.bool_(), "Whether an identical image is in another split or fold."),
    Column(
        "suggested_label",
        pa.int64(),
        "For a row in a list of corrections, the class that the list gives it. `label` stays official.",
        "ClassLabel",
        when=lambda d: d.corrections,
        target="label",
    ),
    Column(
        "suggested_text",
        pa.string(),
        "For a row in a list of corrections, the text that the list gives it. `text` stays as it was released.",
        when=lambda d: d.corrections,
        target="text",
    ),
    Column("suggested_by", pa.string(), "Who made that list.", when=lambda d: d.corrections),
    Column(
        "given_label", pa.int64(), "The class before corrections, if it is one here.", "ClassLabel", _only_if_carried
    ),
    Column("given_text", pa.string(), "The text before corrections.", when=_only_if_carried, target="text"),
    Column("original", _IMAGE, "The image as it was released.", "Image", lambda d: "original" in d.spec.keep),
    Column("strokes", STROKES, "Lists of points with `x`, `y` and `t`, in the source's units.", "List", _has_strokes),
    Column(
        "full_size",
        pa.float64(),
        "The extent from which these strokes would fill the image.",
        when=_has_strokes,
        target="label",
    ),
)
STATED = [column for column in COLUMNS if column.stated]
OPTIONAL = [column for column in COLUMNS if column.optional]

LABEL_PROBABILITY, LABEL_REVIEWED = "label_probability", "label_reviewed"
_OF_MODEL_LABELS = {
    LABEL_PROBABILITY: "If a model labelled the row, the probability that it gave to that label, before corrections.",
    LABEL_REVIEWED: "Whether a file of corrections names the row, to keep its label or to change it.",
}
"""The columns that come with a model's labels. They are carried like a table's, which may have the same names."""


def optional_among(names: Collection[str]) -> list[Column]:
    """Return the optional columns that have these names, in the order in which tables have them."""
    return [column for column in OPTIONAL if column.name in names]


def arrow_type(name: str) -> pa.DataType:
    """Return the type that a summary names for a carried column."""
    return _BOX if name == str(_BOX) else pa.type_for_alias(name)


def columns_of(dataset: PublishedSummary) -> list[Column]:
    """List the columns that a dataset publishes, followed by those that it carries over from its sources' tables."""
    possible = [column for column in COLUMNS if column.target in (None, targets.of(dataset.spec).column)]
    # A source's own table may have a column with the name of an optional one, and with another meaning.
    known = [c for c in possible if c.when(dataset) or (c.name in dataset.carried and not c.optional)]
    known_names = {column.name for column in known}
    meanings = _OF_MODEL_LABELS if any(source.labelled_by for source in dataset.sources.values()) else {}
    from_sources = [
        Column(name, arrow_type(kind), meanings.get(name, "From the source's own table."))
        for name, kind in dataset.carried.items()
        if name not in known_names
    ]
    return known + from_sources


def schema_of(dataset: PublishedSummary) -> pa.Schema:
    """Return the Arrow schema of a dataset's shards, with the features of `datasets` in its metadata.

    The features go into the Parquet files alone. A second copy in the card would silently win if the two ever differed.
    """

    def feature(column: Column) -> dict[str, object]:
        details = {
            "Value": {"dtype": str(column.type).replace("double", "float64")},
            "ClassLabel": {"names": dataset.names},
            "Image": {},
        }
        return {**details[column.feature], "_type": column.feature}  # type: ignore[dict-item]

    columns = columns_of(dataset)
    # Versions of `datasets` name a list's feature differently. Each works it out from the Arrow type.
    described = {"info": {"features": {c.name: feature(c) for c in columns if c.feature != "List"}}}
    return pa.schema([(column.name, column.type) for column in columns], {"huggingface": json.dumps(described)})
