"""Records that met in one task become labelled samples, rejects and side tables."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from hasy_lake.errors import LakeError
from hasy_lake.formats.core.encoded import Encoded
from hasy_lake.formats.core.reader import Reader
from hasy_lake.formats.core.record import STATED, Kind, Record
from hasy_lake.imaging.gray import BadSample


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
    others = {Kind.NOTE: notes, Kind.IGNORED: result.ignored, Kind.TABLE: result.tables, Kind.PICTURE: result.pictures}
    for record in sorted(records, key=lambda record: (record.name, record.origin)):
        if record.kind == Kind.SAMPLE:
            samples[record.key].append(record)
        else:
            others[Kind(record.kind)].append(record)
    for namesakes in (*samples.values(), result.tables):
        _refuse_repeats(namesakes)
    for note in notes:
        _merge(note, _subject(note, samples.get(note.key, []), reader))
    for namesakes in samples.values():
        for sample in namesakes:
            _finish(sample, reader)
            (result.rejected if sample.reason else result.kept).append(sample)
    return result


def _refuse_repeats(records: list[Record]) -> None:
    for index in range(1, len(records)):
        if records[index].name == records[index - 1].name:
            raise LakeError(
                f"it is there twice; the other is {records[index - 1].origin}",
                "Keep one copy: an archive or what was unpacked from it, not both.",
                records[index].origin,
            )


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


def _finish(sample: Record, reader: Reader) -> None:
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
    encoded = Encoded.of(sample)
    try:
        encoded.check(reader.ink)
    except BadSample as error:
        sample.reason = str(error)
    if reader.hides_names:
        sample.name = conceal(sample.name, encoded.data)


def conceal(name: str, data: bytes) -> str:
    """A hash of a name that cannot be undone by trying likely names, since it needs the unpublished file too."""
    return hashlib.sha256(name.encode() + b"\0" + data).hexdigest()[:20]
