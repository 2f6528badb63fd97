"""Drawn pages whose every glyph has a known place, and what a scanner or a phone does to them."""

import re
from dataclasses import dataclass, replace

import cv2
import numpy as np
import pypdfium2


@dataclass
class Drawn:
    image: np.ndarray
    centres: np.ndarray
    labels: list
    corners: np.ndarray

    def png(self):
        return cv2.imencode(".png", self.image[..., ::-1])[1].tobytes()

    def moved(self, matrix, size, around=255):
        def move(points):
            return cv2.perspectiveTransform(points[None].astype(float), matrix)[0]

        image = cv2.warpPerspective(self.image, matrix, size, borderValue=np.broadcast_to(around, 3).tolist())
        return Drawn(image, move(self.centres), self.labels, move(self.corners))

    def check(self, samples, share=1.0):
        """Every sample's box holds one glyph, and that glyph has the sample's label."""
        for sample in samples:
            box = np.array(re.search(r"box (\d+) (\d+) (\d+) (\d+)", sample.origin).groups(), int)
            [inside] = np.flatnonzero(((self.centres >= box[:2] - 3) & (self.centres <= box[2:] + 3)).all(axis=1))
            assert self.labels[inside] == sample.label, sample.origin
        assert len(samples) >= share * len(self.labels)


def write(image, ys, xs, random, empty=(), colour=(20, 30, 120)):
    """Row mod 10 in each cell, by a shaky hand."""
    cell, centres, labels = min(ys[1] - ys[0], xs[1] - xs[0]), [], []
    for row, column in np.ndindex(len(ys) - 1, len(xs) - 1):
        if (row, column) not in empty:
            font, scale = int(random.choice([0, 6])), cell / 48 * random.uniform(0.85, 1.1)
            text, thickness = str(row % 10), max(2, round(cell / 30))
            centre = (
                np.array([xs[column : column + 2].mean(), ys[row : row + 2].mean()])
                + random.uniform(-0.1, 0.1, 2) * cell
            )
            glyph = cv2.putText(
                np.zeros((300, 300), np.uint8), text, (50, 220), font, scale, 255, thickness, cv2.LINE_AA
            )
            left, top, width, height = cv2.boundingRect(glyph)
            x, y = (centre - (width / 2, height / 2)).astype(int)
            ink, under = (
                glyph[top : top + height, left : left + width, None] / 255,
                image[y : y + height, x : x + width],
            )
            under[:] = under * (1 - ink) + ink * colour
            centres.append(centre)
            labels.append(text)
    corners = np.array([(xs[0], ys[0]), (xs[-1], ys[0]), (xs[-1], ys[-1]), (xs[0], ys[-1])])
    return Drawn(image, np.array(centres).reshape(-1, 2), labels, corners)


def page(ruling="full", seed=0, rows=12, columns=8, empty=(), title=False):
    random = np.random.default_rng(seed)
    image = np.full((1650, 1275, 3), 255, np.uint8)
    ys, xs = np.linspace(250, 1450, rows + 1), np.linspace(170, 1100, columns + 1)
    lines = [[(xs[0], y), (xs[-1], y)] for y in ys] + [[(x, ys[0]), (x, ys[-1])] for x in xs]
    outer = [0, rows, rows + 1, rows + columns + 1]
    kept = {
        "none": [],
        "frame": outer,
        "notebook": range(rows + 1),
        "open": [number for number in range(len(lines)) if number not in outer],
        "broken": [number for number in range(len(lines)) if number not in (3, rows + 4)],
    }.get(ruling, range(len(lines)))
    cv2.polylines(image, [np.int32(lines[number]) for number in kept], False, (0, 0, 0), 2)
    if ruling == "broken":
        image[cv2.resize(random.random((140, 110)), image.shape[1::-1]) > 0.68] = 255
    if title:
        cv2.putText(image, "Name: A. Writer", (170, 130), 0, 1.4, (0, 0, 0), 2)
        cv2.line(image, (170, 150), (1100, 150), (0, 0, 0), 2)
    return write(image, ys, xs, random, empty)


def squares(seed=0, rows=6, columns=5, gap=(30, 30), thickness=3, empty=(), prompts=False, dashed=False):
    """Separate squares, with `gap` between the columns and between the rows."""
    bare = np.full((1650, 1275, 3), 255, np.uint8)
    pitch = np.add(gap, 120)
    ys, xs = 200 + np.arange(rows + 1) * pitch[1], 120 + np.arange(columns + 1) * pitch[0]
    writing = write(bare, ys, xs, np.random.default_rng(seed), empty)
    form = np.full_like(bare, 255)
    for row, column in np.ndindex(rows, columns):
        left, top = int(xs[column] + gap[0] // 2), int(ys[row] + gap[1] // 2)
        cv2.rectangle(form, (left, top), (left + 120, top + 120), (0, 0, 0), thickness)
        if prompts:
            cv2.putText(form, "write", (left + 20, top - 12), 0, 0.7, (0, 0, 0), 2)
        if dashed:
            for step in range(12, 115, 16):
                form[top + step : top + step + 5, left - 4 : left + 125] = 255
                form[top - 4 : top + 125, left + step : left + step + 5] = 255
    return replace(writing, image=np.minimum(bare, form))


def filled_form(pdf, rows, columns, seed=0):
    image = np.array(pypdfium2.PdfDocument(pdf)[0].render(scale=150 / 72).to_pil().convert("RGB"))
    left, top = np.array(image.shape[1::-1]) / 2 + np.array([14 - 93, 26 - 127]) * 150 / 25.4
    ys, xs = (
        start + np.linspace(0, mm, n + 1) * 150 / 25.4 for start, mm, n in ((top, 208, rows), (left, 170, columns))
    )
    return write(image, ys, xs, np.random.default_rng(seed))


def distorted(drawn, seed, photo=False, quarter_turns=0):
    """Turned, sheared and dusty. A photo also has perspective, a table around it and a shadow across it."""
    random = np.random.default_rng(seed)
    height, width = drawn.image.shape[:2]
    outline = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    angle = np.radians(random.uniform(-7, 7) + 90 * quarter_turns)
    linear = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) @ [
        [1, random.uniform(-0.05, 0.05)],
        [0, 1],
    ]
    target = outline @ linear.T + random.uniform(-70, 70, (4, 2)) * photo
    target -= target.min(axis=0) - 60 * photo
    size = tuple((target.max(axis=0) + 60 * photo).astype(int))
    moved = drawn.moved(cv2.getPerspectiveTransform(outline, np.float32(target)), size, (110, 80, 50) if photo else 255)
    image = moved.image.astype(np.float32)
    for x, y in random.integers(0, size, (40, 2)):
        cv2.circle(image, (int(x), int(y)), 1, (60, 60, 60), -1)
    light = cv2.resize(random.uniform(0.55 if photo else 0.85, 1, (3, 3)), size, interpolation=cv2.INTER_CUBIC)
    image = cv2.GaussianBlur(image, (0, 0), 0.8) * light[..., None] + random.normal(0, 3, (*light.shape, 1))
    return replace(moved, image=image.clip(0, 255).astype(np.uint8))
