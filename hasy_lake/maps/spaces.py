"""The spaces in which images are compared: pixels, structure, and a model's features. Only the last knows of labels."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from pydantic import BaseModel

from hasy_lake.imaging import structure
from hasy_lake.imaging.gray import Pixels
from hasy_lake.maps.describing import pixels_and_structure
from hasy_lake.maps.vectors import Space, Vectors
from hasy_lake.models.classifier import Classifier
from hasy_lake.models.guesses import Features, narrowed
from hasy_lake.models.runs import ImageForm
from hasy_lake.storage import Location

_MOST_DEVIATIONS = 3


class Scaler(BaseModel):
    """The mean and deviation of each structural feature, which bring counts, sizes and positions to one scale."""

    means: list[float]
    deviations: list[float]

    @classmethod
    def of(cls, features: Vectors) -> Self:
        # A constant feature becomes 0, not NaN.
        deviations = features.std(axis=0, dtype=np.float64)
        return cls(means=features.mean(axis=0).tolist(), deviations=np.where(deviations > 1e-6, deviations, 1).tolist())

    def apply(self, features: Vectors) -> Vectors:
        # The values are clipped, or a rare feature would outweigh all the others wherever it occurs.
        scaled = ((features - self.means) / self.deviations).clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        # The features of lines weigh double because they are steadier: one pixel can close a loop and change a count.
        # Any image gives the features' names, so an empty one is described.
        feature_names = structure.describe(np.zeros((1, 1), np.uint8))
        weights = np.array([2 if name.startswith("lines") else 1 for name in feature_names])
        return (scaled * weights / np.sqrt(np.mean(weights**2))).astype(np.float32)


def measure(
    images: Pixels,
    inputs: ImageForm,
    models: Sequence[Location],
    scaler: Scaler | None = None,
    stored: Mapping[Location, Features | None] | None = None,
) -> tuple[list[Space], Scaler]:
    """Return the images' vectors in each space, and the scaler of their structural features.

    The spaces are the pixels, the structure, and then each model's features. To place new images on a map, pass the
    scaler of that map's images. A model is not run if `stored` has its features of these images.
    """
    pixels, features = pixels_and_structure(images if inputs.ink == "light" else ~images)
    scaler = scaler or Scaler.of(features)
    learnt = [_model_features(model, images, inputs, (stored or {}).get(model)) for model in models]
    return [pixels, scaler.apply(features), *learnt], scaler


def _model_features(model: Location, images: Pixels, inputs: ImageForm, stored: Features | None) -> Vectors:
    """Return a model's features as a table of guesses stores them, so that a map is the same with and without one."""
    classifier = Classifier.load(model)
    classifier.require_inputs(inputs)
    return (narrowed(classifier.features(images)) if stored is None else stored).astype(np.float32)
