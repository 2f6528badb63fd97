import cv2
import numpy as np
import pytest

from hasy_lake.imaging.structure import binarize, describe


def drawn(*strokes):
    canvas = np.zeros((32, 32), np.uint8)
    cv2.polylines(canvas, [np.int32(stroke) for stroke in strokes], False, 255, 2)
    return canvas


def arc(x, y, radius, start=0, end=360):
    return cv2.ellipse2Poly((x, y), (radius, radius), 0, start, end, 10)


CUP = drawn([(6, 4), (6, 16), *arc(16, 16, 10, 0, 180)[::-1], (26, 4)])
SHAPES = {
    "ring": (drawn(arc(16, 16, 11)), {"loops": 1, "ends": 0, "junctions": 0, "cusps": 0, "arcs_up": 0}),
    "eight": (drawn(arc(16, 9, 6), arc(16, 22, 7)), {"loops": 2, "ends": 0}),
    "cup": (CUP, {"arcs_up": 1, "arcs_down": 0, "arcs_left": 0, "loops": 0, "ends": 2, "cusps": 0}),
    "cap": (CUP[::-1], {"arcs_down": 1, "arcs_up": 0}),
    "c": (CUP.T[:, ::-1], {"arcs_right": 1, "arcs_left": 0}),
    "three": (drawn(arc(14, 9, 6, -150, 90), arc(14, 22, 7, -90, 150)), {"arcs_left": 1, "loops": 0}),
    "w": (drawn([(3, 6), (3, 24), (29, 24), (29, 6)], [(16, 6), (16, 24)]), {"arcs_up": 2, "ends": 3, "junctions": 1}),
    "plus": (drawn([(4, 16), (28, 16)], [(16, 4), (16, 28)]), {"ends": 4, "junctions": 1, "cusps": 0}),
    "wedge": (drawn([(3, 3), (16, 28), (29, 3)]), {"cusps": 1, "arcs_up": 1}),
    "equals": (drawn([(4, 10), (28, 10)], [(4, 22), (28, 22)]), {"pieces": 2, "ends": 4, "junctions": 0}),
}


@pytest.mark.parametrize("name", SHAPES)
def test_a_drawn_shape_has_its_known_parts(name):
    image, expected = SHAPES[name]
    features = describe(np.ascontiguousarray(image))
    assert {key: features[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("end", "direction"), [((28, 16), "horizontal"), ((16, 28), "vertical"), ((26, 26), "falling"), ((26, 6), "rising")]
)
def test_a_line_has_its_direction(end, direction):
    features = describe(drawn([(32 - end[0], 32 - end[1]), end]))
    lines = {name: features[f"lines_{name}"] for name in ("horizontal", "vertical", "falling", "rising")}
    assert max(lines, key=lines.get) == direction


def test_positions_tell_a_nine_from_a_six():
    nine = drawn(arc(15, 9, 6), [(21, 9), (21, 29)])
    up, down = describe(nine), describe(np.ascontiguousarray(nine[::-1]))
    assert up["loops_y"] < -0.2 < 0.2 < down["loops_y"]
    assert up["ends_bottom_right"] > 5 * up["ends_top_right"]
    assert up["lines_vertical_bottom_centre"] > up["lines_vertical_bottom_left"]
    assert describe(drawn([(3, 4), (3, 12), (13, 12), (13, 4)], [(13, 12), (29, 28)]))["arcs_up_x"] < -0.2


def test_a_speck_goes_and_a_dot_stays():
    image = drawn([(16, 12), (16, 28)], [(16, 5), (16, 5)])
    image[1, 1] = 255
    assert not binarize(image)[1, 1] and describe(image)["pieces"] == 2


@pytest.mark.parametrize("gray", [0, 255])
def test_a_blank_image_has_every_feature_and_all_are_zero(gray):
    assert describe(np.full((28, 28), gray, np.uint8)) == dict.fromkeys(describe(CUP), 0)
