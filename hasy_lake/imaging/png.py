"""Many small PNGs of one size, decoded at once. A library call for each costs more than the decoding does."""

import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_BATCH_PIXELS = 1 << 20
# The signature, IHDR, and the first IDAT's length and type. After its data come its CRC and IEND.
_BEFORE, _AFTER = 8 + 25 + 8, 4 + 12
_SUB_FILTER = 1


def decode_all(files: Sequence[bytes], target: NDArray[np.uint8]) -> None:
    """Fill `target`, which is files x height x width, from 8-bit gray PNGs."""
    step = max(1, _BATCH_PIXELS // target[0].size)
    for start in range(0, len(files), step):
        batch, part = files[start : start + step], target[start : start + step]
        if not _decode_plain(batch, part):
            import cv2  # Slow to import, and seldom needed.

            for image, file in zip(part, batch, strict=True):
                np.copyto(image, np.asarray(cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_GRAYSCALE)))


def _decode_plain(files: Sequence[bytes], target: NDArray[np.uint8]) -> bool:
    """For what OpenCV writes of a small image: one IDAT chunk, and each pixel stored as a step from its left."""
    count, height, width = target.shape
    if any(len(file) != _BEFORE + int.from_bytes(file[_BEFORE - 8 : _BEFORE - 4]) + _AFTER for file in files):
        return False
    size = height * (width + 1)
    data = b"".join([zlib.decompressobj().decompress(file[_BEFORE:-_AFTER], size) for file in files])
    lines = np.frombuffer(data, np.uint8).reshape(count, height, width + 1)
    if (lines[..., 0] != _SUB_FILTER).any():
        return False
    np.cumsum(lines[..., 1:], axis=2, dtype=np.uint8, out=target)
    return True
