"""Turning the records that one task has gathered into labelled samples, rejects and side tables."""

import hashlib
import unicodedata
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
from hasy_lake.records.crops import put_crop
from hasy_lake.records.encoded import Encoded
from hasy_lake.records.record import NO_LABEL, NO_TEXT, Kind, Record
from hasy_lake.sources.merging import SAME_LENGTH, merge_annotations, merge_writers

KEPT_PIXELS = 128 * 128
"""An image's decoded pixels are stored beside its file only if there are at most this many."""
KEPT_GROWTH = 16
"""Decoded pixels are also stored only if they take at most this many times the bytes of the file."""
_DECODED_AT_ONCE = 256


@dataclass
class Assembly:
    """The records of one task, sorted by what became of them, and what was noticed on the way."""

    kept: list[Record] = field(default_factory=list)
    rejected: list[Record] = field(default_factory=list)
    ignored: list[Record] = field(default_factory=list)
    tables: list[Record] = field(default_factory=list)
    pictures: list[Record] = field(default_factory=list)
    observations: list[Record] = field(default_factory=list)
    renamed: set[str] = field(default_factory=set)
    """The labels that the setting `rename` matched."""
    damaged_exif: list[str] = field(default_factory=list)
    """The origins of the images whose EXIF could not be read."""
    concealed: int = 0
    """How many samples had their name replaced by a hash."""
    defects: Counter[str] = field(default_factory=Counter)
    """How many images have each defect. This and the fields below are measured on every nth sample only."""
    grays: set[int] = field(default_factory=set)
    """The lowest and the highest gray value of each image."""
    extents: list[float] = field(default_factory=list)
    """The size of each drawing that has no scale of its own."""


def assemble(records: Iterable[Record], reader: Reader) -> Assembly:
    """Merge annotations into their samples, check each sample, and sort them into kept, rejected and ignored.

    If `records` holds one record of a key, it must hold all of that key's. Their order does not matter.
    """
    result = Assembly()
    samples: defaultdict[str, list[Record]] = defaultdict(list)
    annotations: list[Record] = []
    writers: list[Record] = []
    lists_by_kind: dict[int, list[Record]] = {
        Kind.ANNOTATION: annotations,
        Kind.WRITER: writers,
        Kind.IGNORED: result.ignored,
        Kind.TABLE: result.tables,
        Kind.PICTURE: result.pictures,
        Kind.OBSERVATION: result.observations,
    }
    for record in reader.join(records):
        if record.kind == Kind.SAMPLE:
            samples[record.key].append(record)
        else:
            lists_by_kind[record.kind].append(record)
    for namesakes in (*samples.values(), result.tables):
        if len(namesakes) > 1:
            _refuse_repeats(namesakes)
    merge_annotations(annotations, samples, reader.pairs_by_row)
    merge_writers(writers, samples)

    ordered = [sample for key in sorted(samples) for sample in samples[key]]
    stride = len(ordered) // defects.IMAGES_PER_SHARD + 1
    for place, (sample, image) in enumerate(_decoded(ordered)):
        sample.split = (sample.split or reader.default_split) if reader.official_split else None
        if not (_settle_text(sample, reader) if reader.gives_texts else _settle_label(sample, reader, result)):
            result.ignored.append(sample)
            continue
        if not sample.reason:
            try:
                _check(sample, image, reader, result, measure=place % stride == 0)
                if reader.gives_texts:
                    Encoded.of(sample).require_line(reader.transposed)
            except BadSample as error:
                sample.reason = str(error)
            if reader.conceals(sample):
                sample.name = _former_id(sample.name, sample.data or b"")
                result.concealed += 1
        (result.rejected if sample.reason else result.kept).append(sample)
    # Shards differ in size, so each measured image counts for the images that were passed over beside it.
    result.defects = Counter({name: count * stride for name, count in result.defects.items()})
    for listed in (result.kept, result.rejected, result.ignored, result.pictures):
        listed.sort(key=attrgetter("name", "origin"))
    return result


def _decoded(samples: list[Record]) -> Iterator[tuple[Record, Pixels | None]]:
    """Yield each sample, with its pixels if it is one of the plain PNGs that can be decoded together."""
    for start in range(0, len(samples), _DECODED_AT_ONCE):
        batch = samples[start : start + _DECODED_AT_ONCE]
        files = [(sample.data or b"") if sample.encoding == "image" else b"" for sample in batch]
        yield from zip(batch, stacked.decode_plain(files), strict=True)


def _refuse_repeats(records: list[Record]) -> None:
    """Fail the source if two of these records have the same name."""
    records.sort(key=attrgetter("name", "origin"))
    for earlier, later in pairwise(records):
        if later.name == earlier.name:
            fix = "Keep one copy: an archive or what was unpacked from it, not both."
            raise LakeError(f"it is there twice; the other is {earlier.origin}", fix, later.origin)


def _settle_label(sample: Record, reader: Reader, result: Assembly) -> bool:
    """Give a sample its final label. Return False if `rename` or `unlabelled: ignore` leaves it out.

    Any other sample without a label gets a `reason`, and so becomes a reject.
    """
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
        sample.data = None
        sample.reason = sample.reason or "`rename` leaves its label out"
    return sample.label is not None


def _settle_text(sample: Record, reader: Reader) -> bool:
    """Put a sample's text in NFC, without its outer white space. Return False if `unlabelled: ignore` leaves it out.

    Any other sample without a text gets a `reason`, and so becomes a reject.
    """
    sample.text = unicodedata.normalize("NFC", sample.text or "").strip()
    if not sample.text:
        sample.reason = sample.reason or NO_TEXT
    if sample.reason == NO_TEXT and reader.unlabelled == "ignore":
        sample.data = None
        return False
    return True


def _check(sample: Record, image: Pixels | None, reader: Reader, result: Assembly, measure: bool) -> None:
    """Decode a sample, which raises BadSample if it is unusable. With `measure`, add its statistics to `result`.

    `image` is the sample's pixels, if they are decoded already.
    """
    data = sample.data or b""
    white = None if reader.scales_itself and sample.encoding != "image" else reader.max_value
    if sample.encoding == "strokes":
        drawing = strokes.parse(data)
        if measure and not drawing.full_size:
            result.extents.append(drawing.extent)
        return
    if sample.encoding == "image":
        if image is None or white:
            image = gray.decode(data, reader.ink, white, lambda: result.damaged_exif.append(sample.origin))
        # Later steps know no `max_value`, so what it has scaled is always kept.
        if white or image.size <= min(KEPT_PIXELS, KEPT_GROWTH * len(data)):
            sample.pixels = image.tobytes()
            sample.height, sample.width = image.shape
    elif sample.encoding == "crop":
        if measure or white:
            image = Encoded.of(sample).gray(reader.ink)
            if white:
                image = gray.scaled(image, white)
                put_crop(sample, image, data)
    elif measure or white:
        image = np.frombuffer(data, np.uint8).reshape(sample.height or 0, sample.width or 0)
        if white:
            image = gray.scaled(image, white)
            sample.data = image.tobytes()
    if measure and image is not None:
        result.defects.update(["seen", *defects.in_original(image if reader.ink == "light" else ~image)])
        result.grays |= {int(image.min()), int(image.max())}


def _former_id(name: str, data: bytes) -> str:
    """Return a hash of a private sample's name and data, by which older corrections files know the sample.

    Ingest replaces it by a hash of the content alone. This one must never be published: whoever can rebuild the file
    from its image could test a guess at the name.
    """
    return hashlib.sha256(name.encode() + b"\0" + data).hexdigest()[:20]
