"""Which files belong to a source, and which of its readers they fit. The ids of its rows follow from this."""

from pathlib import Path

from hasy_lake.archives.members import Part, parts_of
from hasy_lake.catalog.resolve import Source
from hasy_lake.errors import LakeError
from hasy_lake.formats.base.reader import Reader, choose, matches
from hasy_lake.lake.paths import Lake
from hasy_lake.pipeline.files import Files
from hasy_lake.pipeline.project import readers
from hasy_lake.storage import Location


def sample_files(source: Source, lake: Lake) -> Files:
    """Return the files under the source's `path`, or its downloads if it has no `path`."""
    if source.path is None:
        names = tuple(file.name for file in source.downloads)
        return Files(lake.downloads(source.name).folder, f"Run `hasy-lake fetch {source.name}`.", names)
    if f"{lake.root}/".startswith(f"{source.path}/"):
        raise LakeError("the lake lies inside this folder", "Move the data to a folder of its own.", str(source.path))
    return Files(source.path, "Correct `path`; it starts at the params file.")


def label_files(source: Source) -> Files | None:
    """Return what `writers` or `labels.table` names outside `path`. A table is sought from the params or `path`."""
    if writers := getattr(reader := readers(source)[0], "writers", None):
        place = Location.parse(writers, source.folder)
        is_inside = f"{place}/".startswith(f"{source.path}/")
        return None if is_inside else Files(place, "Correct `writers`; it starts at the params file.")
    if (pattern := _table_of(reader)) is None:
        return None
    places = [Location.parse(pattern, source.folder)]
    if source.path and not source.path.bucket and pattern.startswith("../"):
        places.insert(0, Location.parse(pattern, Path(source.path.path)))
    for place in places:
        if not f"{place}/".startswith(f"{source.path}/"):
            names = [place.name] if place.size() is not None else []
            if not (names or place.bucket):
                names = sorted(file.name for file in Path(place.parent.path).glob(place.name) if file.is_file())
            if names:
                return Files(place.parent, "Correct `labels.table`.", tuple(names))
    return None


def parts(files: Files) -> list[Part]:
    return parts_of(files.folder, files.listing, alone=files.is_one or len(files.only or ()) == 1)


def open_source(source: Source, files: Files, labels: Files | None) -> tuple[Reader, list[Part]]:
    """Return the reader for the layout that the files have, and the parts that tasks will read."""
    found, layouts = parts(files), readers(source)
    first, pattern = layouts[0], _table_of(layouts[0]) or ""
    if labels and not pattern:
        found += parts(labels)
    elif labels and not any(matches(pattern, path) for path in first.paths(found)):  # One inside `path` comes first.
        outside = first.labels.model_copy(update={"table": pattern.rpartition("/")[2]})  # type: ignore[attr-defined]
        found, layouts = found + parts(labels), [first.model_copy(update={"labels": outside})]
    return choose(layouts, found), found


def _table_of(reader: Reader) -> str | None:
    return getattr(getattr(reader, "labels", None), "table", None)
