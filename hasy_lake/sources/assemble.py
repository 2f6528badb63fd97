"""Turning the records that one task has gathered into labelled samples, rejects and side tables."""

import hashlib
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from operator import attrgetter

from hasy_lake.errors import LakeError
from hasy_lake.formats.base.reader import Reader
from hasy_lake.imaging import defects, gray, stacked, strokes
from hasy_lake.imaging.gray import BadSample, Pixels
from hasy_lake.records.crops import put_crop
from hasy_lake.records.encoded import Encoded
from hasy_lake.records.record import NO_LABEL, NO_TEXT, Kind, Record
from hasy_lake.sources.inks import RIGHT_INK, in_other_ink, opposite
from hasy_lake.sources.merging import SAME_LENGTH, merge_annotations, merge_writers

KEPT_PIXELS = 128 * 128
"""An image's decoded pixels are stored beside its file only if there are at most this many."""
KEPT_GROWTH = 16
"""Decoded pixels are also stored only if they take at most this many times the bytes of the file."""
OTHER_INK = "it is in the other ink, which `other_ink` leaves out"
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
    other_ink: list[tuple[str, str]] = field(default_factory=list)
    """For each image that is plainly in the other ink, what that ink is on, and the image's origin."""
    defects: Counter[str] = field(default_factory=Counter)
    """How many images have each defect. This and the fields below are measured on every nth sample only."""
    grays: set[int] = field(default_factory=set)
    """The lowest and the highest gray value of each image."""
    dark_highs: set[float] = field(default_factory=set)
    """The highest value of each image file that is dark all over, on the file's own scale."""
    areas: list[int] = field(default_factory=list)
    """The number of pixels in each image."""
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
    stride = len(ordered) // (defects.LINES_PER_SHARD if reader.gives_texts else defects.IMAGES_PER_SHARD) + 1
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
            if sample.reason == OTHER_INK:
                sample.data = sample.pixels = None
                result.ignored.append(sample)
                continue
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
    # Lines of text are large crops, and too slow to unpack for nothing but the check of their ink.
    skips_ink = sample.encoding == "crop" and reader.gives_texts and reader.other_ink == "keep"
    if skips_ink and not (measure or white):
        return
    may_be_transparent = sample.encoding == "image" and image is None
    if sample.encoding != "image":
        image = Encoded.of(sample).gray(reader.ink)
        image = gray.scaled(image, white) if white else image
    elif image is None or white:
        image = gray.decode(data, reader.ink, white, lambda: result.damaged_exif.append(sample.origin))

    is_changed = bool(white)
    if not skips_ink and (other := in_other_ink(image, data if may_be_transparent else None, reader)):
        ground, inverted = other
        result.other_ink.append((ground, sample.origin))
        if reader.other_ink == "ignore":
            raise BadSample(OTHER_INK)
        if reader.other_ink == "invert":
            image, is_changed = inverted, True
    _store(sample, image, is_changed)
    if measure:
        _measure(sample, image, reader, result)


def _store(sample: Record, image: Pixels, is_changed: bool) -> None:
    """Keep a sample's pixels if a setting has changed them, which later steps do not know, or if they are few."""
    if sample.encoding == "image":
        if is_changed or image.size <= min(KEPT_PIXELS, KEPT_GROWTH * len(sample.data or b"")):
            sample.pixels = image.tobytes()
            sample.height, sample.width = image.shape
    elif is_changed and sample.encoding == "crop":
        put_crop(sample, image, sample.data)
    elif is_changed:
        sample.data = image.tobytes()


def _measure(sample: Record, image: Pixels, reader: Reader, result: Assembly) -> None:
    """Add an image's defects, grays and size to `result`."""
    result.defects.update(["seen", *defects.in_original(image if reader.ink == "light" else ~image)])
    result.defects[RIGHT_INK] += defects.has_other_ink(image, opposite(reader.ink))
    darkest, brightest = int(image.min()), int(image.max())
    result.grays |= {darkest, brightest}
    result.areas.append(image.size)
    if darkest < brightest < 128 and not (reader.max_value or reader.scales_itself):
        result.dark_highs.add(gray.highest_value(sample.data or b"") if sample.encoding == "image" else brightest)


def _former_id(name: str, data: bytes) -> str:
    """Return a hash of a private sample's name and data, by which older corrections files know the sample.

    Ingest replaces it by a hash of the content alone. This one must never be published: whoever can rebuild the file
    from its image could test a guess at the name.
    """
    return hashlib.sha256(name.encode() + b"\0" + data).hexdigest()[:20]
