"""The spaces in which images are compared. Only a model's features know of labels."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from pydantic import BaseModel

from hasy_lake.imaging import structure
from hasy_lake.imaging.gray import Pixels
from hasy_lake.models.runs import Inputs
from hasy_lake.storage import Location

Vectors = NDArray[np.float32]

_CHUNK = 10_000
_MOST_DEVIATIONS = 3


class Standard(BaseModel):
    """Counts, sizes and positions on one scale."""

    means: list[float]
    deviations: list[float]

    @classmethod
    def of(cls, features: Vectors) -> Self:
        # A constant feature becomes 0, not NaN.
        deviations = features.std(axis=0, dtype=np.float64)
        return cls(means=features.mean(axis=0).tolist(), deviations=np.where(deviations > 1e-6, deviations, 1).tolist())

    def apply(self, features: Vectors) -> Vectors:
        # Clipped, or a rare feature would outweigh all the others wherever it occurs.
        scaled = ((features - self.means) / self.deviations).clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        # A count jumps when one pixel closes a loop, and a line's direction does not, so lines weigh double.
        weights = np.array([1 + name.startswith("lines") for name in structure.describe(np.zeros((1, 1), np.uint8))])
        return (scaled * weights / np.sqrt(np.mean(weights**2))).astype(np.float32)


def measure(
    images: Pixels, inputs: Inputs, models: Sequence[Location], standard: Standard | None = None
) -> tuple[list[Vectors], Standard]:
    """Pixels, structure, and each model's features. New images are given the `standard` of the map that they join."""
    light = images if inputs.ink == "light" else ~images
    chunks = [light[start : start + _CHUNK] for start in range(0, len(light), _CHUNK)]
    parts = Parallel(n_jobs=-1 if len(chunks) > 1 else 1)(map(delayed(_measure), chunks))
    pixels, features = (np.concatenate(columns, dtype=np.float32) for columns in zip(*parts, strict=True))
    standard = standard or Standard.of(features)
    return [pixels, standard.apply(features), *(_learned(model, images, inputs) for model in models)], standard


def _measure(light: Pixels) -> tuple[NDArray[np.bool_], Vectors]:
    pixels = np.array([structure.binarize(image).ravel() for image in light])
    return pixels, np.array([list(structure.describe(image).values()) for image in light], np.float32)


def _learned(model: Location, images: Pixels, inputs: Inputs) -> Vectors:
    from hasy_lake.models.classifier import Classifier  # It imports Keras.

    classifier = Classifier.load(model)
    classifier.require_inputs(inputs)
    return classifier.features(images)
