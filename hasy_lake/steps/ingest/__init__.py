"""Ingest: a source's files become one row per sample, as released, and a reason for everything else."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from hasy_lake.catalog.resolve import Source
from hasy_lake.errors import DataWarning, blame
from hasy_lake.formats.base.reader import too_few_writers
from hasy_lake.lake.manifest import Contents
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.schemas import in_order
from hasy_lake.lake.summaries import RawSummary
from hasy_lake.lake.table import Table
from hasy_lake.pipeline.files import Files
from hasy_lake.pipeline.project import Project, readers
from hasy_lake.pipeline.reuse import Reuse
from hasy_lake.pipeline.source_files import label_files, label_model, sample_files
from hasy_lake.pipeline.step import Input, Job, SourceStep
from hasy_lake.pipeline.warnings import stop_for, warn_of
from hasy_lake.storage import Location

if TYPE_CHECKING:
    from hasy_lake.steps.ingest.shards import Labeller

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Ingest(SourceStep[Table[RawSummary]]):
    """The step that reads one source into its raw table. The work itself is in `shards`."""

    previews: Location
    """The folder for pictures of the scanned pages that are refused."""
    needs_lasting_ids: bool
    """Whether a dataset with a stable split uses the source. That changes only which warnings are shown."""
    in_colour: bool
    """Whether the source's samples are cut from pages, and a dataset keeps their originals."""

    kind = "ingest"

    @classmethod
    def over(cls, project: Project) -> Iterable[Self]:
        stable = [dataset for dataset in project.datasets.values() if dataset.split.stable]
        in_stable = {source.name for dataset in stable for source in dataset.sources}
        keeping = [dataset for dataset in project.datasets.values() if "original" in dataset.spec.keep]
        kept = {source.name for dataset in keeping for source in dataset.sources if _is_cut(source)}
        return [
            cls(source.name, source, project.lake.previews, source.name in in_stable, source.name in kept)
            for source in filter(cls.is_for, project.sources.values())
        ]

    @staticmethod
    def is_for(source: Source) -> bool:
        """Say whether this kind of step reads the source. One whose labels come from a model is left to `Label`."""
        return label_model(source) is None

    def settings(self) -> dict[str, Any]:
        layouts = [reader.model_dump(mode="json") for reader in readers(self.source)]
        keys = dict.fromkeys(key for layout in layouts for key in layout)
        return {
            **{key: [layout.get(key) for layout in layouts] for key in keys},
            **self.source.params.model_dump(include={"partial", "max_rejected"}),
            # The user's own `rename` is checked and put on the card, even where it repeats the catalogue's.
            "own rename": self.source.params.model_dump().get("rename"),
            **({"colours for keep": True} if self.in_colour else {}),
            "catalogued": self.source.is_catalogued,
            "rows": [self.source.entry.rows, self.source.entry.known_rejects],
            "official": [sorted(self.source.official_checksums), sorted(self.source.repack_checksums)],
        }

    def plugins(self) -> Sequence[str]:
        return [type(reader).__module__ for reader in readers(self.source)]

    def reads(self, lake: Lake) -> Mapping[str, Input]:
        labels = label_files(self.source)
        inputs: dict[str, Input] = {"files": sample_files(self.source, lake)}
        if labels:
            inputs["labels"] = labels
        return inputs

    def writes(self, lake: Lake) -> Table[RawSummary]:
        return lake.raw(self.name)

    def run(self, job: Job, output: Table[RawSummary]) -> Contents:
        return self.ingest(job, output, None)

    def ingest(self, job: Job, output: Table[RawSummary], labeller: "Labeller | None") -> Contents:
        """Read the source's files. With a `labeller`, the samples take their labels from that."""
        from hasy_lake.steps.ingest.shards import ingest

        files = job.inputs.get("files", Files)
        labels = job.inputs.optional("labels", Files)
        reuse = Reuse(output, job.provenance)
        with blame(file=str(files.location)):
            return ingest(job.spark, self.source, files, labels, labeller, output, self.previews, reuse, self.in_colour)

    def check(self, output: Table[RawSummary]) -> None:
        summary = output.open().summary
        log.info("%9s %s: %s", "", self.name, "; ".join([_sizes(summary), *summary.understood]))
        stop_for(self.source, summary.warnings)
        warn_of(self.source, summary.warnings)
        if summary.growth_warning and self.needs_lasting_ids:
            warn_of(self.source, [summary.growth_warning])
        if summary.counts.rejected > self.source.entry.known_rejects:
            cause = f"{summary.counts.rejected:,} rejected"
            warn_of(self.source, [DataWarning("rejects", cause, f"See {output.folder}/rejects-*.")])
        if self.source.params.split_by == "writer" and not summary.writers:
            raise too_few_writers(0)


def _is_cut(source: Source) -> bool:
    return any("box" in reader.states for reader in readers(source))


def _sizes(summary: RawSummary) -> str:
    """Describe a raw table in one line, such as `100 rows (2 rejected), 10 classes; train 80, test 20`."""
    counts = summary.counts
    classes = len({summary.classes.get(label, label) for label in summary.labels})
    if summary.splits:
        splits = ", ".join(f"{name} {summary.splits[name]:,}" for name in in_order(summary.splits))
    elif summary.folds:
        splits = f"{len(summary.folds)} folds"
    else:
        splits = "no split of its own"
    others = ", ".join(f"{n:,} {how}" for how, n in (("rejected", counts.rejected), ("ignored", counts.ignored)) if n)
    rows = f"{counts.kept:,} rows ({others})" if others else f"{counts.kept:,} rows"
    if "text" in summary.stated:
        return f"{rows} of text; {splits}"
    return f"{rows}, {classes:,} {'class' if classes == 1 else 'classes'}; {splits}"
