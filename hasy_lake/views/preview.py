"""A preview of a source, made without Spark: a row of samples for each class, as released and as normalized."""

import base64
import html
import math
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from natsort import natsorted

from hasy_lake.catalog.entries import DatasetEntry
from hasy_lake.catalog.kinds import LINE_HEIGHT
from hasy_lake.catalog.resolve import Source
from hasy_lake.errors import DataWarning, LakeError, blame
from hasy_lake.formats.base.reader import Reader, nothing_found
from hasy_lake.imaging import gray, montage
from hasy_lake.imaging.gray import Pixels
from hasy_lake.imaging.recipes import LineRecipe, Recipe
from hasy_lake.models.labelling import Labeller
from hasy_lake.models.runs import SavedModel
from hasy_lake.pipeline.project import Project
from hasy_lake.pipeline.source_files import label_files, label_model, open_source, sample_files
from hasy_lake.pipeline.warnings import stop_for
from hasy_lake.records.encoded import Encoded
from hasy_lake.records.record import REFUSAL_FIX, Kind, Record, save_page
from hasy_lake.sources.annotations import annotation_warnings, better_format
from hasy_lake.sources.assemble import assemble
from hasy_lake.sources.counts import SourceCounts
from hasy_lake.sources.scan import scan
from hasy_lake.sources.unread import with_found
from hasy_lake.sources.warnings import image_warnings, recipe_warnings, source_warnings
from hasy_lake.storage import Location

PER_CLASS = 10
CLASSES_PER_PAGE = 40
HELD_BYTES = 256 << 20
"""The memory that the records may take. Beyond it, only a share of them is kept."""
SECONDS = 10
"""The time after which a preview stops reading a source, if it can."""
MOST_LABELLED = 500
"""The most samples that a preview has a model label."""
MOST_PAGES = 12
"""The most scans that a preview cuts boxes or lines from, and draws them on."""
MOST_LINES = 60
"""The most lines that a preview shows with their texts."""
_PER_SAMPLE_KINDS = (Kind.SAMPLE, Kind.ANNOTATION, Kind.WRITER)
_WHOLE_SOURCE_KINDS = (Kind.TABLE, Kind.OBSERVATION)
_HASH_RANGE = 1 << 32
_RECORD_BYTES = 400
"""About what a record takes in memory besides its data."""

_ImagesByClass = dict[str, list[tuple[Pixels, Pixels]]]


@dataclass(frozen=True)
class Preview:
    """What a preview has drawn, and what it has found out about the source."""

    pages: list[Location]
    """The pictures that were written: how each scanned page was cut, and then the contact sheets."""
    classes: int
    """The number of classes that were seen, which is 0 for a source of texts."""
    understood: list[str]
    """Phrases that say how the source was read."""
    problems: list[str]
    """Sentences about refused pages, rejected samples, and a read that was cut short."""
    warnings: list[DataWarning]
    """The warnings that a build would give too."""


def preview(project: Project, source: Source, folder: Location | None = None) -> Preview:
    """Read some samples of each class of a source, and draw them on contact sheets in `folder`."""
    folder = folder or project.lake.previews
    scans: list[Location] = []
    problems: list[str] = []

    def saving_pages(records: Iterable[Record]) -> Iterator[Record]:
        """Write out each picture of a scanned page as it comes, and pass the other records on."""
        for record in records:
            if record.kind != Kind.PICTURE:
                yield record
                continue
            scans.append(save_page(record, folder, source.name))
            if record.reason:
                problems.append(f"{record.origin} is refused: {record.reason}. See {scans[-1]}")

    with blame(source=source.name):
        reader, parts = open_source(source, sample_files(source, project.lake), label_files(source))
        scanned = saving_pages(record for part in parts for record in scan(part, reader))
        # Every scanned page has to be shown, so a source of forms is read to its end.
        records, is_all_read, is_thinned = _gather(scanned, may_stop=lambda: not scans)
        is_form = bool(scans)
        records, passed_over = _on_a_few_pages(records)
        is_thinned = is_thinned or passed_over > 0
        has_regions = _has_regions(records)
        records = list(saving_pages(reader.join(records, draw=True))) if has_regions else records
        if model := label_model(source):
            is_thinned = is_thinned or len(records) > MOST_LABELLED
            records = _labelled_by(model, records, reader)
        # The lines of a few pages are cut already, and the user has to hear of any reject among them.
        assembly = assemble(records if has_regions and reader.gives_texts else _a_few_of_each_class(records), reader)
        counts = SourceCounts.of(assembly, reader)
        if not assembly.kept:
            stop_for(source, annotation_warnings(counts, reader, source))
        if not (assembly.kept or assembly.rejected or problems):
            raise with_found(nothing_found([reader]), reader.format, counts.unread_files)
        problems += [f"{sample.origin} is rejected: {sample.reason}" for sample in assembly.rejected[:3]]
        if not assembly.kept:
            fix = reader.label_fix if counts.noticed["unlabelled"] else "Check the source's settings."
            fix = REFUSAL_FIX if is_form else better_format(counts, reader) or fix
            raise LakeError("no sample could be used. " + "; ".join(problems), fix)
    if not is_all_read:
        problems.append(f"Only the first {SECONDS} seconds' worth of this source was read.")

    if passed_over:
        problems.append(f"Only {MOST_PAGES} of its pages were cut and drawn.")
    if is_all_read and not is_thinned:
        warnings = source_warnings(counts, reader, source)
    else:  # A class or a split that this share of the source lacks may well be in the rest.
        warnings = list(image_warnings(counts, reader))
    if reader.gives_texts:
        sheet = _write_lines(assembly.kept, reader, folder, source.name)
        return Preview([*scans, sheet], 0, counts.understood(reader), problems, warnings)

    dataset, spec = _dataset(project, source)
    recipe = Recipe(spec.recipe, spec.size, spec.ink, reader.fit_ink)
    images, defects = _normalize(assembly.kept, reader, counts, recipe)
    sheets = _write_contact_sheets(images, recipe, folder, source.name)
    warnings += recipe_warnings(defects, dataset)
    return Preview(scans + sheets, len(images), counts.understood(reader), problems, warnings)


def _normalize(
    samples: list[Record], reader: Reader, counts: SourceCounts, recipe: Recipe
) -> tuple[_ImagesByClass, Counter[str]]:
    """Return each class's first images, as released and as normalized, and the count of the results' defects."""
    images: _ImagesByClass = defaultdict(list)
    defects: Counter[str] = Counter()
    full_size = counts.full_size(reader)
    for sample in samples:
        label = sample.label or ""
        row = images[counts.classes.get(label, label)]
        if len(row) < PER_CLASS:
            encoded = Encoded.of(sample)
            normalized, its_defects = encoded.examined(reader.ink, reader.transposed, recipe, full_size)
            row.append((montage.fit(encoded.gray(reader.ink)), normalized))
            defects.update(its_defects)
    return images, defects


def _write_contact_sheets(images: _ImagesByClass, recipe: Recipe, folder: Location, source: str) -> list[Location]:
    classes = natsorted(images)
    method = "fit_ink" if recipe.fit_ink else recipe.method
    files = []
    for number, start in enumerate(range(0, len(classes), CLASSES_PER_PAGE), 1):
        shown = {name: images[name] for name in classes[start : start + CLASSES_PER_PAGE]}
        file = folder / f"{source}-{number}.png"
        file.write(gray.encode_png(montage.before_and_after(shown, f"{source}, as released", method)))
        files.append(file)
    return files


def _write_lines(samples: list[Record], reader: Reader, folder: Location, source: str) -> Location:
    """Write a page with each line above its text. It is HTML, since only a browser can set every script."""
    figures = []
    for sample in samples[:: math.ceil(len(samples) / MOST_LINES)]:
        line = Encoded.of(sample).normalized(reader.ink, reader.transposed, LineRecipe(LINE_HEIGHT, "dark"))
        png = base64.b64encode(gray.encode_png(line)).decode()
        figures.append(
            f'<figure title="{html.escape(sample.origin)}" dir="auto"><img alt="" src="data:image/png;base64,{png}">'
            f"<figcaption>{html.escape(sample.text or '')}</figcaption></figure>"
        )
    style = "img {max-height: 80px; max-width: 100%} figcaption {font-size: 20px; white-space: pre-wrap}"
    head = f'<!doctype html><meta charset="utf-8"><title>{source}</title><style>{style}</style>'
    file = folder / f"{source}-lines.html"
    file.write("\n".join([head, *figures]).encode())
    return file


def _dataset(project: Project, source: Source) -> tuple[str, DatasetEntry]:
    """Return the name and the settings of the first dataset that uses the source, or else the default settings."""
    using = ((name, dataset.spec) for name, dataset in project.datasets.items() if source in dataset.sources)
    return next(using, ("its dataset", DatasetEntry(title="")))


def _hash(key: str) -> int:
    return zlib.crc32(key.encode())


def _gather(records: Iterable[Record], may_stop: Callable[[], bool]) -> tuple[list[Record], bool, bool]:
    """Return an even share of the records that fits in memory, whether all were read, and whether any were dropped.

    The share is chosen by a hash of the key, so a sample and its label are both in it or both out. It is halved each
    time that the memory is full. After `SECONDS`, the reading ends as soon as `may_stop` allows it.
    """
    held: list[Record] = []
    size = 0
    hash_limit = _HASH_RANGE
    labelled = False
    deadline = time.monotonic() + SECONDS
    for record in records:
        if record.kind in _WHOLE_SOURCE_KINDS or _hash(record.key) < hash_limit:
            held.append(record)
            size += len(record.data or b"") + _RECORD_BYTES
            labelled = labelled or (record.kind == Kind.SAMPLE and (record.label, record.text) != (None, None))
        if size > HELD_BYTES:
            hash_limit //= 2
            held = [kept for kept in held if kept.kind in _WHOLE_SOURCE_KINDS or _hash(kept.key) < hash_limit]
            size //= 2
        # Labels that are kept apart may come last, so only samples that bring their own can end the read early.
        if labelled and time.monotonic() > deadline and may_stop():
            return held, False, True
    return held, True, hash_limit < _HASH_RANGE


def _has_regions(records: list[Record]) -> bool:
    return any(record.kind == Kind.REGION for record in records)


def _on_a_few_pages(records: list[Record]) -> tuple[list[Record], int]:
    """Keep the regions of at most `MOST_PAGES` scans, and say how many scans are passed over.

    Regions whose scan is missing are all kept, since they cost no time and the user has to hear of them.
    """
    scans = {record.key for record in records if record.kind == Kind.PAGE}
    described = scans & {record.key for record in records if record.kind == Kind.REGION}
    others = set(sorted(described, key=lambda key: (_hash(key), key))[MOST_PAGES:])
    return [record for record in records if record.key not in others], len(others)


def _labelled_by(model: Location, records: list[Record], reader: Reader) -> list[Record]:
    """Return an even share of the records, whose samples have the labels that a model gives them."""
    chosen = sorted(records, key=lambda record: _hash(record.key))[:MOST_LABELLED]
    Labeller.of(SavedModel(model).open()).label(chosen, reader)
    return chosen


def _a_few_of_each_class(records: list[Record]) -> list[Record]:
    """Keep a few samples of each class in each split and folder, so that the warnings are those of a build."""
    keys: defaultdict[tuple[str | None, ...], set[str]] = defaultdict(set)
    labelled = {record.key for record in records if record.label is not None}
    for record in records:
        if record.kind == Kind.WRITER:
            continue
        # A sample whose label is in another record is chosen through that record.
        if record.label is not None or record.key not in labelled:
            folder = (record.path or "").rpartition("/")[0] if record.kind == Kind.SAMPLE else None
            keys[record.label, record.split, folder].add(record.key)
    # Two more are kept than a row shows, so the row is still full if one or two are rejected.
    chosen = {key for alike in keys.values() for key in sorted(alike, key=_hash)[: PER_CLASS + 2]}
    return [record for record in records if record.kind not in _PER_SAMPLE_KINDS or record.key in chosen]
