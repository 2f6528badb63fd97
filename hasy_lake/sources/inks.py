"""Finding the images that are in the other ink than their source's `ink` says."""

import numpy as np

from hasy_lake.formats.base.reader import Reader
from hasy_lake.imaging import defects, gray
from hasy_lake.imaging.gray import Pixels
from hasy_lake.params import Ink

ON_PAPER = "other ink on paper"
ON_TRANSPARENT = "other ink on transparent"
RIGHT_INK = "right ink"
"""What is counted beside the defects for an image that is plainly in the source's ink."""


def opposite(ink: Ink) -> Ink:
    return "light" if ink == "dark" else "dark"


def in_other_ink(image: Pixels, file: bytes | None, reader: Reader) -> tuple[str, Pixels] | None:
    """Return what the other ink is on and the image in the source's ink, or None if the image is in that already.

    `file` is the image's file, if that may have transparent pixels. Those have become paper, and so strokes in the
    paper's colour have vanished from `image`.
    """
    if defects.has_other_ink(image, reader.ink):
        return ON_PAPER, ~image
    if file and np.ptp(image) < defects.FAINT:
        other = gray.decode(file, opposite(reader.ink), None if reader.scales_itself else reader.max_value)
        # A blank sheet with transparent corners has contrast then too, but is not mostly transparent.
        if np.ptp(other) >= defects.FAINT and (other != image).mean() > 0.4:
            return ON_TRANSPARENT, ~other
    return None
