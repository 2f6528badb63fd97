"""The pages of an image file, a multi-page TIFF or a PDF. Each is decoded only when it is asked for."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from PIL import Image

from hasy_lake.imaging import gray
from hasy_lake.imaging.gray import MAX_PIXELS, BadSample, Pixels
from hasy_lake.params import Ink

MAX_PAGES = 2000
PDF_DPI = 300
_LONGEST_RENDERING = 7000
"""The most pixels along a side of a PDF's page. A larger page is rendered at less than `PDF_DPI`."""


def pages(data: bytes, ink: Ink) -> list[Callable[[], Pixels]]:
    """Return a function for each page of a file, which decodes that page to RGB pixels with dark ink."""
    with gray.decoding(MAX_PIXELS):
        document: Any
        render: Callable[[Any, int], Image.Image]
        if b"%PDF-" in data[:1024]:
            import pypdfium2

            document = pypdfium2.PdfDocument(data)
            render = _pdf_page
            count = len(document)
        else:
            document = gray.open_image(data)
            render = _image_page
            # A phone's JPEG may hold a second picture, which is a depth map and no page.
            count = document.n_frames if document.format == "TIFF" else 1
    if count > MAX_PAGES:
        raise BadSample(f"the file is past the limit of {MAX_PAGES:,} pages")

    def page(number: int) -> Pixels:
        with gray.decoding(MAX_PIXELS):
            image = render(document, number)
            if image.mode.startswith(("I", "F")) or image.has_transparency_data:
                image = _opaque(image, ink)
            rgb = np.asarray(image.convert("RGB"))
        return rgb if ink == "dark" else ~rgb

    return [partial(page, number) for number in range(count)]


def _pdf_page(document: Any, number: int) -> Image.Image:
    page = document[number]
    return page.render(scale=min(PDF_DPI / 72, _LONGEST_RENDERING / max(page.get_size()))).to_pil()


def _image_page(image: Image.Image, number: int) -> Image.Image:
    image.seek(number)
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    return gray.upright(image)


def _opaque(image: Image.Image, ink: Ink) -> Image.Image:
    """Return an image with 8 bits to a channel, in which what was transparent has the colour of the paper."""
    if image.mode.startswith(("I", "F")):
        return Image.fromarray(gray.from_image(image, ink))
    paper = Image.new("RGBA", image.size, "white" if ink == "dark" else "black")
    return Image.alpha_composite(paper, image.convert("RGBA"))
