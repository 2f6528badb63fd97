"""The warning for annotations that lie unread beside images, each of which is then taken whole for one sample."""

from collections.abc import Iterator
from statistics import median

from hasy_lake.catalog.resolve import Source
from hasy_lake.errors import DataWarning
from hasy_lake.formats.base.reader import Reader
from hasy_lake.sources import kinds
from hasy_lake.sources.counts import SourceCounts
from hasy_lake.sources.kinds import FileKind
from hasy_lake.sources.unread import UnreadFiles


def annotation_warnings(counts: SourceCounts, reader: Reader, source: Source) -> Iterator[DataWarning]:
    """Yield a warning for each kind of file that may describe the images.

    It stops the build if the files name the very images that were read, or if the images have no classes without them.
    So pages that are cut already may keep the boxes by which they were cut.
    """
    if source.is_catalogued or not reader.takes_whole_images or not counts.image_names:
        return
    has_classes = len(counts.labels) > 1 and counts.noticed["unlabelled"] <= counts.outcomes["kept"]
    for kind, files in _likeliest_first(counts):
        names_images = not files.images.isdisjoint(counts.image_names)
        if kind.role == "annotations":
            if _boxes_fill_images(files, counts) and (has_classes or kind == kinds.BOXES["table"]):
                continue
            stops = names_images or files.may_describe_any or files.is_named or not has_classes
        elif kind.role in ("companion", "notes") and names_images:
            are_labels = kind.role == "companion" and files.count > max(1, counts.outcomes["kept"] / 10)
            stops = not has_classes or (are_labels and "labels" not in reader.model_fields_set)
        elif kind in (kinds.LABEL_TABLES, kinds.TEXT_TABLES) and not (
            has_classes or reader.label_table or reader.label_model
        ):
            stops = True
        else:
            continue
        cause = f"files that may describe the images are not read: {files.in_words(kind)}"
        if files.is_named:
            cause = f"each image is taken whole for one sample, though `labels.table` has {files.in_words(kind)}"
        fix = kind.fix(files.glob)
        if not stops and kind.role == "annotations":
            cause += ". They seem to be about other images"
            fix = f"A source of their own with `format: {kind.format}` reads them." if kind.format else fix
        yield DataWarning("unread-annotations", cause, fix, stops)


def better_format(counts: SourceCounts, reader: Reader) -> str | None:
    """Return advice for a source whose samples lack labels, if it has annotations that another format reads."""
    for kind, files in _likeliest_first(counts):
        if kind.role == "annotations" and kind.format not in (None, reader.format):
            return f"It has {files.in_words(kind)}, which `format: {kind.format}` reads."
    return None


def _likeliest_first(counts: SourceCounts) -> list[tuple[FileKind, UnreadFiles]]:
    """Return the unread files, those first that are likeliest to have the images' labels."""

    def rank(pair: tuple[FileKind, UnreadFiles]) -> tuple[object, ...]:
        kind, files = pair
        names_images = files.is_named or not files.images.isdisjoint(counts.image_names)
        return (
            not names_images,
            kind.format is None,
            kind.role != ("annotations" if names_images else "labels"),
            -files.count,
        )

    return sorted(((kinds.named(name), files) for name, files in sorted(counts.unread_files.items())), key=rank)


def _boxes_fill_images(files: UnreadFiles, counts: SourceCounts) -> bool:
    """Return whether each image has one box of about its own size, which then only says where it was cut from."""
    if files.box_area is None or not counts.usual_areas:
        return False
    return (files.box_area if files.box_area <= 1 else files.box_area / median(counts.usual_areas)) >= 0.5
