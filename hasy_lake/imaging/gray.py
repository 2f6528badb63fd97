"""Image files to 8-bit gray pixels, and back."""

import io
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageSequence, UnidentifiedImageError

from hasy_lake.params import Ink

Pixels = NDArray[np.uint8]

MAX_PIXELS = 210_000_000
"""The largest phone cameras take 200 million."""
_DRAFT_PIXELS = 25_000_000
# Naming the decoders keeps Pillow from handing a file to Ghostscript because its bytes look like EPS.
DECODERS = ("PNG", "JPEG", "BMP", "TIFF", "GIF", "WEBP", "PPM", "AVIF")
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


def decode(
    data: bytes, ink: Ink, white: float | None = None, on_damaged_exif: Callable[[], None] = lambda: None
) -> Pixels:
    """An image file as upright gray pixels. What is transparent becomes the colour opposite to `ink`.

    `white` is the value of full brightness, if it is not the one that the file states.
    """
    if not data:
        raise BadSample("the file is empty")
    with decoding(MAX_PIXELS):
        image = _sole_page(open_image(data))
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        if image.width * image.height > _DRAFT_PIXELS:  # A JPEG is then decoded at a quarter of its side.
            image.draft("L", (image.width // 4, image.height // 4))
        tags, is_deep = getattr(image, "tag_v2", {}), image.mode.startswith(("I", "F"))
        image.load()
        if "exif" in image.info and not _is_exif(image.info["exif"]):
            on_damaged_exif()
        if not is_deep:
            pixels = from_image(upright(image), ink)
            return scaled(pixels, white) if white else pixels
        pixels = _from_deep(upright(image), ink, white, tags)
        # Pillow heeds TIFF's WhiteIsZero up to 8 bits only.
        return ~pixels if tags.get(ExifTags.Base.PhotometricInterpretation) == 0 else pixels


def open_image(data: bytes) -> Image.Image:
    # Pillow's own limit is below a phone's photo. Callers hold the size against ours before they decode.
    Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
    if data[4:8] == b"ftyp" and b"avif" not in data[8:40]:
        import pi_heif  # Few sources need it.

        return pi_heif.HeifImageFile(io.BytesIO(data))
    return Image.open(io.BytesIO(data), formats=DECODERS)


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


def _sole_page(image: Any) -> Image.Image:
    if image.format not in ("TIFF", "GIF") or not image.is_animated:
        return image
    # A TIFF marks a thumbnail as a reduced copy.
    frames = enumerate(islice(ImageSequence.Iterator(image), 32))
    pages = [n for n, _ in frames if not getattr(image, "tag_v2", {}).get(ExifTags.Base.NewSubfileType, 0) & 1]
    if len(pages) != 1:
        raise BadSample("the file holds several images")
    image.seek(pages[0])
    return image


def _is_exif(data: bytes | None) -> bool:
    """Pillow warns of some damage, and raises on other."""
    with warnings.catch_warnings(record=True, action="always") as warned:
        try:
            (exif := Image.Exif()).load(data or b"")
            return exif.get(ExifTags.Base.Orientation, 1) in range(9) and not warned
        except Exception:
            return False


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
        return _from_deep(image, ink, None, {})
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, (paper,) * 3), image.convert("RGBA"))
    # Pillow's "L" is the MNIST-MIX paper's formula: 0.299 R + 0.587 G + 0.114 B.
    return np.asarray(image.convert("L"))


def scaled(values: NDArray[Any], white: float) -> Pixels:
    if not (values.min() >= 0 and values.max() <= white):
        raise BadSample(f"the image has values outside 0 to {white:g}, which `max_value` sets")
    return np.rint(values * (255 / white)).astype(np.uint8)


def _from_deep(image: Image.Image, ink: Ink, white: float | None, tags: Mapping[int, Any]) -> Pixels:
    """Scale gray of more than 8 bits, which Pillow's own conversion would clip."""
    values = np.asarray(image)
    [bits, *_] = tags.get(ExifTags.Base.BitsPerSample, [16])
    # No image uses all of 32 bits, so those hold the values of a smaller type.
    scales = [1, 255] if image.mode == "F" else [255, 65535, 2**31 - 1] if bits == 32 else [2**bits - 1]
    pixels = scaled(values, white or next((scale for scale in scales if values.max() <= scale), scales[-1]))
    if "transparency" in image.info:
        pixels[values == image.info["transparency"]] = 255 if ink == "dark" else 0
    return pixels


def encode_png(pixels: Pixels) -> bytes:
    return cv2.imencode(".png", pixels)[1].tobytes()
