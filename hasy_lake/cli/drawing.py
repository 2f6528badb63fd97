"""An image in characters. Whatever differs from the paper is drawn, so it reads on a light terminal as on a dark."""

import cv2
import numpy as np

from hasy_lake.imaging.gray import Pixels
from hasy_lake.imaging.montage import shrunk_to_fit

_SHADED_SIDE = 32
_DOTS_HIGH, _DOTS_WIDE = 32, 240
_BRAILLE_BITS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])
"""What each of a Braille character's four rows of two dots adds to the code of the empty one."""


def as_text(image: Pixels) -> str:
    """Draw a symbol in shades, and an image as long as a line in dots, of which a character holds eight."""
    height, width = image.shape
    return _in_dots(image) if width > 2 * height else _in_shades(image)


def _in_shades(image: Pixels) -> str:
    small = shrunk_to_fit(image, _SHADED_SIDE, _SHADED_SIDE)
    # The paper's gray is taken from the image's border.
    paper = np.median(np.r_[small[0], small[-1], small[:, 0], small[:, -1]])
    shades = np.rint(abs(small - paper) / 255 * 4).astype(int)
    # A pixel is two characters, since a character is about twice as high as it is wide.
    return "\n".join("".join(" .+*#"[shade] * 2 for shade in row).rstrip() for row in shades)


def _in_dots(image: Pixels) -> str:
    small = shrunk_to_fit(image, _DOTS_HIGH, _DOTS_WIDE)
    # Most of a line is paper. Otsu's threshold finds the ink, however faint the shrinking has made it.
    contrast = abs(small - np.median(small)).astype(np.uint8)
    ink = cv2.threshold(contrast, 0, 1, cv2.THRESH_OTSU)[1]
    ink = np.pad(ink, [(0, -ink.shape[0] % 4), (0, -ink.shape[1] % 2)])
    codes = np.einsum("rycx,yx->rc", ink.reshape(len(ink) // 4, 4, -1, 2), _BRAILLE_BITS)
    return "\n".join("".join(chr(0x2800 + code) if code else " " for code in row).rstrip() for row in codes)
