"""What a task saw of a source. The tasks' counts add up to all that is said of the source as a whole."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import median
from typing import Self

from natsort import natsorted
from pydantic import BaseModel, Field

from hasy_lake.formats.base.reader import UNREADABLE, Reader
from hasy_lake.imaging.strokes import HASY_SIZE
from hasy_lake.labels.carried import ColumnType, column_type, kinds_in
from hasy_lake.labels.classes import class_names
from hasy_lake.records.record import NO_LABEL, NO_REGIONS, NO_TEXT
from hasy_lake.sources import unread
from hasy_lake.sources.assemble import Assembly
from hasy_lake.sources.inks import ON_PAPER, ON_TRANSPARENT
from hasy_lake.sources.skipping import HIDDEN
from hasy_lake.sources.unread import UnreadFiles
from hasy_lake.storage import BROKEN_LINK

EXAMPLES = 3
_NOTICED = (HIDDEN, UNREADABLE, NO_REGIONS)
NAMED_IMAGES = 10
"""The most images that a warning names."""


class SourceCounts(BaseModel):
    """The counts of one task or of a whole source. A field that `Assembly` has too means the same as there."""

    outcomes: Counter[str] = Field(default_factory=Counter)
    """How many records were `kept`, `rejected` and `ignored`."""
    labels: Counter[str] = Field(default_factory=Counter)
    splits: Counter[str] = Field(default_factory=Counter)
    folds: Counter[int] = Field(default_factory=Counter)
    writers: Counter[str] = Field(default_factory=Counter)
    first_names: dict[str, str] = Field(default_factory=dict)
    """The name of each writer's first sample, by which the writers are put in order."""
    classes: dict[str, str] = Field(default_factory=dict)
    """The name of each label, if the source has a list of classes."""
    rejects: list[str] = Field(default_factory=list)
    """A few rejected samples, each with its reason."""
    split_labels: set[tuple[str, str]] = Field(default_factory=set)
    """Each pair of a split and a label that occurs in it."""
    folders: set[str] = Field(default_factory=set)
    renamed: set[str] = Field(default_factory=set)
    kinds: Counter[str] = Field(default_factory=Counter)
    """How many values of each kind each carried column has. `first_values` has an example of each."""
    first_values: dict[str, str] = Field(default_factory=dict)
    observations: set[tuple[str, str]] = Field(default_factory=set)
    """The topic and the text of each observation that the reader made."""
    noticed: Counter[str] = Field(default_factory=Counter)
    """How many files and samples are odd in each way. `examples` has the origin of one for each way."""
    examples: dict[str, str] = Field(default_factory=dict)
    defects: Counter[str] = Field(default_factory=Counter)
    grays: set[int] = Field(default_factory=set)
    dark_highs: set[float] = Field(default_factory=set)
    extents: list[float] = Field(default_factory=list)
    usual_areas: list[float] = Field(default_factory=list)
    """The area of each task's usual image."""
    other_ink: list[str] = Field(default_factory=list)
    """The origins of a few images that are in the other ink. `noticed` has their number."""
    unread_files: dict[str, UnreadFiles] = Field(default_factory=dict)
    """The files that were not read, by the name of their kind."""
    image_names: set[int] = Field(default_factory=set)
    """Hashes of some images' names, to be compared with those of `unread_files`."""

    @classmethod
    def of(cls, assembly: Assembly, reader: Reader) -> Self:
        """Count what one task has assembled."""
        kept = assembly.kept
        names = class_names(assembly.tables)
        noticed = [
            *(("damaged-exif", origin) for origin in assembly.damaged_exif),
            *(("unlabelled", sample.origin) for sample in assembly.rejected if sample.reason in (NO_LABEL, NO_TEXT)),
            *(("left out", sample.origin) for sample in assembly.ignored if sample.reason in (NO_LABEL, NO_TEXT)),
            *(("broken-link", file.origin) for file in assembly.ignored if file.reason == BROKEN_LINK),
            *((file.reason or "", file.origin) for file in assembly.ignored if file.reason in _NOTICED),
        ]
        noticed += assembly.other_ink
        samples = (*kept, *assembly.rejected, *assembly.ignored) if reader.takes_whole_images else ()
        observations = [record for record in assembly.observations if record.name != unread.TOPIC]
        kinds, first_values = kinds_in(sample.columns for sample in kept if sample.columns)
        return cls(
            outcomes=Counter(kept=len(kept), rejected=len(assembly.rejected), ignored=len(assembly.ignored)),
            labels=Counter(sample.label for sample in kept if sample.label is not None),
            splits=Counter(sample.split for sample in kept if sample.split),
            folds=Counter(sample.fold for sample in kept if sample.fold is not None),
            writers=Counter(sample.writer for sample in kept if sample.writer),
            first_names={sample.writer: sample.name for sample in reversed(kept) if sample.writer},
            classes={label: reader.rename.get(name) or name for label, name in names.items()},
            rejects=[f"{sample.origin}: {sample.reason}" for sample in assembly.rejected[:EXAMPLES]],
            split_labels={(sample.split, sample.label) for sample in kept if sample.split and sample.label},
            folders={sample.path.rpartition("/")[0] for sample in kept if sample.path},
            renamed=assembly.renamed | {name for name in names.values() if reader.rename.get(name)},
            kinds=kinds,
            first_values=first_values,
            observations={(record.name, record.reason or "") for record in observations},
            noticed=Counter(what for what, _ in noticed) + Counter(concealed=assembly.concealed),
            examples=dict(sorted(noticed, reverse=True)),
            defects=assembly.defects,
            grays=assembly.grays,
            dark_highs={max(assembly.dark_highs)} if assembly.dark_highs else set(),
            extents=assembly.extents,
            usual_areas=[median(assembly.areas)] if assembly.areas else [],
            other_ink=sorted(origin for _, origin in assembly.other_ink)[:NAMED_IMAGES],
            unread_files=unread.noted(assembly.observations),
            image_names=unread.image_names(sample.path for sample in samples if sample.path),
        )

    @classmethod
    def total(cls, parts: Iterable[Self]) -> Self:
        """Add up the counts of all the tasks."""
        total = cls()
        for part in parts:
            for name, value in part:
                so_far = getattr(total, name)
                if isinstance(so_far, list):
                    so_far.extend(value)
                elif name == "unread_files":
                    for kind, files in value.items():
                        so_far[kind] = UnreadFiles.total([so_far[kind], files]) if kind in so_far else files
                elif name in ("first_names", "first_values", "examples"):
                    so_far.update({key: min(first, so_far.get(key, first)) for key, first in value.items()})
                else:  # This adds counters up, and joins sets and mappings.
                    so_far.update(value)
        total.image_names = unread.lowest(total.image_names)
        total.other_ink = sorted(total.other_ink)[:NAMED_IMAGES]
        return total

    @property
    def class_names(self) -> list[str]:
        """The names of the classes that have samples, in natural order."""
        return natsorted(sorted({self.classes.get(label, label) for label in self.labels}))

    @property
    def in_other_ink(self) -> int:
        """The number of images that are plainly in the other ink, on paper or on a transparent ground."""
        return self.noticed[ON_PAPER] + self.noticed[ON_TRANSPARENT]

    def observed(self, topic: str) -> list[str]:
        """Return the texts of the reader's observations on a topic."""
        return sorted(text for about, text in self.observations if about == topic)

    def columns(self, reader: Reader) -> dict[str, ColumnType]:
        """Return the type of each column that is carried along."""
        if (carrier := reader.carrier) is None:
            return {}
        decimal_comma = carrier.decimal_comma
        if decimal_comma is None and not self.observed("delimited text"):
            decimal_comma = False
        return {name: column_type(name, self.kinds, self.first_values, decimal_comma) for name in carrier.columns}

    def full_size(self, reader: Reader) -> float:
        """Return the extent at which a drawing fills its image.

        The default is HASY's, which is in pixels. It would make dots of drawings in smaller units, so those get half of
        their median extent.
        """
        if reader.full_extent:
            return reader.full_extent
        usual = median(self.extents or [0])
        return usual / 2 if 0 < usual < HASY_SIZE / 2 else HASY_SIZE

    def understood(self, reader: Reader) -> list[str]:
        """Return phrases that tell the user how the source was read, such as where the labels came from."""
        labels = self.observed("labels") or [reader.labelled_by]
        targets = "texts" if reader.gives_texts else "labels"
        phrases = [f"{targets} from {' and '.join(labels[:EXAMPLES])}", *self._value_ranges()[:EXAMPLES]]
        if reader.gives_texts and self.noticed["left out"]:
            phrases.append(f"{self.noticed['left out']:,} without a text ignored")
        if reader.gives_texts and self.noticed[NO_REGIONS]:
            phrases.append(f"no lines for {self.noticed[NO_REGIONS]:,} of the scans")
        phrases += self.observed("splits")
        for name, column in self.columns(reader).items():
            if column.has_decimal_commas:
                phrases.append(f"decimal commas in `{name}`")
        if others := self.observed("other columns"):
            phrases.append(f"left out, unless `columns` names them: {', '.join(others[:12])}")
        if self.in_other_ink and reader.other_ink != "keep":
            done = "inverted" if reader.other_ink == "invert" else "ignored"
            phrases.append(f"{self.in_other_ink:,} in the other ink {done}")
        if names := [f"`{name[:30]}{'...' if len(name) > 30 else ''}`" for name in self.class_names]:
            # Names beyond ASCII come last, and those are the ones that a wrong `name_encoding` spoils.
            phrases.append(f"classes {', '.join(names if len(names) <= 7 else [*names[:4], '...', *names[-2:]])}")
        return phrases

    def _value_ranges(self) -> list[str]:
        if self.extents:
            return [f"drawings of about {median(self.extents):.3g} units"]
        scales: defaultdict[str, list[float]] = defaultdict(list)
        for scale, *ends in map(json.loads, self.observed("values")):
            scales[scale] += ends
        if self.grays and not scales:
            return [f"gray values {min(self.grays)} to {max(self.grays)}"]
        return [f"values {min(ends):.4g} to {max(ends):.4g} on a scale of {scale}" for scale, ends in scales.items()]
