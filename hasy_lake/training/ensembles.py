"""Several networks, or one network on shifted copies of an image, as one model of Keras's standard layers.

The joined model has `features` and `logits` like any other, so whatever saves, exports or uses a model takes it too.
"""

from collections.abc import Sequence

import numpy as np

from hasy_lake.models.backend import keras
from hasy_lake.models.runs import ImageForm
from hasy_lake.training.networks import output_layer

layers = keras.layers

SHIFTS = ((0, 0), (0, 1), (1, 0), (0, -1), (-1, 0))
"""The steps down and to the right by which each copy of an image is moved."""
_STEPS_ACROSS = 32
"""A step is this part of the image's side, and at least a pixel."""


def join(members: Sequence[keras.Model], inputs: ImageForm, shifts: bool) -> keras.Model:
    """Return a model whose logits are the mean of the members' logits, over all the copies if it `shifts`.

    An output layer is linear. So the members' features go side by side, each averaged over the copies, and their
    output layers are stacked into one.
    """
    images = keras.Input((inputs.size, inputs.size), dtype="uint8")
    grays = layers.Rescaling(1)(images)  # This makes floats, which a shift can pad and crop.
    copies = _shifted(grays, inputs) if shifts else [grays]
    features = []
    for number, member in enumerate(members):
        body = keras.Sequential([keras.Input(grays.shape[1:]), *member.layers[:-1]], name=f"member_{number}")
        features.append(layers.Average()([body(copy) for copy in copies]) if shifts else body(grays))
    side_by_side = layers.Concatenate()(features) if len(members) > 1 else features[0]
    kernels, biases = zip(*(member.get_layer("logits").get_weights() for member in members), strict=True)
    head = output_layer(len(biases[0]))
    model = keras.Model(images, head(layers.Identity(name="features")(side_by_side)))
    head.set_weights([np.concatenate(kernels) / len(members), np.mean(biases, axis=0)])
    return model


def _shifted(grays: keras.KerasTensor, inputs: ImageForm) -> list[keras.KerasTensor]:
    """Return a copy of the images for each of `SHIFTS`, with paper where the image has moved away."""
    size, step = inputs.size, max(1, round(inputs.size / _STEPS_ACROSS))
    paper = 255 if inputs.ink == "dark" else 0
    # The only padding is with zeros, so paper is made 0 for the length of the shift.
    on_zeros = layers.Reshape((size, size, 1))(layers.Rescaling(1, offset=-paper)(grays))
    padded = layers.Rescaling(1, offset=paper)(layers.ZeroPadding2D(step)(on_zeros))
    margins = [[(step * (1 - shift), step * (1 + shift)) for shift in down_and_right] for down_and_right in SHIFTS]
    return [layers.Reshape((size, size))(layers.Cropping2D(margin)(padded)) for margin in margins]
