"""A map as PNG files: a labelled scatter, several side by side, and one drawn with the images themselves."""

import io
import math
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps, patheffects
from matplotlib.axes import Axes
from matplotlib.colors import hsv_to_rgb
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image
from scipy.spatial import KDTree

from hasy_lake.imaging.gray import Pixels
from hasy_lake.maps.embedding import Points
from hasy_lake.models.samples import Indices

MOSAIC_PIXELS = 2400
"""The side that a mosaic stays within, unless eight of its images already take more."""
_FEW_CLASSES = 30
"""A map of more classes than this is drawn larger, with smaller names."""


def colours(labels: Indices) -> NDArray[np.float64]:
    """Return an RGB colour for each row, by its label.

    With more than ten classes, hues step by the golden angle, so that successive classes differ most.
    """
    classes, places = np.unique(labels, return_inverse=True)
    if len(classes) <= 10:
        return np.array(colormaps["tab10"](places))[:, :3]
    return hsv_to_rgb(np.stack([places * 0.618034 % 1, 0.9 - 0.3 * (places % 2), 0.85 - 0.15 * (places % 3)], axis=1))


def scatter(points: Points, labels: Indices, names: Sequence[str], title: str) -> bytes:
    """Return a PNG of the points, coloured and named by class."""
    inches = 8 if len(np.unique(labels)) <= _FEW_CLASSES else 16
    figure = Figure((inches, inches), layout="constrained")
    _draw(figure.subplots(), points, labels, names, title, inches)
    return _png(figure)


def side_by_side(maps: Mapping[str, Points], labels: Indices, names: Sequence[str]) -> bytes:
    """Return a PNG with a panel for each map of the same images. `maps` holds their points by title."""
    across = 2 if len(maps) == 4 else min(3, len(maps))
    down = math.ceil(len(maps) / across)
    inches = 4.5 if len(np.unique(labels)) <= _FEW_CLASSES else 7
    figure = Figure((inches * across, inches * down), layout="constrained")
    for number, (title, points) in enumerate(maps.items(), 1):
        _draw(figure.add_subplot(down, across, number), points, labels, names, title, inches)
    return _png(figure)


def mosaic(points: Points, labels: Indices, light: Pixels) -> bytes:
    """Return a PNG of the map drawn with its images, which have light ink, as in the paper's Figure 10.

    Each cell of a grid shows the image nearest its middle, so that no image hides another.
    """
    gap = light.shape[1] // 10  # Without a gap, strokes that reach an edge would run into the next image.
    size = light.shape[1] + 2 * gap
    cells = max(8, min(MOSAIC_PIXELS // size, round(1.2 * math.sqrt(len(points)))))
    # `* -1 % 1` turns y into 1 - y, because a picture's rows run downwards.
    places = _in_unit_square(points) * [1, -1] % 1 * cells
    corners = places.astype(int)
    # The images are ordered by their distance from the middle of their cell, and the first in each cell is shown.
    order = np.argsort(np.linalg.norm(places - corners - 0.5, axis=1))
    shown = order[np.unique(corners[order] @ [1, cells], return_index=True)[1]]
    page = np.full((cells, size, cells, size, 3), 255, np.uint8)
    spaced = np.pad(light[shown], ((0, 0), (gap, gap), (gap, gap)))
    # Paper becomes white, and ink a slightly darkened colour of its class.
    tinted = 255 - spaced[..., None] * (1 - colours(labels)[shown, None, None] * 0.85)
    page[corners[shown, 1], :, corners[shown, 0]] = tinted.astype(np.uint8)
    file = io.BytesIO()
    Image.fromarray(page.reshape(cells * size, cells * size, 3)).save(file, "PNG")
    return file.getvalue()


def _in_unit_square(points: Points) -> Points:
    """Return the first two coordinates of the points, scaled to lie just inside the unit square."""
    flat = points[:, :2]
    return 0.01 + 0.98 * (flat - flat.min(axis=0)) / np.ptp(flat, axis=0).clip(1e-9)


def _draw(axes: Axes, points: Points, labels: Indices, names: Sequence[str], title: str, inches: float) -> None:
    """Draw one map on `axes`, which are `inches` wide. The more points there are, the smaller their dots."""
    unit = _in_unit_square(points)
    tints = colours(labels)
    # The points are drawn in a shuffled order, or the last class would cover the others.
    order = np.random.default_rng(0).permutation(len(unit))
    dot = min(max(600 * inches**2 / len(unit), 0.7), 25)
    axes.scatter(unit[order, 0], unit[order, 1], s=dot, c=tints[order], linewidths=0, alpha=0.8)
    axes.set_title(title, parse_math=False)
    axes.set(xticks=[], yticks=[], xlim=(-0.03, 1.03), ylim=(-0.02, 1.02))
    _write_class_names(axes, unit, labels, names, inches)


def _write_class_names(axes: Axes, points: Points, labels: Indices, names: Sequence[str], inches: float) -> None:
    """Write each class's name on its points, the largest class first. A name that finds no free room is left out."""
    classes, counts = np.unique(labels, return_counts=True)
    font = 11 if len(classes) <= _FEW_CLASSES else 7
    height = font / 72 / inches  # This is a line's height as a share of the picture, at 72 points to the inch.
    written = np.empty((0, 3))  # Each name that has been written has a row: its x, its y and its width.
    for label in classes[np.argsort(-counts, kind="stable")]:
        members = points[labels == label]
        name = names[label][:24]
        # The name goes where the class is densest, since its mean may lie between two of its clusters.
        # That is at the member whose k-th nearest member is closest, where k is about a quarter of the class.
        members = members[:: 1 + len(members) // 400]  # A sample of a large class shows that place as well.
        k = min(len(members), 2 + len(members) // 4)
        reach = KDTree(members).query(members, [k])[0]
        x, y = members[reach.argmin()]
        width = 0.62 * height * len(name)  # A letter is about 0.62 times as wide as it is high.
        for shift in (0, 1.2 * height, -1.2 * height):  # The name is tried there, a line above, and a line below.
            overlaps_in_x = abs(written[:, 0] - x) < (written[:, 2] + width) / 2
            overlaps_in_y = abs(written[:, 1] - y - shift) < 1.1 * height
            if not np.any(overlaps_in_x & overlaps_in_y):
                written = np.vstack([written, [x, y + shift, width]])
                halo = [patheffects.withStroke(linewidth=font / 4, foreground="white")]
                axes.text(x, y + shift, name, size=font, ha="center", va="center", parse_math=False, path_effects=halo)
                break


def _png(figure: Figure) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # The font lacks most scripts.
        figure.savefig(file, dpi=130, metadata={"Software": None})
    return file.getvalue()
