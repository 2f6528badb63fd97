"""The published columns, described so that `datasets` gives images and class names with no code of ours."""

import json

import pyarrow as pa
import pyarrow.compute as pc

from hasy_lake.lake import schemas
from hasy_lake.lake.facts import PublishedFacts

MEANINGS = {
    "id": "The source, then the sample's name in it. It stays the same when sources are added.",
    "image": "8-bit gray, stored as PNG.",
    "label": "The class.",
    "symbol_id": "The symbol's number in `symbols.csv`.",
    "fold": "The fold in whose test set the row is.",
    "digit": "0 to 9.",
    "language": "The language of the row's source.",
    "source": "The collection that the row came from.",
    "origin": "Its file, member and `#row` there; a hash where names may describe a person.",
    "writer": "An opaque name for the writer, where one is known.",
    "duplicate_group": "A hash of the pixels, shared by rows with identical images.",
    "leaked": "Whether an identical image is in another split or fold.",
    "suggested_label": "For a row in a list of corrections, the class that the list gives it. `label` stays official.",
    "suggested_by": "Who made that list.",
}


def columns(facts: PublishedFacts) -> list[str]:
    present = {
        "symbol_id": facts.spec.labels == "symbols",
        "fold": bool(facts.spec.folds),
        "digit": facts.spec.labels == "language-digit",
        "language": facts.spec.labels == "language-digit",
        "suggested_label": bool(facts.corrections),
        "suggested_by": bool(facts.corrections),
    }
    return [name for name in schemas.PUBLISHED.names if present.get(name, True)]


def schema(facts: PublishedFacts) -> pa.Schema:
    """Features go in the Parquet alone. A second copy in the card would silently win if the two ever differed."""
    fields = [schemas.PUBLISHED.field(name) for name in columns(facts)]
    features: dict[str, object] = {field.name: {"dtype": str(field.type), "_type": "Value"} for field in fields}
    features |= {"image": {"_type": "Image"}}
    features |= {name: {"names": facts.names, "_type": "ClassLabel"} for name in features if name.endswith("label")}
    return pa.schema(fields, {"huggingface": json.dumps({"info": {"features": features}})})


def in_release_order(rows: pa.Table) -> pa.Table:
    """By id, the shorter first, so that row 99999 comes before row 100000."""
    keys = pa.table({"length": pc.binary_length(rows["id"]), "id": rows["id"]})
    return rows.take(pc.sort_indices(keys, [("length", "ascending"), ("id", "ascending")]))
