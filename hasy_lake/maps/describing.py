"""The black and white pixels and the structure of many images, which are computed once and then kept in the cache."""

import hashlib
import inspect
import logging
from typing import Any

import cv2
import numpy as np
import skimage
from joblib import Parallel, delayed
from numpy.typing import NDArray

from hasy_lake.imaging import structure
from hasy_lake.imaging.gray import Pixels
from hasy_lake.maps.vectors import Bits, Vectors
from hasy_lake.storage.cache import cached_arrays

log = logging.getLogger(__name__)

_CHUNK = 10_000
"""The number of images that one worker process describes at a time."""
_FEWEST_CACHED = 1000


def pixels_and_structure(light: Pixels) -> tuple[Bits, Vectors]:
    """Return the ink of each image of light ink, and its structural features."""

    def describe_all() -> list[NDArray[Any]]:
        chunks = [light[start : start + _CHUNK] for start in range(0, len(light), _CHUNK)]
        if len(chunks) > 1:
            log.info("Describing the structure of %s images. The cache keeps it for the next time.", f"{len(light):,}")
        parts = Parallel(n_jobs=-1 if len(chunks) > 1 else 1)(map(delayed(_describe), chunks))
        return [np.concatenate(columns) for columns in zip(*parts, strict=True)]

    if len(light) < _FEWEST_CACHED:
        words, features = describe_all()
    else:
        words, features = cached_arrays("structure", _key(light), describe_all)
    return Bits(words, light[0].size), features


def _describe(light: Pixels) -> tuple[NDArray[np.uint64], Vectors]:
    pixels = Bits.of(np.array([structure.binarize(image).ravel() for image in light]))
    return pixels.words, np.array([list(structure.describe(image).values()) for image in light], np.float32)


def _key(light: Pixels) -> str:
    """Return a digest of the images, and of the code and the libraries that describe them."""
    code = [inspect.getsource(each) for each in (structure, _describe, Bits)]
    hashed = hashlib.sha256(repr([code, cv2.__version__, np.__version__, skimage.__version__, light.shape]).encode())
    hashed.update(np.ascontiguousarray(light).data)
    return hashed.hexdigest()
