"""Image files to 8-bit gray pixels, and back."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from hasy_lake.params import Ink

Pixels = NDArray[np.uint8]

MAX_PIXELS = 25_000_000
# Naming the decoders keeps Pillow from handing a file to Ghostscript because its bytes look like EPS.
DECODERS = ("PNG", "JPEG", "BMP", "TIFF", "GIF", "WEBP", "PPM")
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class BadSample(ValueError):
    """One sample cannot be used. The message is the reason kept with the reject."""


def decode(data: bytes, ink: Ink) -> Pixels:
    """An image file as upright gray pixels. What is transparent becomes the colour opposite to `ink`."""
    if not data:
        raise BadSample("the file is empty")
    with decoding(MAX_PIXELS):
        return _decode(data, ink)


@contextmanager
def decoding(limit: int) -> Iterator[None]:
    """Turn whatever goes wrong in a decoder into a `BadSample`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except BadSample:
        raise
    except UnidentifiedImageError:
        raise BadSample("the file is not an image") from None
    except Image.DecompressionBombError:
        raise BadSample(f"the image is past the limit of {limit:,} pixels") from None
    except Exception as error:  # Pillow's decoders raise nearly every built-in type on damaged input.
        raise BadSample(f"the image is damaged ({error})") from None


def _decode(data: bytes, ink: Ink) -> Pixels:
    image: Image.Image = Image.open(io.BytesIO(data), formats=DECODERS)
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    if image.format in ("TIFF", "GIF") and getattr(image, "is_animated", False):
        raise BadSample("the file holds several images")
    # Pillow heeds TIFF's WhiteIsZero up to 8 bits only.
    deep = image.format == "TIFF" and image.mode.startswith("I;16")
    inverted = deep and image.getexif().get(ExifTags.Base.PhotometricInterpretation) == 0
    pixels = from_image(upright(image), ink)
    return ~pixels if inverted else pixels


def upright(image: Image.Image) -> Image.Image:
    image.load()
    # Damaged EXIF says nothing about the pixels, which are then taken as stored.
    with suppress(Exception):
        if turn := _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1)):
            return image.transpose(turn)
    return image


def from_image(image: Image.Image, ink: Ink) -> Pixels:
    paper = 255 if ink == "dark" else 0
    if image.mode.startswith("I") or image.mode == "F":
        return _from_deep(image, paper)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, (paper,) * 3), image.convert("RGBA"))
    # Pillow's "L" is the MNIST-MIX paper's formula: 0.299 R + 0.587 G + 0.114 B.
    return np.asarray(image.convert("L"))


def _from_deep(image: Image.Image, paper: int) -> Pixels:
    """Scale 16-bit and floating-point gray, which Pillow's own conversion would clip."""
    values = np.asarray(image)
    white = 1 if image.mode == "F" else 65535
    if not (values.min() >= 0 and values.max() <= white):
        raise BadSample(f"the image has values outside 0 to {white}")
    scaled = np.rint(values * (255 / white))
    if "transparency" in image.info:
        scaled[values == image.info["transparency"]] = paper
    return scaled.astype(np.uint8)


def encode_png(pixels: Pixels) -> bytes:
    return cv2.imencode(".png", pixels)[1].tobytes()
