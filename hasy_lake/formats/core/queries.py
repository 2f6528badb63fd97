"""Unlabelled files that a user brings to a finished model or map, normalized as its dataset was."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np

from hasy_lake.errors import LakeError, blame
from hasy_lake.formats.core import text
from hasy_lake.formats.core.encoded import Encoded
from hasy_lake.formats.core.inkml.document import Document
from hasy_lake.formats.core.inkml.symbols import LABEL_ANNOTATIONS, symbols_in
from hasy_lake.formats.core.record import MAX_IMAGE_BYTES
from hasy_lake.imaging.gray import BadSample, Pixels
from hasy_lake.imaging.recipes import Recipe
from hasy_lake.params import Ink

log = logging.getLogger(__name__)


def read_queries(files: Sequence[Path], recipe: Recipe, inks: Sequence[Ink]) -> tuple[list[str], Pixels]:
    """Their names and pixels. `inks` are those that the images may have: one, unless the sources differ."""
    names, images = [], []
    for file in files:
        with blame(file=str(file)):
            for name, sample in _samples(file):
                try:
                    images.append(sample.normalized(_ink(name, sample, inks), False, recipe))
                except BadSample as error:
                    raise LakeError(
                        str(error), "Give an image file, or strokes as .json, .jsonl or .inkml.", name
                    ) from None
                names.append(name)
    if not images:
        raise LakeError(
            "there are no samples in these files", "Give an image file, or strokes as .json, .jsonl or .inkml."
        )
    return names, np.stack(images)


def _samples(file: Path) -> Iterator[tuple[str, Encoded]]:
    if file.stat().st_size > MAX_IMAGE_BYTES:
        raise LakeError(f"the file is past the limit of {MAX_IMAGE_BYTES >> 20} MiB", "Make it smaller.")
    with file.open("rb") as stream:
        if file.suffix.lower() == ".jsonl":
            for number, line in text.lines(stream):
                yield f"{file}:{number}", _strokes(line.encode())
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


def _ink(name: str, sample: Encoded, inks: Sequence[Ink]) -> Ink:
    if sample.encoding == "strokes":
        return "dark"
    if len(inks) > 1:
        raise LakeError("the dataset's sources differ in ink", "Say what yours is: --ink dark, or --ink light.")
    if (np.median(sample.gray(inks[0])) < 128) == (inks[0] == "dark"):
        log.warning("%s is mostly %s, and that is taken as its ink. If it is not, set --ink.", name, inks[0])
    return inks[0]
