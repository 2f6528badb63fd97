"""Using a saved model on new samples."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hasy_lake.errors import LakeError
from hasy_lake.imaging.framing.pieces import Box
from hasy_lake.imaging.framing.symbols import Symbol
from hasy_lake.models.classifier import Classifier
from hasy_lake.models.preprocessing import Preprocessor, Warnings
from hasy_lake.params import Frame, Ink

BATCH = 512

Guesses = list[tuple[str, float]]
"""One sample's likeliest labels with their probabilities, the likeliest first."""


class Answer(NamedTuple):
    """A model's guesses for one sample, or with a `box` for one of the symbols in it."""

    name: str
    guesses: Guesses
    box: Box | None = None


class Model:
    """A trained model, as `hasy_lake.load_model` returns it."""

    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier

    @property
    def labels(self) -> list[str]:
        """The name of each label that the model can predict."""
        return self._classifier.summary.outputs

    def predict(self, samples: Any, top: int = 3, *, ink: Ink | None = None, frame: Frame = "auto") -> list[Guesses]:
        """Return the `top` likeliest labels of each sample, with their probabilities.

        A sample is a file's path, a Pillow image, a uint8 array, or strokes: a list of lists of points. A folder stands
        for its files, in the order of their paths. A file with several drawings gets an answer for each.

        The writing in each image is found, and framed as in the training images. `frame="none"` applies only the
        dataset's recipe. `ink` is `dark` or `light`, if that is not to be found from the image.
        """
        return [answer.guesses for answer in predict(self._classifier, samples, ink, top, frame)]

    def predict_each(self, image: Any, top: int = 3, *, ink: Ink | None = None) -> list[tuple[Box, Guesses]]:
        """Return the box and the `top` likeliest labels of each symbol in one image or drawing, in reading order.

        A box is the left, top, right and bottom of the symbol, in the pixels of the upright image.
        """
        answers = list(predict_each(self._classifier, [image], ink, top))
        if len({answer.name for answer in answers}) > 1:
            raise LakeError("`predict_each` takes one image or drawing", "Call it for each of them.", str(image))
        return [(answer.box, answer.guesses) for answer in answers if answer.box]

    def features(self, samples: Any, *, ink: Ink | None = None, frame: Frame = "auto") -> NDArray[np.float32]:
        """Return a row for each sample: the vector that the network computes just before its output layer.

        Samples that look alike to the model have similar rows. It takes the same samples as `predict`.
        """
        inputs = self._classifier.summary.inputs
        images = [image for _, image in Preprocessor.for_inputs(inputs, ink, frame).read(samples)]
        return self._classifier.features(np.array(images, np.uint8).reshape(-1, inputs.size, inputs.size))

    def look_alikes(self, label: str) -> list[str]:
        """Return the other labels that the model could not tell from this one on its validation rows."""
        summary = self._classifier.summary
        if label not in summary.names:
            raise LakeError(f"the model has no label `{label}`", "See its `labels`.")
        groups = ([summary.names[member] for member in group] for group in summary.look_alikes or [])
        return [name for group in groups if label in group for name in group if name != label]


def predict(classifier: Classifier, samples: Any, ink: Ink | None, top: int, frame: Frame) -> Iterator[Answer]:
    """Yield an answer for each sample, and warn of those that the model is likely to misread."""
    _require_some(top)
    preprocessor = Preprocessor.for_inputs(classifier.summary.inputs, ink, frame)
    outputs = classifier.summary.outputs
    warnings = Warnings()
    named = preprocessor.prepare_all(samples)
    while batch := list(islice(named, BATCH)):
        rows = classifier.probabilities(np.stack([prepared.pixels for _, prepared in batch]))
        for (name, prepared), row in zip(batch, rows, strict=True):
            warnings.add(name, prepared.warning)
            if not preprocessor.framing.is_one_symbol(prepared.parts, outputs, row):
                fix = "Pass --each, or call `predict_each`, to read them one by one."
                warnings.add(name, f"it seems to hold several symbols, and gets one answer for them all. {fix}")
            yield Answer(name, _guesses(outputs, row, top))
    warnings.log()


def predict_each(classifier: Classifier, samples: Any, ink: Ink | None, top: int) -> Iterator[Answer]:
    """Yield an answer for each symbol of each sample, in reading order."""
    _require_some(top)
    preprocessor = Preprocessor.for_inputs(classifier.summary.inputs, ink)
    outputs = classifier.summary.outputs
    warnings = Warnings()
    for name, writing in preprocessor.writing_of_all(samples):
        if not (symbols := preprocessor.symbols(writing)):
            warnings.add(name, "it is blank, so it gets no answer.")
            continue
        whole = Symbol.joined(symbols)
        images = [preprocessor.draw(each, writing) for each in (whole, *symbols)]
        of_whole, *rows = classifier.probabilities(np.stack(images))
        if preprocessor.framing.is_one_symbol(len(symbols), outputs, of_whole):
            symbols, rows = [whole], [of_whole]
        for symbol, row in zip(symbols, rows, strict=True):
            yield Answer(name, _guesses(outputs, row, top), writing.in_image(symbol.box))
    warnings.log()


def _require_some(top: int) -> None:
    if top < 1:
        raise LakeError(f"`top` is {top}", "Ask for one label or more.")


def _guesses(outputs: list[str], probabilities: NDArray[np.float32], top: int) -> Guesses:
    return [(outputs[output], float(probabilities[output])) for output in np.argsort(-probabilities)[:top]]


def as_table(answers: Iterable[Answer], look_alikes: Callable[[str], list[str]]) -> pa.Table:
    """Return a table with a row for each answer, as `predict --out` writes it."""
    rows = []
    look_alikes_of = cache(look_alikes)
    for name, ((label, probability), *others), box in answers:
        row: dict[str, Any] = {"file": name, **dict(zip(("left", "top", "right", "bottom"), box or (), strict=False))}
        row |= {"label": label, "probability": probability, "look_alikes": " ".join(look_alikes_of(label))}
        for place, (label, probability) in enumerate(others, 2):
            row |= {f"label_{place}": label, f"probability_{place}": probability}
        rows.append(row)
    return pa.Table.from_pylist(rows)
