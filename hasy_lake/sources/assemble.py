"""Records that met in one task become labelled samples, rejects and side tables."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from operator import attrgetter

import numpy as np

from hasy_lake.errors import LakeError
from hasy_lake.formats.base.reader import Reader
from hasy_lake.imaging import defects, gray, stacked, strokes
from hasy_lake.imaging.gray import BadSample, Pixels
from hasy_lake.records.record import NO_LABEL, Kind, Record
from hasy_lake.sources.merging import SAME_LENGTH, Namesakes, merge, name_writer

KEPT_PIXELS = 128 * 128
KEPT_GROWTH = 16
"""A larger image's pixels are not kept, nor those of one that would grow more than this when decoded."""
_AT_ONCE = 256


@dataclass
class Assembly:
    kept: list[Record] = field(default_factory=list)
    rejected: list[Record] = field(default_factory=list)
    ignored: list[Record] = field(default_factory=list)
    tables: list[Record] = field(default_factory=list)
    pictures: list[Record] = field(default_factory=list)
    remarks: list[Record] = field(default_factory=list)
    renamed: set[str] = field(default_factory=set)
    damaged_exif: list[str] = field(default_factory=list)
    concealed: int = 0
    defects: Counter[str] = field(default_factory=Counter)
    """This and the rest are of an even sample."""
    grays: set[int] = field(default_factory=set)
    extents: list[float] = field(default_factory=list)


def assemble(records: Iterable[Record], reader: Reader) -> Assembly:
    """`records` must hold every record of each key that it holds at all. Their order does not matter."""
    result = Assembly()
    samples: defaultdict[str, list[Record]] = defaultdict(list)
    notes: list[Record] = []
    writers: list[Record] = []
    others: dict[int, list[Record]] = {
        Kind.NOTE: notes,
        Kind.WRITER: writers,
        Kind.IGNORED: result.ignored,
        Kind.TABLE: result.tables,
        Kind.PICTURE: result.pictures,
        Kind.REMARK: result.remarks,
    }
    for record in records:
        if record.kind == Kind.SAMPLE:
            samples[record.key].append(record)
        else:
            others[record.kind].append(record)
    for namesakes in (*samples.values(), result.tables):
        if len(namesakes) > 1:
            _refuse_repeats(namesakes)
    indexes: dict[str, Namesakes] = {}
    for note in sorted(notes, key=attrgetter("origin")):
        if len(namesakes := samples.get(note.key, [])) == 1 and note.path in (None, namesakes[0].path):
            merge(note, namesakes[0])
        else:
            merge(note, indexes.setdefault(note.key, Namesakes(namesakes)).subject(note, reader.pairs_by_row))
    for note in sorted(writers, key=attrgetter("key")):
        for sample in samples.get(note.key, ()):
            name_writer(note, sample)
    ordered = [sample for key in sorted(samples) for sample in samples[key]]
    stride = len(ordered) // defects.SAMPLE + 1
    for place, (sample, image) in enumerate(_decoded(ordered)):
        if not _label(sample, reader, result):
            result.ignored.append(sample)
            continue
        if not sample.reason:
            try:
                _check(sample, image, reader, result, look=place % stride == 0)
            except BadSample as error:
                sample.reason = str(error)
            if reader.conceals(sample):
                sample.name = _hashed(sample.name, sample.data or b"")
                result.concealed += 1
        (result.rejected if sample.reason else result.kept).append(sample)
    for listed in (result.kept, result.rejected, result.ignored, result.pictures):
        listed.sort(key=attrgetter("name", "origin"))
    return result


def _decoded(samples: list[Record]) -> Iterator[tuple[Record, Pixels | None]]:
    """Each sample, with its pixels if it is one of the plain PNGs that can be decoded together."""
    for start in range(0, len(samples), _AT_ONCE):
        batch = samples[start : start + _AT_ONCE]
        files = [sample.data or b"" if sample.encoding == "image" else b"" for sample in batch]
        yield from zip(batch, stacked.decode_plain(files), strict=True)


def _refuse_repeats(records: list[Record]) -> None:
    records.sort(key=attrgetter("name", "origin"))
    for earlier, later in pairwise(records):
        if later.name == earlier.name:
            fix = "Keep one copy: an archive or what was unpacked from it, not both."
            raise LakeError(f"it is there twice; the other is {earlier.origin}", fix, later.origin)


def _label(sample: Record, reader: Reader, result: Assembly) -> bool:
    """Settle its label and its split. False if a setting leaves it out."""
    sample.split = (sample.split or reader.default_split) if reader.official_split else None
    if sample.label is None:
        if reader.pairs_by_row and not sample.reason:
            raise LakeError("this image has no label: there are more images than labels", SAME_LENGTH, sample.origin)
        sample.reason = sample.reason or NO_LABEL
        if sample.reason != NO_LABEL or reader.unlabelled == "reject":
            return True
    elif sample.label in reader.rename:
        result.renamed.add(sample.label)
        sample.label = reader.rename[sample.label]
    if sample.label is None:
        sample.data, sample.reason = None, sample.reason or "`rename` leaves its label out"
    return sample.label is not None


def _check(sample: Record, image: Pixels | None, reader: Reader, result: Assembly, look: bool) -> None:
    data, white = sample.data or b"", None if reader.scales_itself else reader.max_value
    if sample.encoding == "strokes":
        drawing = strokes.parse(data)
        result.extents += [drawing.extent] if look and not drawing.full_size else []
        return
    if sample.encoding == "image":
        if image is None or white:
            image = gray.decode(data, reader.ink, white, lambda: result.damaged_exif.append(sample.origin))
        # Later steps know no `max_value`, so what it has scaled is always kept.
        if white or image.size <= min(KEPT_PIXELS, KEPT_GROWTH * len(data)):
            sample.pixels, (sample.height, sample.width) = image.tobytes(), image.shape
    elif look or white:
        image = np.frombuffer(data, np.uint8).reshape(sample.height or 0, sample.width or 0)
        if white:
            sample.data = (image := gray.scaled(image, white)).tobytes()
    if look and image is not None:
        result.defects.update(["seen", *defects.as_released(image if reader.ink == "light" else ~image)])
        result.grays |= {int(image.min()), int(image.max())}


def _hashed(name: str, data: bytes) -> str:
    """The id by which older corrections files know a private sample.

    It must never be published: whoever can rebuild the file from its image can test a guess at the name.
    """
    return hashlib.sha256(name.encode() + b"\0" + data).hexdigest()[:20]
