"""What each task of an ingest counted, added up and held against what the source should be."""

from collections import Counter
from collections.abc import Iterable
from typing import Self

from pydantic import BaseModel, Field

from hasy_lake.catalog.resolve import Source
from hasy_lake.errors import LakeError
from hasy_lake.formats.core.assemble import Assembly
from hasy_lake.formats.core.classes import class_names
from hasy_lake.formats.core.reader import Reader, nothing_found
from hasy_lake.formats.core.record import REFUSAL_FIX
from hasy_lake.lake.manifest import Shard
from hasy_lake.lake.summaries import Copy, RawSummary, RecordCounts

EXAMPLES = 3


class Counts(BaseModel):
    shards: list[Shard] = Field(default_factory=list)
    outcomes: Counter[str] = Field(default_factory=Counter)
    labels: Counter[str] = Field(default_factory=Counter)
    splits: Counter[str] = Field(default_factory=Counter)
    folds: Counter[int] = Field(default_factory=Counter)
    writers: Counter[str] = Field(default_factory=Counter)
    first_names: dict[str, str] = Field(default_factory=dict)
    classes: dict[str, str] = Field(default_factory=dict)
    rejects: list[str] = Field(default_factory=list)
    refused: list[tuple[str, str, str]] = Field(default_factory=list)
    """Pages, each with the cause and the path of its picture."""

    @classmethod
    def of(cls, assembly: Assembly, shards: list[Shard]) -> Self:
        kept = assembly.kept
        return cls(
            shards=shards,
            outcomes=Counter(kept=len(kept), rejected=len(assembly.rejected), ignored=len(assembly.ignored)),
            labels=Counter(sample.label for sample in kept if sample.label is not None),
            splits=Counter(sample.split for sample in kept if sample.split),
            folds=Counter(sample.fold for sample in kept if sample.fold is not None),
            writers=Counter(sample.writer for sample in kept if sample.writer),
            first_names={sample.writer: sample.name for sample in reversed(kept) if sample.writer},
            classes=class_names(assembly.tables),
            rejects=[f"{sample.origin}: {sample.reason}" for sample in assembly.rejected[:EXAMPLES]],
        )

    @classmethod
    def total(cls, parts: Iterable[Self]) -> Self:
        total = cls()
        for part in parts:
            total.shards += part.shards
            total.rejects += part.rejects
            total.refused += part.refused
            total.classes |= part.classes
            for counter in ("outcomes", "labels", "splits", "folds", "writers"):
                getattr(total, counter).update(getattr(part, counter))
            for writer, name in part.first_names.items():
                total.first_names[writer] = min(name, total.first_names.get(writer, name))
        total.shards.sort(key=lambda shard: shard.path)
        return total

    def check(self, source: Source, reader: Reader) -> None:
        kept, rejected = self.outcomes["kept"], self.outcomes["rejected"]
        if self.refused:
            (page, cause, picture), others = min(self.refused), len(self.refused) - 1
            more = f". {others} more of the pages were refused too: `hasy-lake preview` names them" if others else ""
            raise LakeError(
                f"the page cannot be cut with confidence: {cause}{more}", f"Look at {picture}. {REFUSAL_FIX}", page
            )
        if not kept + rejected:
            raise nothing_found([reader])
        if not kept or rejected / (kept + rejected) > source.params.max_rejected:
            examples = "".join(f"\n        {example}" for example in sorted(self.rejects)[:EXAMPLES])
            raise LakeError(
                f"{rejected:,} of {kept + rejected:,} samples were rejected, and `max_rejected` is "
                f"{source.params.max_rejected:g}. Among them:{examples}",
                "Mend or remove those files, or raise `max_rejected`.",
            )
        if (reader.lists_classes or self.classes) and (unlisted := sorted(set(self.labels) - set(self.classes))):
            cause = f"it lacks the symbol {unlisted[0]}" if self.classes else "it is missing"
            raise LakeError(cause, "Use the file that was released with the samples.", "symbols.csv")
        self._check_count(source, kept + rejected)

    def _check_count(self, source: Source, samples: int) -> None:
        if (stated := source.entry.total_rows) is None:
            return
        counts = [("samples", samples, stated)]
        if isinstance(source.entry.rows, dict) and self.splits.total() == samples:
            counts += [(f"{split} samples", self.splits[split], rows) for split, rows in source.entry.rows.items()]
        for what, found, expected in counts:
            cause = f"it has {found:,} {what}, but the catalogue states {expected:,}"
            if found > expected:
                raise LakeError(cause, "Remove what is not part of it, or give your collection a name of its own.")
            if found < expected and not source.params.partial:
                raise LakeError(cause, "Get the whole source, or set `partial: true` if a part is what you want.")

    def summary(self, reader: Reader, copy: Copy) -> RawSummary:
        return RawSummary(
            format=reader.format,
            ink=reader.ink,
            transposed=reader.transposed,
            hides_names=reader.hides_names,
            copy_read=copy,
            counts=RecordCounts(read=self.outcomes.total(), **self.outcomes),
            labels=dict(sorted(self.labels.items())),
            classes=self.classes,
            splits=dict(sorted(self.splits.items())),
            folds=dict(sorted(self.folds.items())),
            writers={w: self.writers[w] for w in sorted(self.writers, key=self.first_names.__getitem__)},
        )
