"""Giving a source's unlabelled images the labels that a model finds likeliest."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np

from hasy_lake.errors import LakeError
from hasy_lake.formats.base.reader import Reader
from hasy_lake.imaging import gray
from hasy_lake.imaging.gray import BadSample, Pixels
from hasy_lake.labels.carried import pack_values
from hasy_lake.lake.columns import LABEL_PROBABILITY
from hasy_lake.lake.snapshot import Snapshot, TableFiles
from hasy_lake.lake.summaries import LabellingModel
from hasy_lake.models.network import NetworkFile
from hasy_lake.models.preprocessing import Preprocessor
from hasy_lake.models.runs import RunSummary
from hasy_lake.records.encoded import Encoded
from hasy_lake.records.record import Kind, Record
from hasy_lake.sources.inks import in_other_ink

_BATCH_ROWS = 512


@dataclass(frozen=True)
class Labeller:
    """A model that labels samples. It holds no open network, so it can be sent to a task."""

    files: TableFiles
    network: NetworkFile
    summary: RunSummary
    digest: str
    """The digest of the model's run, which covers all that decides its labels."""

    @classmethod
    def of(cls, run: Snapshot[RunSummary]) -> Self:
        if run.summary.threshold is not None:
            fix = "Train one without `--task verification`."
            raise LakeError("the model was trained to compare images, and lacks some classes", fix, run.name)
        return cls(run.files, NetworkFile.of(run), run.summary, run.manifest.digest)

    def label(self, records: Iterable[Record], reader: Reader) -> None:
        """Give each sample among the records its label and that label's probability, or the reason why it has none."""
        # Tasks run side by side, and each has one core.
        network, names = self.network.open(self.files, threads=1), self.summary.outputs
        framed = self._framed(records, reader)
        while batch := list(islice(framed, _BATCH_ROWS)):
            samples, images = zip(*batch, strict=True)
            for sample, probabilities in zip(samples, network.probabilities(np.stack(images)), strict=True):
                sample.label = names[probabilities.argmax()]
                sample.columns = pack_values({LABEL_PROBABILITY: f"{probabilities.max():.6f}"})

    def describe(self, reader: Reader) -> LabellingModel:
        """Return what a dataset says of the model. That leaves out its folder, which means nothing to a reader."""
        trained_on = self.summary.trained_on
        renamed = (reader.rename.get(name, name) for name in self.summary.outputs)
        return LabellingModel(
            model=self.summary.model,
            sha256=self.network.sha256,
            classes=list(dict.fromkeys(filter(None, renamed))),
            datasets=[dataset.name for dataset in trained_on],
            sources=list(dict.fromkeys(about for dataset in trained_on for about in dataset.sources.values())),
        )

    def _framed(self, records: Iterable[Record], reader: Reader) -> Iterator[tuple[Record, Pixels]]:
        """Yield each readable sample with its image, framed as `predict` frames it."""
        preprocessor = Preprocessor.for_inputs(self.summary.inputs, reader.ink)
        for sample in records:
            if sample.kind != Kind.SAMPLE or sample.reason:
                continue
            try:
                image = gray.decode(sample.data or b"", reader.ink, reader.max_value)
                if reader.other_ink == "invert" and (other := in_other_ink(image, sample.data, reader)):
                    _, image = other
                upright = image.T if reader.transposed else image
                yield sample, preprocessor.prepare(Encoded("pixels", upright.tobytes(), *upright.shape)).pixels
            except BadSample as error:
                sample.reason = str(error)
