"""Ingest: a source's files become one row per sample, as released, and a reason for everything else."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any, cast

from hasy_lake.errors import Doubt, blame
from hasy_lake.formats.core.reader import too_few_writers
from hasy_lake.lake.manifest import Contents
from hasy_lake.lake.schemas import in_order
from hasy_lake.lake.summaries import RawSummary
from hasy_lake.lake.table import Table
from hasy_lake.pipeline.files import Files
from hasy_lake.pipeline.project import readers
from hasy_lake.pipeline.step import Input, Job, SourceStep
from hasy_lake.pipeline.warnings import stop_for, warn_of

log = logging.getLogger(__name__)


class Ingest(SourceStep):
    kind = "ingest"

    def settings(self) -> dict[str, Any]:
        layouts = [reader.model_dump(mode="json") for reader in readers(self.source)]
        return {
            **{key: [layout.get(key) for layout in layouts] for each in layouts for key in each},
            **self.source.params.model_dump(include={"partial", "max_rejected"}),
            "catalogued": self.source.is_catalogued,
            "rows": [self.source.entry.rows, self.source.entry.known_rejects],
            "official": [sorted(self.source.official_checksums), sorted(self.source.repack_checksums)],
        }

    def plugins(self) -> Sequence[str]:
        return [type(reader).__module__ for reader in readers(self.source)]

    def reads(self) -> Mapping[str, Input]:
        labels = Files.of_labels(self.source)
        return {"files": Files.of(self.source, self.lake), **({"labels": labels} if labels else {})}

    def writes(self) -> Table[RawSummary]:
        return self.lake.raw(self.name)

    def run(self, job: Job) -> Contents:
        from hasy_lake.steps.ingest.shards import ingest

        files = cast(Files, job.reads["files"])
        with blame(file=str(files.location)):
            return ingest(job.spark, self.source, files, cast(Files | None, job.reads.get("labels")), self.lake)

    def check(self) -> None:
        summary = self.writes().open().summary
        log.info("%9s %s: %s", "", self.name, "; ".join([_sizes(summary), *summary.understood]))
        stop_for(self.source, summary.doubts)
        rejects = Doubt("rejects", f"{summary.counts.rejected:,} rejected", f"See {self.writes().folder}/rejects-*.")
        warn_of(self.source, summary.doubts + [rejects] * (summary.counts.rejected > self.source.entry.known_rejects))
        if self.source.params.split_by == "writer" and not summary.writers:
            raise too_few_writers(0)


def _sizes(summary: RawSummary) -> str:
    counts, classes = summary.counts, len({summary.classes.get(label, label) for label in summary.labels})
    splits = ", ".join(f"{name} {summary.splits[name]:,}" for name in in_order(summary.splits))
    splits = splits or (f"{len(summary.folds)} folds" if summary.folds else "no split of its own")
    others = ", ".join(f"{n:,} {how}" for how, n in (("rejected", counts.rejected), ("ignored", counts.ignored)) if n)
    rows = f"{counts.kept:,} rows" + f" ({others})" * bool(others)
    return f"{rows}, {classes:,} {'class' if classes == 1 else 'classes'}; {splits}"
