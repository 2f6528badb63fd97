"""Many small PNGs of one size, decoded at once. A library call for each costs more than the decoding does."""

import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_BATCH_PIXELS = 1 << 20
# Before the pixel data come the signature, IHDR, and the IDAT chunk's length and type. After it come a CRC and IEND.
_BYTES_BEFORE, _BYTES_AFTER = 8 + 25 + 8, 4 + 12
_SUB_FILTER = 1
"""The byte that starts a line of a PNG whose pixels are stored as differences from the pixel to their left."""


def decode_all(files: Sequence[bytes], target: NDArray[np.uint8]) -> None:
    """Fill `target`, which is files x height x width, from 8-bit gray PNGs."""
    step = max(1, _BATCH_PIXELS // target[0].size)
    for start in range(0, len(files), step):
        batch = files[start : start + step]
        part = target[start : start + step]
        if not _decode_plain(batch, part):
            import cv2  # OpenCV is slow to import, and seldom needed here.

            for image, file in zip(part, batch, strict=True):
                np.copyto(image, np.asarray(cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_GRAYSCALE)))


def _decode_plain(files: Sequence[bytes], target: NDArray[np.uint8]) -> bool:
    """Fill `target` if every file is laid out as OpenCV writes a small image, and return whether they all were.

    Such a file has one IDAT chunk, and stores each pixel as its difference from the pixel to its left.
    """
    count, height, width = target.shape
    length_field = slice(_BYTES_BEFORE - 8, _BYTES_BEFORE - 4)
    if any(len(file) != _BYTES_BEFORE + int.from_bytes(file[length_field]) + _BYTES_AFTER for file in files):
        return False
    size = height * (width + 1)
    data = b"".join([zlib.decompressobj().decompress(file[_BYTES_BEFORE:-_BYTES_AFTER], size) for file in files])
    lines = np.frombuffer(data, np.uint8).reshape(count, height, width + 1)
    if (lines[..., 0] != _SUB_FILTER).any():
        return False
    np.cumsum(lines[..., 1:], axis=2, dtype=np.uint8, out=target)
    return True
