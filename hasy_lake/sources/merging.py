"""Finding the sample that an annotation (a line of a label file) is about, and merging the annotation into it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from operator import attrgetter

from hasy_lake.errors import LakeError
from hasy_lake.labels.spelling import as_plain_number
from hasy_lake.records.record import STATED, Record, table_folder

SAME_LENGTH = (
    "Use the two files that were released together; they pair by position. "
    "If the labels are text, a line with the heading `label` marks where they start."
)


def merge_annotations(annotations: Iterable[Record], samples: Mapping[str, list[Record]], pairs_by_row: bool) -> None:
    """Copy what each annotation states into its sample. `samples` holds the samples by their key."""
    indexes: dict[str, _Namesakes] = {}
    for annotation in sorted(annotations, key=attrgetter("origin")):
        namesakes = samples.get(annotation.key, [])
        if len(namesakes) == 1 and annotation.path in (None, namesakes[0].path):
            _merge(annotation, namesakes[0])
        else:
            index = indexes.setdefault(annotation.key, _Namesakes(namesakes))
            _merge(annotation, index.sample_for(annotation, pairs_by_row))


def merge_writers(writers: Iterable[Record], samples: Mapping[str, list[Record]]) -> None:
    """Give each sample the writer that a second collection, such as QMNIST, names. Its further rows are passed over."""
    for annotation in sorted(writers, key=attrgetter("key")):
        for sample in samples.get(annotation.key, ()):
            _name_writer(annotation, sample)


class _Namesakes:
    """The samples that share a key, indexed by their paths.

    An image's key may be only its file's stem. So with `s1/image.png`, `s2/image.png` and so on, all the samples of a
    source share one, and are too many to search one by one.
    """

    def __init__(self, samples: list[Record]) -> None:
        self._samples = samples

    def sample_for(self, annotation: Record, pairs_by_row: bool) -> Record:
        """Return the one sample that an annotation means, or fail if there is none or several.

        That is the sample at the annotation's exact path, or else the one whose path ends alike. Letter case is
        disregarded only if no path ends alike in the same case, and then the zeros that a spreadsheet takes off `011`.
        """
        candidates = self._samples
        if annotation.path is not None:
            candidates = (
                self._by_path.get(annotation.path)
                or self._exact.find(annotation.name)
                or self._any_case.find(annotation.name)
                or self._any_number.find(annotation.name)
            )
            candidates = _likeliest(annotation, candidates)
        if len(candidates) == 1:
            return candidates[0]
        if candidates:
            cause = f"`{annotation.name}` could be {candidates[0].origin} or {candidates[1].origin}"
            raise LakeError(cause, "Give its path, with the folder.", annotation.origin)
        if pairs_by_row:
            cause = "this label has no image: there are more labels than images"
            raise LakeError(cause, SAME_LENGTH, annotation.origin)
        cause = f"the label of `{annotation.name}` has no image"
        fix = "Add the image, or remove the line."
        if self._samples:
            cause += f", though there is {min(sample.origin for sample in self._samples)}"
            fix = "If that is the image, correct its folder or extension in the table, or leave them out there."
        elif annotation.path is not None:
            if annotation.name.isdecimal():
                fix += f" If its file has a longer name, such as `img_{annotation.name}`, the table needs all of that."
            fix += " If another column names the files, name it with `labels.file_column`."
        raise LakeError(cause, fix, annotation.origin)

    @cached_property
    def _by_path(self) -> dict[str | None, list[Record]]:
        return {sample.path: [sample] for sample in self._samples}

    @cached_property
    def _exact(self) -> "_Endings":
        return _Endings(self._samples, str)

    @cached_property
    def _any_case(self) -> "_Endings":
        return _Endings(self._samples, str.casefold)

    @cached_property
    def _any_number(self) -> "_Endings":
        return _Endings(self._samples, lambda path: as_plain_number(path.casefold()))


def _likeliest(annotation: Record, candidates: list[Record]) -> list[Record]:
    """Narrow down the samples that fit a line to those below its table's folder, and then to those of its split."""
    folder = table_folder(annotation)
    below = [sample for sample in candidates if (sample.path or "").startswith(folder)] or candidates
    return [sample for sample in below if annotation.split and sample.split == annotation.split] or below


class _Endings:
    """An index of samples by the ends of their paths, each of which is first put through `spell`.

    The sample `3/a.png` is found by `a.png`, by `data/3/a.png`, and by either without its extension.
    """

    def __init__(self, samples: list[Record], spell: Callable[[str], str]) -> None:
        self._samples = samples
        self._spell = spell
        self._whole: defaultdict[str, list[int]] = defaultdict(list)
        self._ends: defaultdict[str, list[int]] = defaultdict(list)
        for place, name in enumerate(spell(sample.name) for sample in samples):
            for form in (name, name.rpartition(".")[0]):
                self._whole[form].append(place)
                for ending in _endings(form):
                    self._ends[ending].append(place)

    def find(self, listed: str) -> list[Record]:
        """Return the samples whose path ends in the path `listed`, and those whose path is an end of `listed`."""
        listed = self._spell(listed)
        places = set(self._ends.get(listed, ()))
        for ending in _endings(listed):
            places.update(self._whole.get(ending, ()))
        return [self._samples[place] for place in sorted(places)]


def _endings(path: str) -> Iterator[str]:
    """Yield each end of a path: `a/b/c`, `b/c` and `c`."""
    while path:
        yield path
        path = path.partition("/")[2]


def _name_writer(annotation: Record, sample: Record) -> None:
    """Give a sample its writer. The two rows are paired by position, so their labels must agree."""
    if sample.label is not None and annotation.label != sample.label:
        cause = (
            f"its label is `{annotation.label}`, and that of {sample.origin} is `{sample.label}`, "
            "so the rows do not pair"
        )
        raise LakeError(cause, "Use MNIST's files in their original order, or remove `writers`.", annotation.origin)
    sample.writer = annotation.writer


def _merge(annotation: Record, sample: Record) -> None:
    """Copy what an annotation states into its sample, and refuse a statement that contradicts an earlier one."""
    sample.reason = sample.reason or annotation.reason
    for field in STATED:
        if (stated := getattr(annotation, field)) is not None:
            if (known := getattr(sample, field)) is not None and known != stated:
                cause = f"the {field} of `{annotation.name}` is `{stated}` here and `{known}` elsewhere"
                raise LakeError(cause, "Remove the line that is wrong.", annotation.origin)
            setattr(sample, field, stated)
