"""Small, plain PNGs decoded together, as one tall image. A decoder takes longer to start than to read one of them."""

import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from hasy_lake.imaging.gray import Pixels

# A plain PNG is 8-bit gray or RGB, up to 128 pixels a side, with only one chunk of pixels between its header and end.
# The groups are the signature with the header, and then that chunk's length, its type with its data, and its checksum.
_PLAIN = re.compile(
    rb"(\x89PNG\r\n\x1a\n\0\0\0\rIHDR(?:\0\0\0[\x01-\x80]){2}\x08[\0\x02]\0\0\0.{4})(.{4})(IDAT.*)(.{4})\0{4}IEND.{4}",
    re.DOTALL,
)


def decode_plain(files: Sequence[bytes]) -> list[Pixels | None]:
    """Return the pixels of each file, or None for a file that is not a plain, gray and undamaged PNG.

    A file that gives None is left to `gray.decode`, which reads it or says what is wrong with it.
    """
    images: list[Pixels | None] = [None] * len(files)
    streams_by_header: defaultdict[bytes, dict[int, bytes]] = defaultdict(dict)
    for index, file in enumerate(files):
        if match := _PLAIN.fullmatch(file):
            header, length, chunk, checksum = match.groups()
            if len(chunk) == int.from_bytes(length) + 4 and zlib.crc32(chunk) == int.from_bytes(checksum):
                streams_by_header[header][index] = chunk[4:]
    for header, streams in streams_by_header.items():
        for index, image in zip(streams, _decode_stacked(header, list(streams.values())), strict=False):
            images[index] = image
    return images


def _decode_stacked(header: bytes, streams: list[bytes]) -> Sequence[Pixels | None]:
    """Decode the compressed pixels of PNGs that have the same `header`, by stacking them into one tall PNG.

    An image in colour gives None. If any of the files is damaged, the result is empty.
    """
    # `header` is 8 bytes of signature, and then the IHDR chunk. Its length and type take 8 bytes, the width and the
    # height 4 each, and its checksum the last 4. A side of up to 128 lies wholly in the last of its bytes.
    width, height = header[19], header[23]
    channels = 1 + header[25]  # The colour type is 0 for gray, and 2 for RGB.
    line_bytes = 1 + width * channels
    inflaters = [zlib.decompressobj() for _ in streams]
    try:
        inflated = [
            inflater.decompress(data, height * line_bytes + 1)
            for inflater, data in zip(inflaters, streams, strict=True)
        ]
    except zlib.error:
        return []
    is_whole = all(inflater.eof for inflater in inflaters) and set(map(len, inflated)) == {height * line_bytes}
    is_header_sound = _chunk(header[12:-4]) == header[8:]  # Rebuilding the chunk tests its checksum.
    if not (is_whole and is_header_sound):
        return []
    # A line may be coded against the one above, which for an image's first line is taken as black.
    # So a black line is put above each image, and cut off again after decoding.
    stack = bytes(line_bytes).join([b"", *inflated])
    if max(stack[::line_bytes]) > 4:  # A line starts with the number of its filter, and PNG has none above 4.
        return []
    tall_header = header[12:20] + (len(streams) * (height + 1)).to_bytes(4) + header[24:-4]
    file = header[:8] + _chunk(tall_header) + _chunk(b"IDAT" + zlib.compress(stack, 0)) + _chunk(b"IEND")
    pixels: Any = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_UNCHANGED)
    first, *others = (plane.reshape(len(streams), height + 1, width)[:, 1:] for plane in cv2.split(pixels))
    # OpenCV and Pillow round a colour's gray differently, so colour is left to Pillow.
    is_gray = np.all([(first == other).all(axis=(1, 2)) for other in others or [first]], axis=0)
    return [image if gray else None for image, gray in zip(first, is_gray, strict=True)]


def _chunk(content: bytes) -> bytes:
    """Return a PNG chunk, by putting the length before its type and data, and the checksum after them."""
    return (len(content) - 4).to_bytes(4) + content + zlib.crc32(content).to_bytes(4)
