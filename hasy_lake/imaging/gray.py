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
"""The largest image that is decoded. The largest phone cameras take 200 million pixels."""
_REDUCE_ABOVE_PIXELS = 25_000_000
# Naming the decoders keeps Pillow from handing a file to Ghostscript because its bytes look like EPS.
DECODERS = ("PNG", "JPEG", "BMP", "TIFF", "GIF", "WEBP", "PPM", "AVIF", "JPEG2000")
_TRANSPOSE_OF_ORIENTATION = {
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
    data: bytes, ink: Ink | None, white: float | None = None, on_damaged_exif: Callable[[], None] = lambda: None
) -> Pixels:
    """Decode an image file to upright gray pixels. What is transparent becomes paper, as in `from_image`.

    `white` is the value of full brightness, if it is not the one that the file states. `on_damaged_exif` is called if
    the file's EXIF data is damaged, which is no reason to reject the image.
    """
    if not data:
        raise BadSample("the file is empty")
    with decoding(MAX_PIXELS):
        image = _sole_page(open_image(data))
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        if image.width * image.height > _REDUCE_ABOVE_PIXELS:  # A JPEG is then decoded at a quarter of its side.
            image.draft("L", (image.width // 4, image.height // 4))
        tags = getattr(image, "tag_v2", {})
        is_deep = image.mode.startswith(("I", "F"))  # These modes have more than 8 bits.
        image.load()
        if "exif" in image.info and not _is_sound_exif(image.info["exif"]):
            on_damaged_exif()
        if not is_deep:
            pixels = from_image(upright(image), ink)
            return scaled(pixels, white) if white else pixels
        pixels = _from_deep(upright(image), ink, white, tags)
        # Pillow heeds TIFF's WhiteIsZero up to 8 bits only.
        return ~pixels if tags.get(ExifTags.Base.PhotometricInterpretation) == 0 else pixels


def highest_value(data: bytes) -> float:
    """Return the highest gray value in an image file that `decode` has accepted, on the file's own scale."""
    with decoding(MAX_PIXELS):
        image = _sole_page(open_image(data))
        return float(np.max(np.asarray(image if image.mode.startswith(("I", "F")) else image.convert("L"))))


def open_image(data: bytes) -> Image.Image:
    """Open an image file without decoding its pixels."""
    # Pillow's own limit is below a phone's photo. Callers check the size against ours before they decode.
    if Image.MAX_IMAGE_PIXELS:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
    if data[4:8] == b"ftyp" and b"avif" not in data[8:40]:  # HEIC starts as AVIF does, but Pillow cannot read it.
        import pi_heif  # Few sources need it.

        return pi_heif.HeifImageFile(io.BytesIO(data))
    return Image.open(io.BytesIO(data), formats=DECODERS)


@contextmanager
def decoding(limit: int) -> Iterator[None]:
    """Turn whatever goes wrong in a decoder into a `BadSample`.

    `limit` is the number of pixels that a message names.
    """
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
    """Move a TIFF or GIF to its only page that is not a thumbnail, and return it. Refuse a file with several."""
    if image.format not in ("TIFF", "GIF") or not image.is_animated:
        return image
    pages = []
    for number, frame in enumerate(islice(ImageSequence.Iterator(image), 32)):
        # A TIFF marks a thumbnail as a reduced copy, in the lowest bit of this tag.
        is_thumbnail = getattr(frame, "tag_v2", {}).get(ExifTags.Base.NewSubfileType, 0) & 1
        if not is_thumbnail:
            pages.append(number)
    if len(pages) != 1:
        raise BadSample("the file holds several images")
    image.seek(pages[0])
    return image


def _is_sound_exif(data: bytes | None) -> bool:
    """Return whether EXIF data is undamaged. Pillow warns of some kinds of damage, and raises an error for others."""
    with warnings.catch_warnings(record=True, action="always") as warned:
        try:
            exif = Image.Exif()
            exif.load(data or b"")
            return exif.get(ExifTags.Base.Orientation, 1) in range(9) and not warned
        except Exception:
            return False


def upright(image: Image.Image) -> Image.Image:
    """Return the image turned and mirrored as its EXIF orientation says."""
    image.load()
    # Damaged EXIF says nothing about the pixels, which are then taken as stored.
    with suppress(Exception):
        transpose = _TRANSPOSE_OF_ORIENTATION.get(image.getexif().get(ExifTags.Base.Orientation, 1))
        if transpose is not None:  # The first of Pillow's transposes is 0.
            return image.transpose(transpose)
    return image


def from_image(image: Image.Image, ink: Ink | None) -> Pixels:
    """Return a Pillow image as 8-bit gray pixels. What is transparent becomes the colour opposite to `ink`.

    If the ink is not known, the paper and the gray of each colour are chosen so that the strokes stand out.
    """
    if image.mode.startswith("I") or image.mode == "F":
        return _from_deep(image, ink, None, {})
    if image.has_transparency_data:
        image = image.convert("RGBA")
        paper = {"dark": 255, "light": 0}[ink] if ink else _paper_behind(np.asarray(image))
        image = Image.alpha_composite(Image.new("RGBA", image.size, (paper,) * 3), image)
    # Pillow's "L" is the MNIST-MIX paper's formula: 0.299 R + 0.587 G + 0.114 B.
    pixels = np.asarray(image.convert("L"))
    if ink is None and np.ptp(pixels) < 64:  # Yellow on white, or red on green, is nearly one gray.
        clearest = max(map(np.asarray, image.convert("RGB").split()), key=np.ptp)
        return clearest if np.ptp(clearest) > 128 else pixels
    return pixels


def _paper_behind(rgba: Pixels) -> int:
    """Return the gray for the transparent part of an image: that of its own paper, or the opposite of its ink."""
    is_opaque = rgba[..., 3] > rgba[..., 3].max() // 2
    if is_opaque.all() or not is_opaque.any():
        return 255
    grays = cv2.cvtColor(rgba, cv2.COLOR_RGBA2GRAY)[is_opaque]
    _, _, width, height = cv2.boundingRect(is_opaque.view(np.uint8))
    # What is opaque may be a written sheet, such as a screenshot with round corners.
    if len(grays) > 0.7 * width * height and np.ptp(grays) > 64:
        return int(np.median(grays))
    return 255 if np.percentile(grays, 5) < 160 else 0


def scaled(values: NDArray[Any], white: float) -> Pixels:
    """Scale values that run from 0 to `white` to pixels from 0 to 255. Refuse any value outside that range."""
    if not (values.min() >= 0 and values.max() <= white):
        raise BadSample(f"the image has values outside 0 to {white:g}, which `max_value` sets")
    return np.rint(values * (255 / white)).astype(np.uint8)


def _from_deep(image: Image.Image, ink: Ink | None, white: float | None, tags: Mapping[int, Any]) -> Pixels:
    """Scale gray of more than 8 bits, which Pillow's own conversion would clip.

    `tags` are a TIFF's tags. Unless `white` is given, it is the least of the type's usual scales that holds all values.
    """
    values = np.asarray(image)
    [bits, *_] = tags.get(ExifTags.Base.BitsPerSample, [16])
    if image.mode == "F":
        scales = [1, 255]
    elif bits == 32:  # No image uses all of 32 bits, so those hold the values of a smaller type.
        scales = [255, 65535, 2**31 - 1]
    else:
        scales = [2**bits - 1]
    if not white:
        white = next((scale for scale in scales if values.max() <= scale), scales[-1])
    pixels = scaled(values, white)
    if "transparency" in image.info:
        pixels[values == image.info["transparency"]] = 0 if ink == "light" else 255
    return pixels


def encode_png(pixels: Pixels) -> bytes:
    return cv2.imencode(".png", pixels)[1].tobytes()
