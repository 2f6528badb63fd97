"""Records that met in one task become labelled samples, rejects and side tables."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from operator import attrgetter

from hasy_lake.errors import LakeError
from hasy_lake.formats.core.reader import Reader
from hasy_lake.formats.core.record import STATED, Kind, Record
from hasy_lake.imaging import gray, stacked, strokes
from hasy_lake.imaging.gray import BadSample, Pixels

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


def assemble(records: Iterable[Record], reader: Reader) -> Assembly:
    """`records` must hold every record of each key that it holds at all. Their order does not matter."""
    result = Assembly()
    samples: defaultdict[str, list[Record]] = defaultdict(list)
    notes: list[Record] = []
    others: dict[int, list[Record]] = {
        Kind.NOTE: notes,
        Kind.IGNORED: result.ignored,
        Kind.TABLE: result.tables,
        Kind.PICTURE: result.pictures,
    }
    for record in records:
        if record.kind == Kind.SAMPLE:
            samples[record.key].append(record)
        else:
            others[record.kind].append(record)
    for namesakes in (*samples.values(), result.tables):
        if len(namesakes) > 1:
            _refuse_repeats(namesakes)
    for note in sorted(notes, key=attrgetter("origin")):
        _merge(note, _subject(note, samples.get(note.key, []), reader))
    for sample, image in _decoded([sample for namesakes in samples.values() for sample in namesakes]):
        _finish(sample, image, reader)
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


def _subject(note: Record, samples: list[Record], reader: Reader) -> Record:
    """The sample that a note is about: the one at its exact path, or else the only one whose path ends alike."""
    if note.path is None:
        found = samples
    else:
        found = [sample for sample in samples if sample.path == note.path]
        found = found or [sample for sample in samples if _ends_alike(sample.name, note.name)]
    if len(found) == 1:
        return found[0]
    if found:
        raise LakeError(
            f"`{note.name}` could be {found[0].origin} or {found[1].origin}",
            "Give its path, with the folder.",
            note.origin,
        )
    if reader.pairs_by_row:
        raise LakeError("this label has no image: there are more labels than images", _SAME_LENGTH, note.origin)
    raise LakeError(f"the label of `{note.name}` has no image", "Add the image, or remove the line.", note.origin)


_SAME_LENGTH = (
    "Use the two files that were released together; they pair by position. "
    "If the labels are text, a line with the heading `label` marks where they start."
)


def _ends_alike(name: str, listed: str) -> bool:
    name, listed = f"/{name.casefold()}", f"/{listed.casefold()}"
    return any(own.endswith(listed) or listed.endswith(own) for own in (name, name.rpartition(".")[0]))


def _merge(note: Record, sample: Record) -> None:
    sample.reason = sample.reason or note.reason
    for fact in STATED:
        if (stated := getattr(note, fact)) is not None:
            if (known := getattr(sample, fact)) is not None and known != stated:
                raise LakeError(
                    f"the {fact} of `{note.name}` is `{stated}` here and `{known}` elsewhere",
                    "Remove the line that is wrong.",
                    note.origin,
                )
            setattr(sample, fact, stated)


def _finish(sample: Record, image: Pixels | None, reader: Reader) -> None:
    if sample.label is not None:
        sample.label = reader.rename.get(sample.label, sample.label)
    elif reader.pairs_by_row and not sample.reason:
        raise LakeError("this image has no label: there are more images than labels", _SAME_LENGTH, sample.origin)
    else:
        sample.reason = sample.reason or "it has no label"
    if not reader.official_split:
        sample.split = None
    if sample.reason:
        return
    data = sample.data or b""
    try:
        if sample.encoding == "strokes":
            strokes.parse(data)
        elif sample.encoding == "image":
            image = gray.decode(data, reader.ink) if image is None else image
            if image.size <= min(KEPT_PIXELS, KEPT_GROWTH * len(data)):
                sample.pixels, (sample.height, sample.width) = image.tobytes(), image.shape
    except BadSample as error:
        sample.reason = str(error)
    if reader.hides_names:
        sample.name = conceal(sample.name, data)


def conceal(name: str, data: bytes) -> str:
    """A hash of a name that cannot be undone by trying likely names, since it needs the unpublished file too."""
    return hashlib.sha256(name.encode() + b"\0" + data).hexdigest()[:20]
