"""A look at a source before it is built: a row of samples for each class, as released and as normalized. No Spark."""

import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from natsort import natsorted

from hasy_lake.catalog.entries import DatasetEntry
from hasy_lake.catalog.resolve import Source
from hasy_lake.errors import DataWarning, LakeError, blame
from hasy_lake.formats.base.reader import nothing_found
from hasy_lake.imaging import gray, montage
from hasy_lake.imaging.gray import Pixels
from hasy_lake.imaging.recipes import Recipe
from hasy_lake.pipeline.project import Project
from hasy_lake.pipeline.source_files import label_files, open_source, sample_files
from hasy_lake.records.encoded import Encoded
from hasy_lake.records.record import REFUSAL_FIX, Kind, Record, save_page
from hasy_lake.sources.assemble import assemble
from hasy_lake.sources.counts import SourceCounts
from hasy_lake.sources.scan import scan
from hasy_lake.sources.warnings import of_images, of_results, warnings_of
from hasy_lake.storage import Location

PER_CLASS = 10
CLASSES_PER_PAGE = 40
HELD_BYTES = 256 << 20
SECONDS = 10
_OF_A_SAMPLE = (Kind.SAMPLE, Kind.NOTE, Kind.WRITER)
_OF_THE_WHOLE = (Kind.TABLE, Kind.REMARK)


@dataclass(frozen=True)
class Preview:
    pages: list[Location]
    classes: int
    understood: list[str]
    warnings: list[str]
    doubts: list[DataWarning]


def preview(project: Project, source: Source, folder: Location | None = None) -> Preview:
    folder = folder or project.lake.previews
    scans: list[Location] = []
    warnings: list[str] = []

    def saving_pages(records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            if record.kind != Kind.PICTURE:
                yield record
                continue
            scans.append(save_page(record, folder, source.name))
            if record.reason:
                warnings.append(f"{record.origin} is refused: {record.reason}. See {scans[-1]}")

    with blame(source=source.name):
        reader, parts = open_source(source, sample_files(source, project.lake), label_files(source))
        found = saving_pages(record for part in parts for record in scan(part, reader))
        records, whole, is_thinned = _gather(found, may_stop=lambda: not scans)
        assembly = assemble(_a_few_of_each_class(records), reader)
        if not (assembly.kept or assembly.rejected or warnings):
            raise nothing_found([reader])
        warnings += [f"{sample.origin} is rejected: {sample.reason}" for sample in assembly.rejected[:3]]
        if not assembly.kept:
            raise LakeError(
                "no sample could be used. " + "; ".join(warnings),
                REFUSAL_FIX if scans else "Check the source's settings.",
            )

    (dataset, spec), counts, seen = _dataset(project, source), SourceCounts.of(assembly, reader), Counter[str]()
    recipe = Recipe(spec.recipe, spec.size, spec.ink, reader.fit_ink)
    rows: defaultdict[str, list[tuple[Pixels, Pixels]]] = defaultdict(list)
    for sample in assembly.kept:
        row = rows[counts.classes.get(sample.label or "", sample.label or "")]
        if len(row) < PER_CLASS:
            encoded = Encoded.of(sample)
            image, odd = encoded.examined(reader.ink, reader.transposed, recipe, counts.full_size(reader))
            row.append((montage.fit(encoded.gray(reader.ink)), image))
            seen.update(odd)
    # What a part of a source lacks, the whole may have.
    found_doubts = (
        warnings_of(counts, reader, source) if whole and not is_thinned else of_images(counts.defects, reader)
    )
    if not whole:
        warnings.append(f"Only the first {SECONDS} seconds' worth of this source was read.")

    order, pages = natsorted(rows), []
    for page, start in enumerate(range(0, len(order), CLASSES_PER_PAGE), 1):
        pages.append(folder / f"{source.name}-{page}.png")
        shown = {label: rows[label] for label in order[start : start + CLASSES_PER_PAGE]}
        method = "fit_ink" if recipe.fit_ink else recipe.method
        pages[-1].write(gray.encode_png(montage.before_and_after(shown, f"{source.name}, as released", method)))
    return Preview(
        scans + pages, len(order), counts.understood(reader), warnings, [*found_doubts, *of_results(seen, dataset)]
    )


def _dataset(project: Project, source: Source) -> tuple[str, DatasetEntry]:
    """The first that uses the source."""
    using = ((name, dataset.spec) for name, dataset in project.datasets.items() if source in dataset.sources)
    return next(using, ("its dataset", DatasetEntry(title="")))


def _draw(key: str) -> int:
    return zlib.crc32(key.encode())


def _gather(records: Iterable[Record], may_stop: Callable[[], bool]) -> tuple[list[Record], bool, bool]:
    """An even share of the records that fits in memory, whether all were read, and whether any were dropped.

    The share is chosen by key, so a sample and its label are both in it or both out.
    """
    held: list[Record] = []
    size, bar, labelled = 0, 1 << 32, False
    deadline = time.monotonic() + SECONDS
    for record in records:
        if record.kind in _OF_THE_WHOLE or _draw(record.key) < bar:
            held.append(record)
            size += len(record.data or b"") + 400
            labelled = labelled or (record.kind == Kind.SAMPLE and record.label is not None)
        if size > HELD_BYTES:
            bar //= 2
            held = [kept for kept in held if kept.kind in _OF_THE_WHOLE or _draw(kept.key) < bar]
            size //= 2
        # Labels that are kept apart may come last, so only samples that bring their own can end the read early.
        if labelled and time.monotonic() > deadline and may_stop():
            return held, False, True
    return held, True, bar < 1 << 32


def _a_few_of_each_class(records: list[Record]) -> list[Record]:
    """And of each split and folder, so that the same guesses are doubted as in a build."""
    keys: defaultdict[tuple[str | None, ...], set[str]] = defaultdict(set)
    labelled = {record.key for record in records if record.label is not None}
    for record in (record for record in records if record.kind != Kind.WRITER):
        if record.label is not None or record.key not in labelled:
            folder = (record.path or "").rpartition("/")[0] if record.kind == Kind.SAMPLE else None
            keys[record.label, record.split, folder].add(record.key)
    chosen = {key for alike in keys.values() for key in sorted(alike, key=_draw)[: PER_CLASS + 2]}
    return [record for record in records if record.kind not in _OF_A_SAMPLE or record.key in chosen]
