"""Label: the `ingest` step of a source that takes its labels from a model."""

from collections.abc import Mapping

from hasy_lake.catalog.resolve import Source
from hasy_lake.lake.columns import LABEL_PROBABILITY
from hasy_lake.lake.manifest import Contents
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.summaries import RawSummary
from hasy_lake.lake.table import Table
from hasy_lake.models.runs import SavedModel
from hasy_lake.pipeline.project import readers
from hasy_lake.pipeline.source_files import label_model
from hasy_lake.pipeline.step import Input, Job
from hasy_lake.steps.ingest import Ingest


class Label(Ingest):
    """The step that takes the place of `Ingest` for a source with `labels.model`.

    It is a step of its own so that the code and the libraries that run a model make no other source stale.
    """

    @staticmethod
    def is_for(source: Source) -> bool:
        return label_model(source) is not None

    def reads(self, lake: Lake) -> Mapping[str, Input]:
        folder = label_model(self.source)
        assert folder
        return {**super().reads(lake), "model": SavedModel(folder)}

    def run(self, job: Job, output: Table[RawSummary]) -> Contents:
        from hasy_lake.models.labelling import Labeller

        labeller = Labeller.of(job.inputs.get("model", SavedModel).open())
        contents = self.ingest(job, output, labeller)
        assert isinstance(contents.summary, RawSummary)
        contents.summary.labelled_by = labeller.describe(readers(self.source)[0])
        contents.summary.columns = {LABEL_PROBABILITY: "double"}
        return contents
