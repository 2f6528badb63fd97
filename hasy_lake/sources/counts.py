"""What a task saw of a source. The tasks' counts add up to all that is said of the source as a whole."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import median
from typing import Self

from pydantic import BaseModel, Field

from hasy_lake.formats.base.reader import Reader
from hasy_lake.imaging.strokes import HASY_SIZE
from hasy_lake.labels.carried import Typed, column_type, kinds_in
from hasy_lake.labels.classes import class_names
from hasy_lake.records.record import NO_LABEL
from hasy_lake.sources.assemble import Assembly
from hasy_lake.sources.skipping import looks_like_data
from hasy_lake.storage import BROKEN_LINK

EXAMPLES = 3


class SourceCounts(BaseModel):
    outcomes: Counter[str] = Field(default_factory=Counter)
    labels: Counter[str] = Field(default_factory=Counter)
    splits: Counter[str] = Field(default_factory=Counter)
    folds: Counter[int] = Field(default_factory=Counter)
    writers: Counter[str] = Field(default_factory=Counter)
    first_names: dict[str, str] = Field(default_factory=dict)
    classes: dict[str, str] = Field(default_factory=dict)
    rejects: list[str] = Field(default_factory=list)
    placed: set[tuple[str, str]] = Field(default_factory=set)
    """Each split with each of its labels."""
    folders: set[str] = Field(default_factory=set)
    renamed: set[str] = Field(default_factory=set)
    kinds: Counter[str] = Field(default_factory=Counter)
    """The values of the carried columns, by column and kind. `first_values` has the first of each."""
    first_values: dict[str, str] = Field(default_factory=dict)
    remarks: set[tuple[str, str]] = Field(default_factory=set)
    noticed: Counter[str] = Field(default_factory=Counter)
    """Files and samples by what is odd about them. `examples` has the first of each."""
    examples: dict[str, str] = Field(default_factory=dict)
    defects: Counter[str] = Field(default_factory=Counter)
    grays: set[int] = Field(default_factory=set)
    extents: list[float] = Field(default_factory=list)

    @classmethod
    def of(cls, assembly: Assembly, reader: Reader) -> Self:
        kept, names = assembly.kept, class_names(assembly.tables)
        noticed = [
            *(("damaged-exif", origin) for origin in assembly.damaged_exif),
            *(("unlabelled", sample.origin) for sample in assembly.rejected if sample.reason == NO_LABEL),
            *(("broken-link", file.origin) for file in assembly.ignored if file.reason == BROKEN_LINK),
            *((file.reason or "", file.origin) for file in assembly.ignored if looks_like_data(file)),
        ]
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
            placed={(sample.split, sample.label) for sample in kept if sample.split and sample.label},
            folders={sample.path.rpartition("/")[0] for sample in kept if sample.path},
            renamed=assembly.renamed | {name for name in names.values() if reader.rename.get(name)},
            kinds=kinds,
            first_values=first_values,
            remarks={(remark.name, remark.reason or "") for remark in assembly.remarks},
            noticed=Counter(what for what, _ in noticed) + Counter(concealed=assembly.concealed),
            examples=dict(sorted(noticed, reverse=True)),
            defects=assembly.defects,
            grays=assembly.grays,
            extents=assembly.extents,
        )

    @classmethod
    def total(cls, parts: Iterable[Self]) -> Self:
        total = cls()
        for name, value in (field for part in parts for field in part):
            if isinstance(own := getattr(total, name), list):
                own += value
            elif name in ("first_names", "first_values", "examples"):
                own |= {key: min(first, own.get(key, first)) for key, first in value.items()}
            else:
                own.update(value)
        return total

    def remarked(self, topic: str) -> list[str]:
        return sorted(text for about, text in self.remarks if about == topic)

    def columns(self, reader: Reader) -> dict[str, Typed]:
        """The type of each column that is carried along."""
        if (carrier := reader.carrier) is None:
            return {}
        decimal_comma = carrier.decimal_comma
        if decimal_comma is None and not self.remarked("delimited text"):
            decimal_comma = False
        return {name: column_type(name, self.kinds, self.first_values, decimal_comma) for name in carrier.columns}

    def full_size(self, reader: Reader) -> float:
        """The extent from which a drawing fills its image. HASY's is in pixels, and makes dots of other units."""
        usual = median(self.extents or [0])
        return reader.full_extent or (usual / 2 if 0 < usual < HASY_SIZE / 2 else HASY_SIZE)

    def understood(self, reader: Reader) -> list[str]:
        """Where the labels came from, and the range of the values."""
        scales: defaultdict[str, list[float]] = defaultdict(list)
        for scale, *ends in map(json.loads, self.remarked("values")):
            scales[scale] += ends
        values = [f"values {min(ends):.4g} to {max(ends):.4g} on a scale of {scale}" for scale, ends in scales.items()]
        if self.grays and not values:
            values = [f"gray values {min(self.grays)} to {max(self.grays)}"]
        if self.extents:
            values = [f"drawings of about {median(self.extents):.3g} units"]
        labels = self.remarked("labels") or [reader.labelled_by]
        others = self.remarked("other columns")
        left_out = [f"left out, unless `columns` names them: {', '.join(others[:12])}"] if others else []
        commas = [f"decimal commas in `{n}`" for n, typed in self.columns(reader).items() if typed.has_decimal_commas]
        return [f"labels from {' and '.join(labels[:EXAMPLES])}", *values[:EXAMPLES], *commas, *left_out]
