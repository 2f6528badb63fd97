"""Turning a user's samples into the pixels that a model or a map takes, like the images of its dataset."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeGuard, get_args

import numpy as np
from PIL import Image

from hasy_lake.errors import LakeError, blame
from hasy_lake.imaging import gray, strokes
from hasy_lake.imaging.framing import stock
from hasy_lake.imaging.framing.bare import is_bare
from hasy_lake.imaging.framing.frame import Framing
from hasy_lake.imaging.framing.symbols import Symbol, symbols_in, without_dots
from hasy_lake.imaging.framing.writing import FAINTEST_INK, Writing, find_writing, ink_of
from hasy_lake.imaging.gray import BadSample, Pixels
from hasy_lake.imaging.recipes import Recipe
from hasy_lake.models.runs import ImageForm
from hasy_lake.models.user_samples import FORMS_ADVICE, SCALE_ADVICE, Sample, named_samples
from hasy_lake.params import Frame, Ink
from hasy_lake.records.encoded import Encoded

log = logging.getLogger(__name__)

BLANK = "it is blank, so its guess means nothing."


@dataclass(frozen=True)
class Prepared:
    """One sample as a model takes it."""

    pixels: Pixels
    warning: str | None = None
    """The reason why a model is likely to misread it, if there is one."""
    parts: int = 1
    """The number of symbols that it seems to hold. A model may know them as one, such as the two halves of `\\ll`."""


@dataclass
class Warnings:
    """The names of the samples that each warning is about, so that each is logged once, after the last sample."""

    names: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def add(self, name: str, warning: str | None) -> None:
        if warning:
            self.names[warning].append(name)

    def log(self) -> None:
        for warning, names in self.names.items():
            others = f" and {len(names) - 1:,} more" if len(names) > 1 else ""
            log.warning("%s%s: %s", names[0], others, warning)


@dataclass(frozen=True)
class Preprocessor:
    """Makes a user's samples like the images of a dataset."""

    inputs: ImageForm
    ink: Ink | None
    """The ink of the images, if the user has stated it."""
    frame: Frame
    """`auto` finds the writing and frames it as the dataset's images are, and `none` applies only the recipe."""

    @classmethod
    def for_inputs(cls, inputs: ImageForm, ink: Ink | None = None, frame: Frame = "auto") -> Self:
        if ink not in (None, "dark", "light"):
            raise LakeError(f"`{ink}` is not an ink", "Use dark or light.")
        if frame not in get_args(Frame):
            raise LakeError(f"`{frame}` is not a way to frame", "Use auto or none.")
        return cls(inputs, ink, frame)

    @property
    def recipe(self) -> Recipe:
        return Recipe(self.inputs.recipe, self.inputs.size, self.inputs.ink, self.inputs.fit_ink)

    @property
    def framing(self) -> Framing:
        """The framing that was recorded, or else that of MNIST or HASY, whichever has the dataset's ink and recipe."""
        return self.inputs.framing or (stock.MNIST if self.inputs.ink == "light" or self.recipe.crops else stock.HASY)

    def read(self, given: Any) -> Iterator[tuple[str, Pixels]]:
        """Yield each sample's name and pixels, and log the warnings. `given` is anything that `named_samples` takes."""
        warnings = Warnings()
        for name, prepared in self.prepare_all(given):
            warnings.add(name, prepared.warning)
            if prepared.parts > max(self.framing.parted.values(), default=1):
                warnings.add(name, "it seems to hold several symbols, which are taken as one. Crop it to one.")
            yield name, prepared.pixels
        warnings.log()

    def prepare_all(self, given: Any) -> Iterator[tuple[str, Prepared]]:
        """Yield each sample's name with what `prepare` makes of it."""
        for name, sample in self._named(given):
            with _blaming(name):
                yield name, self.prepare(sample)

    def writing_of_all(self, given: Any) -> Iterator[tuple[str, Writing]]:
        """Yield each sample's name with its writing, in which `symbols` can look."""
        for name, sample in self._named(given):
            with _blaming(name):
                yield name, self._writing(sample)

    def prepare(self, sample: Sample) -> Prepared:
        """Return one sample as the model takes it. This logs nothing, and raises `BadSample` for an unreadable one."""
        if _is_drawing(sample):
            return self._drawing(sample)
        if self.frame == "none":
            return self._by_recipe(sample)
        pixels = _gray(sample, self.ink)
        height, width = pixels.shape
        if height == width <= 2 * self.inputs.size and (small := self._small_image(pixels)):
            return small
        writing = self._found(pixels)
        framed = self._framed(writing)
        # What the recipe makes of an image like the sources' is closer to the dataset than any redrawing of it.
        if self.inputs.fit_ink or (self.inputs.framing and not self.framing.is_tidy):
            normalized = self.recipe.apply(pixels, writing.ink)
            if self.framing.admits(self._light(normalized), strictly=bool(self.inputs.framing)):
                return replace(framed, pixels=normalized)
        return framed

    def symbols(self, writing: Writing) -> list[Symbol]:
        """Return the symbols of some writing, in reading order."""
        light = writing.light if self.framing.has_dots else without_dots(writing.light)
        return symbols_in(light, widest=max(1.25 * self.framing.aspect.high, 0.85 * self.framing.aspect.most))

    def draw(self, symbol: Symbol, writing: Writing) -> Pixels:
        """Return a symbol of some writing as one of the dataset's images."""
        return self._light(self.framing.draw(symbol.light, self.inputs.size, min(writing.light.shape)))

    def _named(self, given: Any) -> Iterator[tuple[str, Sample]]:
        size = self.inputs.size
        # An array of shape (n, 784) may be one wide image, or n flattened images of 28 x 28.
        if isinstance(given, np.ndarray) and given.shape[1:] == (size**2,):
            fix = f"Reshape flattened images to (-1, {size}, {size}). If it is one image, put it in a list."
            raise LakeError(f"an array of shape {given.shape} may be one image or many", fix)
        for name, sample in named_samples(given):
            yield name.encode(errors="backslashreplace").decode(), sample  # A file's name need not be UTF-8.

    def _light(self, pixels: Pixels) -> Pixels:
        """Turn an image from the dataset's ink to light ink, or back."""
        return pixels if self.inputs.ink == "light" else ~pixels

    def _writing(self, sample: Sample) -> Writing:
        if _is_drawing(sample):
            light, origin, scale = strokes.sketch(_parsed(sample), 600)
            return Writing(light, "dark", scale, tuple(origin.tolist()))
        pixels = _gray(sample, self.ink)
        writing = self._found(pixels)
        if isinstance(sample, Encoded) and sample.encoding == "image":  # A huge JPEG is decoded at a smaller size.
            return replace(writing, scale=writing.scale * max(pixels.shape) / max(gray.open_image(sample.data).size))
        return writing

    def _found(self, pixels: Pixels) -> Writing:
        """Return the writing in an image, which is all black if the image shows only paper."""
        writing = find_writing(pixels, self.ink)
        if is_bare(pixels, writing, dots_count=self.framing.has_dots):
            return replace(writing, light=np.zeros_like(writing.light))
        return writing

    def _framed(self, writing: Writing) -> Prepared:
        if symbols := self.symbols(writing):
            return Prepared(self.draw(Symbol.joined(symbols), writing), parts=len(symbols))
        return Prepared(self.draw(Symbol.of(writing.light), writing), BLANK)

    def _small_image(self, pixels: Pixels) -> Prepared | None:
        """Return an image of about the dataset's size if it could be one of the dataset's, and else None."""
        ink = self.ink or self._ink_of_small(pixels)
        as_given = pixels if ink == self.inputs.ink else ~pixels
        candidates = [as_given] if len(pixels) == self.inputs.size else []
        candidates.append(self.recipe.apply(pixels, ink))
        if not self.inputs.framing:  # Without a record, nothing says that the image is unlike the dataset's.
            return Prepared(candidates[-1], BLANK if np.ptp(pixels) <= FAINTEST_INK else None)
        admitted = (each for each in candidates if self.framing.admits(self._light(each), strictly=False))
        return next(map(Prepared, admitted), None)

    def _ink_of_small(self, pixels: Pixels) -> Ink:
        """Return the ink of a small image. A filled symbol has more ink than paper, so the median can be wrong."""
        ink = _likely_ink(pixels)
        if ink == self.inputs.ink or not self.framing.admits(self._light(pixels), strictly=False):
            return ink
        return ink_of(pixels) if self.framing.admits(~self._light(pixels), strictly=False) else self.inputs.ink

    def _by_recipe(self, sample: Sample) -> Prepared:
        """Return an image as the recipe alone makes it. Unless the user has stated its ink, that is the sources'."""
        inks = self.inputs.source_inks
        ink = self.ink or (self.inputs.ink if self._is_as_published(sample) else None)
        if not ink and len(inks) > 1:
            raise LakeError("the dataset's sources differ in ink", "Say what yours is: --ink dark, or --ink light.")
        ink = ink or inks[0]
        pixels = _gray(sample, ink)
        warning = None
        if np.ptp(pixels) <= FAINTEST_INK:
            warning = BLANK
        elif _likely_ink(pixels) != ink:
            warning = f"it is mostly {ink}, and that is taken as its ink. If it is not, set --ink."
        return Prepared(self.recipe.apply(pixels, ink), warning)

    def _is_as_published(self, sample: Sample) -> bool:
        """Return whether an image seems to come from `load_dataset` or `load_arrays`.

        Such an image has the dataset's ink, which may differ from that of its sources.
        """
        is_square = isinstance(sample, Image.Image) and sample.mode == "L" and sample.size == (self.inputs.size,) * 2
        return is_square and _likely_ink(np.asarray(sample)) == self.inputs.ink

    def _drawing(self, sample: Encoded) -> Prepared:
        """Return strokes as the recipe draws them, unless that is unlike the dataset's images."""
        drawing, warning = self._in_dataset_units(_parsed(sample))
        drawn = sample._replace(data=drawing.as_json()).normalized("dark", False, self.recipe, self.inputs.full_size)
        if self.frame == "none":
            return Prepared(drawn, warning)
        if self.inputs.framing:
            # The recipe centres strokes. So untidy images were not drawn by it, though their wide range would admit it.
            is_like = self.framing.is_tidy and self.framing.admits(self._light(drawn), strictly=False)
        else:  # A source of strokes has dark ink.
            is_like = self.inputs.source_inks == ["dark"]
        if not is_like:
            return self._framed(self._writing(sample))
        return Prepared(drawn, warning, len(self.symbols(self._writing(sample))) if len(drawing.lengths) > 1 else 1)

    def _in_dataset_units(self, drawing: strokes.Drawing) -> tuple[strokes.Drawing, str | None]:
        """Return a drawing whose scale suits the dataset, or with it a warning that it will be drawn small.

        Coordinates that all lie within 1 are taken as shares of a canvas, and are scaled to fill the image. In a
        dataset whose strokes are measured in pixels, they would otherwise be drawn as a dot.
        """
        full_size = self.inputs.full_size
        if drawing.full_size and full_size != strokes.HASY_SIZE:  # The dataset's scale comes before a file's.
            return replace(drawing, full_size=None), None
        # The scale is fine if the recipe crops to the ink, the file states a size, or the drawing is not small.
        if self.recipe.crops or drawing.full_size or not 0 < drawing.extent < full_size / 4:
            return drawing, None
        if np.abs(drawing.points[:, :2]).max() <= 1 and full_size > 4:
            return replace(drawing, full_size=drawing.extent), None
        return drawing, f"it is drawn small. A symbol fills the image from {full_size:g} units across."


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    """Name the sample in any error about it."""
    try:
        with blame(file=name):
            yield
    except BadSample as error:
        raise LakeError(str(error), FORMS_ADVICE, name) from None


def _is_drawing(sample: Sample) -> TypeGuard[Encoded]:
    return isinstance(sample, Encoded) and sample.encoding == "strokes"


def _parsed(sample: Encoded) -> strokes.Drawing:
    drawing = strokes.parse(sample.data)
    if not drawing.lengths:
        raise BadSample("the strokes have no points")
    return drawing


def _gray(sample: Sample, ink: Ink | None) -> Pixels:
    """Return an image's upright gray pixels."""
    if isinstance(sample, Encoded):
        pixels = sample.gray(ink)
        if sample.encoding == "image" and pixels.max() <= FAINTEST_INK:
            # A mask of 0 and 1 comes out black, and so do 8, 10 or 12 bits in a file of 16.
            highest = gray.highest_value(sample.data)
            if highest == 1 or highest > FAINTEST_INK:
                return gray.decode(sample.data, ink, white=highest)
        return pixels
    with gray.decoding(gray.MAX_PIXELS):
        values = np.asarray(sample)
        lowest, highest = np.min(values), np.max(values)
    pixels = gray.from_image(gray.upright(sample), ink)
    # An image that has contrast and still comes out almost black is on another scale, such as 0 to 1.
    if lowest < highest and pixels.max() <= FAINTEST_INK:
        raise LakeError(f"the image's values reach only {highest}, in the mode {sample.mode}", SCALE_ADVICE)
    return pixels


def _likely_ink(pixels: Pixels) -> Ink:
    """Guess the ink from the median pixel, which is usually paper."""
    return "light" if np.median(pixels) < 128 else "dark"
