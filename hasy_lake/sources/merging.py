"""Finding the sample that a line of a label file is about, and merging the line into it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property

from hasy_lake.errors import LakeError
from hasy_lake.records.record import STATED, Record

SAME_LENGTH = (
    "Use the two files that were released together; they pair by position. "
    "If the labels are text, a line with the heading `label` marks where they start."
)


class Namesakes:
    """The samples that share a key. There may be as many as the source has, as with `s1/image.png`, `s2/image.png`."""

    def __init__(self, samples: list[Record]) -> None:
        self._samples = samples

    def subject(self, note: Record, pairs_by_row: bool) -> Record:
        """The one at the note's exact path, or else the only one whose path ends alike, in its own case if any does."""
        found = self._samples
        if note.path is not None:
            found = self._by_path.get(note.path) or self._exact.find(note.name) or self._any_case.find(note.name)
        if len(found) == 1:
            return found[0]
        if found:
            cause = f"`{note.name}` could be {found[0].origin} or {found[1].origin}"
            raise LakeError(cause, "Give its path, with the folder.", note.origin)
        if pairs_by_row:
            raise LakeError("this label has no image: there are more labels than images", SAME_LENGTH, note.origin)
        raise LakeError(f"the label of `{note.name}` has no image", "Add the image, or remove the line.", note.origin)

    @cached_property
    def _by_path(self) -> dict[str | None, list[Record]]:
        return {sample.path: [sample] for sample in self._samples}

    @cached_property
    def _exact(self) -> "_Endings":
        return _Endings(self._samples, str)

    @cached_property
    def _any_case(self) -> "_Endings":
        return _Endings(self._samples, str.casefold)


class _Endings:
    """A listed name may be the end of a sample's, or end in it, and may lack its extension."""

    def __init__(self, samples: list[Record], spell: Callable[[str], str]) -> None:
        self._samples, self._spell = samples, spell
        self._whole: defaultdict[str, list[int]] = defaultdict(list)
        self._ends: defaultdict[str, list[int]] = defaultdict(list)
        for place, name in enumerate(spell(sample.name) for sample in samples):
            for form in (name, name.rpartition(".")[0]):
                self._whole[form].append(place)
                for ending in _endings(form):
                    self._ends[ending].append(place)

    def find(self, listed: str) -> list[Record]:
        listed = self._spell(listed)
        places = {*self._ends.get(listed, ()), *(n for ending in _endings(listed) for n in self._whole.get(ending, ()))}
        return [self._samples[place] for place in sorted(places)]


def _endings(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.partition("/")[2]


def name_writer(note: Record, sample: Record) -> None:
    if sample.label is not None and note.label != sample.label:
        cause = f"its label is `{note.label}`, and that of {sample.origin} is `{sample.label}`, so the rows do not pair"
        raise LakeError(cause, "Use MNIST's files in their original order, or remove `writers`.", note.origin)
    sample.writer = note.writer


def merge(note: Record, sample: Record) -> None:
    sample.reason = sample.reason or note.reason
    for field in STATED:
        if (stated := getattr(note, field)) is not None:
            if (known := getattr(sample, field)) is not None and known != stated:
                cause = f"the {field} of `{note.name}` is `{stated}` here and `{known}` elsewhere"
                raise LakeError(cause, "Remove the line that is wrong.", note.origin)
            setattr(sample, field, stated)
