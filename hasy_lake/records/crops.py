"""How a region that was cut from a page is stored.

A source has many crops, and each is read only once more. So its gray bytes are packed with zstd, which takes a fraction
of the time that a PNG would.
"""

import numpy as np
import pyarrow as pa

from hasy_lake.imaging.gray import Pixels
from hasy_lake.records.record import Record


def put_crop(sample: Record, crop: Pixels, original: bytes | None = None) -> None:
    """Make the gray image `crop` the sample's data. `original` is an image file of the crop in its own colours."""
    sample.encoding = "crop"
    sample.height, sample.width = crop.shape
    sample.pixels = pa.Codec("zstd", 1).compress(crop.tobytes(), asbytes=True)
    sample.data = original or b""


def unpack_crop(packed: bytes, height: int, width: int) -> Pixels:
    """Return the gray image that `put_crop` packed."""
    return np.frombuffer(pa.decompress(packed, height * width, "zstd", asbytes=True), np.uint8).reshape(height, width)
