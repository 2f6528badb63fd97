"""The pages of an image file, a multi-page TIFF or a PDF. Each is decoded only when it is asked for."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from hasy_lake.imaging import gray
from hasy_lake.imaging.gray import MAX_PIXELS, BadSample, Pixels
from hasy_lake.params import Ink

MAX_PAGES = 2000
PDF_DPI = 300
_LONGEST_RENDERING = 7000
"""The most pixels along a side of a PDF's page. A larger page is rendered at less than `PDF_DPI`."""


@dataclass(frozen=True)
class Scan:
    """One decoded page."""

    image: Image.Image
    """The page as a viewer shows it, in 8-bit gray or RGB. What was transparent has the colour of the paper."""
    orientation: int = 1
    """The EXIF orientation by which the stored pixels were turned or mirrored. It is 1 if they were not."""

    def as_stored(self) -> Image.Image:
        """Return the page as a program sees it that pays no heed to EXIF."""
        # The two quarter turns undo each other, and every other orientation undoes itself.
        return oriented(self.image, {6: 8, 8: 6}.get(self.orientation, self.orientation))

    def dark_rgb(self, ink: Ink) -> Pixels:
        """Return the page as RGB pixels with dark ink."""
        rgb = np.asarray(self.image.convert("RGB"))
        return rgb if ink == "dark" else ~rgb


class ScanFile:
    """A file of one or more pages. It raises `BadSample` for whatever cannot be decoded."""

    def __init__(self, data: bytes) -> None:
        self._is_pdf = b"%PDF-" in data[:1024]
        self._document: Any
        with gray.decoding(MAX_PIXELS):
            if self._is_pdf:
                import pypdfium2

                self._document = pypdfium2.PdfDocument(data)
                self.page_count = len(self._document)
            else:
                self._document = gray.open_image(data)
                # A phone's JPEG may hold a second picture, which is a depth map and no page.
                self.page_count = self._document.n_frames if self._document.format == "TIFF" else 1
        if self.page_count > MAX_PAGES:
            raise BadSample(f"the file is past the limit of {MAX_PAGES:,} pages")

    def is_thumbnail(self, number: int) -> bool:
        """Return whether a TIFF marks this page as a reduced copy of another."""
        if self._is_pdf or self.page_count == 1:
            return False
        with gray.decoding(MAX_PIXELS):
            self._document.seek(number)
            return bool(self._document.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & 1)

    def decode(self, number: int, ink: Ink, white: float | None = None, in_colour: bool = True) -> Scan:
        """Decode the page `number`, counted from 0. Its image lasts until the next page is asked for.

        `white` is the value of full brightness, if it is not the one that the file states. Unless `in_colour`, the
        page is gray, for which a JPEG takes half the time.
        """
        with gray.decoding(MAX_PIXELS):
            if self._is_pdf:
                page = self._document[number]
                scale = min(PDF_DPI / 72, _LONGEST_RENDERING / max(page.get_size()))
                return Scan(_plain(page.render(scale=scale).to_pil(), ink, white, in_colour))
            image = self._document
            image.seek(number)
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if not in_colour and image.format in ("JPEG", "MPO"):
                image.draft("L", None)
            # Pillow turns a TIFF as it loads it, and then forgets its orientation.
            if image.format != "TIFF":
                image.load()
            orientation = _orientation(image)
            # Pillow heeds TIFF's WhiteIsZero up to 8 bits only.
            photometric = getattr(image, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation)
            is_negative = _is_deep(image) and photometric == 0
            image.load()
            plain = _plain(image if image.format == "TIFF" else oriented(image, orientation), ink, white, in_colour)
            return Scan(Image.fromarray(~np.asarray(plain)) if is_negative else plain, orientation)


def oriented(image: Image.Image, orientation: int) -> Image.Image:
    """Return an image turned and mirrored as an EXIF orientation, from 1 to 8, asks."""
    if orientation >= 5:
        image = image.transpose(Image.Transpose.TRANSPOSE)
    if orientation in (2, 3, 6, 7):
        image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    if orientation in (3, 4, 7, 8):
        image = image.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
    return image


def _orientation(image: Image.Image) -> int:
    # Damaged EXIF says nothing about the pixels, which are then taken as stored.
    with suppress(Exception):
        if (orientation := image.getexif().get(ExifTags.Base.Orientation, 1)) in range(1, 9):
            return int(orientation)
    return 1


def _is_deep(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))


def _plain(image: Image.Image, ink: Ink, white: float | None, in_colour: bool) -> Image.Image:
    """Return an image in 8-bit gray or RGB, in which what was transparent has the colour of the paper."""
    if not _is_deep(image):
        mode = "RGB" if in_colour and image.mode not in ("1", "L", "LA") else "L"
        if image.has_transparency_data:
            paper = Image.new("RGBA", image.size, "white" if ink == "dark" else "black")
            image = Image.alpha_composite(paper, image.convert("RGBA"))
        image = image if image.mode == mode else image.convert(mode)
    if white:
        return Image.fromarray(gray.scaled(np.asarray(image), white))
    return Image.fromarray(gray.from_image(image, ink)) if _is_deep(image) else image
