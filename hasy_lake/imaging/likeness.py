"""Telling whether two images are the same, apart from compression or a shift of a pixel. Ink is light throughout."""

from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from hasy_lake.imaging.gray import Pixels

Vectors = NDArray[np.float32]

_ROUNDING_MARGIN = 0.99
_JPEG_RIPPLE = 40
"""The brightness, out of 255, up to which a pixel is taken as blank paper."""
_WAVE_NUMBERS = np.arange(-3, 4)
"""The Fourier terms in a signature, as cycles per image. Across the image, the negative ones would only repeat."""


def signatures(images: Pixels) -> Vectors:
    """Return a unit vector for each image, such that near-duplicates have vectors close together.

    The vector holds the image's lowest Fourier terms, taken about its centre of ink so that a shift leaves them alone.
    """
    size = images.shape[1]
    # JPEG leaves faint ripples all over the paper, and they would pull the centre.
    ink = _uncropped(np.maximum(images, _JPEG_RIPPLE).astype(np.float32) - _JPEG_RIPPLE)
    positions = np.arange(size + 2, dtype=np.float32)
    frequencies = (2 * np.pi * _WAVE_NUMBERS / size).astype(np.float32)
    mass = ink.sum(axis=(1, 2)).clip(1)
    centre_y = ink.sum(axis=2) @ positions / mass
    centre_x = ink.sum(axis=1) @ positions / mass
    y = (positions - centre_y[:, None])[..., None]
    x = (positions - centre_x[:, None])[..., None]
    down, across = np.exp(1j * y * frequencies), np.exp(1j * x * frequencies[_WAVE_NUMBERS >= 0])
    waves = (down.transpose(0, 2, 1) @ (ink @ across)).reshape(len(images), -1)
    # This is the term with both wave numbers 0: the amount of ink. It is the largest, and says least about a shape.
    waves[:, waves.shape[1] // 2 - 2] *= 0.5
    vectors = np.hstack([waves.real, waves.imag]).astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)


def _uncropped(ink: Vectors) -> Vectors:
    """Pad images by a pixel all round, with a guess at the ink that a shift may have pushed over an edge.

    Where ink touches one edge and not the opposite one, that edge's line is repeated. Other padding is black. This
    matters where symbols fill the image, as HASY's do.
    """
    padded = np.pad(ink, ((0, 0), (1, 1), (1, 1)), mode="edge")
    for lines in (padded, padded.transpose(0, 2, 1)):
        is_opposite_blank = ~lines[:, [-1, 0]].any(axis=2, keepdims=True)
        lines[:, [0, -1]] *= is_opposite_blank
    return padded


def differences(first: Pixels, second: Pixels) -> Vectors:
    """Return the least difference of each pair of images at any shift of up to a pixel.

    The difference is relative to the pair's ink. It is near 0 for equal images, and about 1.4 where no ink is shared.
    """
    size = first.shape[1]

    def window(down: int, right: int) -> tuple[slice, ...]:
        """Return the part of each image that a copy of it covers when it is shifted `down` and `right`."""
        return np.s_[:, max(down, 0) : size + min(down, 0), max(right, 0) : size + min(right, 0)]

    ratios = []
    for down, right in product((-1, 0, 1), repeat=2):
        # The overlap is cut out before blurring, or a line that only one image has would bleed into it.
        one = _blurred(first[window(down, right)])
        other = _blurred(second[window(-down, -right)])
        # Both sides of the fraction gain 1, so that two overlaps with no ink in them are no match.
        ratios.append((_energy(one - other) + 1) / ((_energy(one) + _energy(other)) / 2 + 1))
    return np.sqrt(np.min(ratios, axis=0))


def least_differences(first: Pixels, second: Pixels) -> Vectors:
    """Return a number for each pair that `differences` cannot be below, in a fraction of the time.

    Each image is blurred once, and only its middle is compared, where the blur does not depend on the shift. The ink
    is measured before blurring, which gives more of it.
    """
    size = first.shape[1]
    middle, other = _blurred(first)[:, 2:-2, 2:-2], _blurred(second)
    shifted = (
        other[:, down : size - 4 + down, right : size - 4 + right] for down, right in product((1, 2, 3), repeat=2)
    )
    least = np.min([_energy(middle - each) for each in shifted], axis=0)
    ink = (_energy(first.astype(np.float32)) + _energy(second.astype(np.float32))) / 2
    return _ROUNDING_MARGIN * np.sqrt(least / (ink + 1))


def _blurred(images: Pixels) -> Vectors:
    return gaussian_filter(images, (0, 0.7, 0.7), radius=1, output=np.float32)


def _energy(images: Vectors) -> Vectors:
    """Return the sum of each image's squared values."""
    return np.einsum("nij,nij->n", images, images)
