"""Turning a user's samples into the pixels that a model or a map takes, normalized as its dataset was."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from PIL import Image

from hasy_lake.errors import LakeError
from hasy_lake.imaging import gray, strokes
from hasy_lake.imaging.gray import BadSample, Pixels
from hasy_lake.imaging.recipes import FAINTEST_INK, Recipe
from hasy_lake.models.runs import ImageForm
from hasy_lake.models.user_samples import FORMS_ADVICE, SCALE_ADVICE, Sample, named_samples
from hasy_lake.params import Ink
from hasy_lake.records.encoded import Encoded

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Preprocessor:
    """Normalizes a user's samples, and warns about those that a model is likely to misread."""

    recipe: Recipe
    source_inks: Sequence[Ink]
    """The inks of the dataset's sources. A user's images are assumed to have the same ink."""
    full_size: float = strokes.HASY_SIZE
    """The extent of a drawing that fills the image, in the units of its strokes."""
    ink: Ink | None = None
    """The ink of the images, if the user has stated it."""
    _warnings: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The names of the samples that each warning is about. Each is logged once, after the last sample."""

    @classmethod
    def for_inputs(cls, inputs: ImageForm, ink: Ink | None) -> Self:
        recipe = Recipe(inputs.recipe, inputs.size, inputs.ink, inputs.fit_ink)
        return cls(recipe, inputs.source_inks, inputs.full_size, ink)

    def read(self, given: Any) -> Iterator[tuple[str, Pixels]]:
        """Yield each sample's name and normalized pixels. `given` is anything that `named_samples` takes."""
        if self.ink not in (None, "dark", "light"):
            raise LakeError(f"`{self.ink}` is not an ink", "Use dark or light.")
        size = self.recipe.size
        # An array of shape (n, 784) may be one wide image, or n flattened images of 28 x 28.
        if isinstance(given, np.ndarray) and given.shape[1:] == (size**2,):
            fix = f"Reshape flattened images to (-1, {size}, {size}). If it is one image, put it in a list."
            raise LakeError(f"an array of shape {given.shape} may be one image or many", fix)
        for name, sample in named_samples(given):
            name = name.encode(errors="backslashreplace").decode()  # A file's name need not be UTF-8.
            try:
                yield name, self._normalized(name, sample)
            except BadSample as error:
                raise LakeError(str(error), FORMS_ADVICE, name) from None
        while self._warnings:
            warning, names = self._warnings.popitem()
            others = f" and {len(names) - 1:,} more" if len(names) > 1 else ""
            log.warning("%s%s: %s", names[0], others, warning)

    def _normalized(self, name: str, sample: Sample) -> Pixels:
        """Return one sample's pixels as the dataset's recipe makes them, and note any warning about it."""
        if isinstance(sample, Encoded) and sample.encoding == "strokes":
            return self._in_dataset_units(name, sample).normalized("dark", False, self.recipe, self.full_size)
        if isinstance(sample, Encoded):
            ink = self._ink()
            pixels = sample.gray(ink)
        else:
            with gray.decoding(gray.MAX_PIXELS):
                values = np.asarray(sample)
                lowest, highest = np.min(values), np.max(values)
            ink = self.recipe.ink if self._is_as_published(sample) else self._ink()
            pixels = gray.from_image(gray.upright(sample), ink)
            # An image that has contrast and still comes out almost black is on another scale, such as 0 to 1.
            if lowest < highest and pixels.max() <= FAINTEST_INK:
                cause = f"the image's values reach only {highest}, in the mode {sample.mode}"
                raise LakeError(cause, SCALE_ADVICE, name)
        if np.ptp(pixels) <= FAINTEST_INK:
            self._warnings["it is blank, so its guess means nothing."].append(name)
        elif _likely_ink(pixels) != ink:
            self._warnings[f"it is mostly {ink}, and that is taken as its ink. If it is not, set --ink."].append(name)
        return self.recipe.apply(pixels, ink)

    def _ink(self) -> Ink:
        """Return the ink that the user stated, or else the one ink of the dataset's sources."""
        if len(self.source_inks) > 1 and not self.ink:
            raise LakeError("the dataset's sources differ in ink", "Say what yours is: --ink dark, or --ink light.")
        return self.ink or self.source_inks[0]

    def _is_as_published(self, image: Image.Image) -> bool:
        """Return whether an image seems to come from `load_dataset` or `load_arrays`.

        Such an image has the dataset's ink, which may differ from that of its sources.
        """
        is_square = image.mode == "L" and image.size == (self.recipe.size,) * 2
        return not self.ink and is_square and _likely_ink(np.asarray(image)) == self.recipe.ink

    def _in_dataset_units(self, name: str, sample: Encoded) -> Encoded:
        """Return a drawing whose scale suits the dataset, or warn that it will be drawn small.

        Coordinates that all lie within 1 are taken as shares of a canvas, and are scaled to fill the image. In a
        dataset whose strokes are measured in pixels, they would otherwise be drawn as a dot.
        """
        drawing = strokes.parse(sample.data)
        if not drawing.lengths:
            raise BadSample("the strokes have no points")
        if drawing.full_size and self.full_size != strokes.HASY_SIZE:  # The dataset's scale comes before a file's.
            return sample._replace(data=replace(drawing, full_size=None).as_json())
        # The scale is fine if the recipe crops to the ink, the file states a size, or the drawing is not small.
        if self.recipe.crops or drawing.full_size or not 0 < drawing.extent < self.full_size / 4:
            return sample
        if np.abs(drawing.points[:, :2]).max() <= 1 and self.full_size > 4:
            return sample._replace(data=replace(drawing, full_size=drawing.extent).as_json())
        warning = f"it is drawn small. A symbol fills the image from {self.full_size:g} units across."
        self._warnings[warning].append(name)
        return sample


def _likely_ink(pixels: Pixels) -> Ink:
    """Guess the ink from the median pixel, which is usually paper."""
    return "light" if np.median(pixels) < 128 else "dark"
