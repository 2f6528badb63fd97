"""Unlabelled samples that a user brings to a finished model or map, normalized as its dataset was."""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image

from hasy_lake.archives.members import is_hidden, is_litter
from hasy_lake.errors import LakeError, blame
from hasy_lake.formats.inkml.document import Document
from hasy_lake.formats.inkml.symbols import LABEL_ANNOTATIONS, symbols_in
from hasy_lake.imaging import gray, strokes
from hasy_lake.imaging.gray import BadSample, Pixels
from hasy_lake.imaging.recipes import FAINTEST_INK, Recipe
from hasy_lake.labels import text
from hasy_lake.labels.naming import IMAGE_EXTENSIONS
from hasy_lake.models.runs import Inputs
from hasy_lake.params import Ink
from hasy_lake.records.encoded import Encoded
from hasy_lake.records.record import MAX_IMAGE_BYTES

log = logging.getLogger(__name__)

_READABLE = re.compile(rf"\.({IMAGE_EXTENSIONS}|jsonl?|inkml)", re.IGNORECASE)
_FORMS = "Give an image, or strokes: lists of points, or a .json, .jsonl or .inkml file."
_SCALE = "Give uint8 values on a scale of 0 to 255. From 0 to 1, that is `(x * 255).round().astype('uint8')`."
_CHANNELS = (1, 3, 4)

Sample = Encoded | Image.Image


@dataclass(frozen=True)
class Queries:
    recipe: Recipe
    inks: Sequence[Ink]
    """Those of the dataset's sources."""
    full_size: float = strokes.HASY_SIZE
    ink: Ink | None = None
    """The user's word for the ink of these images."""
    _doubted: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def read(self, given: Any) -> Iterator[tuple[str, Pixels]]:
        """Each sample's name and pixels. `given` is a path, an image or an array, or many of those or of strokes."""
        if self.ink not in (None, "dark", "light"):
            raise LakeError(f"`{self.ink}` is not an ink", "Use dark or light.")
        if isinstance(given, np.ndarray) and given.shape[1:] == ((size := self.recipe.size) ** 2,):
            fix = f"Reshape flattened images to (-1, {size}, {size}). If it is one image, put it in a list."
            raise LakeError(f"an array of shape {given.shape} may be one image or many", fix)
        for name, sample in _samples(given):
            name = name.encode(errors="backslashreplace").decode()  # A file's name need not be UTF-8.
            try:
                yield name, self._normalized(name, sample)
            except BadSample as error:
                raise LakeError(str(error), _FORMS, name) from None
        while self._doubted:
            doubt, names = self._doubted.popitem()
            log.warning("%s%s: %s", names[0], f" and {len(names) - 1:,} more" * (len(names) > 1), doubt)

    def _normalized(self, name: str, sample: Sample) -> Pixels:
        if isinstance(sample, Encoded) and sample.encoding == "strokes":
            return self._in_units(name, sample).normalized("dark", False, self.recipe, self.full_size)
        if isinstance(sample, Encoded):
            ink = self._ink()
            pixels = sample.gray(ink)
        else:
            with gray.decoding(gray.MAX_PIXELS):
                lowest, highest = np.min(values := np.asarray(sample)), np.max(values)
            ink = self.recipe.ink if self._is_as_published(sample) else self._ink()
            pixels = gray.from_image(gray.upright(sample), ink)
            if lowest < highest and pixels.max() <= FAINTEST_INK:
                raise LakeError(f"the image's values reach only {highest}, in the mode {sample.mode}", _SCALE, name)
        if np.ptp(pixels) <= FAINTEST_INK:
            self._doubted["it is blank, so its guess means nothing."].append(name)
        elif _likely_ink(pixels) != ink:
            self._doubted[f"it is mostly {ink}, and that is taken as its ink. If it is not, set --ink."].append(name)
        return self.recipe.apply(pixels, ink)

    def _ink(self) -> Ink:
        if len(self.inks) > 1 and not self.ink:
            raise LakeError("the dataset's sources differ in ink", "Say what yours is: --ink dark, or --ink light.")
        return self.ink or self.inks[0]

    def _is_as_published(self, image: Image.Image) -> bool:
        """As from `load_dataset` or `load_arrays`, whose ink is the dataset's and may not be its sources'."""
        is_square = image.mode == "L" and image.size == (self.recipe.size,) * 2
        return not self.ink and is_square and _likely_ink(np.asarray(image)) == self.recipe.ink

    def _in_units(self, name: str, sample: Encoded) -> Encoded:
        """Coordinates within 1 are shares of a canvas. In a dataset of pixels, they would be drawn as a dot."""
        drawing = strokes.parse(sample.data)
        if not drawing.lengths:
            raise BadSample("the strokes have no points")
        if drawing.full_size and self.full_size != strokes.HASY_SIZE:  # The dataset's scale comes before a file's.
            return sample._replace(data=replace(drawing, full_size=None).as_json())
        if self.recipe.crops or drawing.full_size or not 0 < drawing.extent < self.full_size / 4:
            return sample
        if np.abs(drawing.points[:, :2]).max() <= 1 and self.full_size > 4:
            return sample._replace(data=replace(drawing, full_size=drawing.extent).as_json())
        self._doubted[f"it is drawn small. A symbol fills the image from {self.full_size:g} units across."].append(name)
        return sample


def queries_for(inputs: Inputs, ink: Ink | None) -> Queries:
    recipe = Recipe(inputs.recipe, inputs.size, inputs.ink, inputs.fit_ink)
    return Queries(recipe, inputs.source_inks, inputs.full_size, ink)


def _likely_ink(pixels: Pixels) -> Ink:
    return "light" if np.median(pixels) < 128 else "dark"


def _samples(given: Any) -> Iterator[tuple[str, Sample]]:
    is_one = isinstance(given, str | PathLike | Image.Image) or (isinstance(given, np.ndarray) and _is_image(given))
    if not is_one and (isinstance(given, dict | bytes) or not isinstance(given, Iterable)):
        raise LakeError(f"a {type(given).__name__} is not a list of samples", _FORMS)
    for number, item in enumerate([given] if is_one else given):
        name = f"sample {number}"
        if isinstance(item, str | PathLike):
            for file in _files(Path(item)):
                with blame(file=str(file)):
                    yield from _in_file(file)
        elif isinstance(item, Image.Image):
            yield name, item
        elif isinstance(item, np.ndarray) and item.dtype != object:
            yield name, _as_image(name, item)
        elif isinstance(item, list | tuple | dict | np.ndarray):
            yield name, _strokes(json.dumps(item, default=_as_list).encode())
        else:
            raise LakeError(f"a {type(item).__name__} is not a sample", _FORMS, name)


def _as_list(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else None


def _is_image(array: np.typing.NDArray[Any]) -> bool:
    return array.ndim == 2 or (array.ndim == 3 and array.shape[2] in _CHANNELS)


def _as_image(name: str, array: np.typing.NDArray[Any]) -> Image.Image:
    if not _is_image(array) or min(array.shape[:2]) <= max(_CHANNELS):
        fix = "Give height x width, with 1, 3 or 4 channels last. Give strokes as a list, with one entry for each."
        raise LakeError(f"an array of shape {array.shape} is not an image", fix, name)
    if array.dtype != np.uint8:
        raise LakeError(f"the array's dtype is {array.dtype}", _SCALE, name)
    return Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array)


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise LakeError("there is no such file or folder", "Check the path.", str(path))
    if not path.is_dir():
        return [path]
    inside = {entry.relative_to(path).as_posix(): entry for entry in path.rglob("*")}
    found = [inside[name] for name in sorted(inside) if not is_hidden(name) and not is_litter(name)]
    files = [entry for entry in found if entry.is_file() and _READABLE.fullmatch(entry.suffix)]
    if others := sorted({entry for entry in found if entry.is_symlink() or not entry.is_dir()} - {*files}):
        log.warning("Left out, as neither an image nor strokes: %s (%d in all).", others[0], len(others))
    if not files:
        raise LakeError("there are no samples in this folder", _FORMS, str(path))
    return files


def _in_file(file: Path) -> Iterator[tuple[str, Encoded]]:
    if file.stat().st_size > MAX_IMAGE_BYTES:
        raise LakeError(f"the file is past the limit of {MAX_IMAGE_BYTES >> 20} MiB", "Make it smaller.")
    with file.open("rb") as stream:
        if file.suffix.lower() == ".jsonl":
            lines = [(f"{file}:{number}", _strokes(line.encode())) for number, line in text.lines(stream)]
            if not lines:
                raise LakeError("there are no samples in this file", _FORMS)
            yield from lines
        elif file.suffix.lower() == ".inkml":
            yield from _symbols(str(file), stream)
        elif file.suffix.lower() == ".json":
            yield str(file), _strokes(stream.read())
        else:
            yield str(file), Encoded("image", stream.read(), None, None)


def _symbols(name: str, stream: IO[bytes]) -> Iterator[tuple[str, Encoded]]:
    """Each labelled group, or else the whole file."""
    try:
        symbols = symbols_in(Document(stream), LABEL_ANNOTATIONS)
    except BadSample as error:
        raise LakeError(str(error), "Correct the file.") from None
    for number, symbol in enumerate(symbols):
        own = f"{name}#{number}" if len(symbols) > 1 else name
        if symbol.drawing is None:
            raise LakeError(symbol.fault or "", "Correct the file.", own)
        yield own, Encoded("strokes", symbol.drawing.as_json(), None, None)


def _strokes(data: bytes) -> Encoded:
    """A list of strokes, bare or under `strokes` as in a source's file."""
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        data = json.dumps(json.loads(data)["strokes"]).encode()
    return Encoded("strokes", data, None, None)
