"""Many small images as one picture."""

from collections.abc import Sequence

import numpy as np

from hasy_lake.imaging.gray import Pixels

GAP = 2


def tile(images: Sequence[Pixels], columns: int) -> Pixels:
    """Squares of one size, row by row, parted by gray lines."""
    pitch = len(images[0]) + GAP
    rows = -(-len(images) // columns)
    sheet = np.full((rows * pitch + GAP, min(columns, len(images)) * pitch + GAP), 128, np.uint8)
    for index, image in enumerate(images):
        top, left = (place * pitch + GAP for place in divmod(index, columns))
        sheet[top : top + len(image), left : left + len(image)] = image
    return sheet
