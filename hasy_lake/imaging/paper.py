"""The paper in a photo or a scan: how bright it is under the writing, and where its sheet ends."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def square(side: float) -> Array:
    """Return a kernel for OpenCV's morphology. Its side is odd, so that it shifts nothing."""
    return np.ones((int(side) | 1,) * 2, np.uint8)


def closed(image: Array, reach: float, continues: bool = False) -> Array:
    """Return an image with dark ink as it would be without every mark that is narrower than `reach`.

    If the scene `continues` beyond the picture, then what is dark along an edge is not narrow, and stays.
    """
    kernel = square(reach)
    if not continues:
        return cv2.morphologyEx(image, cv2.MORPH_CLOSE, kernel)
    rim = len(kernel) // 2 + 1
    padded = cv2.copyMakeBorder(image, rim, rim, rim, rim, cv2.BORDER_REPLICATE)
    return cv2.morphologyEx(padded, cv2.MORPH_CLOSE, kernel)[rim:-rim, rim:-rim]


def absorbed(image: Array, paper: Array) -> Array:
    """Return the share of the light that each pixel absorbs, from 0 to 255, which a shadow does not change.

    `paper` is the image without its writing, at any size.
    """
    return cv2.bitwise_not(cv2.divide(image, cv2.resize(paper, image.shape[1::-1]).clip(1), scale=255))


def sheet_outline(bare: Array) -> Array | None:
    """Return the corners of a sheet that lies on a darker table, or None if the picture shows no such sheet.

    `bare` is a small gray picture in which the writing is closed over.
    """
    bright = cv2.threshold(bare, 0, 1, cv2.THRESH_OTSU)[1]
    outlines = cv2.findContours(bright, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not outlines:
        return None
    hull = cv2.convexHull(max(outlines, key=cv2.contourArea))
    inside = cv2.fillConvexPoly(np.zeros_like(bare), hull, (1,)) > 0
    # The bright part of a page in partial shadow reaches the picture's edges, and a sheet on a table does not.
    edges_touched = sum(edge.any() for edge in (inside[0], inside[-1], inside[:, 0], inside[:, -1]))
    is_sheet = edges_touched <= 1 and inside.mean() > 0.15 and bare[~inside].mean() < 0.7 * bare[inside].mean()
    return hull if is_sheet else None
