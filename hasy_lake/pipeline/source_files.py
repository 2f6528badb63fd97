"""Which files belong to a source, and which of its readers they fit. The ids of its rows follow from this."""

from pathlib import Path

from hasy_lake.archives.members import Part
from hasy_lake.archives.parts import parts_of
from hasy_lake.catalog.resolve import Source
from hasy_lake.errors import LakeError
from hasy_lake.formats.base.globs import matches
from hasy_lake.formats.base.reader import Reader
from hasy_lake.lake.paths import Lake
from hasy_lake.pipeline.files import Files
from hasy_lake.pipeline.project import readers
from hasy_lake.sources.layouts import choose_reader, paths_in
from hasy_lake.storage import Location


def sample_files(source: Source, lake: Lake) -> Files:
    """Return the files under the source's `path`, or its downloads if it has no `path`."""
    memory = lake.remembered_hashes(source.name)
    if source.path is None:
        names = tuple(file.name for file in source.downloads)
        return Files(lake.downloads(source.name).folder, f"Run `hasy-lake fetch {source.name}`.", names, memory)
    if f"{lake.root}/".startswith(f"{source.path}/"):
        raise LakeError("the lake lies inside this folder", "Move the data to a folder of its own.", str(source.path))
    return Files(source.path, "Correct `path`; it starts at the params file.", memory=memory)


def label_files(source: Source) -> Files | None:
    """Return the files that `writers` or `labels.table` names, if they lie outside the source's `path`."""
    reader = readers(source)[0]
    if reader.writers_path:
        place = Location.parse(reader.writers_path, source.folder)
        return None if _is_inside(place, source) else Files(place, "Correct `writers`; it starts at the params file.")
    if reader.label_table is not None:
        return _tables_outside(reader.label_table, source)
    return None


def label_model(source: Source) -> Location | None:
    """Return the folder of the model that `labels.model` names, if the source has one."""
    typed = readers(source)[0].label_model
    return None if typed is None else Location.parse(typed, source.folder)


def _tables_outside(glob: str, source: Source) -> Files | None:
    """Find label tables outside `path`. The glob starts at the params file, but `../X` is tried from `path` first."""
    places = [Location.parse(glob, source.folder)]
    if source.path and not source.path.bucket and glob.startswith("../"):
        places.insert(0, Location.parse(glob, Path(source.path.path)))
    for place in places:
        if not _is_inside(place, source) and (names := _file_names(place)):
            return Files(place.parent, "Correct `labels.table`.", tuple(names))
    return None


def _is_inside(place: Location, source: Source) -> bool:
    return f"{place}/".startswith(f"{source.path}/")


def _file_names(place: Location) -> list[str]:
    """Return the name of the file at `place`, or else the names of the local files that it fits as a glob."""
    if place.size() is not None:
        return [place.name]
    if place.bucket:
        return []
    return sorted(file.name for file in Path(place.parent.path).glob(place.name) if file.is_file())


def parts(files: Files) -> list[Part]:
    """Divide the files into parts, each of which one task can read."""
    return parts_of(files.folder, files.listing, alone=files.is_one or len(files.only or ()) == 1)


def open_source(source: Source, files: Files, labels: Files | None) -> tuple[Reader, list[Part]]:
    """Return the reader for the layout that the files have, and the parts that tasks will read."""
    source_parts = parts(files)
    layouts = readers(source)
    table = layouts[0].label_table
    if labels and not table:
        source_parts += parts(labels)
    # A table inside `path` takes precedence over one of the same name outside it.
    elif labels and table and not any(matches(table, path) for path in paths_in(source_parts, layouts[0])):
        source_parts += parts(labels)
        layouts = [layouts[0].with_label_table(table.rpartition("/")[2])]
    return choose_reader(layouts, source_parts), source_parts
