"""Croissant 1.0 metadata, with paths that are relative to the repository."""

import json
from collections.abc import Sequence
from typing import Any

from hasy_lake.catalog import licenses
from hasy_lake.hub import card
from hasy_lake.lake import schemas
from hasy_lake.lake.columns import columns_of
from hasy_lake.lake.manifest import Shard, digest
from hasy_lake.lake.summaries import PublishedSummary

_TERMS = [
    *("citeAs", "column", "extract", "field", "fileProperty", "fileObject", "fileSet", "format", "includes"),
    *("isLiveDataset", "jsonPath", "key", "md5", "parentField", "path", "recordSet", "references", "regex"),
    *("repeated", "replace", "separator", "source", "subField", "transform"),
]
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _TERMS},
}
_TYPES = {"string": "sc:Text", "int32": "sc:Integer", "int64": "sc:Integer", "bool": "sc:Boolean", "double": "sc:Float"}

Node = dict[str, Any]
"""One object of the JSON-LD document."""


def render(summary: PublishedSummary, shards: Sequence[Shard]) -> str:
    """Return the text of a dataset's croissant.json."""
    parts = list(dict.fromkeys(shard.part for shard in shards))
    abouts = [source.about for source in summary.sources.values()]
    addresses = (licenses.address(about.terms.license) or about.terms.summary for about in abouts)
    credits = dict.fromkeys(about.credit for about in abouts if about.credit)
    citations = [summary.spec.citation, *(source.about.citation for source in summary.sources.values())]
    document = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": summary.name,
        "alternateName": summary.spec.title,
        "description": f"{card.introduction(summary)} README.md has each source's terms and credit.",
        "license": list(dict.fromkeys(addresses)),
        "url": url_of(summary),
        "creator": [{"@type": "sc:Organization", "name": credit} for credit in credits],
        "datePublished": _date_of(summary),
        "citeAs": "\n".join(dict.fromkeys(filter(None, citations))) or None,
        "identifier": f"sha256:{digest(shards)}",
        "distribution": [_file_set(part, shards) for part in parts],
        "recordSet": [
            *([_label_record_set(summary)] if summary.names else []),
            *(_image_record_set(summary) if part == "rows" else _verification_record_set(part) for part in parts),
        ],
    }
    return json.dumps({key: value for key, value in document.items() if value}, indent=1) + "\n"


def url_of(summary: PublishedSummary) -> str | None:
    """Return the dataset's home on the web, if it has one.

    A source's homepage stands for the dataset only if all of its sources have that homepage.
    """
    if summary.spec.homepage:
        return summary.spec.homepage
    if summary.spec.repo:
        return f"https://huggingface.co/datasets/{summary.spec.repo}"
    homepages = {source.about.homepage for source in summary.sources.values()}
    return homepages.pop() if len(homepages) == 1 else None


def lacking(summary: PublishedSummary) -> dict[str, str]:
    """Return the properties that Croissant requires and nothing states, each with the setting that would give it."""
    under_dataset = f"under `datasets.{summary.name}`"
    advice = {}
    if not url_of(summary):
        advice["url"] = f"`repo: USER/NAME` or `homepage: ADDRESS` {under_dataset}"
    if not any(source.about.credit for source in summary.sources.values()):
        advice["creator"] = f"`credit: WHO MADE IT` under `sources.{next(iter(summary.sources))}`"
    if not _date_of(summary):
        advice["datePublished"] = f"`date: YYYY-MM-DD` {under_dataset}"
    return advice


def _date_of(summary: PublishedSummary) -> str | None:
    """Return the dataset's own date, or else its newest source's if they all have one.

    The day of the build is not used, because it would change the published bytes.
    """
    dates = [source.about.date for source in summary.sources.values()]
    return summary.spec.date or (max(filter(None, dates)) if all(dates) else None)


def _file_set(part: str, shards: Sequence[Shard]) -> Node:
    paths = [shard.path for shard in shards if shard.part == part]
    return _node("FileSet", f"{part}-files", encodingFormat="application/x-parquet", includes=paths)


def _label_record_set(summary: PublishedSummary) -> Node:
    return _node(
        "RecordSet",
        "labels",
        description="The name of each label.",
        key={"@id": "labels/label"},
        field=[
            _node("Field", "labels/label", dataType="sc:Integer"),
            _node("Field", "labels/name", dataType="sc:Text"),
        ],
        data=[{"labels/label": label, "labels/name": name} for label, name in enumerate(summary.names)],
    )


def _image_record_set(summary: PublishedSummary) -> Node:
    fields = {}
    for column in columns_of(summary):
        if column.feature != "List":
            fields[column.name] = _column_field("rows", column.name, str(column.type))
        elif (item := str(column.type.value_type)) in _TYPES:
            fields[column.name] = _column_field("rows", column.name, item) | {"repeated": True}
        else:  # Croissant 1.0 has no type for a list of lists.
            continue
        fields[column.name]["description"] = column.meaning
    # No column holds the split, so it is read from a file's name, such as `train-00000-DIGEST.parquet`.
    from_name = {"extract": {"fileProperty": "filename"}, "transform": {"regex": r"^(.+)-\d+-[0-9a-f]+\.parquet$"}}
    split = _node(
        "Field",
        "rows/split",
        description="The row's split, or the fold in whose test set it is.",
        dataType="sc:Text",
        source={"fileSet": {"@id": "rows-files"}, **from_name},
    )
    return _node("RecordSet", "rows", description="Every image, once.", field=[*fields.values(), split])


def _verification_record_set(part: str) -> Node:
    schema = schemas.ALL.get(part, schemas.VERIFICATION_PAIRS)
    fields = [_column_field(part, field.name, str(field.type)) for field in schema]
    return _node("RecordSet", part, description="A table of the verification task, by the ids of rows.", field=fields)


def _column_field(part: str, name: str, arrow_type: str) -> Node:
    """Return the field that reads one column of a part's files. A column of no plain type is the image."""
    source = {"fileSet": {"@id": f"{part}-files"}, "extract": {"column": name}}
    kind = _TYPES.get(arrow_type, "sc:ImageObject")
    if arrow_type not in _TYPES:
        source["transform"] = {"jsonPath": "bytes"}
    return _node("Field", f"{part}/{name}", dataType=kind, source=source)


def _node(kind: str, id: str, **properties: Any) -> Node:
    return {"@type": f"cr:{kind}", "@id": id, "name": id.rpartition("/")[2], **properties}
