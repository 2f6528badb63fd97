"""Pen strokes as people would hand them to a model: drawn on canvases, or on paper and photographed."""

import io

import cv2
import numpy as np
from PIL import Image


def traced(strokes, shape=(480, 640), extent=200, pen=6, centre=(0.45, 0.55)):
    """Return how much of each pixel the strokes cover, from 0 to 1. `centre` is x and y as shares of the image."""
    points = np.concatenate(strokes).astype(float)
    middle, scale = (points.min(axis=0) + points.max(axis=0)) / 2, extent / max(np.ptp(points, axis=0).max(), 1e-9)
    lines = [
        (np.array([*stroke, stroke[-1]]) - middle) * scale + np.multiply(centre, shape[::-1]) for stroke in strokes
    ]
    image = np.zeros(shape, np.uint8)
    cv2.polylines(image, [line.round().astype(np.int32) for line in lines], False, 255, pen, cv2.LINE_AA)
    return image.astype(np.float32) / 255


def mottle(shape, rng, grain):
    """Return smooth noise with a deviation of about 1. `grain` is the height and width of its spots."""
    coarse = rng.standard_normal((int(shape[0] / grain[0]) + 2, int(shape[1] / grain[1]) + 2), np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def shadow(shape, rng, depth=0.5, softness=0.08):
    """Return the light that falls on each pixel, with one side of the picture in shadow."""
    y, x = np.indices(shape, np.float32) / max(shape)
    angle = rng.uniform(0, 2 * np.pi)
    across = (x - x.mean()) * np.cos(angle) + (y - y.mean()) * np.sin(angle) - rng.uniform(-0.1, 0.25)
    return 1 - depth * (1 + np.tanh(across / softness)) / 2


def ruling(shape, rng, pitch, squared=False):
    """Return how much of each pixel the printed lines cover, on a page that is a little askew."""
    y, x = np.indices(shape, np.float32)
    tilt = rng.uniform(-0.1, 0.1)
    axes = [y + tilt * x * (1 + 0.2 * y / shape[0]), x - tilt * y][: 1 + squared]
    return np.max([(1.4 - abs((axis + rng.uniform(0, pitch)) % pitch - pitch / 2)).clip(0, 1) for axis in axes], axis=0)


def specks(shape, rng, count=25):
    image = np.zeros(shape, np.float32)
    for x, y in rng.integers(0, shape[::-1], (count, 2)).tolist():
        cv2.circle(image, (x, y), int(rng.integers(1, 3)), float(rng.uniform(0.4, 1)), -1)
    return image


def on_table(page, rng, whole):
    """Return a page on a wooden table, which shows all round it or else along one side."""
    height, width = page.shape
    corners = [(0.1, 0.06), (0.93, 0.1), (0.9, 0.95), (0.06, 0.9)] if whole else [(0, 0), (0.9, 0), (0.8, 1), (0, 1)]
    sheet = cv2.fillConvexPoly(np.zeros_like(page), (np.array(corners) * (width, height)).astype(np.int32), 1)
    return np.where(sheet > 0, page, 85 + 16 * mottle(page.shape, rng, (90, 4)))


def photographed(page, rng, quality=70):
    """Return a page of gray values as a camera's JPEG has it, with blur and noise."""
    noisy = cv2.GaussianBlur(page.astype(np.float32), (0, 0), 0.8) + 4 * rng.standard_normal(page.shape, np.float32)
    file = cv2.imencode(".jpg", noisy.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return Image.open(io.BytesIO(file.tobytes()))


def canvas(cover, colour=(0, 0, 0), paper=None):
    """Return a drawing program's canvas, which is transparent unless `paper` gives its colour."""
    image = Image.new("RGBA", cover.shape[::-1], colour)
    image.putalpha(Image.fromarray((cover * 255).astype(np.uint8)))
    return image if paper is None else Image.alpha_composite(Image.new("RGBA", image.size, paper), image).convert("RGB")


def cropped(cover):
    rows, columns = np.nonzero(cover > 0.5)
    return cover[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]


def written(cover, darkness=0.75):
    return 215 * (1 - darkness * cover)


def rough(cover, rng):
    """Return strokes as pencil or chalk leaves them."""
    return cover * (0.75 + 0.25 * mottle(cover.shape, rng, (2, 2))).clip(0, 1)


SCENES = {
    "canvas": lambda cover, rng: canvas(cover, paper="white"),
    "transparent, black ink": lambda cover, rng: canvas(cover),
    "transparent, white ink": lambda cover, rng: canvas(cover, "white"),
    "transparent, yellow ink": lambda cover, rng: canvas(cover, "yellow"),
    "red on green": lambda cover, rng: canvas(cover, "red", "green"),
    "tight crop": lambda cover, rng: photographed(written(cropped(cover)), rng),
    "soft shadow": lambda cover, rng: photographed(written(cover) * shadow(cover.shape, rng), rng),
    "hard shadow": lambda cover, rng: photographed(written(cover) * shadow(cover.shape, rng, 0.55, 0.008), rng),
    "dim and noisy": lambda cover, rng: photographed(0.35 * written(cover) * shadow(cover.shape, rng, 0.3), rng, 40),
    "pencil": lambda cover, rng: photographed(written(rough(cover, rng), 0.35) * shadow(cover.shape, rng, 0.3), rng),
    "ruled": lambda cover, rng: photographed(written(cover) * (1 - 0.45 * ruling(cover.shape, rng, 90)), rng),
    "squared": lambda cover, rng: photographed(written(cover) * (1 - 0.35 * ruling(cover.shape, rng, 45, True)), rng),
    "pencil on ruled": lambda cover, rng: photographed(
        written(rough(cover, rng), 0.45) * (1 - 0.35 * ruling(cover.shape, rng, 90)), rng
    ),
    "specks": lambda cover, rng: photographed(written(np.maximum(cover, specks(cover.shape, rng))), rng),
    "chalk": lambda cover, rng: photographed(
        60 + 8 * mottle(cover.shape, rng, (60, 90)) + 150 * rough(cover, rng), rng
    ),
    "table's edge": lambda cover, rng: photographed(on_table(written(cover), rng, whole=False), rng),
    "sheet on a table": lambda cover, rng: photographed(on_table(written(cover), rng, whole=True), rng),
}
"""Each scene makes an image from the result of `traced` and a random generator."""
