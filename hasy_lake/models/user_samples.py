"""Reading the unlabelled samples that a user gives to a model or a map: files, folders, images, arrays and strokes."""

import json
import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image

from hasy_lake.archives.members import is_hidden, is_litter
from hasy_lake.errors import LakeError, blame
from hasy_lake.formats.inkml.document import Document
from hasy_lake.formats.inkml.symbols import LABEL_ANNOTATIONS, symbols_in
from hasy_lake.imaging import strokes
from hasy_lake.imaging.gray import BadSample
from hasy_lake.labels import text
from hasy_lake.labels.naming import IMAGE_EXTENSIONS
from hasy_lake.records.encoded import Encoded
from hasy_lake.records.record import MAX_IMAGE_BYTES

log = logging.getLogger(__name__)

_READABLE_SUFFIX = re.compile(rf"\.({IMAGE_EXTENSIONS}|inkml)", re.IGNORECASE)
FORMS_ADVICE = "Give an image, or strokes: lists of points, or a .json, .jsonl or .inkml file."
SCALE_ADVICE = "Give uint8 values on a scale of 0 to 255. From 0 to 1, that is `(x * 255).round().astype('uint8')`."
_CHANNELS = (1, 3, 4)
"""The numbers of channels that an image may have: gray, RGB and RGBA."""

Sample = Encoded | Image.Image


def named_samples(given: Any) -> Iterator[tuple[str, Sample]]:
    """Yield each sample in `given` with a name for it: its file, or else its place, such as `sample 3`.

    `given` is one path, Pillow image or array, or an iterable of those or of drawings as lists of strokes.
    """
    is_one = isinstance(given, str | PathLike | Image.Image) or (isinstance(given, np.ndarray) and _is_image(given))
    if not is_one and (isinstance(given, dict | bytes) or not isinstance(given, Iterable)):
        raise LakeError(f"a {type(given).__name__} is not a list of samples", FORMS_ADVICE)
    items = [given] if is_one else given
    for number, item in enumerate(items):
        name = f"sample {number}"
        if isinstance(item, str | PathLike):
            for file in _files_at(Path(item)):
                with blame(file=str(file)):
                    yield from _samples_in_file(file)
        elif isinstance(item, Image.Image | Encoded):
            yield name, item
        elif isinstance(item, np.ndarray) and item.dtype != object:
            yield name, _as_image(name, item)
        elif isinstance(item, list | tuple | dict | np.ndarray):
            yield name, _strokes(json.dumps(item, default=_as_list).encode())
        else:
            raise LakeError(f"a {type(item).__name__} is not a sample", FORMS_ADVICE, name)


def _as_list(value: Any) -> Any:
    """Turn a NumPy value into a list or a number for `json.dumps`. Any other value becomes null."""
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else None


def _is_image(array: np.typing.NDArray[Any]) -> bool:
    """Return whether an array is shaped as one image, and not as a batch of them."""
    return array.ndim == 2 or (array.ndim == 3 and array.shape[2] in _CHANNELS)


def _as_image(name: str, array: np.typing.NDArray[Any]) -> Image.Image:
    # An array that is four or fewer high or wide is more likely strokes than an image: (50, 2) is a list of points.
    if not _is_image(array) or min(array.shape[:2]) <= max(_CHANNELS):
        fix = "Give height x width, with 1, 3 or 4 channels last. Give strokes as a list, with one entry for each."
        raise LakeError(f"an array of shape {array.shape} is not an image", fix, name)
    if array.dtype != np.uint8:
        raise LakeError(f"the array's dtype is {array.dtype}", SCALE_ADVICE, name)
    return Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array)


def _files_at(path: Path) -> list[Path]:
    """Return the file at `path`, or the images and stroke files under that folder in the order of their paths."""
    if not path.exists():
        raise LakeError("there is no such file or folder", "Check the path.", str(path))
    if not path.is_dir():
        return [path]
    inside = {entry.relative_to(path).as_posix(): entry for entry in path.rglob("*")}
    visible = [inside[name] for name in sorted(inside) if not is_hidden(name) and not is_litter(name)]
    files = [entry for entry in visible if entry.is_file() and _may_hold_samples(entry)]
    # The warning covers other kinds of file, and links to folders, which are not followed.
    if others := sorted({entry for entry in visible if entry.is_symlink() or not entry.is_dir()} - {*files}):
        log.warning("Left out, as neither an image nor strokes: %s (%d in all).", others[0], len(others))
    if not files:
        raise LakeError("there are no samples in this folder", FORMS_ADVICE, str(path))
    return files


def _may_hold_samples(file: Path) -> bool:
    """Return whether a file in a folder is an image or strokes. Many programs leave other JSON beside images."""
    if file.suffix.lower() not in (".json", ".jsonl"):
        return bool(_READABLE_SUFFIX.fullmatch(file.suffix))
    try:
        return any(_is_strokes(sample) for _, sample in _samples_in_file(file))
    except LakeError:
        return False


def _is_strokes(sample: Encoded) -> bool:
    try:
        return bool(strokes.parse(sample.data).lengths)
    except BadSample:
        return False


def _samples_in_file(file: Path) -> Iterator[tuple[str, Encoded]]:
    """Yield the named samples of one file. A .jsonl or .inkml file may hold several."""
    if file.stat().st_size > MAX_IMAGE_BYTES:
        raise LakeError(f"the file is past the limit of {MAX_IMAGE_BYTES >> 20} MiB", "Make it smaller.")
    with file.open("rb") as stream:
        if file.suffix.lower() == ".jsonl":
            lines = [(f"{file}:{number}", _strokes(line.encode())) for number, line in text.lines(stream)]
            if not lines:
                raise LakeError("there are no samples in this file", FORMS_ADVICE)
            yield from lines
        elif file.suffix.lower() == ".inkml":
            yield from _inkml_samples(str(file), stream)
        elif file.suffix.lower() == ".json":
            yield str(file), _strokes(stream.read())
        else:
            yield str(file), Encoded("image", stream.read(), None, None)


def _inkml_samples(name: str, stream: IO[bytes]) -> Iterator[tuple[str, Encoded]]:
    """Yield each labelled group of strokes in an InkML file, or else the whole file as one sample."""
    try:
        symbols = symbols_in(Document(stream), LABEL_ANNOTATIONS)
    except BadSample as error:
        raise LakeError(str(error), "Correct the file.") from None
    for number, symbol in enumerate(symbols):
        symbol_name = f"{name}#{number}" if len(symbols) > 1 else name
        if symbol.drawing is None:
            raise LakeError(symbol.fault or "", "Correct the file.", symbol_name)
        yield symbol_name, Encoded("strokes", symbol.drawing.as_json(), None, None)


def _strokes(data: bytes) -> Encoded:
    """Return JSON as a sample of strokes. Their list may be bare, or under the key `strokes` as in a source."""
    # The lookup fails for a bare list and for broken JSON alike. Both are passed on unchanged, and the parser of
    # strokes then reads the one and explains what is wrong with the other.
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        data = json.dumps(json.loads(data)["strokes"]).encode()
    return Encoded("strokes", data, None, None)
