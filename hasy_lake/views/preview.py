"""A look at a source before it is built: a row of samples for each class, as released and as normalized. No Spark."""

import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from natsort import natsorted

from hasy_lake.catalog.entries import DatasetEntry
from hasy_lake.catalog.resolve import Source
from hasy_lake.errors import LakeError, blame
from hasy_lake.formats.core.assemble import assemble
from hasy_lake.formats.core.classes import class_names
from hasy_lake.formats.core.encoded import Encoded
from hasy_lake.formats.core.reader import choose, nothing_found
from hasy_lake.formats.core.record import REFUSAL_FIX, Kind, Record, save_page
from hasy_lake.imaging import gray, montage
from hasy_lake.imaging.gray import Pixels
from hasy_lake.imaging.recipes import Recipe
from hasy_lake.params import Ink
from hasy_lake.pipeline.files import Files
from hasy_lake.pipeline.project import Project, readers
from hasy_lake.storage import Location

PER_CLASS = 10
CLASSES_PER_PAGE = 40
HELD_BYTES = 256 << 20
SECONDS = 10


@dataclass(frozen=True)
class Preview:
    pages: list[Location]
    classes: int
    warnings: list[str]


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
        parts = Files.of(source, project.lake).parts()
        reader = choose(readers(source), parts)
        found = saving_pages(record for part in parts for record in reader.scan(part))
        records, whole = _gather(found, may_stop=lambda: not scans)
        assembly = assemble(_a_few_of_each_class(records), reader)
        if not (assembly.kept or assembly.rejected or warnings):
            raise nothing_found([reader])
        warnings += [f"{sample.origin} is rejected: {sample.reason}" for sample in assembly.rejected[:3]]
        if not assembly.kept:
            raise LakeError(
                "no sample could be used. " + "; ".join(warnings),
                REFUSAL_FIX if scans else "Check the source's settings.",
            )

    recipe, names = _recipe(project, source), class_names(assembly.tables)
    rows: defaultdict[str, list[tuple[Pixels, Pixels]]] = defaultdict(list)
    for sample in assembly.kept:
        row = rows[names.get(sample.label or "", sample.label or "")]
        if len(row) < PER_CLASS:
            encoded = Encoded.of(sample)
            row.append(
                (montage.fit(encoded.gray(reader.ink)), encoded.normalized(reader.ink, reader.transposed, recipe))
            )
    warnings += _ink_warnings([Encoded.of(sample) for sample in assembly.kept[:2000]], reader.ink)
    if not whole:
        warnings.append(f"Only the first {SECONDS} seconds' worth of this source was read.")

    order, pages = natsorted(rows), []
    for page, start in enumerate(range(0, len(order), CLASSES_PER_PAGE), 1):
        pages.append(folder / f"{source.name}-{page}.png")
        shown = {label: rows[label] for label in order[start : start + CLASSES_PER_PAGE]}
        pages[-1].write(gray.encode_png(montage.before_and_after(shown, f"{source.name}, as released", recipe.method)))
    return Preview(scans + pages, len(order), warnings)


def _recipe(project: Project, source: Source) -> Recipe:
    """That of the first dataset which uses the source."""
    specs = [dataset.spec for dataset in project.datasets.values() if source in dataset.sources]
    spec = specs[0] if specs else DatasetEntry(title="")
    return Recipe(spec.recipe, spec.size, spec.ink)


def _draw(key: str) -> int:
    return zlib.crc32(key.encode())


def _gather(records: Iterable[Record], may_stop: Callable[[], bool]) -> tuple[list[Record], bool]:
    """An even share of the records that fits in memory, and whether the source was read to its end.

    The share is chosen by key, so a sample and its label are both in it or both out.
    """
    held: list[Record] = []
    size, bar, labelled = 0, 1 << 32, False
    deadline = time.monotonic() + SECONDS
    for record in records:
        if record.kind == Kind.TABLE or (record.kind != Kind.IGNORED and _draw(record.key) < bar):
            held.append(record)
            size += len(record.data or b"") + 400
            labelled = labelled or (record.kind == Kind.SAMPLE and record.label is not None)
        if size > HELD_BYTES:
            bar //= 2
            held = [kept for kept in held if kept.kind == Kind.TABLE or _draw(kept.key) < bar]
            size //= 2
        # Labels that are kept apart may come last, so only samples that bring their own can end the read early.
        if labelled and time.monotonic() > deadline and may_stop():
            return held, False
    return held, True


def _a_few_of_each_class(records: list[Record]) -> list[Record]:
    keys: defaultdict[str | None, set[str]] = defaultdict(set)
    for record in records:
        keys[record.label].add(record.key)
    keys[None] -= {key for label in keys if label is not None for key in keys[label]}
    chosen = {key for of_class in keys.values() for key in sorted(of_class, key=_draw)[: PER_CLASS + 2]}
    return [record for record in records if record.kind == Kind.TABLE or record.key in chosen]


def _ink_warnings(samples: list[Encoded], declared: Ink) -> list[str]:
    """Thick strokes can fill most of one image, but over a whole source the edge is paper."""
    light = np.stack([sample.normalized(declared, False, Recipe("resize", 32, "light")) for sample in samples])
    edge = np.concatenate([light[:, 0], light[:, -1], light[:, :, 0], light[:, :, -1]])
    if edge.mean() > 127:
        other = "light" if declared == "dark" else "dark"
        return [f"`ink: {declared}` looks wrong: the edges of the images are {declared} too. Try `ink: {other}`."]
    if light.max() < 64:
        return ["The ink is very faint. Check `ink`, and `max_value` if full brightness is not 255 in these files."]
    return []
