"""The framings of MNIST and HASY, which stand in where a model has not recorded its own.

`Framing.of` measured them on MNIST's training set and on the training rows of HASY's first fold.
"""

from hasy_lake.imaging.framing.frame import Framing, Spread

_BLACK = Spread(0, 0, 0, 0, 0)
_WHITE = Spread(255, 255, 255, 255, 255)

MNIST = Framing(
    extent=Spread(0.607, 0.714, 0.714, 0.714, 0.714),
    aspect=Spread(0.1, 0.2, 0.75, 1.333, 2),
    pen=Spread(0.032, 0.041, 0.07, 0.123, 0.191),
    x=Spread(0.492, 0.499, 0.518, 0.536, 0.545),
    y=Spread(0.478, 0.498, 0.518, 0.538, 0.55),
    paper=_BLACK,
    ink=_WHITE,
    centre="mass",
    is_binary=False,
    has_dots=False,
    parted={},
)
HASY = Framing(
    extent=Spread(0.125, 1, 1, 1, 1),
    aspect=Spread(0.062, 0.25, 0.938, 3.2, 16),
    pen=Spread(0.034, 0.043, 0.056, 0.075, 0.341),
    x=Spread(0.344, 0.469, 0.5, 0.516, 0.625),
    y=Spread(0.312, 0.484, 0.5, 0.516, 0.531),
    paper=_BLACK,
    ink=_WHITE,
    centre="box",
    is_binary=True,
    has_dots=True,
    parted={},
)
