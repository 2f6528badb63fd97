"""Ingest: a source's files become one row per sample, as released, and a reason for everything else."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any, cast

from hasy_lake.errors import blame
from hasy_lake.formats.core.reader import too_few_writers
from hasy_lake.lake.manifest import Contents
from hasy_lake.lake.summaries import RawSummary
from hasy_lake.lake.table import Table
from hasy_lake.pipeline.files import Files
from hasy_lake.pipeline.project import readers
from hasy_lake.pipeline.step import Input, Job, SourceStep

log = logging.getLogger(__name__)


class Ingest(SourceStep):
    kind = "ingest"

    def settings(self) -> dict[str, Any]:
        layouts = [reader.model_dump(mode="json") for reader in readers(self.source)]
        return {
            **{key: [layout.get(key) for layout in layouts] for each in layouts for key in each},
            **self.source.params.model_dump(include={"partial", "max_rejected"}),
            "rows": self.source.entry.rows,
            "official": sorted(self.source.official_checksums),
        }

    def plugins(self) -> Sequence[str]:
        return [type(reader).__module__ for reader in readers(self.source)]

    def reads(self) -> Mapping[str, Input]:
        return {"files": Files.of(self.source, self.lake)}

    def writes(self) -> Table[RawSummary]:
        return self.lake.raw(self.name)

    def run(self, job: Job) -> Contents:
        from hasy_lake.steps.ingest.shards import ingest

        files = cast(Files, job.reads["files"])
        with blame(file=str(files.location)):
            return ingest(job.spark, self.source, files, self.lake)

    def check(self) -> None:
        summary = self.writes().open().summary
        if rejected := summary.counts.rejected:
            log.warning(
                "%s: %d rejected; the reasons are in %s", self.name, rejected, self.writes().folder / "rejects-*"
            )
        if self.source.params.split_by == "writer" and not summary.writers:
            raise too_few_writers(0)
