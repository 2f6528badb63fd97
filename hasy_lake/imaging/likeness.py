"""Telling whether two images are one, but for compression or a shift of a pixel. Ink is light throughout."""

from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from hasy_lake.imaging.gray import Pixels

Vectors = NDArray[np.float32]

_RINGING = 40
_WAVES = np.arange(-3, 4)


def signatures(images: Pixels) -> Vectors:
    """Unit vectors of each image's longest waves, taken about its centre of ink so that a shift leaves them alone."""
    size = images.shape[1]
    # JPEG leaves faint ripples all over the paper, and they would pull the centre.
    ink = _uncropped(np.maximum(images, _RINGING).astype(np.float32) - _RINGING)
    places, frequencies = np.arange(size + 2, dtype=np.float32), (2 * np.pi * _WAVES / size).astype(np.float32)
    mass = ink.sum(axis=(1, 2)).clip(1)
    y, x = ((places - (ink.sum(axis=axis) @ places / mass)[:, None])[..., None] for axis in (2, 1))
    down, across = np.exp(1j * y * frequencies), np.exp(1j * x * frequencies[_WAVES >= 0])
    waves = (down.transpose(0, 2, 1) @ (ink @ across)).reshape(len(images), -1)
    # The amount of ink is the largest term, and says the least about a shape.
    waves[:, waves.shape[1] // 2 - 2] *= 0.5
    vectors = np.hstack([waves.real, waves.imag]).astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)


def _uncropped(ink: Vectors) -> Vectors:
    """A pixel larger all round. Ink that touches one edge and not the opposite one may have been shifted over it.

    That edge's line is repeated, as a guess at the lost one. It matters where symbols fill the image, as HASY's do.
    """
    padded = np.pad(ink, ((0, 0), (1, 1), (1, 1)), mode="edge")
    for lines in (padded, padded.transpose(0, 2, 1)):
        lines[:, [0, -1]] *= ~lines[:, [-1, 0]].any(axis=2, keepdims=True)
    return padded


def differences(first: Pixels, second: Pixels) -> Vectors:
    """For each pair, the least difference at any shift of up to a pixel, as a share of their ink: 0 to about 1.4."""
    size = first.shape[1]

    def blurred(images: Pixels) -> Vectors:
        return gaussian_filter(images, (0, 0.7, 0.7), radius=1, output=np.float32)

    def energy(images: Vectors) -> Vectors:
        return np.einsum("nij,nij->n", images, images)

    def window(down: int, right: int) -> tuple[slice, ...]:
        return np.s_[:, max(down, 0) : size + min(down, 0), max(right, 0) : size + min(right, 0)]

    # Blurred after the cut, or a line that only one of them has would bleed into what they share.
    shifts = product((-1, 0, 1), repeat=2)
    shifted = ((blurred(first[window(y, x)]), blurred(second[window(-y, -x)])) for y, x in shifts)
    # One is added above and below, so that two overlaps with no ink in them are no match.
    return np.sqrt(np.min([(energy(p - q) + 1) / ((energy(p) + energy(q)) / 2 + 1) for p, q in shifted], axis=0))
